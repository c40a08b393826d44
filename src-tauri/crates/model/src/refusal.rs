//! Why a provider gave no answer, in words that say what to do, and whether trying again can help.

use std::sync::LazyLock;
use std::time::Duration;

use merak_base::{Failure, FailureCode};
use merak_wire::json::JsonKind;
use merak_wire::text::excerpt;
use merak_wire::{Json, Side};
use regex::Regex;
use reqwest::header::HeaderMap;

use crate::ToolDefinition;

/// Signs of a limit that no waiting ends.
const SPENT_QUOTA: [&str; 3] = ["insufficient_quota", "enforced_spend_limit_reached", "credit balance"];
const FULL_CONTEXT: [&str; 7] = [
    "context_length_exceeded",
    "exceed_context_size",
    "prompt is too long",
    "context length",
    "context window",
    "context size",
    "maximum number of tokens",
];

#[derive(Debug, Clone)]
pub struct ModelFailure {
    pub failure: Failure,
    /// The place among the prompt's tools of the one whose definition the provider refuses.
    pub refused_tool: Option<usize>,
    /// Set where trying again may help: to how long the provider asks to be left alone, or to zero.
    pub(crate) retry_after: Option<Duration>,
}

impl From<Failure> for ModelFailure {
    fn from(failure: Failure) -> Self {
        Self { failure, refused_tool: None, retry_after: None }
    }
}

/// An error, as the provider sent it.
pub struct Refusal<'a> {
    pub host: &'a str,
    /// An error inside a stream that has begun has none of its own.
    pub status: Option<u16>,
    pub headers: &'a HeaderMap,
    pub body: &'a str,
    pub had_key: bool,
}

