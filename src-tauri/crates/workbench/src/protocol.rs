//! The requests beyond listing and calling: subscribing, completing, logging and checking skills.

use std::sync::Arc;

use merak_base::Result;
use merak_client::Connection;
use merak_client::catalog::{Completion, ItemKind, SkillCheck, SkillListing, arguments, template};
use merak_operations::call::ItemRef;
use merak_profiles::ClientOptions;
use merak_wire::ServerId;
use serde::Serialize;
use ts_rs::TS;

use crate::references::{DocumentRef, Origin};
use crate::servers::{Connections, Servers};
use crate::shared::Shared;

pub struct Protocol {
    shared: Shared,
    connections: Arc<Connections>,
    servers: Arc<Servers>,
}

#[derive(Debug, Serialize, TS)]
pub struct SkillReport {
    #[serde(flatten)]
    check: SkillCheck,
    /// The reply that holds each file.
    replies: Vec<Option<DocumentRef>>,
}

impl Protocol {
    pub fn new(shared: &Shared, connections: &Arc<Connections>, servers: &Arc<Servers>) -> Self {
        Self { shared: shared.clone(), connections: connections.clone(), servers: servers.clone() }
    }

    fn ask<T>(&self, server: &ServerId, request: impl AsyncFnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.shared.runtime.block_on(request(&*self.connections.get(server)?))
    }

    pub fn list_again(&self, server: &ServerId) -> Result<()> {
        self.ask(server, async |connection| connection.load(ItemKind::ALL).await)
    }

    pub fn set_log_level(&self, server: &ServerId, level: &str) -> Result<()> {
        self.ask(server, async |connection| connection.set_log_level(level).await)?;
        self.servers.edit_profile(server, |profile| profile.log_level = Some(level.into()))
    }

    /// Saves the options. A running session takes over all but its capabilities at once.
    pub fn set_client(&self, server: &ServerId, options: ClientOptions) -> Result<()> {
        options.validate()?;
        self.servers.edit_profile(server, |profile| profile.client = options.clone())?;
        if let Ok(connection) = self.connections.get(server) {
            self.shared.runtime.spawn(async move { connection.adjust(&options).await });
        }
        Ok(())
    }

    pub fn set_subscription(&self, server: &ServerId, uri: &str, is_wanted: bool) -> Result<()> {
        self.ask(
            server,
            async |connection| {
                if is_wanted { connection.subscribe(uri).await } else { connection.unsubscribe(uri).await }
            },
        )
    }

    pub fn complete(&self, item: &ItemRef, argument: &str, given: &str) -> Result<Completion> {
        let given = arguments::parse(given)?;
        self.ask(&item.server, async |connection| connection.complete(item.kind, &item.key, argument, given).await)
    }

    pub fn expand_template(&self, item: ItemRef, variables: &str) -> Result<String> {
        let address = self.servers.item(&item).map_or(item.key, |listed| listed.address());
        template::expand(&address, arguments::parse(variables)?)
    }

    pub fn skills(&self, server: &ServerId) -> Result<SkillListing> {
        self.ask(server, async |connection| connection.skills().await)
    }

    pub fn check_skill(&self, server: &ServerId, uri: &str) -> Result<SkillReport> {
        self.ask(server, async |connection| {
            let (check, capture) = (connection.check_skill(uri).await?, self.shared.capture_id(connection.capture()));
            let reply = |seq| Origin::Frame { capture: capture.clone(), seq }.into();
            Ok(SkillReport { replies: check.files.iter().map(|file| file.seq.map(reply)).collect(), check })
        })
    }
}
