//! Things the user must know that belong to no server or call, such as a damaged file or a full disk.

use std::sync::Arc;

use merak_base::Result;
use merak_wire::Severity;
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

use crate::changes::{Changes, Topic};

#[derive(Debug, Clone, Serialize, TS)]
pub struct Notice {
    id: u32,
    severity: Severity,
    message: String,
    /// It is kept, so that a lasting trouble is not announced again and again.
    #[serde(skip)]
    is_dismissed: bool,
}

pub struct Notices {
    changes: Arc<Changes>,
    all: Mutex<Vec<Notice>>,
}

impl Notices {
    pub fn new(changes: Arc<Changes>) -> Self {
        Self { changes, all: Mutex::default() }
    }

    pub fn warn(&self, message: String) {
        self.add(Severity::Warning, message);
    }

    /// For work that nobody waits for: gives its value, or shows why there is none.
    pub fn report<T>(&self, outcome: Result<T>) -> Option<T> {
        if let Err(failure) = &outcome {
            let fix = failure.fix.as_ref().map(|fix| format!(". {fix}")).unwrap_or_default();
            self.add(Severity::Error, format!("{failure}{fix}"));
        }
        outcome.ok()
    }

    fn add(&self, severity: Severity, message: String) {
        let mut all = self.all.lock();
        if !all.iter().any(|notice| notice.message == message) {
            let id = all.len() as u32;
            all.push(Notice { id, severity, message, is_dismissed: false });
            self.changes.mark(Topic::Notices);
        }
    }

    pub fn shown(&self) -> Vec<Notice> {
        self.all.lock().iter().filter(|notice| !notice.is_dismissed).cloned().collect()
    }

    pub fn dismiss(&self, id: u32) {
        if let Some(notice) = self.all.lock().get_mut(id as usize) {
            notice.is_dismissed = true;
        }
        self.changes.mark(Topic::Notices);
    }
}