/// The error object in a body or an event, if it is one.
pub fn error_in(json: Json<'_>) -> Option<Json<'_>> {
    // Gemini puts its error in a list.
    let json = json.items().first().copied().unwrap_or(json);
    let error = json.get("error").or(json.at(&["response", "error"])).filter(|error| error.kind() != JsonKind::Null);
    error.or(json.get("type").filter(|kind| kind.text() == "\"error\"").map(|_| json))
}

impl Refusal<'_> {
    pub fn explain(&self, tools: &[ToolDefinition]) -> ModelFailure {
        let error = Json::parse(self.body).ok().map(|body| error_in(body).unwrap_or(body));
        let said = error.map_or_else(|| self.body.into(), |error| error.get("message").unwrap_or(error).plain());
        // A failed response repeats the request's tools, whose words say nothing of the error.
        let lowercase = error.map_or(self.body, Json::text).to_lowercase();
        let mentions = |words: &[&str]| words.iter().any(|word| lowercase.contains(word));
        let status = self.status.unwrap_or(match () {
            () if mentions(&["rate_limit"]) => 429,
            () if mentions(&["overloaded", "server_error", "api_error"]) => 500,
            () => 400,
        });
        let parameter = error.and_then(|error| error.get("param")?.string()).unwrap_or_default();
        let is_context_full = status == 413 || mentions(&FULL_CONTEXT);
        let may_blame_tool = matches!(status, 400 | 422 | 500) && !is_context_full;
        let refused_tool = may_blame_tool.then(|| blamed_tool(&said, &parameter, tools)).flatten();
        let mentions_key = matches!(status, 400 | 403) && mentions(&["api key", "api_key"]);
        let is_key_refused = status == 401 || (mentions_key && refused_tool.is_none());
        let (what, fix, may_pass) = match status {
            _ if is_key_refused && self.had_key => ("refused the key".into(), "Check the model's key.", false),
            _ if is_key_refused => ("needs a key".into(), "Give the model its key.", false),
            403 => ("does not allow this".into(), "Check that the key may use this model.", false),
            _ if status == 402 || mentions(&SPENT_QUOTA) || (status == 429 && mentions(&["perday"])) => {
                ("says that the quota is used up".into(), "Raise the account's limit, or choose another model.", false)
            }
            429 => ("is limiting the rate of requests".into(), "Wait a while, then try again.", true),
            _ if is_context_full => (
                "says that the conversation does not fit the model's context".into(),
                "Offer fewer tools, compress results, go back to an earlier message, or give the model a larger context.",
                false,
            ),
            _ if let Some(place) = refused_tool => (
                format!("refuses the definition of the tool {}", tools[place].name),
                "Mend the tool's schema, or leave the tool out.",
                false,
            ),
            _ if mentions(&["image"]) && mentions(&["support"]) => {
                ("takes no images with this model".into(), "Mark the model as text only.", false)
            }
            300..400 => {
                ("redirects elsewhere".into(), "Correct the model's address. Merak follows no redirect.", false)
            }
            404 | 405 => (
                "does not know this model or route".into(),
                "Check the model's id, its API, and its address, which usually ends in /v1.",
                false,
            ),
            408 | 409 | 500.. => ("could not answer".into(), "Try again in a moment.", true),
            _ => ("refused the request".into(), "Check the model's API and request fields.", false),
        };
        let code = if is_key_refused { FailureCode::AuthRequired } else { FailureCode::Http };
        let http = self.status.map(|status| format!(" (HTTP {status})")).unwrap_or_default();
        let said = excerpt(said.trim().as_bytes(), 600);
        let message = format!("{} {what}{http}{}{said}", self.host, if said.is_empty() { "" } else { ": " });
        let failure = Failure::new(code, message).fix(fix);
        let failure = Failure { side: is_key_refused.then_some(Side::Setup), http_status: self.status, ..failure };
        let may_pass = self.header("x-should-retry").and_then(|says| says.parse().ok()).unwrap_or(may_pass);
        ModelFailure {
            failure,
            refused_tool,
            retry_after: may_pass.then(|| self.asked_delay(error).unwrap_or_default()),
        }
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn asked_delay(&self, error: Option<Json<'_>>) -> Option<Duration> {
        let number = |text: &str| text.trim_end_matches('s').parse::<f64>().ok();
        let until = |date: &str| {
            let date = chrono::DateTime::parse_from_rfc2822(date).ok()?;
            Some(date.signed_duration_since(chrono::Utc::now()).as_seconds_f64())
        };
        let in_body = || {
            let details = error?.members().items("details");
            number(&details.into_iter().find_map(|detail| detail.get("retryDelay")?.string())?)
        };
        let seconds = (self.header("retry-after-ms").and_then(number).map(|millis| millis / 1e3))
            .or_else(|| self.header("retry-after").and_then(|text| number(text).or_else(|| until(text))))
            .or_else(in_body)?;
        Duration::try_from_secs_f64(seconds).ok()
    }
}

/// Providers point at a tool by its place, by its name, or by quoting a piece of its schema.
fn blamed_tool(message: &str, parameter: &str, tools: &[ToolDefinition]) -> Option<usize> {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:tools\[0\]\.)?(?:tools|function_declarations)[\[.](\d+)").expect("the pattern is valid")
    });
    if let Some(found) = PLACE.captures(parameter).or_else(|| PLACE.captures(message)) {
        return found[1].parse().ok().filter(|&place| place < tools.len());
    }
    if !message.to_lowercase().contains("schema") {
        return None;
    }
    let only = |is_blamed: &dyn Fn(&ToolDefinition) -> bool| {
        let mut blamed = (0..tools.len()).filter(|&place| is_blamed(&tools[place]));
        blamed.next().filter(|_| blamed.next().is_none())
    };
    let quoted = message.find('{').and_then(|start| Json::leading(&message[start..])).map(Json::compact);
    only(&|tool| ['\'', '"', '`'].iter().any(|quote| message.contains(&format!("{quote}{}{quote}", tool.name))))
        .or_else(|| only(&|tool| quoted.as_ref().is_some_and(|piece| tool.schema.json().compact().contains(piece))))
        .or_else(|| only(&|_| true))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn explain(status: u16, headers: &[(&'static str, &str)], body: serde_json::Value) -> ModelFailure {
        let tool = |name: &str, kind: &str| ToolDefinition {
            name: name.into(),
            description: None,
            schema: json!({ "type": "object", "properties": { "a": { "type": kind } } }).into(),
        };
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        let refusal =
            Refusal { host: "h", status: Some(status), headers: &headers, body: &body.to_string(), had_key: true };
        refusal.explain(&[tool("first", "string"), tool("second", "datetime")])
    }

    #[test]
    fn each_provider_s_way_to_point_at_a_tool_is_understood() {
        for error in [
            json!({ "message": "Invalid schema for function", "param": "tools[1].function.parameters" }),
            json!({ "message": "tools.1.custom.input_schema: does not support oneOf at the top level" }),
            json!({ "message": "GenerateContentRequest.tools[0].function_declarations[1].parameters: unknown" }),
            json!({ "message": "Invalid schema for function 'second': bad type" }),
            json!({ "message": "JSON schema conversion failed:\nUnrecognized schema: {\"type\":\"datetime\"}" }),
        ] {
            let refused = explain(400, &[], json!({ "error": error }));
            assert_eq!((refused.refused_tool, refused.retry_after), (Some(1), None), "{}", refused.failure);
        }
        assert_eq!(explain(400, &[], json!({ "error": { "message": "A schema is bad" } })).refused_tool, None);
    }

    #[test]
    fn the_cause_is_read_from_the_error_alone_under_any_status() {
        let in_stream = |code: &str| {
            let response =
                json!({ "error": { "code": code }, "tools": [{ "description": "Fits the context window" }] });
            let body = json!({ "type": "response.failed", "response": response }).to_string();
            Refusal { host: "h", status: None, headers: &HeaderMap::new(), body: &body, had_key: true }.explain(&[])
        };
        assert!(in_stream("server_error").failure.message.starts_with("h could not answer"));
        let low_credit = explain(400, &[], json!({ "error": { "message": "Your credit balance is too low" } }));
        for refused in [in_stream("insufficient_quota"), low_credit] {
            assert!(refused.failure.message.contains("quota is used up"), "{}", refused.failure);
        }
    }

    #[test]
    fn only_what_can_pass_is_tried_again_and_when_the_provider_says() {
        let delay = |status, headers, body| explain(status, headers, body).retry_after.map(|delay| delay.as_millis());
        assert_eq!(delay(429, &[("retry-after", "7")], json!({})), Some(7000));
        assert_eq!(delay(429, &[("retry-after", "7"), ("retry-after-ms", "20")], json!({})), Some(20));
        assert_eq!(delay(429, &[], json!([{ "error": { "details": [{ "retryDelay": "45.5s" }] } }])), Some(45_500));
        assert_eq!(delay(529, &[("retry-after", "-1")], json!({})), Some(0));
        assert_eq!(delay(429, &[], json!({ "error": { "code": "insufficient_quota" } })), None);
        assert_eq!(delay(500, &[("x-should-retry", "false")], json!({})), None);
        assert_eq!(delay(401, &[], json!({})), None);
    }
}
