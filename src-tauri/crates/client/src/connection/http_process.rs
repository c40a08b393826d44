//! Starting and ending the command of a profile that has a URL too.

use std::sync::Arc;

use merak_base::process::Program;
use merak_base::{Failure, FailureCode, Result};
use merak_profiles::Profile;
use merak_wire::{RowStatus, Side};

use super::Connection;
use crate::events::Event;
use crate::transport::{Address, HttpProcess};

impl Connection {
    /// Refuses a process that is at the URL already, for work that depends on how and when the command was started.
    pub fn insist_on_own_process(&self) {
        self.state.lock().needs_own_process = true;
    }

    /// Returns once the URL can be reached. A connection beside another uses that one's process.
    pub(super) async fn start_http_process(&self, profile: &Profile, program: &Program) -> Result<()> {
        let Some(url) = profile.url.as_ref().filter(|_| profile.has_command() && !self.state.lock().is_beside) else {
            return Ok(());
        };
        self.enter_step("start the process");
        let address = Address::of(url)?;
        if address.is_listened_at().await {
            let taken = format!("Another process listens at {address} already, so the command was not started");
            if self.state.lock().needs_own_process {
                let fix = "Stop that process, or take the command out of the profile to connect to it.";
                return Err(Failure::new(FailureCode::Spawn, taken).side(Side::Setup).fix(fix));
            }
            self.journal.announce(Event::Warning(&taken));
            self.journal.note(None, RowStatus::Warning, taken);
            return Ok(());
        }
        let process = Arc::new(HttpProcess::start(program, &self.journal)?);
        self.state.lock().http_process = Some(process.clone());
        self.enter_step("wait for its port");
        process.until_listening(url, profile.idle_timeout()).await
    }

    /// Ends the session, and then the process that served it.
    pub(super) async fn end_run(&self) {
        self.end_session().await;
        let process = self.state.lock().http_process.clone();
        if let Some(process) = process {
            process.end().await;
            self.state.lock().http_process = None;
        }
    }
}
