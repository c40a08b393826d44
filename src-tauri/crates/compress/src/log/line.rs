//! What one line of a log or a test run says.

use crate::words::{Pattern, pattern, tells_of_error, tells_of_warning};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Blank,
    /// A test that passed, or a sign of progress.
    Routine,
    Totals,
    Error,
    Warning,
    Plain,
}

#[derive(Debug, Clone, Copy)]
pub struct Line<'a> {
    pub text: &'a str,
    pub class: Class,
    /// It starts with a time or a level, as a logger writes it.
    pub is_stamped: bool,
}

// Anchored, so that the same line quoted by grep or in source code does not count.
static STAMP: Pattern = pattern!(
    r#"^(?: [\w.-]+\x20+\|\x20 | \[[\w./-]+\]\x20 | [DIWEF],\x20 )?
    (?: \[?(?: \d{4}[-/]\d\d[-/]\d\d[T\x20] | \d\d[-/]\w{2,3}[-/]\d{2,4}[\x20:] | (?:[A-Z][a-z]{2}\x20+){1,2}\d\d?\x20 | [IWEF]\d{4}\x20 )?
        \d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?(?:\x20|\]|:\x20|\t(?i:debug|info|warn|error|fatal)\t)
      | \[?\d{10}[\d.]*\]?\s\[?(?:DEBUG|INFO|WARN|ERROR|FATAL)
      | \x20?\[?(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL|SEVERE)(?:\x20*\]|:|\x20+[^=\x20]|\t)
      | \[(?:trace|debug|info|notice|warn|warning|error)\] | (?:debug|info|warn|error):\x20
      | (?:time|ts|timestamp|level|at)=\S+\x20 | \[\x20*\d+\.\d+\]\x20 | npm\x20(?i:http|info|verb|sill|warn|err|timing)
      | [\w.:]+\x20-\x20\S+\x20\[\d\d/ )"#
);

static LEVEL: Pattern = pattern!(
    r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL|SEVERE)\b
    | (?:^|level=|\[)(?:trace|debug|info|notice|warn|warning|error|fatal)\b | ^[IWEF]\d{4}\x20"
);

static ROUTINE: Pattern = pattern!(
    r"\S\x20PASSED\x20*(?:\[\x20*\d+%\])?$ | ^(?:\[gw\d+\]\x20\[\x20*\d+%\]\x20)?PASSED\x20\S+::   # pytest, Gradle
    | ^(?:\S+\.py\x20)?\.+\x20*\[\x20*\d+%\]$ | ^\.{4,}(?:\x20+\d+\x20/\x20\d+.*)?$                   # dots
    | \x20\.\.\.\x20ok$                                                                             # cargo, unittest
    | \x20=\x20[\d.]+\x20s\x20=\x20\.$                                                              # Minitest
    | ^\s*---\x20PASS:\x20 | ^===\x20(?:RUN|PAUSE|CONT|NAME)\x20 | ^ok\s+\S+\s+(?:[\d.]+s|\(cached\))   # Go
    | ^\?\s+\S+\s+\[no\x20test\x20files\]
    | ^\s*ok\x20\d+(?:\x20[^\#]*)?$ | ^\s*\#\x20Subtest:\x20 | ^\s+1\.\.\d+$                          # TAP
    | ^\s*(?:✓|✔|√)\x20 | ^\s*PASS\x20+\S                                                           # Jest, Vitest, Mocha, nextest
    | ^\[\x20+(?:OK|RUN)\x20+\]\x20 | ^\s+Passed\x20\S+.*\]$ | \.{3}\x20+Passed\x20+[\d.]+\x20sec$    # GoogleTest, .NET, CTest
    | ^\x20+(?:Compiling|Checking|Downloaded|Downloading|Fresh)\x20\S+\x20v\d"
);

static TOTALS: Pattern = pattern!(
    r"^(?:=+\x20)?\d+\x20(?:passed|failed|skipped|errors?)\b.*\x20in\x20[\d.]+\x20?s
    | ^\d+\x20(?:examples?|runs?|tests?),\x20\d+\x20(?:failures?|assertions?) | ^Finished\x20in\x20[\d.]+
    | ^test\x20result:\x20 | ^\s+Summary\x20\[ | ^Ran\x20\d+\x20tests?\x20in\x20 | ^(?:OK|FAILED)\x20\(\w+.*\)$
    | ^(?:\#|ℹ)\x20(?:tests|suites|pass|fail|cancelled|skipped|todo|duration_ms)\x20[\d.]+$ | ^1\.\.\d+$
    | ^\s*(?:Tests|Test\x20Files|Test\x20Suites):?\s+\d+\x20(?:passed|failed|skipped) | ^Tests:\x20\d+,
    | ^\s+\d+\x20(?:passing|failing|pending|passed|failed)(?:\x20\(\S+\))?$
    | ^(?:PASS|FAIL)$ | ^FAIL\s+\S+\s+[\d.]+s$ | ^(?:\[\w+\]\x20)?Tests\x20run:\x20\d+
    | ^\[\x20+PASSED\x20+\]\x20\d+ | ^(?:Passed|Failed)!\x20 | ^\d+%\x20tests\x20passed"
);

/// How runners mark a failure without a word for it.
static FAILURE_MARK: Pattern = pattern!(
    r"^\s*(?:not\x20ok\x20|✗|✖|✘|✕|×|●\x20|\d+\)\x20\S) | ^E\x20{3} | ^_{3,}\x20.+\x20_{3,}$
    | \x20s\x20=\x20[FE]$ | ^----\x20.+\x20stdout\x20----$ | ^rspec\x20\S+[:\[]\d"
);

/// A frame of a trace is no error of its own, whatever its function is called.
static FRAME: Pattern = pattern!(r"^\s+(?:at\x20\S+(?:\x20\(.*\))?|\d+:\x20\S+::\S+)$");

pub static LOCATION: Pattern = pattern!(r#"\w\.[A-Za-z]{1,5}(?::\d+|",\x20line\x20\d+|\(\d+,\d+\)|:line\x20\d+)"#);

impl<'a> Line<'a> {
    pub fn read(text: &'a str) -> Self {
        let text = text.trim_ascii_end();
        let is_stamped = STAMP.matches(text);
        let class = match text {
            "" => Class::Blank,
            _ if TOTALS.matches(text) => Class::Totals,
            _ if ROUTINE.matches(text) => Class::Routine,
            _ if is_stamped => by_level(text),
            _ if FRAME.matches(text) => Class::Plain,
            _ if FAILURE_MARK.matches(text) => Class::Error,
            _ => by_words(text),
        };
        Self { text, class, is_stamped }
    }

    /// A heading such as "Failures:" opens an error's entry, but is no error itself.
    pub fn is_error(&self) -> bool {
        static HEADING: Pattern = pattern!(
            r"(?i) ^\W*(?:failures|errors|failed\x20(?:tests|examples)(?:\x20\d+)?|failing\x20tests|traceback\x20\(most.*)\W*$"
        );
        self.class == Class::Error && !HEADING.matches(self.text)
    }

    pub fn indent(&self) -> usize {
        self.text.len() - self.text.trim_ascii_start().len()
    }
}

fn by_words(text: &str) -> Class {
    if tells_of_error(text) {
        Class::Error
    } else if tells_of_warning(text) {
        Class::Warning
    } else {
        Class::Plain
    }
}

/// A logger's own level outranks the words. Still, an INFO line that tells of an error is no ordinary line.
fn by_level(text: &str) -> Class {
    let level = LEVEL.find(text).map(|level| level.trim_start_matches("level=").trim_start_matches('['));
    match level.map(|level| level.as_bytes()[0].to_ascii_uppercase()) {
        Some(b'E' | b'F' | b'C' | b'S') => Class::Error,
        Some(b'W') => Class::Warning,
        Some(_) if by_words(text) != Class::Plain => Class::Warning,
        Some(_) => Class::Plain,
        None => by_words(text),
    }
}
