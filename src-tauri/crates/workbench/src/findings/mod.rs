//! The findings of each listed server, from its own capture.
//!
//! The rules run when the page asks, on the thread of its command, so no traffic ever waits for them.

mod checks;
mod list_changes;
mod marks;
mod view;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use merak_analysis::findings::Checker;
use merak_base::{Failure, Result, at_low_priority};
use merak_capture::Reader;
use merak_embeddings::Embedder;
use merak_operations::check::{Examination, Span};
use merak_operations::muting::{mute_rule, muted_rules};
use merak_wire::ServerId;
use parking_lot::Mutex;

use self::checks::CheckState;
pub use self::checks::Checks;
pub use self::list_changes::{ChangesSince, ListChanges};
pub use self::marks::{GravestFindings, ItemMark, RowFindings};
pub use self::view::{FindingTally, FindingsView};
use crate::changes::Topic;
use crate::head_start::HeadStart;
use crate::servers::Servers;
use crate::shared::Shared;
use crate::timelines::Timelines;

/// A script can put thousands of captures on the timeline.
const KEPT_EXAMINATIONS: usize = 128;

pub struct Findings {
    shared: Shared,
    timelines: Arc<Timelines>,
    servers: Arc<Servers>,
    checks: Arc<Checks>,
    embedder: Arc<Embedder>,
    head_start: Arc<HeadStart>,
    /// By capture, and by whether tools are compared by meaning. The most recently used is last.
    examinations: Mutex<IndexMap<(PathBuf, Span, bool), Arc<Examined>>>,
}

struct Examined {
    /// The server whose muted rules apply.
    server: ServerId,
    examination: Mutex<Examination>,
}

impl Findings {
    pub fn new(
        shared: &Shared,
        timelines: &Arc<Timelines>,
        servers: &Arc<Servers>,
        checks: &Arc<Checks>,
        embedder: &Arc<Embedder>,
        head_start: Arc<HeadStart>,
    ) -> Self {
        let (shared, timelines, servers) = (shared.clone(), timelines.clone(), servers.clone());
        Self {
            shared,
            timelines,
            servers,
            checks: checks.clone(),
            embedder: embedder.clone(),
            head_start,
            examinations: Mutex::default(),
        }
    }

    fn capture_of(&self, server: &ServerId) -> Result<PathBuf> {
        let found = self.servers.captures().into_iter().find(|listed| listed.id == *server);
        let missing = || Failure::not_found("The server has not been connected").fix("Connect it first.");
        found.map(|listed| listed.capture).ok_or_else(missing)
    }

    fn examined(&self, capture: &Path) -> Result<Arc<Examined>> {
        // A server that the user is mending starts afresh with each restart. A recording is judged whole.
        let span = if self.servers.is_own_capture(capture) { Span::SinceRestart } else { Span::Whole };
        let key = (capture.to_owned(), span, self.embedder.is_installed());
        let known = self.examinations.lock().get(&key).cloned();
        let open = || {
            let server = Reader::open(capture)?.meta().server_id.clone();
            let examination = Examination::open(capture, span, Some(self.embedder.clone()))?;
            Result::Ok(Arc::new(Examined { server, examination: Mutex::new(examination) }))
        };
        let opened = known.map_or_else(open, Ok)?;
        let mut examinations = self.examinations.lock();
        let examined = examinations.shift_remove(&key).unwrap_or(opened);
        if examinations.len() == KEPT_EXAMINATIONS {
            examinations.shift_remove_index(0);
        }
        examinations.insert(key, examined.clone());
        Ok(examined)
    }

    /// Gives `read` the capture's findings so far, and the rules that are muted for its server.
    fn examine<T: Send>(&self, capture: &Path, read: impl FnOnce(&Checker, &[String]) -> T + Send) -> Result<T> {
        let examined = self.examined(capture)?;
        let muted = self.shared.notices.report(muted_rules(&self.shared.home, &examined.server)).unwrap_or_default();
        // Only those who ask about this very capture wait here, and they need what it reads.
        let mut examination = examined.examination.lock();
        if let Some(checker) = examination.current()? {
            return Ok(read(checker, &muted));
        }
        self.head_start.wait(capture);
        examination.give_way_to_flood()?;
        let behind = &mut *examination;
        at_low_priority(|| behind.catch_up().map(|checker| read(checker, &muted)))
    }

    /// The capture of the server's latest check, once that is done.
    fn checked_capture(&self, server: &ServerId) -> Option<PathBuf> {
        self.checks.latest(server).filter(|check| matches!(check.state, CheckState::Done)).map(|check| check.capture)
    }

    /// Like [`Self::examine`], with the findings of a check after those of the server's own capture.
    fn examine_with_check<T: Send>(
        &self,
        capture: &Path,
        checked: Option<&Path>,
        read: impl Fn(&[&Checker], &[String]) -> T + Send + Sync,
    ) -> Result<T> {
        self.examine(capture, |own, muted| {
            // The check's capture may have been deleted since.
            let both =
                checked.and_then(|checked| self.examine(checked, |checked, _| read(&[own, checked], muted)).ok());
            both.unwrap_or_else(|| read(&[own], muted))
        })
    }

    pub fn mute(&self, server: &ServerId, rule: &str, is_muted: bool) -> Result<()> {
        mute_rule(&self.shared.home, &self.examined(&self.capture_of(server)?)?.server, rule, is_muted)?;
        self.shared.changes.mark(Topic::Servers);
        Ok(())
    }
}
