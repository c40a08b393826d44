//! A JUnit report, which CI systems show test by test.

use std::path::Path;
use std::time::Duration;

use merak_base::{Failure, Result};
use merak_operations::output_file;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

pub struct Verdict {
    pub name: String,
    pub time: Duration,
    /// Otherwise its problems are errors, and no failures.
    pub was_judged: bool,
    /// None means a pass.
    pub problems: Vec<String>,
}

impl Verdict {
    pub fn not_run(name: &str, why: &Failure) -> Self {
        Self {
            name: name.into(),
            time: Duration::ZERO,
            was_judged: false,
            problems: vec![format!("Not run. {}", why.with_detail_lines())],
        }
    }
}

/// Before a run, so that one which ends early leaves no earlier pass behind.
pub fn remove_earlier(path: &Path, tests: &Path) -> Result<()> {
    if path.canonicalize().is_ok_and(|path| tests.canonicalize().is_ok_and(|tests| tests == path)) {
        return Err(Failure::usage(format!("The report would replace the tests in {}", tests.display())));
    }
    output_file::refuse_other_kind(path, "a report", |text| text.contains("<testsuite"))?;
    let is_file = path.symlink_metadata().is_ok_and(|found| found.is_file());
    if is_file { std::fs::remove_file(path).map_err(|error| Failure::storage(path, error)) } else { Ok(()) }
}

/// The suite is named after `tests`, the file that was run.
pub fn write(path: &Path, tests: &Path, verdicts: &[Verdict]) -> Result<()> {
    let name = tests.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let time: Duration = verdicts.iter().map(|verdict| verdict.time).sum();
    let mut suite = TestSuite::new(&name);
    suite.set_time(time);
    for verdict in verdicts {
        let mut status = TestCaseStatus::success();
        if let Some(first) = verdict.problems.first() {
            let kind = if verdict.was_judged { NonSuccessKind::Failure } else { NonSuccessKind::Error };
            status = TestCaseStatus::non_success(kind);
            status.set_message(first.lines().next().unwrap_or_default()).set_description(verdict.problems.join("\n"));
        }
        let mut case = TestCase::new(&verdict.name, status);
        case.set_classname(&name).set_time(verdict.time);
        suite.add_test_case(case);
    }
    let xml = Report::new("merak").set_time(time).add_test_suite(suite).to_string();
    // XML has no way to write these two.
    let xml = xml.map_err(|error| Failure::storage(path, error))?.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    path.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(|error| Failure::storage(path, error))?;
    output_file::write_file(path, xml.as_bytes())
}
