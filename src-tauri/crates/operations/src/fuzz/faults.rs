//! The faults that fuzzing looks for, and how a reply shows them.

use std::sync::LazyLock;

use merak_analysis::StarKind;
use merak_analysis::findings::rules::misshapen_for_sdk;
use merak_analysis::findings::{Found, ItemKey, rule_named};
use merak_analysis::validation::{Mismatch, path_text};
use merak_base::Failure;
use merak_client::Reply;
use merak_wire::frame::describe_error;
use merak_wire::json::quote;
use merak_wire::text::{clip, excerpt};
use merak_wire::{Finding, Json, Severity};
use regex::Regex;

use crate::saved::{Comparison, Expectations, ExpectedValue};

pub const CRASH: &str = "server-crash";
pub const ERROR_AS_SUCCESS: &str = "error-as-success";
pub const HANG: &str = "tool-hang";
const INVALID_PARAMS: i64 = -32602;
const URL_ELICITATION_REQUIRED: i64 = -32042;
/// A longer success is more likely a document that happens to begin like an error.
const LONGEST_ERROR_TEXT: usize = 4000;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Of Python, JavaScript, Java and .NET, Go, Rust and Ruby.
static STACK_TRACE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"Traceback \(most recent call last\)|(?m:^[ \t]+at )(?:\S.*(?::\d+|:line \d+)\)?)|goroutine \d+ \[",
        r"|panicked at|\.rb:\d+:in "
    ))
});
/// What a runtime says of a slip in the code, which nobody wrote for a reader.
static BARE_EXCEPTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"Cannot (?:read|set|destructure) propert|is not a function|is not iterable|Cannot convert undefined or null",
        r"|Maximum call stack size|Invalid (?:array|string) length|\[object Object\]|object has no attribute",
        r"|object is not (?:subscriptable|callable)|index out of range|unsupported operand type|division by zero",
        r"|not supported between instances|invalid literal for int|undefined method|nil pointer dereference",
        r"|NullPointerException|NullReferenceException|\b(?:Key|Index|Attribute|ZeroDivision|Reference)Error\b",
        r"|^(?:TypeError|RangeError|ValueError|OverflowError)\b",
        // Python's KeyError says nothing but the key.
        r"|^(?:Error (?:executing|calling) tool \S+ )?(?:'[^'\n]*'|-?\d+)$"
    ))
});
/// The Python SDK keeps an exception that the tool did not mean to itself. After any other, it goes on with the reason.
static HIDDEN_EXCEPTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^Error executing tool [^\s:]+$"));
static SAYS_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[^\w:]{0,3}(?:(?i:error|exception|fatal)|[A-Z]\w*(?:Error|Exception))(?::| -| (?:executing|calling|occurred|while)\b)",
    )
});
static SOUNDS_LIKE_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^[^\w:]{0,3}(?:failed to |failed:|could not |unable to |invalid |an error occurred|something went wrong)",
    )
});
static ASKS_FOR_ERRORS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?i)"(?:error|exception|fatal)s?"[,\]}]"#));
/// Numbers and quoted text, which mostly repeat the arguments.
static PARTICULARS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"-?\d+|"[^"]*"|'[^']*'"#));

#[derive(Clone)]
pub struct Fault {
    pub finding: Finding,
    /// What tells it from another fault of its rule.
    pub mark: String,
    /// What a mended server should answer to the same call.
    pub expect: Expectations,
    /// For one that shows only after the call's reply, how long to wait for it.
    pub wait_seconds: Option<u32>,
}

impl Fault {
    pub fn new(severity: Severity, rule: &str, message: String, fix: &str) -> Self {
        Self {
            finding: Finding::server(severity, rule, message, fix),
            mark: String::new(),
            expect: Expectations::default(),
            wait_seconds: None,
        }
    }

    fn marked(self, mark: &str) -> Self {
        Self { mark: PARTICULARS.replace_all(mark, "").into_owned(), ..self }
    }

    fn must_fail(self) -> Self {
        Self { expect: Expectations { must_fail: true, ..self.expect }, ..self }
    }

    fn expecting(mut self, path: &str, comparison: Comparison, value: String) -> Self {
        self.expect.values.push(ExpectedValue { path: path.into(), comparison, value });
        self
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let (one, another) = (&self.finding, &other.finding);
        (&one.rule, one.severity, &self.mark) == (&another.rule, another.severity, &other.mark)
    }

    /// One that the rules for all traffic have found.
    pub fn of_rule(finding: Finding) -> Self {
        let said = finding.message.split(": ").next().unwrap_or_default().to_owned();
        Self { finding, mark: String::new(), expect: Expectations::default(), wait_seconds: None }.marked(&said)
    }

