//! Following a call that the server has made a task of: as 2025-11-25 has them, or by the later extension.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use merak_analysis::findings::rules;
use merak_base::{Failure, FailureCode, Result};
use merak_wire::Json;
use merak_wire::frame::Id;
use merak_wire::json::Object;
use merak_wire::text::clip;

use super::time_limits::{seconds, within};
use super::{Router, Session};
use crate::events::{Event, TaskState};
use crate::exchange::{Control, Exchange, Reply, envelope};

const DEFAULT_POLL_INTERVAL: Duration = Duration::from_secs(1);
const SHORTEST_POLL_INTERVAL: Duration = Duration::from_millis(50);
const CANCEL_WAIT: Duration = Duration::from_secs(2);

/// A task that is being followed. The progress token of its call outlives the call's reply.
pub(super) struct FollowedTask {
    pub id: String,
    pub progress_token: Option<Id>,
    pub control: Arc<Control>,
}

impl Router {
    /// Takes in what a reply or a notification says about a task.
    pub(super) fn receive_task(&self, task: Json<'_>) {
        let task = task.members();
        let Some((id, status)) = task.string("taskId").zip(task.string("status")) else { return };
        let control = self.state.lock().tasks.iter().find(|task| task.id == id).map(|task| task.control.clone());
        let state = TaskState { id, status, message: task.string("statusMessage") };
        let is_news = |known: &mut Option<TaskState>| known.replace(state.clone()).as_ref() != Some(&state);
        if control.is_some_and(|control| control.task.send_if_modified(is_news)) {
            self.journal.announce(Event::Task(&state));
        }
    }
}

impl Session {
    pub(super) async fn follow_task(&self, created: &Reply, task: Json<'_>, control: &Arc<Control>) -> Result<Reply> {
        let id = task.get("taskId").and_then(Json::string).ok_or_else(|| {
            self.fault(
                &rules::TASK_SHAPE,
                Some(created.seq),
                "A task has no taskId".into(),
                "Name the task with a string.",
            )
        })?;
        let progress_token = created.frame.json().get("id").map(Id::of);
        self.router.state.lock().tasks.push(FollowedTask { id: id.clone(), progress_token, control: control.clone() });
        self.router.receive_task(task);
        let shown = self.transport.show_stream(&format!("task {}", clip(&id, 40)), None);
        let limit = control.time_limit.unwrap_or(self.profile.total_timeout());
        let mut polling = std::pin::pin!(self.poll(&id, poll_interval(task), control));
        let outcome = tokio::select! {
            outcome = &mut polling => outcome,
            () = control.elapse(limit) => {
                control.cancel();
                let message = format!("Timed out: the task reached the total limit of {}", seconds(limit));
                let timed_out = Failure::new(FailureCode::TimedOut, message).fix("Raise the total time-out.");
                polling.await.map_err(|_| timed_out)
            }
        };
        if outcome.is_err() && !control.task().is_some_and(|task| task.is_over()) && self.transport.failure().is_none()
        {
            self.cancel_task(&id).await;
        }
        drop(shown);
        self.router.state.lock().tasks.retain(|task| !Arc::ptr_eq(&task.control, control));
        outcome
    }

    fn about_task(&self, method: &str, id: &str, params: Object, control: &Arc<Control>) -> Exchange {
        self.compose(method, Object::new().with_string("taskId", id).merged(params), control.clone())
    }

