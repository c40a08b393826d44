//! `merak run`: makes a file's saved calls in order, and checks their replies.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::Args;
use merak_api::engine::catalog::{ItemKind, arguments};
use merak_api::engine::saved::{SavedCall, file};
use merak_api::engine::{CallOptions, ConnectionState, Control, Failure, FailureCode, Result};
use merak_api::wire::text::counted;
use merak_api::{Target, Visit};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use serde_json::json;

use crate::exit::Exit;
use crate::output::{self, ACCENT, BOLD, DIM, FAULT, PLAIN, styled};
use crate::{Context, session};

#[derive(Args)]
pub struct Run {
    /// Saved calls, as the window exports them
    file: PathBuf,
    /// Writes a JUnit report to this file as well
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Makes only the call of this name; repeatable
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    #[command(flatten)]
    target: Target,
}

struct Outcome {
    name: String,
    time: Duration,
    /// The expectations that the reply missed, or why none came.
    misses: std::result::Result<Vec<String>, String>,
}

impl Outcome {
    fn status(&self) -> &'static str {
        self.misses.as_ref().map_or("error", |misses| if misses.is_empty() { "passed" } else { "failed" })
    }

    fn problems(&self) -> &[String] {
        self.misses.as_deref().unwrap_or_else(std::slice::from_ref)
    }
}

impl Run {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let calls = self.chosen()?;
        let mut outcomes = Vec::new();
        let visited = session::visit(context, &self.target, async |visit, control| {
            // For the headers and tasks that tools' definitions ask for.
            if calls.iter().any(|call| call.kind == ItemKind::Tool) {
                visit.connection.list(ItemKind::Tool).await?;
            }
            for call in &calls {
                if visit.connection.status().state == ConnectionState::Failed {
                    output::warning("The connection has ended, and is made again for the next call");
                    visit.connect().await?;
                }
                let started = Instant::now();
                let misses = match make(visit, call, control.clone()).await {
                    Err(failure) if matches!(failure.code, FailureCode::Cancelled | FailureCode::AuthRequired) => {
                        return Err(failure);
                    }
                    made => made.map_err(|failure| visit.connection.mask(&failure.message)),
                };
                let outcome = Outcome { name: call.name.clone(), time: started.elapsed(), misses };
                if !context.json {
                    print(&outcome);
                }
                outcomes.push(outcome);
            }
            Ok(())
        });
        if let Err(failure) = &visited {
            let misses = || Err(format!("Not run. {failure}"));
            let left = calls.iter().skip(outcomes.len());
            outcomes.extend(left.map(|call| Outcome {
                name: call.name.clone(),
                time: Duration::ZERO,
                misses: misses(),
            }));
        }
        if let Some(path) = &self.junit {
            self.write_junit(path, &outcomes)?;
        }
        visited?;
        Ok(summarise(context, &outcomes))
    }

    fn chosen(&self) -> Result<Vec<SavedCall>> {
        let mut calls = file::read(&self.file)?;
        if let Some(unknown) = self.only.iter().find(|name| calls.iter().all(|call| call.name != **name)) {
            return Err(Failure::usage(format!("{} has no call named {unknown:?}", self.file.display())));
        }
        calls.retain(|call| self.only.is_empty() || self.only.contains(&call.name));
        Ok(calls)
    }

    fn write_junit(&self, path: &Path, outcomes: &[Outcome]) -> Result<()> {
        let name = self.file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let time: Duration = outcomes.iter().map(|outcome| outcome.time).sum();
        let mut suite = TestSuite::new(&name);
        suite.set_time(time);
        for outcome in outcomes {
            let mut status = TestCaseStatus::success();
            if let Some(first) = outcome.problems().first() {
                let kind = if outcome.misses.is_ok() { NonSuccessKind::Failure } else { NonSuccessKind::Error };
                status = TestCaseStatus::non_success(kind);
                status.set_message(first).set_description(outcome.problems().join("\n"));
            }
            let mut case = TestCase::new(&outcome.name, status);
            case.set_classname(&name).set_time(outcome.time);
            suite.add_test_case(case);
        }
        let xml = Report::new("merak").set_time(time).add_test_suite(suite).to_string();
        let xml = xml.map_err(|error| Failure::storage(path, error))?;
        let written = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, xml));
        written.map_err(|error| Failure::storage(path, error))
    }
}

async fn make(Visit { connection, .. }: &Visit, call: &SavedCall, control: Arc<Control>) -> Result<Vec<String>> {
    let given = connection.refill(arguments::parse(&call.arguments)?)?;
    let meta = call.meta.as_deref().map(|meta| connection.refill(arguments::parse_meta(meta)?)).transpose()?;
    let options = CallOptions { meta, as_task: false };
    let reply = connection.invoke_with(call.kind, &call.key, given.json(), &options, control).await?;
    Ok(call.expect.misses(&reply, |text| connection.mask(text)))
}

fn print(outcome: &Outcome) {
    let status = styled(if outcome.problems().is_empty() { ACCENT } else { FAULT }, &format!("{:6}", outcome.status()));
    let time = styled(DIM, &format!("{} ms", outcome.time.as_millis()));
    output::line(&format!("{status}  {}  {time}", styled(PLAIN, &outcome.name)));
    for problem in outcome.problems() {
        output::line(&format!("        {}", styled(PLAIN, problem)));
    }
}

fn summarise(context: &Context, outcomes: &[Outcome]) -> Exit {
    let passed = outcomes.iter().filter(|outcome| outcome.problems().is_empty()).count();
    if context.json {
        let describe = |outcome: &Outcome| {
            let (name, millis) = (&outcome.name, outcome.time.as_secs_f64() * 1000.0);
            json!({ "name": name, "status": outcome.status(), "ms": millis, "problems": outcome.problems() })
        };
        let calls: Vec<_> = outcomes.iter().map(describe).collect();
        output::json(&json!({ "passed": passed, "failed": outcomes.len() - passed, "calls": calls }).to_string());
    } else {
        output::line(&styled(BOLD, &format!("{passed} of {} passed", counted(outcomes.len(), "call"))));
    }
    if passed == outcomes.len() { Exit::Done } else { Exit::CheckFailed }
}
