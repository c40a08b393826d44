//! The words by which text reports an error or a warning.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

/// A pattern over ASCII classes, compiled at first use. White space in it is ignored, so `\x20` is a space.
pub struct Pattern(LazyLock<Regex>);

macro_rules! pattern {
    ($source:expr) => {
        $crate::words::Pattern::new(|| $crate::words::compile($source))
    };
}
pub(crate) use pattern;

pub fn compile(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).ignore_whitespace(true).build().expect("the pattern is a constant")
}

impl Pattern {
    pub const fn new(compile: fn() -> Regex) -> Self {
        Self(LazyLock::new(compile))
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0.is_match(text.as_bytes())
    }

    pub fn find<'a>(&self, text: &'a str) -> Option<&'a str> {
        text.get(self.0.find(text.as_bytes())?.range())
    }

    /// Where the first match ends.
    pub fn end_in(&self, text: &str) -> Option<usize> {
        self.0.find(text.as_bytes()).map(|found| text.ceil_char_boundary(found.end()))
    }

    pub fn find_all<'a>(&self, text: &'a str) -> Vec<&'a str> {
        self.0.find_iter(text.as_bytes()).filter_map(|found| text.get(found.range())).collect()
    }

    pub fn blank_out(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.0.replace_all(text.as_bytes(), b" ")).into_owned()
    }
}

// `\\[nt]` lets a word follow an escaped line end in a JSON string.
static ERROR: Pattern = pattern!(
    r#"(?i: (?:^|[^a-z]|\\[nt])
        (?: err | errors? | errored | fail(?:s|ed|ing|ures?)? | fatal | crit(?:ical)? | severe | emerg(?:ency)?
          | panic(?:ked)? | exceptions? | traceback | crash(?:ed|loopbackoff)? | abort(?:ed)? | segfault
          | segmentation\x20fault | (?:oom)?killed | out\x20of\x20memory | timed[\x20_]out | denied | refused
          | unreachable | unavailable | unhealthy | unauthori[sz]ed | forbidden | deadlock | corrupt(?:ed)?
          | cannot | could\x20not | unable\x20to | no\x20space\x20left )
        (?:[^a-z]|$) )
    | (?i: ^"?time_?out"?$ | timeout\x20(?:after|while|waiting|exceeded) | (?:connection|read|request)\x20timeout )
    | [a-z](?:Error|Exception)\b | (?i: \bexit(?:ed)?[\x20_]?(?:with\x20)?(?:code|status)[=:\x20]+-?[1-9] )
    | \bE(?:CONN[A-Z]+|NOENT|ACCES|PERM|PIPE|TIMEDOUT|NOSPC|NOMEM|ADDRINUSE)\b | \bSIG(?:SEGV|ABRT|KILL|BUS)\b
    | (?: HTTP/[\d.]+\\?"?\x20 | \b(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)\x20\S+\x20(?:->\x20|returned\x20)?
        | (?i:status(?:_?code)?)[=:\x20]\x20? | \bcode= )5\d\d\b | \bCompleted\x205\d\d\x20(?:[A-Z]|in\x20\d)"#
);

static NO_ERROR: Pattern = pattern!(
    r#"(?i) \b(?:0|no|zero|without)\x20(?:errors?|failures?|failed|failing|exceptions?|warnings?)\b
    | (?:err|errors?|fail(?:ed|ures?)?|warnings?)(?:_count)?\\?"?\x20?[=:]\x20?(?:0|null|nil|<nil>|none|false|\[\])(?:[^.\w]|$)"#
);

static WARNING: Pattern = pattern!(
    r#"(?i: (?:^|[^a-z]) (?:warn(?:ings?)?|deprecat(?:ed|ion)) (?:[^a-z]|$) ) | [a-z]Warning\b
    | (?: HTTP/[\d.]+\\?"?\x20 | \b(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)\x20\S+\x20(?:->\x20|returned\x20)?
        | (?i:status(?:_?code)?)[=:\x20]\x20? | \bcode= )4\d\d\b | \bCompleted\x204\d\d\x20(?:[A-Z]|in\x20\d)"#
);

/// "0 errors" and "error=null" do not.
pub fn tells_of_error(text: &str) -> bool {
    tells_of(&ERROR, text)
}

pub fn tells_of_warning(text: &str) -> bool {
    tells_of(&WARNING, text)
}

fn tells_of(trouble: &Pattern, text: &str) -> bool {
    trouble.matches(text) && (!NO_ERROR.matches(text) || trouble.matches(&NO_ERROR.blank_out(text)))
}
