//! What came of a run, and the short account of it.

use std::collections::HashMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::arguments::IncludeStdout;
use crate::reply::{Fault, Result, Stream};

const LISTED_EXAMPLES: usize = 500;
const LISTED_BYTES: usize = 256 << 10;
const LISTED_ERRORS: usize = 5;

pub struct Run {
    ending: Ending,
    mode: Mode,
    duration: Duration,
    pub waited: Option<Duration>,
    /// Why the run needed a boot, other than being the first.
    pub boot_reason: Option<String>,
    /// What was left out of the run.
    pub notices: Vec<String>,
    pub examples: Vec<Example>,
    /// Those outside any example, such as a file that does not load.
    pub errors: Vec<String>,
    seed: Option<u64>,
    /// The example that started and never finished.
    running: Option<Test>,
    refusal: Option<Fault>,
    is_done: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Fork,
    Spawn,
    SpawnAfterCrash,
}

/// How the run's process ended.
#[derive(Deserialize)]
pub struct Ending {
    pub pid: u32,
    pub exit_code: Option<i32>,
    pub signal: Option<String>,
    pub stdout: Stream,
    pub stderr: Stream,
    #[serde(skip)]
    pub timed_out: bool,
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
enum Event {
    Seed { seed: u64 },
    Started(Test),
    Finished(Example),
    Error { message: String },
    Notice { message: String },
    Refused(Fault),
    Done,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Test {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    file_path: String,
    line_number: Option<i64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Example {
    #[serde(flatten)]
    pub test: Test,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    failed_line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    backtrace: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    same_message_as: Option<String>,
    /// Minitest counts an exception apart from a failed assertion.
    #[serde(default, skip_serializing)]
    raised: bool,
    #[serde(skip_serializing)]
    assertions: Option<u64>,
}

/// In the order of listing, so that a cut never takes a failure and leaves a pass.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Failed,
    Pending,
    Passed,
}

impl Run {
    pub fn new(ending: Ending, events: &str, mode: Mode, duration: Duration) -> Self {
        let mut run = Self {
            ending,
            mode,
            duration,
            waited: None,
            boot_reason: None,
            notices: Vec::new(),
            examples: Vec::new(),
            errors: Vec::new(),
            seed: None,
            running: None,
            refusal: None,
            is_done: false,
        };
        // A kill can leave half a line.
        for event in events.lines().filter_map(|line| serde_json::from_str(line).ok()) {
            match event {
                Event::Seed { seed } => run.seed = Some(seed),
                Event::Started(test) => run.running = Some(test),
                Event::Finished(example) => {
                    run.running = None;
                    run.examples.push(example);
                }
                Event::Error { message } => run.errors.push(message),
                Event::Notice { message } => run.notices.push(message),
                Event::Refused(fault) => run.refusal = Some(fault),
                Event::Done => run.is_done = true,
            }
        }
        run
    }

    pub fn crashed(&self) -> bool {
        let crashed = matches!(self.ending.signal.as_deref(), Some("ABRT" | "IOT" | "SEGV" | "BUS" | "ILL" | "TRAP"));
        crashed && !self.ending.timed_out
    }

    pub fn got_past_the_boot(&self) -> bool {
        !self.examples.is_empty() || self.running.is_some() || self.refusal.is_some()
    }

    /// A run that was cut short, or ran nothing, has no verdict to give.
    pub fn completed(mut self, limit: Duration) -> Result<Self> {
        if let Some(refusal) = self.refusal.take() {
            return Err(refusal);
        }
        let place = self.running.as_ref().map_or_else(
            || "outside any test".into(),
            |test| format!("in {}:{}", test.file_path, test.line_number.unwrap_or_default()),
        );
        let (code, message) = if self.ending.timed_out {
            ("timeout", format!("The run was stopped after {} s, {place}.", limit.as_secs()))
        } else if let Some(signal) = &self.ending.signal {
            ("run_crashed", format!("The run died of SIG{signal}, {place}."))
        } else if self.errors.is_empty() && (!self.is_done || self.running.is_some()) {
            ("run_aborted", format!("The run called exit or abort, {place}."))
        } else if self.errors.is_empty() && self.examples.is_empty() {
            let message = format!("No test matches these paths, lines and example. {}", self.notices.join(" "));
            return Err(Fault::new("no_examples", message.trim_end()));
        } else {
            return Ok(self);
        };
        let details = self.report(false, IncludeStdout::Failures);
        let fault = Fault { details, ..Fault::new(code, message) };
        let fault = fault.with("status", if self.ending.timed_out { "timed_out" } else { "aborted" });
        Err(fault.with("running", &self.running).with("pid", self.ending.pid).with("signal", &self.ending.signal))
    }

