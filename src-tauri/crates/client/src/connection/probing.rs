//! Ways to test a server beside the connection's own session.

use super::{Connection, State};
use crate::transport::HttpAside;

impl Connection {
    /// Another connection with the same capture and sign-in. End it with `disconnect`, since `close` ends the capture.
    pub fn beside(&self) -> Self {
        let (journal, vault, sign_in) = (self.journal.clone(), self.vault.clone(), self.sign_in.clone());
        let state = State { is_beside: true, ..State::default() }.into();
        Self { journal, vault, typed_secrets: self.typed_secrets.clone(), sign_in, state, turn: ().into() }
    }

    /// There is none on stdio, or while the server is not connected.
    pub fn http_aside(&self) -> Option<HttpAside> {
        self.session().ok()?.http.clone().map(HttpAside::new)
    }
}