    pub fn crash(tool: &str, failure: &Failure) -> Self {
        let last_words = last_words(failure);
        let message = format!("A call of {tool:?} {}{last_words}", describe_ending(failure));
        let fix = "Check the arguments, catch what the handler throws, and answer with isError.";
        Self::new(Severity::Error, CRASH, message, fix).marked(failure.exit.as_deref().unwrap_or_default())
    }

    pub fn crash_of_unknown_cause(failure: &Failure) -> Self {
        let message = format!("One of the earlier calls {}{}", describe_ending(failure), last_words(failure));
        Self::new(Severity::Error, CRASH, message, "Catch what the work that goes on after a reply throws.")
    }

    pub fn hang(tool: &str, limit: std::time::Duration) -> Self {
        let message = format!("A call of {tool:?} had no answer or progress for {:.1} s", limit.as_secs_f64());
        let fix = "Bound the work that an argument can ask for, and send progress. If the tool is only slow, raise the time-out.";
        let mut fault = Self::new(Severity::Error, HANG, message, fix);
        fault.expect.max_ms = Some(limit.as_millis() as u32);
        fault
    }

    /// An HTTP error or a ruined reply, in place of any answer.
    pub fn no_reply(tool: &str, failure: &Failure) -> Self {
        let message = format!("A call of {tool:?} got no reply that a model could read. {failure}");
        let is_refusal = failure.http_status.is_some_and(|status| status < 500);
        let severity = if is_refusal { Severity::Warning } else { Severity::Error };
        let fault = Self::new(
            severity,
            "protocol-error",
            message,
            "Answer with a result that has isError, and say what to change.",
        );
        Self { mark: format!("{:?}", failure.http_status), ..fault }
    }

    pub fn into_found(self, place: String, seq: u64, count: usize, tool: Option<&str>) -> Found {
        let items = tool.map(|tool| ItemKey { kind: StarKind::Tool, key: tool.into() }).into_iter().collect();
        let sources = rule_named(&self.finding.rule).and_then(|rule| rule.citation()).into_iter().collect();
        Found { finding: self.finding, place, seq, count, items, hosts: Vec::new(), sources }
    }
}

pub fn describe_ending(failure: &Failure) -> String {
    failure
        .exit
        .as_ref()
        .map_or_else(|| format!("lost the connection ({failure})"), |exit| format!("ended the server with {exit}"))
}

pub fn last_words(failure: &Failure) -> String {
    let line = failure.detail.iter().rfind(|line| line.contains("Error")).or(failure.detail.last());
    line.map(|line| format!(": {}", clip(line.trim(), 200))).unwrap_or_default()
}

/// `mismatch` is how the arguments break the schema, if they do. What is quoted goes through `mask` first.
pub fn in_reply(
    tool: &str,
    arguments: &str,
    reply: &Reply,
    mismatch: Option<&Mismatch>,
    mask: impl Fn(&str) -> String,
) -> Option<Fault> {
    let shown = |text: &str| excerpt(mask(&clip(text, LONGEST_ERROR_TEXT)).as_bytes(), 160);
    // A value of the wrong type cannot be mirrored into its header, and the transport must refuse such a request.
    if reply.is_header_mismatch() && mismatch.is_some() {
        return None;
    }
    if reply.is_error {
        return protocol_error(tool, reply, &shown(&describe_error(reply.content())));
    }
    let blocks = reply.content().members().items("content");
    let first_text = blocks.iter().enumerate().find_map(|(index, block)| Some((index, block.get("text")?.string()?)));
    let (index, text) = first_text.unwrap_or_default();
    if reply.is_tool_error() {
        return bare_exception(tool, &mask(text.trim()), &format!("content[{index}].text"), &shown(&text));
    }
    // A tool that is asked for errors, as a log search may be, is right to show some.
    if let Some(severity) = error_in_success(text.trim()).filter(|_| !ASKS_FOR_ERRORS.is_match(arguments)) {
        let message = format!("{tool:?} reported an error as a success: {}", shown(&text));
        let fix = "Set isError to true. Without it, hosts and models take the text for the answer.";
        return Some(Fault::new(severity, ERROR_AS_SUCCESS, message, fix).must_fail());
    }
    let mismatch = mismatch?;
    let place = path_text("arguments", &mismatch.path);
    let message =
        format!("{tool:?} accepted what its inputSchema forbids at {place}: {}", clip(&mismatch.sentence, 160));
    let fix =
        "Check the arguments against the schema and answer with isError, or have the schema allow what the tool takes.";
    let fault = Fault::new(Severity::Warning, "forbidden-accepted", message, fix).must_fail();
    // A missing key and a wrong value under it are one lack of checking.
    Some(fault.marked(&mismatch.properties.first().map_or(place.clone(), |key| format!("{place}.{key}"))))
}

