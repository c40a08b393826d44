//! The findings of a capture or a visit, and the commands behind the window's Findings view.
//!
//! The rules run when the page asks, on the thread of its command, so no traffic ever waits for them.

mod examination;
mod history;
mod marks;
mod view;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use merak_analysis::findings::Checker;
use merak_engine::{Failure, Result};
use merak_wire::Finding;
use parking_lot::Mutex;

pub use self::examination::{Examination, Span};
use self::history::ChangesSince;
use self::marks::{ItemMark, RowFindings};
use self::view::{FindingTally, FindingsView};
use crate::priority::giving_way;
use crate::servers::ItemRef;
use crate::{Topic, Workbench};

/// A script can put thousands of captures on the timeline, and each examination holds a file open.
const KEPT_EXAMINATIONS: usize = 64;

type Shared = Arc<Mutex<Examination>>;

#[derive(Default)]
pub struct FindingsState {
    /// By capture, and by whether it is shown as an earlier one. The most recently used is last.
    examinations: Mutex<IndexMap<(PathBuf, bool), Shared>>,
    changes: Mutex<HashMap<String, ChangesSince>>,
    /// The muted rules of watched servers that have no profile to keep them in.
    muted: Mutex<HashMap<String, Vec<String>>>,
}

commands! {
    finding_tallies() -> Vec<FindingTally>;
    findings(server: String, host: Option<String>) -> FindingsView;
    rule_mute(server: String, rule: String, muted: bool) -> ();
    item_marks() -> Vec<ItemMark>;
    item_findings(item: ItemRef) -> Vec<Finding>;
    row_findings(ids: Vec<u32>) -> Vec<RowFindings>;
    changes_since(server: String) -> Option<ChangesSince>;
}

impl Workbench {
    /// The capture that stands for each server: while earlier captures are on show, one of those.
    fn examined_servers(&self) -> IndexMap<String, PathBuf> {
        let connections = self.connections();
        let mut timelines = self.timelines.lock();
        let is_past = timelines.is_past();
        let readers = timelines.shown().readers().map(|(reader, _)| reader);
        let shown = readers.filter(|reader| match connections.get(&reader.meta().server) {
            _ if is_past => true,
            Some(connection) => connection.capture() == reader.path(),
            None => reader.meta().source.is_watched(),
        });
        shown.map(|reader| (reader.meta().server.clone(), reader.path().to_owned())).collect()
    }

    fn capture_of(&self, server: &str) -> Result<PathBuf> {
        let capture = self.examined_servers().swap_remove(server);
        capture.ok_or_else(|| Failure::not_found(format!("{server} has not been connected")).fix("Connect it first."))
    }

    fn examination(&self, capture: &Path) -> Result<Shared> {
        let key = (capture.to_owned(), self.timelines.lock().is_past());
        let mut examinations = self.findings.examinations.lock();
        let span = if key.1 { Span::Whole } else { Span::SinceRestart };
        let examination = match examinations.shift_remove(&key) {
            Some(known) => known,
            None => Arc::new(Mutex::new(Examination::open(capture, span)?)),
        };
        if examinations.len() == KEPT_EXAMINATIONS {
            examinations.shift_remove_index(0);
        }
        examinations.insert(key, examination.clone());
        Ok(examination)
    }

    /// Gives `read` the capture's findings so far, and the rules that are muted for its server.
    fn examine<T: Send>(&self, capture: &Path, read: impl FnOnce(&Checker, &[String]) -> T + Send) -> Result<T> {
        let examination = self.examination(capture)?;
        let mut examination = examination.lock();
        let muted = self.muted_rules(examination.server());
        if let Some(checker) = examination.current()? {
            return Ok(read(checker, &muted));
        }
        let behind = &mut *examination;
        giving_way(|| behind.catch_up().map(|checker| read(checker, &muted)))
    }

    fn muted_rules(&self, server: &str) -> Vec<String> {
        let unsaved = |_| self.findings.muted.lock().get(server).cloned().unwrap_or_default();
        self.profile(server).map_or_else(unsaved, |profile| profile.muted_rules)
    }

    fn rule_mute(&self, server: String, rule: String, muted: bool) -> Result<()> {
        let server = self.examination(&self.capture_of(&server)?)?.lock().server().to_owned();
        let edit = |rules: &mut Vec<String>| {
            rules.retain(|known| *known != rule);
            rules.extend(muted.then(|| rule.clone()));
        };
        if self.profile(&server).is_ok() {
            return self.edit_profile(&server, |profile| edit(&mut profile.muted_rules));
        }
        edit(self.findings.muted.lock().entry(server).or_default());
        self.changes.mark(Topic::Servers);
        Ok(())
    }
}
