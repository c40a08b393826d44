//! In 2025-11-25 a server may ask its question as a task, and poll Merak for the answer.

use std::sync::Arc;

use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::Router;
use super::questions::{Refusal, Response};
use super::server_requests::{INVALID_PARAMS, METHOD_NOT_FOUND, ServerRequest};
use crate::exchange::{envelope, message};

const POLL_INTERVAL_MS: u32 = 1000;
/// The oldest finished task is forgotten past this.
const KEPT_TASKS: usize = 200;

pub(super) struct HostedTask {
    id: String,
    created: String,
    /// Its response, with the status and time that it ended in.
    ending: watch::Sender<Option<(Response, &'static str, String)>>,
    pub stop: CancellationToken,
}

impl HostedTask {
    fn describe(&self) -> Value {
        let ending = self.ending.borrow();
        let (status, updated) = ending.as_ref().map_or(("working", &self.created), |(_, status, at)| (*status, at));
        json!({
            "taskId": self.id,
            "status": status,
            "createdAt": self.created,
            "lastUpdatedAt": updated,
            "ttl": null,
            "pollInterval": POLL_INTERVAL_MS,
        })
    }

    fn is_over(&self) -> bool {
        self.ending.borrow().is_some()
    }

    /// The first ending stands.
    fn end(&self, response: Response, status: &'static str) -> bool {
        self.stop.cancel();
        self.ending.send_if_modified(|ending| {
            let is_first = ending.is_none();
            ending.get_or_insert_with(|| (response, status, now()));
            is_first
        })
    }

    async fn result(&self) -> Response {
        let mut ending = self.ending.subscribe();
        let ended = ending.wait_for(Option::is_some).await.ok().and_then(|ending| ending.clone());
        let result = ended.map_or_else(|| Err(Refusal::new(INVALID_PARAMS, "The task is gone")), |ended| ended.0)?;
        let related = JsonBuf::from(json!({ "taskId": self.id }));
        let meta = result.json().get("_meta").map(Object::of).unwrap_or_default();
        let meta = meta.with("io.modelcontextprotocol/related-task", related.json()).build();
        Ok(Object::of(result.json()).with("_meta", meta.json()).build())
    }
}

impl Router {
    pub(super) fn host_task(self: &Arc<Self>, request: ServerRequest) -> Response {
        self.classify(&request)?;
        let id = format!("merak-{:016x}", fastrand::u64(..));
        let task = Arc::new(HostedTask {
            id,
            created: now(),
            ending: Default::default(),
            stop: self.transport.ended.child_token(),
        });
        let tasks = &mut self.state.lock().hosted_tasks;
        if let Some(oldest) = tasks.iter().position(|task| task.is_over()).filter(|_| tasks.len() >= KEPT_TASKS) {
            tasks.remove(oldest);
        }
        tasks.push(task.clone());
        let (router, created) = (self.clone(), json!({ "task": task.describe() }));
        tokio::spawn(async move {
            let Some(response) = task.stop.run_until_cancelled(router.respond(&request)).await else { return };
            let status = if response.is_ok() { "completed" } else { "failed" };
            if task.end(response, status) {
                let params = Object::of(JsonBuf::from(task.describe()).json());
                router.deliver(message(envelope(), "notifications/tasks/status", &params));
            }
        });
        Ok(created.into())
    }

    pub(super) async fn respond_about_tasks(&self, method: &str, params: Json<'_>) -> Response {
        let tasks = self.state.lock().hosted_tasks.clone();
        if method == "tasks/list" {
            return Ok(json!({ "tasks": tasks.iter().map(|task| task.describe()).collect::<Vec<_>>() }).into());
        }
        let id = params.get("taskId").and_then(Json::string);
        let task = tasks.iter().find(|task| Some(&task.id) == id.as_ref());
        let task = task.ok_or_else(|| Refusal::new(INVALID_PARAMS, "Merak has no such task"))?;
        match method {
            "tasks/get" => Ok(task.describe().into()),
            "tasks/result" => task.result().await,
            "tasks/cancel" if task.end(Err(Refusal::new(INVALID_PARAMS, "The task was cancelled")), "cancelled") => {
                Ok(task.describe().into())
            }
            "tasks/cancel" => Err(Refusal::new(INVALID_PARAMS, "The task is over already")),
            _ => Err(Refusal::new(METHOD_NOT_FOUND, "Merak does not know this method")),
        }
    }
}

fn now() -> String {
    chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Millis, true)
}
