//! What the host of an MCP App adds to its server's capture.

use merak_wire::{Channel, Direction, Finding};

use super::Connection;

impl Connection {
    /// Records a bridge message under the call that opened the app. `In` comes from the app.
    pub fn record_app(&self, direction: Direction, call: Option<u64>, text: &str) -> u64 {
        self.journal.record(Channel::App, direction, call, text)
    }

    pub fn report(&self, about: Option<u64>, finding: Finding) {
        self.journal.report(about, finding);
    }
}
