//! Where a connection writes down all that happens: its capture, its findings, and word to whoever is watching.

use std::path::Path;
use std::time::Duration;

use merak_base::{Failure, Result};
use merak_capture::{Meta, Recorder};
use merak_wire::{Channel, Direction, Finding, Note, RowStatus};
use parking_lot::Mutex;
use serde::Serialize;

use crate::events::{Event, Listener};

/// Every finding is in the capture. So many of each rule are also kept at hand and announced.
const FINDINGS_PER_RULE: usize = 20;

pub struct Journal {
    pub recorder: Recorder,
    findings: Mutex<Vec<Finding>>,
    listener: Listener,
}

impl Journal {
    pub fn open(path: &Path, meta: &Meta, listener: Listener) -> Result<Self> {
        let announce = listener.clone();
        let recorder = Recorder::open(path, meta, move |progress| match progress {
            merak_capture::Progress::Committed => announce(Event::Recorded),
            merak_capture::Progress::OverBudget(notice) => {
                let fix = "Quieten the server, or raise the budget in the window's list of captures.";
                announce(Event::RecordingFailed(Failure::new(merak_base::FailureCode::Storage, notice).fix(fix)));
            }
            merak_capture::Progress::Failed(error) => {
                let fix = "Make room on its disk. Until then, traffic goes on but is not recorded.";
                announce(Event::RecordingFailed(Failure::from(error).fix(fix)));
            }
        })?;
        Ok(Self { recorder, findings: Mutex::default(), listener })
    }

    pub fn announce(&self, event: Event<'_>) {
        (self.listener)(event);
    }

    pub fn record(&self, channel: Channel, direction: Direction, parent: Option<u64>, raw: impl Into<Vec<u8>>) -> u64 {
        self.recorder.record(channel, direction, parent, raw.into())
    }

    pub fn observe(&self, channel: Channel, about: Option<u64>, observation: &impl Serialize) -> u64 {
        self.record(channel, Direction::Local, about, serde_json::to_vec(observation).unwrap_or_default())
    }

    pub fn note(&self, about: Option<u64>, status: RowStatus, message: impl Into<String>) {
        self.observe(Channel::Note, about, &Note { message: message.into(), status: Some(status), ..Note::default() });
    }

    /// Has the timeline show the row of `seq` under that of `call`, where the traffic does not say so itself.
    pub fn group(&self, seq: u64, call: u64, why: &str) {
        self.observe(Channel::Note, Some(seq), &Note { message: why.into(), under: Some(call), ..Note::default() });
    }

    pub fn report(&self, about: Option<u64>, mut finding: Finding) {
        finding.message = self.mask(&finding.message);
        let note = Note { message: finding.message.clone(), finding: Some(finding.clone()), ..Note::default() };
        self.observe(Channel::Note, about, &note);
        let mut findings = self.findings.lock();
        let of_rule = findings.iter().filter(|known| known.rule == finding.rule).count();
        if of_rule < FINDINGS_PER_RULE && !findings.contains(&finding) {
            findings.push(finding.clone());
            drop(findings);
            self.announce(Event::Finding(&finding));
            self.announce(Event::Changed);
        }
    }

    pub fn findings(&self) -> Vec<Finding> {
        self.findings.lock().clone()
    }

    pub fn forget_findings(&self) {
        self.findings.lock().clear();
    }

    pub fn learn_secrets(&self, secrets: impl IntoIterator<Item = (String, String)>) {
        self.recorder.masker().learn(secrets);
    }

    pub fn mask(&self, text: &str) -> String {
        self.recorder.masker().mask_text(text)
    }

    /// Puts the secrets back into recorded text.
    pub fn refill(&self, text: &str) -> Result<String> {
        self.recorder.masker().refill(text).map_err(|name| {
            Failure::usage(format!(
                "The message holds the masked secret {name}, which Merak does not have for this server"
            ))
            .fix(format!(
                "Type the value in place of the marker, or give the server a variable or header named {name}."
            ))
        })
    }

    /// The start of some traffic, for a message. It is masked before it is cut, so no half of a secret gets through.
    pub fn excerpt(&self, bytes: &[u8], limit: usize) -> String {
        let start = String::from_utf8_lossy(&bytes[..bytes.len().min(16 << 10)]);
        merak_wire::text::excerpt(self.mask(&start).as_bytes(), limit)
    }

    /// Waits while the capture is far behind the traffic.
    pub async fn keep_pace(&self) {
        // A reader that waits for each next line takes the core from the server thousands of times a second.
        if self.recorder.is_in_flood() {
            std::thread::yield_now();
        }
        while self.recorder.is_behind() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    }
}
