//! Which tool calls need their result exactly as it is: code parses it, or an agent may edit a file by its text.

use std::sync::LazyLock;

use heck::ToSnakeCase;
use merak_wire::Json;
use merak_wire::json::{JsonKind, Members};
use regex::Regex;

macro_rules! regex {
    ($source:expr) => {
        LazyLock::new(|| Regex::new(concat!("(?x)", $source)).expect("the pattern is a constant"))
    };
}

pub struct Call {
    pub tool: Option<String>,
    pub needs_exact_result: bool,
}

impl Call {
    /// From a call in any of the APIs.
    pub fn read(call: &Members<'_>) -> Self {
        let tool = tool_name(call);
        let nested = call.get("function").or(call.get("custom"));
        let given = |key| call.get(key).or_else(|| nested?.get(key));
        let arguments = ["arguments", "input", "action"].into_iter().find_map(given);
        let text = arguments.and_then(Json::string);
        // OpenAI's arguments are JSON within a string, but for those of a custom tool.
        let arguments = text.as_deref().and_then(|text| Json::parse(text).ok()).or(arguments);
        let words = tool.as_deref().unwrap_or_default().to_snake_case();
        let needs_exact_result = is_called_by_code(call) || reads_file(&words, arguments);
        Self { tool, needs_exact_result }
    }
}

pub fn tool_name(tool: &Members<'_>) -> Option<String> {
    tool.string("name").or_else(|| tool.get("function").or(tool.get("custom"))?.get("name")?.string())
}

/// Calls say so in both APIs, and OpenAI's results do too.
pub fn is_called_by_code(item: &Members<'_>) -> bool {
    item.get("caller").and_then(|caller| caller.get("type")?.string()).is_some_and(|caller| caller != "direct")
}

/// Whether a result of this tool might be needed exactly. It decides where the call is not in the request.
pub fn may_need_exact_results(tool: Json<'_>) -> bool {
    static FILES_OR_CODE: LazyLock<Regex> = regex!(
        r"(?:^|_)(?:read|view|open|cat|files?|edit|editor|write|patch|shell|bash|terminal|exec|command|programmatic)(?:_|$)"
    );
    let tool = tool.members();
    let name = tool_name(&tool).or_else(|| tool.string("type")).unwrap_or_default();
    FILES_OR_CODE.is_match(&name.to_snake_case())
        || tool.items("allowed_callers").into_iter().any(|caller| caller.plain() != "direct")
        || tool.items("tools").into_iter().any(may_need_exact_results)
}

fn reads_file(tool: &str, arguments: Option<Json<'_>>) -> bool {
    static READS_FILES: LazyLock<Regex> = regex!(
        r"(?:^|_)(?:read|view|open|cat|editor|(?:read|view|open|get|show|fetch|load)_(?:\w+_)?files?(?:_(?:contents?|text|lines|range)(?:_\w+)?)?)$"
    );
    static READS: LazyLock<Regex> = regex!(r"(?:^|_)(?:read|view|open|cat|editor|edit)(?:_|$)");
    static USES_A_PATH: LazyLock<Regex> =
        regex!(r"(?:^|_)(?:run|tests?|exec|execute|lint|build|check|query|search|list|request)(?:_|$)");
    static PATH_KEY: LazyLock<Regex> = regex!(r"(?i) (?:path|file|file_?name|uri)s?$ | ^(?:file_?)?path");
    static FILE_NAME: LazyLock<Regex> = regex!(r"^file: | \.[A-Za-z]\w*$");
    static COMMAND_KEY: LazyLock<Regex> = regex!(r"(?i) ^(?:commands?|command_?line|cmd|script|code|input|chars|)$");
    // At the start of a pipeline: `cargo test | tail` prints no file.
    static PRINTS_FILE: LazyLock<Regex> = regex!(
        r#"(?im) (?:^|[;&({"'`]|\|\||\bxargs\b[^|]*?\s|-exec\s|\b(?:do|then|sudo)\s|\b(?:exec|ssh)\s[^|]*?\s) \s*
        (?: (?:\w+=\S*|env|time|command|timeout\s+\S+) \s+ )* (?:\S*/)?
        (?: cat|bat|tac|nl|sed|awk|head|tail|less|more|jq|yq|grep|rg|type|gc|get-content|git\s(?:[^|;&]*\s)?(?:show|cat-file) ) [\s<]"#
    );
    // JSON is the one kind of file that even the lossless mode rewrites, whichever program prints it.
    static JSON_FILE: LazyLock<Regex> = regex!(
        r#"(?i) (?:^|[\s"'(=<]) (?:[a-z]:)? [\w./\\~@$*{}-]* [\w*] \.(?:\w*json[lc5]?|ipynb|har) (?:$|[^\w(.])"#
    );

    let mut strings = Vec::new();
    arguments.into_iter().for_each(|arguments| gather_strings("", arguments, &mut strings));
    let is_path_of_a_read =
        |text: &str| READS.is_match(tool) || (FILE_NAME.is_match(text) && !USES_A_PATH.is_match(tool));
    READS_FILES.is_match(tool)
        || strings.iter().any(|(key, text)| {
            (PATH_KEY.is_match(key) && is_path_of_a_read(text))
                || (COMMAND_KEY.is_match(key) && PRINTS_FILE.is_match(&format!("{text} ")))
                || JSON_FILE.is_match(text)
        })
}

/// Each string within a value, with the nearest key above it.
fn gather_strings(key: &str, value: Json<'_>, strings: &mut Vec<(String, String)>) {
    match value.kind() {
        JsonKind::Object => value.members().0.iter().for_each(|(key, value)| gather_strings(key, *value, strings)),
        JsonKind::Array => value.items().into_iter().for_each(|item| gather_strings(key, item, strings)),
        _ => strings.extend(value.string().map(|text| (key.to_owned(), text))),
    }
}