fn protocol_error(tool: &str, reply: &Reply, error: &str) -> Option<Fault> {
    // Revisions before 2025-11-25 asked for this code on bad arguments, and many SDKs still send it.
    let severity = match reply.error_code() {
        Some(URL_ELICITATION_REQUIRED) => return None,
        // The rules report that.
        _ if misshapen_for_sdk(reply.content()).is_some() => return None,
        Some(INVALID_PARAMS) => Severity::Warning,
        _ => Severity::Error,
    };
    let message = format!("{tool:?} answered with a JSON-RPC error where the model needs a tool error: {error}");
    let fix = "Answer with a result that has isError, and say what to change. Many hosts do not show a JSON-RPC error to the model.";
    let fault =
        Fault { mark: format!("{:?}", reply.error_code()), ..Fault::new(severity, "protocol-error", message, fix) };
    Some(fault.expecting("error", Comparison::Exists, "false".into()))
}

fn bare_exception(tool: &str, text: &str, path: &str, shown: &str) -> Option<Fault> {
    if HIDDEN_EXCEPTION.is_match(text) {
        let message = format!("{tool:?} raised an exception or broke its outputSchema, and its SDK says only: {shown}");
        let fix = "The cause is on the server's stderr. Mend it, or raise ToolError with what the model should change.";
        let fault = Fault::new(Severity::Error, "bare-exception", message, fix).marked(text);
        return Some(fault.expecting(path, Comparison::Matches, quote(&other_than_hidden_exception(text))));
    }
    let trace = STACK_TRACE.find(text).map(|found| ("a stack trace", found));
    let (what, found) = trace.or_else(|| BARE_EXCEPTION.find(text).map(|found| ("a bare exception", found)))?;
    let message = format!("{tool:?} gave {what} as its error text: {shown}");
    let fix = "Catch it, and tell the model which argument is wrong and what would work. Keep the trace for the log.";
    // Line numbers change with every edit, so the test looks for the start of a frame.
    let sign = if found.as_str().trim_start().starts_with("at ") {
        &found.as_str()[..found.as_str().find("at ")? + 3]
    } else {
        found.as_str()
    };
    Some(Fault::new(Severity::Error, "bare-exception", message, fix).marked(sign).expecting(
        path,
        Comparison::Lacks,
        quote(sign),
    ))
}

/// Patterns cannot say "not". This one takes any text that has another length than the SDK's, or another start.
fn other_than_hidden_exception(text: &str) -> String {
    let length = text.chars().count();
    format!("(?s)^(?:[^E]|E[^r]|.{{0,{}}}$|.{{{}}})", length - 1, length + 1)
}

/// Only a warning where the wording leaves doubt.
fn error_in_success(text: &str) -> Option<Severity> {
    let object = Json::parse(text).ok().map(Json::members).unwrap_or_default();
    let is_set = |value: Json<'_>| !matches!(value.text(), "null" | "false" | "\"\"" | "0" | "[]" | "{}");
    // A validator has done its work when it says what is wrong.
    let is_verdict = object.get("valid").is_some();
    let error = object.get("error").filter(|&error| object.0.len() <= 4 && is_set(error) && !is_verdict);
    // A number may be a count of errors, and not a code.
    if error.is_some_and(|error| error.number().is_some()) {
        return Some(Severity::Warning);
    }
    let is_error_object = error.is_some();
    let starts_with_trace = text.starts_with("Traceback (most recent call last)");
    if starts_with_trace || (text.len() <= LONGEST_ERROR_TEXT && (is_error_object || SAYS_ERROR.is_match(text))) {
        return Some(Severity::Error);
    }
    (text.len() <= LONGEST_ERROR_TEXT && SOUNDS_LIKE_ERROR.is_match(text)).then_some(Severity::Warning)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_under_error_leaves_doubt() {
        assert_eq!(error_in_success(r#"{"error":3,"warn":10}"#), Some(Severity::Warning));
        assert_eq!(error_in_success(r#"{"error":"No such order"}"#), Some(Severity::Error));
        assert_eq!(error_in_success(r#"{"valid":false,"error":"No pattern"}"#), None);
    }

    #[test]
    fn a_key_error_is_a_bare_exception_whatever_the_type_of_its_key() {
        let is_bare = |text| bare_exception("find", text, "content[0].text", text).is_some();
        assert!(["'A-9'", "Error calling tool 'find': 9", "Error executing tool find: 'A-9'"].into_iter().all(is_bare));
        assert!(is_bare("Error executing tool find") && !is_bare("Error executing tool find: There is no order 9"));
        let mended = pattern(&other_than_hidden_exception("Error executing tool find"));
        assert!(["", "0", "Error executing tool find: No order"].iter().all(|text| mended.is_match(text)));
        assert!(!mended.is_match("Error executing tool find"));
        assert!(!is_bare("Error calling tool 'find': There is no order 9"));
    }
}
