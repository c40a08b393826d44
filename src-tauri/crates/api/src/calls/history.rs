//! Each item's earlier calls, across runs of the window. Their replies stay in the captures.

use merak_analysis::arguments::{self, ArgumentProblem};
use merak_analysis::result_diff::{self, ResultDiff};
use merak_engine::catalog::ItemKind;
use merak_engine::replay::{differences, substance};
use merak_engine::{Failure, FailureCode, Result, StoredFile};
use merak_wire::Json;
use merak_wire::json::JsonBuf;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{CallState, CallView};
use crate::Workbench;
use crate::documents::{DocumentRef, Origin, RecordRef};
use crate::servers::ItemRef;

const KEPT_PER_ITEM: usize = 30;
/// Longer arguments are left to the capture.
const LONGEST_ARGUMENTS: usize = 64 << 10;
const KEPT_BYTES_PER_SERVER: usize = 1 << 20;

commands! {
    history(item: ItemRef) -> Vec<CallView>;
    history_clear(item: ItemRef) -> ();
    result_diff(old: DocumentRef, new: DocumentRef) -> ResultDiff;
    arguments_check(schema: String, arguments: String) -> Vec<ArgumentProblem>;
}

/// One server's calls, oldest first.
#[derive(Default, Serialize, Deserialize)]
struct History {
    calls: Vec<Past>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Past {
    kind: ItemKind,
    key: String,
    /// With secrets masked. Empty if they were too long.
    arguments: String,
    state: CallState,
    failure: Option<String>,
    /// Whole microseconds, which survive the file exactly and so identify the call.
    started: i64,
    duration: Option<f64>,
    bytes: Option<usize>,
    capture: String,
    request: Option<u64>,
    reply: Option<u64>,
}

fn micros(view: &CallView) -> i64 {
    (view.started_at * 1000.0).round() as i64
}

impl Past {
    fn is_of(&self, item: &ItemRef) -> bool {
        self.kind == item.kind && self.key == item.key
    }

    fn into_view(self, item: &ItemRef) -> CallView {
        let capture = || self.capture.clone();
        CallView {
            id: 0,
            server: item.server.clone(),
            item: Some(item.clone()),
            state: self.state,
            started_at: crate::millis(self.started),
            duration: self.duration,
            bytes: self.bytes,
            progress: None,
            task: None,
            reply: self.reply.map(|seq| Origin::Frame { capture: capture(), seq }.into()),
            request: self.request.map(|seq| RecordRef { capture: capture(), seq }),
            failure: self.failure.map(|message| Failure::new(FailureCode::Rpc, message)),
            arguments: self.arguments,
        }
    }
}

impl Workbench {
    fn history_file(&self, server: &str) -> StoredFile<History> {
        let name: String = Sha256::digest(server).iter().take(8).map(|byte| format!("{byte:02x}")).collect();
        StoredFile::new(self.home.path("history").join(name + ".json"), 1)
    }

    /// The calls of an item that have ended, newest first. Those of earlier runs have the id 0.
    fn history(&self, item: ItemRef) -> Result<Vec<CallView>> {
        let mut calls = self.calls()?;
        calls.retain(|call| call.item.as_ref() == Some(&item) && call.state != CallState::Pending);
        let stored = self.history_file(&item.server).read().inspect_err(|failure| self.notify_of(failure));
        let is_at_hand = |past: &Past| calls.iter().any(|call| micros(call) == past.started);
        let earlier =
            stored.unwrap_or_default().calls.into_iter().filter(|past| past.is_of(&item) && !is_at_hand(past));
        let earlier: Vec<_> = earlier.map(|past| past.into_view(&item)).collect();
        calls.extend(earlier);
        calls.sort_by_key(|call| std::cmp::Reverse(micros(call)));
        calls.truncate(KEPT_PER_ITEM);
        Ok(calls)
    }

    fn history_clear(&self, item: ItemRef) -> Result<()> {
        self.history_file(&item.server).update(|history| {
            history.calls.retain(|past| !past.is_of(&item));
            Ok(())
        })?;
        let stays = |view: &CallView| view.item.as_ref() != Some(&item) || view.state == CallState::Pending;
        self.calls.lock().recent.retain(|call| stays(&call.view));
        self.changes.mark(crate::Topic::Calls);
        Ok(())
    }

    /// Writes a call that has ended into its item's history.
    pub(super) fn remember(&self, id: u32, mask: impl Fn(&str) -> String) -> Result<()> {
        let mut calls = self.calls.lock();
        let Ok(super::Call { view, control, capture, reply, .. }) = calls.find(id) else { return Ok(()) };
        let Some(item) = view.item.clone() else { return Ok(()) };
        let past = Past {
            kind: item.kind,
            key: item.key.clone(),
            arguments: if view.arguments.len() > LONGEST_ARGUMENTS { String::new() } else { mask(&view.arguments) },
            state: view.state,
            // A reply says for itself what went wrong.
            failure: view.failure.as_ref().filter(|_| reply.is_none()).map(|failure| mask(&failure.message)),
            started: micros(view),
            duration: view.duration,
            bytes: view.bytes,
            capture: capture.clone(),
            request: control.seq(),
            reply: reply.as_ref().map(|reply| reply.seq),
        };
        drop(calls);
        self.history_file(&item.server).update(|History { calls }| {
            calls.push(past);
            let (mut of_item, mut bytes) = (0, 0);
            calls.reverse();
            calls.retain(|past| {
                of_item += usize::from(past.is_of(&item));
                bytes += past.arguments.len() + size_of::<Past>();
                bytes <= KEPT_BYTES_PER_SERVER && (of_item <= KEPT_PER_ITEM || !past.is_of(&item))
            });
            calls.reverse();
            Ok(())
        })
    }

    pub(crate) fn move_history(&self, from: &str, to: &str) {
        // Most servers have none yet.
        let _ = std::fs::rename(self.history_file(from).path(), self.history_file(to).path());
    }

    /// What a reply says, without its envelope.
    pub(crate) fn substance_of(&self, reply: &DocumentRef) -> Result<JsonBuf> {
        let text = self.document(reply)?.text.clone();
        Ok(substance(Json::parse(&text).map_err(|error| Failure::usage(format!("The reply is not JSON: {error}")))?))
    }

    fn result_diff(&self, old: DocumentRef, new: DocumentRef) -> Result<ResultDiff> {
        let (old, new) = (self.substance_of(&old)?, self.substance_of(&new)?);
        let is_same = differences(old.json(), new.json()).is_empty();
        Ok(if is_same { ResultDiff::default() } else { result_diff::between(old.json(), new.json()) })
    }

    fn arguments_check(&self, schema: String, arguments: String) -> Result<Vec<ArgumentProblem>> {
        arguments::check(&schema, &arguments).map_err(Failure::usage)
    }
}
