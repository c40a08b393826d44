//! The findings that hold for a loaded app now. The capture hears of each as it comes, and again when it goes.

use std::sync::{Arc, Weak};

use merak_client::Connection;
use merak_wire::{Finding, Note};
use parking_lot::Mutex;

use super::call::AppCall;
use super::diagnosis;

/// The rest are on the timeline as the messages that would have caused them.
const FINDINGS_PER_RULE: usize = 12;

pub struct AppFindings {
    /// Weak, since these may outlast their app.
    connection: Weak<Connection>,
    call: Weak<AppCall>,
    tool: String,
    /// None once they have been retracted for good.
    held: Mutex<Option<Vec<(Source, Finding)>>>,
}

/// Where a finding came from, which says what can end it.
#[derive(Clone, PartialEq, Eq)]
pub enum Source {
    /// Something that happened in the frame of this load.
    Event(u32),
    /// What the frame of this load showed when it was last looked at.
    Content(u32),
    /// How the app looked when it was last seen in this theme and class of width.
    Look { is_dark: bool, is_narrow: bool },
}

impl AppFindings {
    pub fn new(call: &Arc<AppCall>) -> Self {
        Self {
            connection: Arc::downgrade(&call.connection),
            call: Arc::downgrade(call),
            tool: call.item.key.clone(),
            held: Mutex::new(Some(Vec::new())),
        }
    }

    pub fn list(&self) -> Vec<Finding> {
        self.held.lock().as_deref().map(distinct).unwrap_or_default()
    }

    pub fn are_standing(&self) -> bool {
        self.connection.strong_count() > 0 && !self.list().is_empty()
    }

    pub fn are_about(&self, call: &AppCall) -> bool {
        self.tool == call.item.key && self.connection.as_ptr() == Arc::as_ptr(&call.connection)
    }

    pub fn add(&self, load: u32, about: Option<u64>, finding: Finding) {
        let found = (Source::Event(load), self.masked(finding));
        self.revise(about, |held| {
            let of_rule = held.iter().filter(|(_, known)| known.rule == found.1.rule).count();
            if of_rule < FINDINGS_PER_RULE && !held.contains(&found) {
                held.push(found);
            }
        });
    }

    /// Puts `findings` in the place of all that came from `source`.
    pub fn replace(&self, source: &Source, findings: impl IntoIterator<Item = Finding>) {
        self.revise(None, |held| {
            held.retain(|(known, _)| known != source);
            held.extend(findings.into_iter().map(|finding| (source.clone(), self.masked(finding))));
        });
    }

    pub fn stop_waiting_for(&self, load: u32) {
        let own = Source::Event(load);
        self.revise(None, |held| held.retain(|(source, found)| *source != own || !diagnosis::is_about_waiting(found)));
    }

    /// Whatever is found afterwards, as the app tears down, is dropped too.
    pub fn retract_all(&self) {
        let held = self.held.lock().take().unwrap_or_default();
        distinct(&held).into_iter().for_each(|finding| self.retract(finding));
    }

    fn masked(&self, finding: Finding) -> Finding {
        let message = self.connection.upgrade().map(|connection| connection.mask(&finding.message));
        Finding { message: message.unwrap_or_default(), ..finding }
    }

    fn revise(&self, about: Option<u64>, change: impl FnOnce(&mut Vec<(Source, Finding)>)) {
        let mut held = self.held.lock();
        let Some((held, connection)) = held.as_mut().zip(self.connection.upgrade()) else { return };
        let before = distinct(held);
        change(held);
        let after = distinct(held);
        before.iter().filter(|old| !after.contains(old)).for_each(|old| self.retract(old.clone()));
        after.into_iter().filter(|new| !before.contains(new)).for_each(|new| connection.report(about, new));
    }

    fn retract(&self, finding: Finding) {
        let message = format!("No longer holds: {}", finding.message);
        if let Some(connection) = self.connection.upgrade() {
            let about = self.call.upgrade().and_then(|call| call.seq());
            connection.note(about, Note { message, retracted: Some(finding), ..Note::default() });
        }
    }
}

fn distinct(held: &[(Source, Finding)]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (_, finding) in held {
        if !findings.contains(finding) {
            findings.push(finding.clone());
        }
    }
    findings
}