    pub fn status(&self) -> Status {
        let is_clean = self.errors.is_empty() && self.count(|example| example.status == Status::Failed) == 0;
        if is_clean && self.ending.exit_code == Some(0) { Status::Passed } else { Status::Failed }
    }

    pub fn summary(&self) -> Value {
        let mut summary = json!({
            "example_count": self.examples.len(),
            "failure_count": self.count(|example| example.status == Status::Failed && !example.raised),
            "error_count": self.count(|example| example.raised) + self.errors.len(),
            "pending_count": self.count(|example| example.status == Status::Pending),
        });
        if let Some(assertions) =
            self.examples.iter().filter_map(|example| example.assertions).reduce(u64::saturating_add)
        {
            summary["assertion_count"] = assertions.into();
        }
        summary["duration"] = ((self.duration.as_secs_f64() * 100.0).round() / 100.0).into();
        summary
    }

    /// Leaves out what is empty.
    pub fn report(&self, include_passing: bool, include_stdout: IncludeStdout) -> Map<String, Value> {
        let has_failed = self.status() == Status::Failed;
        let mut report = Map::new();
        let mut add = |name: &str, value: Value| report.insert(name.into(), value);
        add("status", json!(self.status()));
        add("exit_code", json!(self.ending.exit_code));
        add("execution_mode", json!(self.mode));
        if let Some(reason) = &self.boot_reason {
            add("boot_reason", json!(reason));
        }
        if !self.notices.is_empty() {
            add("notices", json!(self.notices));
        }
        if let Some(seed) = self.seed.filter(|_| has_failed) {
            add("seed", seed.into());
        }
        if let Some(waited) = self.waited {
            add("database_wait_ms", json!(waited.as_millis()));
        }
        add("summary", self.summary());
        let (examples, omitted) = self.listed(include_passing);
        add("examples", examples.into());
        if omitted > 0 {
            add("examples_omitted", omitted.into());
        }
        if !self.errors.is_empty() {
            add("errors", json!(self.first_errors()));
        }
        let wants_stdout =
            include_stdout == IncludeStdout::Always || (include_stdout == IncludeStdout::Failures && has_failed);
        let wants_stderr = include_stdout == IncludeStdout::Always || has_failed;
        for (name, stream, is_wanted) in
            [("stdout", &self.ending.stdout, wants_stdout), ("stderr", &self.ending.stderr, wants_stderr)]
        {
            if is_wanted && !stream.text.trim().is_empty() {
                add(name, stream.text.as_str().into());
                add(&format!("{name}_truncated"), stream.truncated.into());
            }
        }
        report
    }

    pub fn first_errors(&self) -> &[String] {
        &self.errors[..self.errors.len().min(LISTED_ERRORS)]
    }

    fn count(&self, holds: impl Fn(&Example) -> bool) -> usize {
        self.examples.iter().filter(|example| holds(example)).count()
    }

    fn listed(&self, include_passing: bool) -> (Vec<Value>, usize) {
        let wanted = self.examples.iter().filter(|example| include_passing || example.status != Status::Passed);
        let mut wanted: Vec<_> = wanted.cloned().collect();
        wanted.sort_by_key(|example| example.status);
        fold_repeats(&mut wanted);
        first_that_fit(wanted.iter().map(|example| json!(example)))
    }
}

/// One broken line often fails many tests in the same words.
fn fold_repeats(examples: &mut [Example]) {
    let mut first_with = HashMap::new();
    for example in examples {
        let Some(message) = &example.message else { continue };
        let origin = example.backtrace.as_ref().and_then(|frames| frames.first().cloned());
        let first = first_with.entry((message.clone(), origin)).or_insert_with(|| example.test.id.clone());
        if *first != example.test.id && (example.backtrace.is_some() || first.len() < message.len()) {
            (example.message, example.backtrace, example.same_message_as) = (None, None, Some(first.clone()));
        }
    }
}

/// The start of a list of examples, and how many are left out.
pub fn first_that_fit(examples: impl ExactSizeIterator<Item = Value>) -> (Vec<Value>, usize) {
    let (total, mut bytes) = (examples.len(), 0);
    let fits = |example: &Value| {
        bytes += example.to_string().len();
        bytes <= LISTED_BYTES
    };
    let listed: Vec<_> = examples.take(LISTED_EXAMPLES).take_while(fits).collect();
    let omitted = total - listed.len();
    (listed, omitted)
}
