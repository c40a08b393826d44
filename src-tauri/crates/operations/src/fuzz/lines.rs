//! A broken line and a huge one on stdio. The server may refuse either, and must go on answering.

use std::sync::Arc;
use std::time::Duration;

use merak_base::{Failure, FailureCode, Result};
use merak_client::Control;
use merak_profiles::hosts::Shell;
use merak_profiles::hosts::shell_words::{Line, target};
use merak_profiles::{TransportKind, Vault};
use merak_wire::json::JsonBuf;
use merak_wire::{Json, Outcome, Severity};
use serde_json::json;

use super::faults::{Fault, describe_ending, last_words};
use super::report::LineResult;
use super::trials::Trials;
use super::{FuzzFinding, FuzzReport};
use crate::Visit;
use crate::copying::is_saved;
use crate::late_ending::is_ending;

const BROKEN_LINE: &str = r#"{"jsonrpc":"2.0","method":"tools/li"#;
/// As large as a photo in an argument, and past the usual limits of line readers.
const HUGE_LINE_MIB: usize = 4;
const ANSWER_TIME: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq)]
enum BadLine {
    Broken,
    Huge,
}

pub async fn send_bad_lines(trials: &mut Trials<'_>, report: &mut FuzzReport) -> Result<()> {
    if trials.visit.server.profile.first_transport() != TransportKind::Stdio {
        return Ok(());
    }
    for line in [BadLine::Broken, BadLine::Huge] {
        trials.revive().await?;
        let mut control = Arc::new(Control::default());
        let mut failure = send_and_ask(trials, line, &control).await?;
        // The process has had the tools' calls too, and may have ended over one of them.
        if let Some(ending) = failure.take_if(|failure| is_ending(failure)) {
            trials.restart_before_the_next();
            trials.revive().await?;
            let seq = std::mem::take(&mut control).seq().unwrap_or(0);
            failure = send_and_ask(trials, line, &control).await?;
            let crash = Fault::crash_of_unknown_cause(&ending);
            if failure.is_none() && !trials.is_muted(&crash) {
                let found = crash.into_found("process".into(), seq, 1, None);
                report.add_findings([FuzzFinding { found, test: None, command: None }]);
            }
        }
        let (name, fault) = (line.name(), failure.map(|failure| line.fault(&failure)));
        report
            .lines
            .push(LineResult { name, outcome: if fault.is_some() { Outcome::Failed } else { Outcome::Passed } });
        let Some(fault) = fault else { continue };
        trials.restart_before_the_next();
        if !trials.is_muted(&fault) {
            let found = fault.into_found("stdin".into(), control.seq().unwrap_or(0), 1, None);
            let command = (line == BadLine::Broken).then(|| send_command(trials.visit)).flatten();
            report.add_findings([FuzzFinding { found, test: None, command }]);
        }
    }
    Ok(())
}

/// Gives why the request after the line got no answer, if it got none.
async fn send_and_ask(trials: &mut Trials<'_>, line: BadLine, control: &Arc<Control>) -> Result<Option<Failure>> {
    let connection = trials.connection();
    let limit = trials.visit.server.profile.idle_timeout_secs.map_or(ANSWER_TIME, Duration::from_secs_f64);
    let asking = Arc::new(Control::with_time_limit(limit));
    let send = async {
        match line {
            BadLine::Broken => drop(connection.send_verbatim(BROKEN_LINE, control.clone()).await),
            BadLine::Huge => {
                let params = JsonBuf::from(json!({ "_meta": { "padding": "a".repeat(HUGE_LINE_MIB << 20) } }));
                drop(connection.request("tools/list", params.json(), control.clone()).await);
            }
        }
    };
    let ask = async {
        let answer = connection.request("tools/list", Json::EMPTY_OBJECT, asking.clone()).await;
        control.cancel();
        answer
    };
    let ((), answer) = trials.unless_stopped(Box::pin(async { tokio::join!(biased; send, ask) }), &asking).await?;
    Ok(match answer {
        Ok(_) => trials.late_ending().await,
        Err(failure) => Some(failure),
    })
}

impl BadLine {
    fn name(self) -> String {
        match self {
            Self::Broken => "A line of broken JSON".into(),
            Self::Huge => format!("A request of {HUGE_LINE_MIB} MiB"),
        }
    }

    fn fault(self, failure: &Failure) -> Fault {
        let (rule, fix) = match self {
            Self::Broken => ("broken-line", "Answer a line that is not JSON with error -32700, and read on."),
            Self::Huge => ("huge-line", "Raise the limit of the line reader, or skip the line and read on."),
        };
        let what = match failure.code {
            FailureCode::TimedOut => "left the server answering nothing more".into(),
            _ => describe_ending(failure) + &last_words(failure),
        };
        Fault::new(Severity::Error, rule, format!("{} {what}", self.name()), fix)
    }
}

fn send_command(visit: &Visit) -> Option<String> {
    let (home, name) = (visit.home(), &visit.server.name);
    let profile = visit.server.profile.with_blanks(name, &Vault::new(home)).ok()?;
    let mut line = Line::new(&profile, Shell::of_user());
    let words = line.words(&target(name, &profile, is_saved(home, name, &visit.server.profile)));
    let command = format!("merak send {} {words}", line.literal(BROKEN_LINE));
    Some(line.guarded(&command))
}
