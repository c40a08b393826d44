//! Each item's earlier calls, across runs of the window. Their replies stay in the captures.

use merak_base::{Failure, FailureCode, Home, Result, StoredFile};
use merak_client::Connection;
use merak_client::catalog::ItemKind;
use merak_client::replay::fits;
use merak_operations::call::ItemRef;
use merak_operations::servers::call_history_file;
use serde::{Deserialize, Serialize};

use super::view::{CallState, CallView};
use crate::references::{Origin, RecordRef};
use crate::shared::millis;

pub const KEPT_PER_ITEM: usize = 30;
/// Longer arguments are left to the capture.
const LONGEST_ARGUMENTS: usize = 64 << 10;
const KEPT_BYTES_PER_SERVER: usize = 1 << 20;
const UNFINISHED: &str = "Its window ended before a reply came, or is still waiting. The call may have taken effect.";

pub struct CallHistory<'a> {
    file: StoredFile<HistoryFile>,
    item: &'a ItemRef,
}

/// One server's calls, oldest first.
#[derive(Default, Serialize, Deserialize)]
struct HistoryFile {
    calls: Vec<PastCall>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct PastCall {
    kind: ItemKind,
    key: String,
    /// With markers for their secrets. Empty if they were too long.
    arguments: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    meta: Option<String>,
    state: CallState,
    failure: Option<String>,
    started: i64,
    duration: Option<f64>,
    bytes: Option<usize>,
    capture: String,
    request: Option<u64>,
    reply: Option<u64>,
}

impl<'a> CallHistory<'a> {
    pub fn of(home: &Home, item: &'a ItemRef) -> Self {
        Self { file: StoredFile::new(call_history_file(home, &item.server), 1), item }
    }

    fn holds(&self, past: &PastCall) -> bool {
        // A marker in a resource's URI stands for any text.
        past.kind == self.item.kind && fits(&past.key, &self.item.key)
    }

    /// They have the id 0.
    pub fn calls(&self) -> Result<Vec<CallView>> {
        let calls = self.file.read()?.calls.into_iter();
        Ok(calls.filter(|past| self.holds(past)).map(|past| self.view(past)).collect())
    }

    fn view(&self, past: PastCall) -> CallView {
        let (capture, item) = (|| past.capture.clone(), self.item.clone());
        CallView {
            meta: past.meta,
            state: past.state,
            duration: past.duration,
            bytes: past.bytes,
            reply: past.reply.map(|seq| Origin::Frame { capture: capture(), seq }.into()),
            request: past.request.map(|seq| RecordRef { capture: capture(), seq }),
            failure: past.failure.map(|message| Failure::new(FailureCode::Rpc, message)),
            ..CallView::pending(0, item.server.clone(), Some(item), past.arguments, millis(past.started))
        }
    }

    pub fn clear(&self) -> Result<()> {
        self.file.update(|history| {
            history.calls.retain(|past| !self.holds(past));
            Ok(())
        })
    }

    /// `reply` is the record of the call's reply, in `capture`. A call that still runs is kept until its end replaces it.
    pub fn add(&self, call: &CallView, capture: String, reply: Option<u64>, connection: &Connection) -> Result<()> {
        let is_running = call.state == CallState::Pending;
        let failure =
            call.failure.as_ref().map(|failure| failure.message.as_str()).or(is_running.then_some(UNFINISHED));
        let past = PastCall {
            kind: self.item.kind,
            key: connection.mask(&self.item.key),
            arguments: if call.arguments.len() > LONGEST_ARGUMENTS {
                String::new()
            } else {
                connection.hide(&call.arguments)?
            },
            meta: call.meta.as_deref().map(|meta| connection.hide(meta)).transpose()?,
            state: if is_running { CallState::Failed } else { call.state },
            // A reply says for itself what went wrong.
            failure: failure.filter(|_| reply.is_none()).map(|failure| connection.mask(failure)),
            started: call.started_micros(),
            duration: call.duration,
            bytes: call.bytes,
            capture,
            request: call.request.as_ref().map(|request| request.seq),
            reply,
        };
        self.file.update(|HistoryFile { calls }| {
            let is_same = |known: &PastCall| known.started == past.started && known.capture == past.capture;
            if is_running && calls.iter().any(is_same) {
                return Ok(());
            }
            calls.retain(|known| !is_same(known));
            calls.push(past);
            let (mut of_item, mut bytes) = (0, 0);
            calls.reverse();
            calls.retain(|past| {
                of_item += usize::from(self.holds(past));
                bytes += past.arguments.len() + past.meta.as_ref().map_or(0, String::len) + size_of::<PastCall>();
                bytes <= KEPT_BYTES_PER_SERVER && (of_item <= KEPT_PER_ITEM || !self.holds(past))
            });
            calls.reverse();
            Ok(())
        })
    }
}