    async fn poll(&self, id: &str, interval: Option<Duration>, control: &Arc<Control>) -> Result<Reply> {
        let (mut interval, mut answered) = (interval.unwrap_or(DEFAULT_POLL_INTERVAL), HashSet::new());
        let (mut news, mut status) = (control.task.subscribe(), String::new());
        loop {
            // A notification that the status is another ends the wait.
            let is_due = |task: &Option<TaskState>| {
                task.as_ref().is_some_and(|task| task.status != "working" && task.status != status)
            };
            tokio::select! {
                paused = self.pause(interval, control) => paused?,
                _ = news.wait_for(is_due) => {}
            }
            let reply = self.request(self.about_task("tasks/get", id, Object::new(), control)).await?;
            // That is no outcome of the call, so it must not pass for the tool's own error.
            let task = reply.result().map_err(|failure| Failure {
                message: format!("The task was lost, since tasks/get was refused. {failure}"),
                ..failure
            })?;
            self.router.receive_task(task);
            interval = poll_interval(task).unwrap_or(interval);
            status = task.get("status").map(Json::plain).unwrap_or_default();
            match status.as_str() {
                "working" => {}
                "cancelled" => return Err(ended(task, FailureCode::Rpc, "The server cancelled the task")),
                // The questions of a task come as requests on the stream of this one.
                "input_required" | "completed" | "failed" if !self.transport.is_modern() => {
                    let mut exchange = self.about_task("tasks/result", id, Object::new(), control);
                    exchange.may_be_silent = true;
                    let outcome = self.request(exchange).await?;
                    if status == "failed" && !outcome.is_error && !outcome.is_tool_error() {
                        let message =
                            ended(task, FailureCode::Protocol, "A task has failed, and its result is no error").message;
                        let fix = "Give its result isError, or a host takes it for a success.";
                        return Err(self.fault(&rules::TASK_SHAPE, Some(outcome.seq), message, fix));
                    }
                    return Ok(outcome);
                }
                "input_required" => self.supply_input(id, &reply, &mut answered, control).await?,
                "completed" | "failed" => return self.unwrap_outcome(&reply, status == "failed"),
                _ => {
                    let message = format!("A task has the unknown status {:?}", clip(&status, 40));
                    let fix = "Use working, input_required, completed, failed or cancelled.";
                    return Err(self.fault(&rules::TASK_SHAPE, Some(reply.seq), message, fix));
                }
            }
            if control.task().is_some_and(|task| task.status != status) {
                self.pause(SHORTEST_POLL_INTERVAL, control).await?;
            }
        }
    }

    /// A key stays among the task's requests until the server has taken its answer, and is asked only once.
    async fn supply_input(
        &self,
        id: &str,
        reply: &Reply,
        answered: &mut HashSet<String>,
        control: &Arc<Control>,
    ) -> Result<()> {
        let mut requests = reply.content().get("inputRequests").map(Json::members).unwrap_or_default().0;
        requests.retain(|(key, _)| answered.insert(key.clone()));
        if requests.is_empty() {
            return Ok(());
        }
        let params =
            Object::new().with("inputResponses", self.gather_input(&requests, reply.seq, control).await?.json());
        self.request(self.about_task("tasks/update", id, params, control)).await?.result().map(drop)
    }

    fn unwrap_outcome(&self, reply: &Reply, has_failed: bool) -> Result<Reply> {
        let member = if has_failed { "error" } else { "result" };
        let outcome = reply.content().get(member).ok_or_else(|| {
            let failure = ended(reply.content(), FailureCode::Protocol, &format!("A finished task has no {member}"));
            self.fault(
                &rules::TASK_SHAPE,
                Some(reply.seq),
                failure.message,
                "Put the outcome into the reply to tasks/get.",
            )
        })?;
        let id = reply.frame.json().get("id").unwrap_or(Json::EMPTY_OBJECT);
        let frame = envelope().with("id", id).with(member, outcome).build();
        Ok(Reply { frame, content: outcome.to_buf(), is_error: has_failed, ..reply.clone() })
    }

    /// Whatever the server says to this is on the timeline, and changes nothing for the caller.
    async fn cancel_task(&self, id: &str) {
        let control = Arc::new(Control::default());
        let request = self.request(self.about_task("tasks/cancel", id, Object::new(), &control));
        if let Ok(reply) = within(CANCEL_WAIT, &control, request).await {
            self.router.receive_task(reply.content());
        }
    }
}

fn poll_interval(task: Json<'_>) -> Option<Duration> {
    let millis = task.get("pollIntervalMs").or(task.get("pollInterval"))?.number()?;
    Some(Duration::from_millis(millis as u32 as u64).max(SHORTEST_POLL_INTERVAL))
}

fn ended(task: Json<'_>, code: FailureCode, what: &str) -> Failure {
    let said = task.get("statusMessage").map(|said| format!(": {}", clip(&said.plain(), 400))).unwrap_or_default();
    Failure::new(code, format!("{what}{said}"))
}
