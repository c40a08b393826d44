//! The requests that the user has made from this window, with their replies.

mod again;
pub(crate) mod history;

use std::collections::VecDeque;
use std::sync::Arc;

use merak_engine::catalog::arguments;
use merak_engine::{CallOptions, Connection, Control, Failure, FailureCode, Progress, Reply, Result, TaskState};
use serde::{Deserialize, Serialize};
use tokio::sync::SetOnce;
use ts_rs::TS;

use crate::documents::{DocumentRef, Origin, RecordRef};
use crate::servers::ItemRef;
use crate::{Topic, Workbench, millis};

const KEPT_CALLS: usize = 200;
/// Older replies beyond this are let go, and are read from their capture when asked for.
const KEPT_REPLY_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Calls {
    recent: VecDeque<Call>,
    last_id: u32,
}

struct Call {
    view: CallView,
    control: Arc<Control>,
    capture: String,
    reply: Option<Reply>,
    extras: CallExtras,
    /// Set when it ends: to the failure, if no reply came.
    ended: Arc<SetOnce<Option<Failure>>>,
}

merak_wire::named_enum! {
    CallState {
        Pending = "pending",
        Ok = "ok",
        /// The tool ran, and its result says `isError`.
        ToolError = "toolError",
        RpcError = "rpcError",
        Cancelled = "cancelled",
        /// No reply came.
        Failed = "failed",
    }
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CallView {
    id: u32,
    server: String,
    /// Absent for a hand-typed frame, whose text stands in `arguments`.
    item: Option<ItemRef>,
    arguments: String,
    state: CallState,
    started_at: f64,
    duration: Option<f64>,
    bytes: Option<usize>,
    progress: Option<Progress>,
    task: Option<TaskState>,
    failure: Option<Failure>,
    reply: Option<DocumentRef>,
    request: Option<RecordRef>,
}

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CallExtras {
    /// An object, as JSON text.
    pub meta: Option<String>,
    pub as_task: bool,
    /// A tool's app would take the place of the saved calls' verdicts.
    #[serde(skip)]
    pub without_app: bool,
}

impl Workbench {
    pub(crate) fn call_start(&self, item: ItemRef, text: String) -> Result<u32> {
        self.call_start_with(item, text, CallExtras::default())
    }

    pub(crate) fn call_start_with(&self, item: ItemRef, text: String, extras: CallExtras) -> Result<u32> {
        // Remembered and saved arguments hold their secrets masked.
        let connection = self.connection(&item.server)?;
        let given = connection.refill(arguments::parse(&text)?)?;
        let meta = extras.meta.as_deref().map(|meta| connection.refill(arguments::parse_meta(meta)?)).transpose()?;
        let options = CallOptions { meta, as_task: extras.as_task };
        let (workbench, without_app) = (self.clone(), extras.without_app);
        self.begin_call(item.server.clone(), Some(item.clone()), text, extras, async move |connection, control| {
            let reply = connection.invoke_with(item.kind, &item.key, given.json(), &options, control.clone());
            if without_app {
                return reply.await.map(Some);
            }
            workbench.with_app(&connection, &item, given.json(), &control, reply).await.map(Some)
        })
    }

    pub(crate) fn frame_send(&self, server: String, text: String, fresh_id: bool) -> Result<u32> {
        let text = if fresh_id { merak_engine::with_fresh_id(&text) } else { text };
        self.begin_call(server, None, text.clone(), CallExtras::default(), async move |connection, control| {
            connection.send_verbatim(&text, control).await
        })
    }

    fn begin_call<Work: Future<Output = Result<Option<Reply>>> + Send + 'static>(
        &self,
        server: String,
        item: Option<ItemRef>,
        arguments: String,
        extras: CallExtras,
        work: impl FnOnce(Arc<Connection>, Arc<Control>) -> Work,
    ) -> Result<u32> {
        let (connection, control) = (self.connection(&server)?, Arc::new(Control::default()));
        let capture = self.home.captures().id_of(connection.capture());
        let mut calls = self.calls.lock();
        calls.last_id += 1;
        let (id, started_at) = (calls.last_id, millis(merak_capture::now()));
        let (duration, bytes, progress, task, failure, reply, request) = Default::default();
        let state = CallState::Pending;
        let view = CallView {
            id,
            server,
            item,
            arguments,
            state,
            started_at,
            duration,
            bytes,
            progress,
            task,
            failure,
            reply,
            request,
        };
        calls.recent.push_back(Call {
            view,
            control: control.clone(),
            capture,
            reply: None,
            extras,
            ended: Arc::default(),
        });
        drop(calls);
        self.changes.mark(Topic::Calls);
        let work = work(connection.clone(), control);
        self.spawn(async move |workbench| {
            let outcome = work.await;
            workbench.calls.lock().finish(id, outcome);
            workbench.changes.mark(Topic::Calls);
            tokio::task::spawn_blocking(move || {
                workbench.remember(id, |text| connection.mask(text)).unwrap_or_else(|why| workbench.notify_of(&why));
            });
        });
        Ok(id)
    }

    pub(crate) fn call_cancel(&self, id: u32) -> Result<()> {
        self.calls.lock().find(id)?.control.cancel();
        Ok(())
    }

    pub(crate) fn calls(&self) -> Result<Vec<CallView>> {
        let view = |call: &Call| CallView {
            progress: call.control.progress(),
            task: call.control.task(),
            request: call.control.seq().map(|seq| RecordRef { capture: call.capture.clone(), seq }),
            ..call.view.clone()
        };
        Ok(self.calls.lock().recent.iter().map(view).collect())
    }

    pub(crate) fn reply_of(&self, id: u32) -> Result<Reply> {
        self.calls.lock().find(id)?.reply.clone().ok_or_else(|| Failure::not_found(format!("Call {id} has no reply")))
    }
}

