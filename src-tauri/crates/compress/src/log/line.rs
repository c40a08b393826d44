//! What one line of a log or a test run says.

use super::stamp::{self, Marker};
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
    /// What follows the time, the level and the program's name.
    pub message: &'a str,
    pub class: Class,
    /// It starts with a time or a level, as a logger writes it.
    pub is_stamped: bool,
    /// What shows that the line reports an event. Without one, it may be data.
    pub marker: Option<Marker>,
    /// It is part of a failure's diff, whatever it looks like.
    pub is_in_diff: bool,
}

pub static PASS: Pattern = pattern!(
    r"(?:(?i:test|spec)|::|>).*\x20PASSED\x20*(?:\[\x20*\d+%\])?$ | ^(?:\[gw\d+\]\x20\[\x20*\d+%\]\x20)?PASSED\x20\S+::   # pytest, Gradle
    | ^(?:\S+\.py\x20)?\.+\x20*\[\x20*\d+%\]$ | ^\.{4,}(?:\x20+\d+\x20/\x20\d+.*)?$                   # dots
    | \x20\.\.\.\x20ok$                                                                             # cargo, unittest
    | \x20=\x20[\d.]+\x20s\x20=\x20\.$                                                              # Minitest
    | ^\s*---\x20PASS:\x20 | ^===\x20(?:RUN|PAUSE|CONT|NAME)\x20 | ^ok\s+\S+\s+(?:[\d.]+s|\(cached\))$  # Go
    | ^\?\s+\S+\s+\[no\x20test\x20files\]
    | ^\s*ok\x20\d+(?:\x20[^\#]*)?$ | ^\s*\#\x20Subtest:\x20 | ^\s+1\.\.\d+$                          # TAP
    | ^\s*(?:✓|✔|√)\x20 | ^\s*PASS\x20+\S                                                           # Jest, Vitest, Mocha, nextest
    | ^\[\x20+(?:OK|RUN)\x20+\]\x20 | ^\s+Passed\x20\S+.*\]$ | \.{3}\x20+Passed\x20+[\d.]+\x20sec$    # GoogleTest, .NET, CTest"
);

/// The steps of a build or an installation. Its outcome, such as the versions that were installed, is not among them.
pub static PROGRESS: Pattern = pattern!(
    r"^(?: \x20+(?:Compiling|Checking|Downloaded|Downloading|Fresh)\x20\S+\x20v\d                     # cargo
    | (?:Get|Hit):\d+\x20\S+:/ | \(Reading\x20database\x20 | Preparing\x20to\x20unpack\x20            # apt
    | Selecting\x20previously\x20unselected\x20package\x20 | Processing\x20triggers\x20for\x20
    | Collecting\x20[\w.\[\]-]+(?:[<>=!~]\S+)?(?:\x20\(from\x20.*\))?$                               # pip
    | \x20*(?:Downloading|Using\x20cached)\x20\S+\.(?:whl|metadata|tar\.gz)\x20\( | \x20+(?:━)+\x20
    | [0-9a-f]{12}:\x20(?:Pull|Waiting|Download|Verifying|Extracting|Already\x20exists)              # Docker
    | (?:remote:\x20)?(?:Counting|Compressing|Receiving|Resolving)\x20(?:objects|deltas):\x20        # git
    | (?:\[INFO\]\x20)?Download(?:ing|ed)\x20from\x20\S+:\x20 | go:\x20downloading\x20                # Maven, Go
    | \[\x20*\d+(?:%|/\d+)\]\x20(?:Building|Compiling|Linking|Generating)\x20                        # CMake, Ninja
    | \x20+TRANSACTION\x20\([\d.]+ms\)\x20 | \x20+Rendering\x20(?:layout\x20)?\S+\.\w+ )              # Rails"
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
    r"^\s*(?:not\x20ok\x20|✗|✖|✘|✕|×|●\x20|\d+\)\x20\S) | ^_{3,}\x20.+\x20_{3,}$
    | \x20s\x20=\x20[FE]$ | ^----\x20.+\x20stdout\x20----$ | ^rspec\x20\S+[:\[]\d"
);

/// A frame of a trace is no error of its own, whatever its function is called.
pub static FRAME: Pattern = pattern!(r"^\s+(?:at\x20\S+(?:\x20\(.*\))?|\d+:\x20\S+::\S+)$");

pub static LOCATION: Pattern = pattern!(r#"\w\.[A-Za-z]{1,5}(?::\d+|",\x20line\x20\d+|\(\d+,\d+\)|:line\x20\d+)"#);

impl<'a> Line<'a> {
    pub fn read(text: &'a str) -> Self {
        let text = text.trim_ascii_end();
        let stamp = stamp::read(text);
        let class = match text {
            "" => Class::Blank,
            // pytest's explanation of a failure may quote anything.
            _ if text.starts_with("E   ") => Class::Error,
            _ if TOTALS.matches(text) => Class::Totals,
            _ if let Some(level @ (Class::Error | Class::Warning)) = stamp.and_then(|stamp| stamp.level) => level,
            _ if PASS.matches(text) || PROGRESS.matches(text) => Class::Routine,
            _ if stamp.is_some() => by_level(text, stamp.and_then(|stamp| stamp.level)),
            _ if FRAME.matches(text) => Class::Plain,
            _ if FAILURE_MARK.matches(text) => Class::Error,
            _ => by_words(text),
        };
        let message = stamp.map_or(text, |stamp| stamp.message);
        let marker = stamp.and_then(|stamp| stamp.marker).or_else(|| stamp::marker_in_words(message));
        Self { text, message, class, is_stamped: stamp.is_some(), marker, is_in_diff: false }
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
fn by_level(text: &str, level: Option<Class>) -> Class {
    match level {
        Some(Class::Plain) if by_words(text) != Class::Plain => Class::Warning,
        Some(level) => level,
        None => by_words(text),
    }
}
