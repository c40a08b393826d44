//! Connecting for one command: what happens on the way goes to stderr, and the server is always ended.

use std::sync::Arc;

use merak_base::process::asked_to_quit;
use merak_base::{Failure, FailureCode, Result};
use merak_client::{Control, Event, Progress};
use merak_flags::Target;
use merak_operations::Visit;
use merak_wire::Json;
use merak_wire::text::excerpt;
use tokio_util::sync::CancellationToken;

use crate::Context;
use crate::output::{self, DIM, styled};

/// Runs `work` on a connection to `target`. On Ctrl-C the request that holds the given control is cancelled.
pub fn visit<T>(
    context: &Context,
    target: &Target,
    work: impl AsyncFnOnce(&Visit, Arc<Control>) -> Result<T>,
) -> Result<T> {
    visit_listening(context, target, |_| {}, work)
}

pub fn visit_listening<T>(
    context: &Context,
    target: &Target,
    listen: impl Fn(&Event<'_>) + Send + Sync + 'static,
    work: impl AsyncFnOnce(&Visit, Arc<Control>) -> Result<T>,
) -> Result<T> {
    visit_opened_by(context, target, listen, async |visit| visit.connect().await, work)
}

/// For the commands that connect in their own way, or not at all.
pub fn visit_opened_by<T>(
    context: &Context,
    target: &Target,
    listen: impl Fn(&Event<'_>) + Send + Sync + 'static,
    open: impl AsyncFnOnce(&Visit) -> Result<()>,
    work: impl AsyncFnOnce(&Visit, Arc<Control>) -> Result<T>,
) -> Result<T> {
    let (is_for_people, tells_findings) = (!context.json, context.tells_findings);
    let listener = move |event: Event<'_>| {
        listen(&event);
        if tells_findings || !matches!(event, Event::Finding(_)) {
            narrate(event, is_for_people);
        }
    };
    let visit =
        Visit::prepare(&context.home, target.resolve(&context.home)?, target.capture.as_deref(), Arc::new(listener))?;
    visit.connection.answer_with(crate::answering::answerer(&visit.server.name, &target.client.answer));
    if !(target.env.is_empty() && target.pass_env.is_empty() && target.cwd.is_none()) {
        visit.connection.insist_on_own_process();
    }
    visit.connection.guide_sign_in(crate::sign_in::guide(target.access.sign_in));
    runtime()?.block_on(async {
        let control = Arc::new(Control::default());
        let working = async {
            open(&visit).await?;
            work(&visit, control.clone()).await
        };
        let interrupted = async {
            asked_to_quit().await;
            control.cancel();
            // A moment for the cancellation to reach the server.
            tokio::time::sleep(std::time::Duration::from_millis(200)).await;
            Err(Failure::new(FailureCode::Cancelled, "Interrupted"))
        };
        let outcome = tokio::select! {
            biased;
            outcome = interrupted => outcome,
            outcome = working => outcome,
        };
        let outcome = outcome.map_err(|failure| visit.connection.mask_failure(failure));
        visit.close().await.unwrap_or_else(|failure| output::warning(&failure.message));
        // A capture that was asked for is part of the output. Of any other, a warning has told already.
        if target.capture.is_some() {
            output::note_lost_records(visit.connection.recorder());
        }
        outcome
    })
}

/// Cancelled on Ctrl-C, for work that still has something to report then.
pub fn stop_on_quit() -> CancellationToken {
    let stop = CancellationToken::new();
    let cancels = stop.clone().drop_guard();
    tokio::spawn(async move {
        asked_to_quit().await;
        drop(cancels);
    });
    stop
}

pub fn runtime() -> Result<tokio::runtime::Runtime> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| Failure::new(FailureCode::Internal, error.to_string()))
}

fn narrate(event: Event<'_>, is_for_people: bool) {
    match event {
        Event::Finding(finding) => output::finding(finding),
        Event::Warning(text) => output::warning(text),
        Event::RecordingFailed(failure) => {
            output::warning(&format!("{failure}. {}", failure.fix.as_deref().unwrap_or_default()))
        }
        Event::Progress(progress) if is_for_people => output::remark(&styled(DIM, &describe(progress))),
        Event::Task(task) if is_for_people => {
            let said = format!("task {} {}", task.status, task.message.as_deref().unwrap_or_default());
            output::remark(&styled(DIM, &excerpt(said.trim_end().as_bytes(), 2000)));
        }
        Event::Log(params) if is_for_people => {
            let said = |key| params.get(key).map(Json::plain).unwrap_or_default();
            output::remark(&styled(DIM, &excerpt(format!("log {}: {}", said("level"), said("data")).as_bytes(), 2000)));
        }
        _ => {}
    }
}

fn describe(Progress { progress, total, message }: &Progress) -> String {
    let total = total.map(|total| format!("/{total}")).unwrap_or_default();
    format!("progress {progress}{total} {}", message.as_deref().unwrap_or_default()).trim_end().into()
}