impl Calls {
    fn find(&mut self, id: u32) -> Result<&mut Call> {
        let found = self.recent.iter_mut().find(|call| call.view.id == id);
        found.ok_or_else(|| {
            Failure::not_found(format!("Call {id} is no longer at hand")).fix("Find it on the timeline.")
        })
    }

    fn finish(&mut self, id: u32, outcome: Result<Option<Reply>>) {
        let Ok(call) = self.find(id) else { return };
        call.view.duration = Some(millis(merak_capture::now()) - call.view.started_at);
        (call.view.state, call.view.failure) = match &outcome {
            Ok(Some(reply)) if reply.is_error => (CallState::RpcError, reply.result().err()),
            Ok(Some(reply)) if reply.is_tool_error() => (CallState::ToolError, None),
            Ok(_) => (CallState::Ok, None),
            Err(failure) if failure.code == FailureCode::Cancelled => (CallState::Cancelled, Some(failure.clone())),
            Err(failure) => (CallState::Failed, Some(failure.clone())),
        };
        let _ = call.ended.set(outcome.as_ref().err().cloned());
        call.reply = outcome.ok().flatten();
        call.view.bytes = call.reply.as_ref().map(|reply| reply.frame.json().text().len());
        call.view.reply = call.reply.as_ref().map(|_| Origin::Call { id }.into());
        self.let_go(id);
    }

    fn let_go(&mut self, just_finished: u32) {
        let mut excess = self.recent.len().saturating_sub(KEPT_CALLS);
        self.recent.retain(|call| {
            let goes = excess > 0 && call.view.state != CallState::Pending && call.view.id != just_finished;
            excess -= usize::from(goes);
            !goes
        });
        let mut held = 0;
        for call in self.recent.iter_mut().rev().filter(|call| call.reply.is_some()) {
            held += call.view.bytes.unwrap_or(0);
            if let Some(reply) = call.reply.take_if(|_| held > KEPT_REPLY_BYTES && call.view.id != just_finished) {
                call.view.reply = Some(Origin::Frame { capture: call.capture.clone(), seq: reply.seq }.into());
            }
        }
    }
}
