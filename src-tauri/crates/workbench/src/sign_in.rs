//! Signing in and out.

use std::sync::Arc;

use merak_base::{Failure, Result, open_in_browser};
use merak_client::auth::{SignInProgress, SignedIn, signed_in};
use merak_profiles::Vault;
use merak_wire::ServerId;
use serde::Serialize;
use ts_rs::TS;

use crate::changes::Topic;
use crate::servers::{Connections, Servers};
use crate::shared::Shared;

pub struct SignIns {
    shared: Shared,
    connections: Arc<Connections>,
    servers: Arc<Servers>,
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
    server: ServerId,
    address: String,
}

impl SignIns {
    pub fn new(shared: &Shared, connections: &Arc<Connections>, servers: &Arc<Servers>) -> Self {
        Self { shared: shared.clone(), connections: connections.clone(), servers: servers.clone() }
    }

    pub fn view(&self, server: &ServerId) -> Result<SignInView> {
        let profile = self.servers.get(server)?.profile;
        Ok(SignInView {
            uses_oauth: profile.uses_oauth(),
            signed_in: signed_in(&Vault::new(&self.shared.home), &profile)?,
            progress: self.connections.get(server).map(|connection| connection.sign_in_progress()).unwrap_or_default(),
        })
    }

    pub fn visits(&self) -> Vec<SignInVisit> {
        let open = self.connections.all().into_iter();
        open.filter_map(|open| {
            Some(SignInVisit { address: open.connection.sign_in_progress().visit?, server: open.server.id })
        })
        .collect()
    }

    pub fn start(&self, server: &ServerId) -> Result<()> {
        let server = self.servers.get(server)?;
        self.connections.open(&server, None)?.sign_in_afresh(&server.profile)?;
        self.connections.connect(server, None).map(drop)
    }

    pub fn open_browser(&self, server: &ServerId) -> Result<()> {
        let address = self.connections.get(server)?.sign_in_progress().visit;
        open_in_browser(&address.ok_or_else(|| Failure::not_found("This sign-in is over"))?)
    }

    pub fn sign_out(&self, server: &ServerId) -> Result<()> {
        let server = self.servers.get(server)?;
        self.shared.runtime.block_on(self.connections.open(&server, None)?.sign_out(server.profile))?;
        self.shared.changes.mark(Topic::Servers);
        Ok(())
    }
}
