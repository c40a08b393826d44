//! Things the user must know that belong to no server or call, such as a damaged file or a full disk.

use merak_engine::{Failure, Result};
use merak_wire::Severity;
use serde::Serialize;
use ts_rs::TS;

use crate::{Topic, Workbench};

#[derive(Debug, Clone, Serialize, TS)]
pub struct Notice {
    id: u32,
    severity: Severity,
    message: String,
}

/// Dismissed ones stay here, so that a lasting trouble is not announced again and again.
#[derive(Debug, Default)]
pub struct Notices(Vec<(Notice, bool)>);

impl Workbench {
    pub(crate) fn notify(&self, severity: Severity, message: String) {
        let notices = &mut self.notices.lock().0;
        if !notices.iter().any(|(notice, _)| notice.message == message) {
            notices.push((Notice { id: notices.len() as u32, severity, message }, true));
            self.changes.mark(Topic::Notices);
        }
    }

    pub(crate) fn notify_of(&self, failure: &Failure) {
        let fix = failure.fix.as_ref().map(|fix| format!(". {fix}")).unwrap_or_default();
        self.notify(Severity::Error, format!("{failure}{fix}"));
    }

    pub(crate) fn notices(&self) -> Result<Vec<Notice>> {
        Ok(self.notices.lock().0.iter().filter(|(_, is_shown)| *is_shown).map(|(notice, _)| notice.clone()).collect())
    }

    pub(crate) fn notice_dismiss(&self, id: u32) -> Result<()> {
        if let Some((_, is_shown)) = self.notices.lock().0.get_mut(id as usize) {
            *is_shown = false;
        }
        self.changes.mark(Topic::Notices);
        Ok(())
    }
}
