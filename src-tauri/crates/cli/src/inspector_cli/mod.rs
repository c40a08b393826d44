//! `merak --cli`: the official Inspector's command line, for the scripts that were written for it.

mod app_info;
mod flags;
mod load;
mod methods;
mod printing;
mod servers;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use merak_base::process::asked_to_quit;
use merak_base::{Failure, FailureCode, Home};
use merak_capture::Reader;
use merak_client::Event;
use merak_flags::SignInManner;
use merak_operations::Visit;
use merak_profiles::Server;
use merak_wire::text::printable;
use merak_wire::{Channel, Finding};
use serde_json::json;

use self::flags::{Flags, Method};
use self::methods::Outcome;
use crate::completions::Completions;
use crate::exit::Exit;
use crate::{output, session, sign_in};

/// How a run ends badly: an exit code, and the Inspector's error envelope for stderr.
pub struct Ending {
    exit: u8,
    code: &'static str,
    failure: Failure,
}

type Result<T> = std::result::Result<T, Ending>;

impl Ending {
    fn new(exit: u8, code: &'static str, message: impl Into<String>) -> Self {
        Self { exit, code, failure: Failure::usage(message) }
    }

    fn usage(message: impl Into<String>) -> Self {
        Failure::usage(message).into()
    }

    fn report(self) -> ExitCode {
        let Failure { message, fix, http_status, .. } = self.failure;
        let message = fix.map_or(message.clone(), |fix| format!("{}. {fix}", message.trim_end_matches('.')));
        let mut error = json!({ "code": self.code, "message": message });
        if let Some(status) = http_status {
            error["status"] = status.into();
        }
        output::remark(&printable(&json!({ "error": error }).to_string()));
        self.exit.into()
    }
}

impl From<Failure> for Ending {
    fn from(failure: Failure) -> Self {
        let (exit, code) = match (failure.code, failure.http_status) {
            (FailureCode::AuthRequired, _) | (_, Some(401 | 403)) => (Exit::SignInNeeded, "auth_required"),
            (FailureCode::Unreachable, _) => (Exit::Unreachable, "unreachable"),
            (FailureCode::Cancelled, _) => (Exit::Interrupted, "error"),
            _ => (Exit::Error, "error"),
        };
        Self { exit: exit as u8, code, failure }
    }
}

/// `words` are those after `--cli`.
pub fn main(words: impl Iterator<Item = OsString>) -> ExitCode {
    let outcome = run(words);
    let outcome = crate::exit::check_no_panic().map_err(Ending::from).and(outcome);
    let unwritten = |failure: Failure| Ending::new(Exit::Error as u8, "output_write_failed", failure.message);
    output::check_written().map_err(unwritten).and(outcome).map_or_else(Ending::report, |()| ExitCode::SUCCESS)
}

fn run(words: impl Iterator<Item = OsString>) -> Result<()> {
    let Some(flags) = Flags::read(words)? else { return Ok(()) };
    if let Some(shell) = flags.completion {
        Completions { shell }.run();
        return Ok(());
    }
    let method = flags.method()?;
    if method == Method::ServersList {
        return printing::print(&flags, Outcome::of(servers::list(&flags)?));
    }
    let home = Home::locate()?;
    let chosen = servers::choose(&flags, &home)?;
    chosen.profile.validate()?;
    let server = Server::unsaved(chosen.name, chosen.profile);
    let outcome = visit(&home, server, &flags, method, chosen.connect_within)?;
    printing::print(&flags, outcome)
}

fn visit(home: &Home, server: Server, flags: &Flags, method: Method, limit: Option<Duration>) -> Result<Outcome> {
    let is_quiet = flags.quiet;
    let listener = move |event: Event<'_>| match event {
        Event::Finding(finding) if !is_quiet => output::finding(finding),
        _ => {}
    };
    let visit = Visit::prepare(home, server, None, Arc::new(listener))?;
    let guide = sign_in::guide(flags.stored_auth_only.then_some(SignInManner::Never));
    visit.connection.guide_sign_in(if guide.can_visit { guide } else { Default::default() });
    let capture = visit.connection.capture().to_owned();
    let outcome = session::runtime()?.block_on(async {
        let working = async {
            let plan = flags.load.plan();
            plan.iter().try_for_each(|plan| visit.prepare_for_load(plan))?;
            connect(&visit, limit.unwrap_or(Duration::MAX)).await?;
            if let Some(plan) = &plan {
                return load::run(&visit, flags, plan).await;
            }
            let outcome = methods::run(&visit.connection, flags, method).await?;
            if matches!(method, Method::ToolsCall | Method::ResourcesRead | Method::PromptsGet) {
                check_result(&visit).await?;
            }
            Result::Ok(outcome)
        };
        let mut outcome = tokio::select! {
            outcome = working => outcome,
            () = asked_to_quit() => Err(Failure::new(FailureCode::Cancelled, "Interrupted").into()),
        };
        if let Err(ending) = &mut outcome {
            ending.failure.message = visit.connection.mask(&ending.failure.message);
        }
        let _ = visit.close().await;
        outcome
    });
    if !is_quiet {
        print_stderr(&capture);
    }
    outcome
}

async fn connect(visit: &Visit, limit: Duration) -> Result<()> {
    let mut connecting = std::pin::pin!(visit.connect());
    match tokio::time::timeout(limit, &mut connecting).await {
        Ok(connected) => Ok(connected?),
        // The limit is for the server, not for a person who signs in.
        Err(_) if !visit.connection.sign_in_progress().steps.is_empty() => Ok(connecting.await?),
        Err(_) => {
            let late = format!("Connection timed out after {} ms", limit.as_millis());
            Err(Failure::new(FailureCode::Unreachable, late).fix("Give it longer with --connect-timeout.").into())
        }
    }
}

/// The Inspector fails a result that breaks the protocol's schema, or its tool's `outputSchema`. But its SDK takes a
/// missing `content` for an empty one.
async fn check_result(visit: &Visit) -> Result<()> {
    let mut findings = visit.findings_of_call().await.unwrap_or_default().into_iter();
    let is_refused = |finding: &Finding| {
        matches!(&*finding.rule, "result-shape" | "output-schema")
            && !finding.message.contains("result.content is missing")
    };
    findings.find(is_refused).map_or(Ok(()), |found| Err(Ending::usage(found.message)))
}

fn print_stderr(capture: &Path) {
    let _ = Reader::open(capture).and_then(|reader| {
        reader.each_record(|_, record| {
            if record.channel == Channel::Stderr {
                output::remark(&printable(String::from_utf8_lossy(&record.raw).trim_end_matches(['\r', '\n'])));
            }
            true
        })
    });
}
