//! The window's commands for signing in and out.

use std::sync::Arc;

use merak_engine::auth::{Guide, SignInEvent, SignInProgress, SignedIn, signed_in};
use merak_engine::profile::Vault;
use merak_engine::{Failure, Result, open_in_browser};
use merak_wire::Severity;
use serde::Serialize;
use ts_rs::TS;

use crate::{Topic, Workbench};

commands! {
    sign_in(server: String) -> SignInView;
    sign_in_visits() -> Vec<SignInVisit>;
    sign_in_start(server: String) -> ();
    sign_in_open(server: String) -> ();
    sign_in_cancel(server: String) -> ();
    sign_out(server: String) -> ();
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SignInView {
    uses_oauth: bool,
    signed_in: Option<SignedIn>,
    #[serde(flatten)]
    progress: SignInProgress,
}

/// A sign-in that waits for the user to go to `address`.
#[derive(Debug, Serialize, TS)]
pub struct SignInVisit {
    server: String,
    address: String,
}

impl Workbench {
    /// The page asks for the steps and the address by itself.
    pub(crate) fn sign_in_guide(&self) -> Guide {
        let workbench = self.clone();
        let listener = move |event: SignInEvent<'_>| {
            if let SignInEvent::Warned(text) = event {
                workbench.notify(Severity::Warning, text.into());
            }
        };
        Guide { can_visit: true, listener: Some(Arc::new(listener)) }
    }

    fn sign_in(&self, server: String) -> Result<SignInView> {
        let profile = self.profile(&server)?;
        Ok(SignInView {
            uses_oauth: profile.uses_oauth(),
            signed_in: signed_in(&Vault::new(&self.home), &profile)?,
            progress: self.connection(&server).map(|connection| connection.sign_in_progress()).unwrap_or_default(),
        })
    }

    fn sign_in_visits(&self) -> Result<Vec<SignInVisit>> {
        let connections = self.connections().into_iter();
        let mut visits: Vec<_> = connections
            .filter_map(|(server, connection)| {
                Some(SignInVisit { server, address: connection.sign_in_progress().visit? })
            })
            .collect();
        visits.sort_by(|one, other| one.server.cmp(&other.server));
        Ok(visits)
    }

    fn sign_in_start(&self, server: String) -> Result<()> {
        self.ensure_connection(&server, None)?.sign_in_afresh(&self.profile(&server)?)?;
        self.server_connect(server)
    }

    fn sign_in_open(&self, server: String) -> Result<()> {
        let address = self.connection(&server)?.sign_in_progress().visit;
        open_in_browser(&address.ok_or_else(|| Failure::not_found("This sign-in is over"))?)
    }

    fn sign_in_cancel(&self, server: String) -> Result<()> {
        self.connection(&server).map(|connection| connection.cancel_sign_in())
    }

    fn sign_out(&self, server: String) -> Result<()> {
        let (profile, connection) = (self.profile(&server)?, self.ensure_connection(&server, None)?);
        self.runtime.block_on(connection.sign_out(profile))?;
        self.changes.mark(Topic::Servers);
        Ok(())
    }
}
