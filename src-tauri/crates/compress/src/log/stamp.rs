//! What a logger puts before its message, and whether that marks the line as an event.

use super::line::Class;
use crate::words::{Pattern, pattern};

/// What shows that a line reports an event. A time alone does not: prices, tags and commits have one too.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Marker {
    Level,
    /// An HTTP request with its status, or a query with its duration.
    Request,
    /// A host and a program's name, as syslog writes them.
    SystemLog,
    /// A word for progress or success.
    Status,
}

#[derive(Clone, Copy)]
pub struct Stamp<'a> {
    pub message: &'a str,
    pub level: Option<Class>,
    pub marker: Option<Marker>,
}

// Anchored, so that the same line quoted by grep or in source code does not count.
static TIME: Pattern = pattern!(
    r#"^(?: [\w.-]+\x20+\|\x20 | \[[\w./-]+\]\x20 | [DIWEF],\x20 )?
    (?: \[?(?: \d{4}[-/]\d\d[-/]\d\d[T\x20] | \d\d[-/]\w{2,3}[-/]\d{2,4}[\x20:] | (?:[A-Z][a-z]{2}\x20+){1,2}\d\d?\x20
            | [IWEF]\d{4}\x20 | \d\d[-./]\d\d\x20 )?
        \d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?(?:[\x20\]|]|:\x20|,\x20+(?:Info|Warning|Error)\b|\t(?i:debug|info|warn|error|fatal)\t)
      | \d{6}\x20\d{6}\x20 | \d{8}[-T\x20]\d\d?:\d\d?:\d\d?(?:[:.,]\d+)?[\x20|] | \[\x20*\d+\.\d+\]\x20
      | \[?\d{10}[\d.]*\]?\s\[?(?:DEBUG|INFO|WARN|ERROR|FATAL)
      | (?:[\w./@-]+(?:\d\d:\d\d:\d\d)?\x20){1,4}                                      # after a host, a file or a number
        (?: \d{4}-\d\d-\d\d[T\x20]\d\d:\d\d:\d\d(?:[.,]\d+)?Z?:? | 1\d{9} )\x20 )"#
);

static WITHOUT_TIME: Pattern = pattern!(
    r#"^(?: [\w.-]+\x20+\|\x20 | \[[\w./-]+\]\x20 )?
    (?: \x20?\[?(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL|SEVERE)(?:\x20*\]|:|\x20+[^=\x20]|\t)
      | \[(?:trace|debug|info|notice|warn|warning|error)\] | (?:debug|info|warn|error):\x20
      | (?:time|ts|timestamp|level|at)=\S+\x20 | npm\x20(?i:http|info|verb|sill|warn|err|timing)
      | [\w.:]+\x20-\x20\S+\x20\[\d\d/ )"#
);

/// Rails writes neither a time nor a level, but each of these lines is an event of its own.
static RAILS: Pattern = pattern!(
    r#"^(?: \x20\x20(?:[A-Z][\w:?\x20]*)?\x20\([\d.]+ms\)\x20\x20 | \x20\x20Rendered\x20\S+.*ms | \x20\x20Parameters:\x20\{
    | Started\x20[A-Z]+\x20" | Processing\x20by\x20\S+\#\S+\x20as | Completed\x20\d{3}\x20.*\x20in\x20[\d.]+ms | \x20\x20↳\x20 )"#
);

static LEVEL: Pattern = pattern!(
    r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL|SEVERE)\b | ^[IWEF]\d{4}\x20
    | (?:^|level=|at=|\[|^npm\x20)(?:trace|debug|info|notice|warn|warning|error|fatal|http|verb|sill|timing)\b
    | \d:\d\d\S*[\x20\t|\]]+(?:[A-Z]{3}\x20\[\d+\]\x20)?\[?          # forms that count only right after the time
      (?: (?i:trace|debug|info|warn|warning|error|fatal)(?:[:\t\]|]|\x20\x20) | (?:DBG|INF|WRN|ERR|FTL|LOG)\b | \d+\x20+\d+\x20[VDIWEF]\x20 )"
);

pub fn read(text: &str) -> Option<Stamp<'_>> {
    static PROGRAM: Pattern = pattern!(
        r"^(?:[\w.-]+\x20){0,4}[A-Z][a-z]{2}\x20+\d\d?\x20[\d:]{8}\x20\S+\x20(?:[^:\[]{1,60}\[\d+\](?:\x20\([^)]*\))?|[^\s:]+):\x20
        | ^\d{4}-\S+\x20\S+\x20(?:[^\s:\[]+\[\d+\]|kernel):\x20"
    );
    let Some(time_end) = TIME.end_in(text).or_else(|| WITHOUT_TIME.matches(text).then_some(0)) else {
        return RAILS.matches(text).then(|| of_rails(text));
    };
    if let Some(found) = LEVEL.find(text) {
        let message = &text[LEVEL.end_in(text).unwrap_or(0).max(time_end)..];
        return Some(Stamp { message, level: Some(class_of_level(found)), marker: Some(Marker::Level) });
    }
    let program_end = PROGRAM.end_in(text);
    let marker = program_end.map(|_| Marker::SystemLog);
    Some(Stamp { message: &text[program_end.unwrap_or(time_end)..], level: None, marker })
}

fn of_rails(text: &str) -> Stamp<'_> {
    let level = match text.strip_prefix("Completed ").map(|status| status.as_bytes()[0]) {
        Some(b'5') => Class::Error,
        Some(b'4') => Class::Warning,
        _ => Class::Plain,
    };
    // The values of a query or a form may be data, like a logger's message.
    Stamp { message: text, level: Some(level), marker: Some(Marker::Level) }
}

fn class_of_level(found: &str) -> Class {
    let name = found.split(|character: char| !character.is_ascii_alphabetic()).rfind(|word| !word.is_empty());
    match name.unwrap_or_default().to_ascii_uppercase().as_str() {
        "E" | "ERR" | "ERROR" | "F" | "FTL" | "FATAL" | "CRITICAL" | "SEVERE" => Class::Error,
        "W" | "WRN" | "WARN" | "WARNING" => Class::Warning,
        _ => Class::Plain,
    }
}

/// For a line that has no level.
pub fn marker_in_words(message: &str) -> Option<Marker> {
    static REQUEST: Pattern = pattern!(
        r#"\b(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)\x20\S+(?:\x20HTTP/[\d.]+)?"?\x20(?:->\x20|status[=:]\x20?)?[1-5]\d\d\b"#
    );
    static STATUS: Pattern = pattern!(
        r"(?i) ^(?:\[[^\]]*\]\x20)*(?: process(?:ing|ed)|cop(?:ying|ied)|(?:down|up)load(?:ing|ed)|fetch(?:ing|ed)|sync(?:ing|ed)
            |waiting|polling|retrying|heartbeat|health\x20?check )\b
        | \b(?:ok|done|healthy|succeeded)\.?$ | \bstatus[=:]\x20?(?:ok|success|2\d\d)\b"
    );
    REQUEST.matches(message).then_some(Marker::Request).or_else(|| STATUS.matches(message).then_some(Marker::Status))
}
