//! `merak run`: makes a file's saved calls in order, and checks their replies.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use merak_base::{Failure, Result};
use merak_flags::Target;
use merak_operations::muting::muted_rules;
use merak_operations::saved::{KeptValues, Outcome, Runner, SavedCall, file};
use merak_wire::text::counted;
use serde_json::json;

use crate::exit::Exit;
use crate::junit::{self, Verdict};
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
    /// Lets no finding of this rule fail a call, beside those that the profile mutes; repeatable
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = crate::check::rule)]
    mute: Vec<String>,
    #[command(flatten)]
    target: Target,
}

fn status(verdict: &Verdict) -> &'static str {
    match (verdict.was_judged, verdict.problems.is_empty()) {
        (false, _) => "error",
        (true, false) => "failed",
        (true, true) => "passed",
    }
}

impl Run {
    pub fn run(self, context: &Context) -> Result<Exit> {
        self.junit.iter().try_for_each(|path| junit::remove_earlier(path, &self.file))?;
        let (calls, kept) = (file::read(&self.file)?, Arc::<KeptValues>::default());
        kept.declare(&calls);
        let calls = self.chosen(calls)?;
        let mut verdicts = Vec::new();
        let visited = session::visit(context, &self.target, async |visit, control| {
            let muted = [muted_rules(&context.home, &visit.server.id)?, self.mute.clone()].concat();
            let runner = Runner::new(visit.connection.clone(), muted, kept);
            for (number, call) in (1..).zip(&calls) {
                let reconnect = async {
                    output::warning("The connection has ended, and is made again for the next call");
                    visit.connect().await
                };
                let Outcome { time, reply, problems } =
                    runner.run(call, || number == calls.len(), control.child(), reconnect).await?;
                let verdict = Verdict { name: call.name.clone(), time, was_judged: reply.is_ok(), problems };
                if !context.json {
                    print(&verdict);
                }
                verdicts.push(verdict);
            }
            Ok(())
        });
        if let Err(failure) = &visited {
            let left = calls.iter().skip(verdicts.len());
            verdicts.extend(left.map(|call| Verdict::not_run(&call.name, failure)));
        }
        if let Some(path) = &self.junit {
            junit::write(path, &self.file, &verdicts)?;
        }
        visited?;
        Ok(summarise(context, &verdicts))
    }

    fn chosen(&self, mut calls: Vec<SavedCall>) -> Result<Vec<SavedCall>> {
        if let Some(unknown) = self.only.iter().find(|name| calls.iter().all(|call| call.name != **name)) {
            return Err(Failure::usage(format!("{} has no call named {unknown:?}", self.file.display())));
        }
        calls.retain(|call| self.only.is_empty() || self.only.contains(&call.name));
        Ok(calls)
    }
}

fn print(verdict: &Verdict) {
    let status = styled(if verdict.problems.is_empty() { ACCENT } else { FAULT }, &format!("{:6}", status(verdict)));
    let time = styled(DIM, &format!("{} ms", verdict.time.as_millis()));
    output::line(&format!("{status}  {}  {time}", styled(PLAIN, &verdict.name)));
    for line in verdict.problems.iter().flat_map(|problem| problem.lines()) {
        output::line(&format!("        {}", styled(PLAIN, line)));
    }
}

fn summarise(context: &Context, verdicts: &[Verdict]) -> Exit {
    let passed = verdicts.iter().filter(|verdict| verdict.problems.is_empty()).count();
    if context.json {
        let describe = |verdict: &Verdict| {
            let (name, millis) = (&verdict.name, verdict.time.as_secs_f64() * 1000.0);
            json!({ "name": name, "status": status(verdict), "ms": millis, "problems": verdict.problems })
        };
        let calls: Vec<_> = verdicts.iter().map(describe).collect();
        output::json(&json!({ "passed": passed, "failed": verdicts.len() - passed, "calls": calls }).to_string());
    } else {
        output::line(&styled(BOLD, &format!("{passed} of {} passed", counted(verdicts.len(), "call"))));
    }
    if passed == verdicts.len() { Exit::Done } else { Exit::CheckFailed }
}
