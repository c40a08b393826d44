//! The window's servers: saved profiles, a target from the command line, and those that it only observes.

mod catalog;
mod connections;
mod observed;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use merak_base::{Failure, Result};
use merak_capture::Reader;
use merak_client::catalog::{Catalog, Item};
use merak_client::{ConnectionState, Handshake, Status};
use merak_flags::Target;
use merak_operations::call::ItemRef;
use merak_operations::hiding::SecretHider;
use merak_operations::servers as stored;
use merak_profiles::{Profile, Profiles, Saved, Server};
use merak_wire::ServerId;
use merak_wire::text::free_name;
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

pub use self::catalog::{CatalogView, ItemDetail};
pub use self::connections::{Connections, OpenConnection, RunId, ServerEvent};
use self::observed::{Observation, ObservedServer, ObservedServers};
use crate::changes::Topic;
use crate::shared::{Shared, millis};
use crate::timelines::Timelines;

pub struct Servers {
    shared: Shared,
    timelines: Arc<Timelines>,
    connections: Arc<Connections>,
    observed: Arc<ObservedServers>,
    /// Targets from the command line. One may stand in for a saved server, with other options.
    unsaved: Mutex<IndexMap<ServerId, Server>>,
    /// Every server seen so far. Its place is its colour.
    colors: Mutex<IndexSet<ServerId>>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ServerView {
    id: ServerId,
    name: String,
    color: usize,
    saved: bool,
    /// Set for a server that this window only reads of, with the time at which its capture began.
    observed: Option<Observation>,
    observed_since: Option<f64>,
    /// Whether the sky and the costs count it.
    charted: bool,
    profile: Profile,
    /// It runs with the profile as that was before an edit.
    outdated: bool,
    run: Option<RunId>,
    #[serde(flatten)]
    status: Status,
}

#[derive(Debug, Serialize, TS)]
pub struct ParsedTarget {
    name: String,
    profile: Profile,
}

/// A listed server that has a capture.
#[derive(Clone)]
pub struct ServerCapture {
    pub id: ServerId,
    pub name: String,
    pub capture: PathBuf,
}

impl Servers {
    pub fn new(shared: &Shared, timelines: &Arc<Timelines>, connections: &Arc<Connections>) -> Arc<Self> {
        Arc::new(Self {
            shared: shared.clone(),
            timelines: timelines.clone(),
            connections: connections.clone(),
            observed: ObservedServers::new(shared, timelines),
            unsaved: Mutex::default(),
            colors: Mutex::default(),
        })
    }

    fn profiles(&self) -> Profiles {
        Profiles::new(&self.shared.home)
    }

    fn saved(&self) -> Vec<Server> {
        self.shared.notices.report(self.profiles().servers()).unwrap_or_default()
    }

    /// Those that this window can start, in the order of the list.
    fn own(&self, saved: Vec<Server>) -> IndexMap<ServerId, Server> {
        let mut own: IndexMap<_, _> = saved.into_iter().map(|server| (server.id.clone(), server)).collect();
        own.extend(self.unsaved.lock().clone());
        // A running server stays in reach when another program removes its profile.
        for open in self.connections.all() {
            if open.connection.status().state == ConnectionState::Connected {
                own.entry(open.server.id.clone()).or_insert(open.server);
            }
        }
        own
    }

    pub fn get(&self, id: &ServerId) -> Result<Server> {
        let unsaved = self.unsaved.lock().get(id).cloned();
        let saved = unsaved.map_or_else(|| self.profiles().servers(), |unsaved| Ok(vec![unsaved]))?;
        self.own(saved).swap_remove(id).ok_or_else(|| Failure::not_found("That server is no longer saved"))
    }

    pub fn list(&self) -> Vec<ServerView> {
        let (saved, charted) = (self.saved(), self.charted());
        let is_charted = |id: &ServerId| charted.iter().any(|server| server.id == *id);
        let own_view = |Server { id, name, profile }| {
            let open = self.connections.find(&id);
            let status = open.as_ref().map(|open| open.connection.status()).unwrap_or_default();
            let running = open.as_ref().filter(|_| status.state == ConnectionState::Connected);
            ServerView {
                name,
                color: self.color_of(&id),
                saved: saved.iter().any(|server| server.id == id),
                observed: None,
                observed_since: None,
                charted: is_charted(&id),
                outdated: running.is_some_and(|open| open.is_outdated_by(&profile)),
                profile,
                status,
                run: open.map(|open| open.run),
                id,
            }
        };
        let observed_view = |server: ObservedServer| ServerView {
            name: server.reader.meta().title(),
            color: self.color_of(&server.reader.meta().server_id),
            saved: false,
            observed: Some(server.observation),
            observed_since: Some(millis(server.reader.meta().started)),
            charted: is_charted(&server.id),
            profile: Profile::default(),
            outdated: false,
            run: Some(RunId { capture: self.shared.capture_id(server.reader.path()), start: 0 }),
            status: server.status(),
            id: server.id,
        };
        let own = self.own(saved.clone()).into_values().map(own_view);
        own.chain(self.observed.all().into_iter().map(observed_view)).collect()
    }

    pub fn color_of(&self, server: &ServerId) -> usize {
        self.colors.lock().insert_full(server.clone()).0
    }

    /// Each listed server that has a capture: the window's own first, then the observed ones, oldest first.
    pub fn captures(&self) -> Vec<ServerCapture> {
        let own = self.connections.all().into_iter().map(|open| ServerCapture {
            id: open.server.id,
            name: open.server.name,
            capture: open.connection.capture().into(),
        });
        let observed = self.observed.all().into_iter().map(|ObservedServer { id, reader, .. }| ServerCapture {
            id,
            name: reader.meta().title(),
            capture: reader.path().into(),
        });
        own.chain(observed).collect()
    }

    /// The runs that the sky and the costs count: those on the timeline, and of an observed server only the latest.
    pub fn charted(&self) -> Vec<ServerCapture> {
        let mut observed = self.observed.all();
        observed.sort_by_key(|server| server.observation == Observation::Live);
        let latest: HashMap<_, _> = observed
            .iter()
            .map(|server| ((&server.reader.meta().server_id, server.reader.meta().title()), &server.id))
            .collect();
        let past = self.timelines.past_captures();
        let counts = |server: &ServerCapture| match self.connections.find(&server.id) {
            Some(open) => {
                open.connection.status().state == ConnectionState::Connected
                    && past.as_ref().is_none_or(|past| past.contains(&open.run.capture))
            }
            None => latest.values().any(|id| **id == server.id),
        };
        self.captures().into_iter().filter(counts).collect()
    }

    /// The listed server that a capture's rows belong to. A run of the command line belongs to the server that it used.
    pub fn owner_of(&self, capture: &Reader) -> ServerId {
        self.observed.listing(capture.path()).unwrap_or_else(|| capture.meta().server_id.clone())
    }

    pub fn is_own_capture(&self, capture: &Path) -> bool {
        self.connections.all().iter().any(|open| open.connection.capture() == capture)
    }

    pub fn refresh_observed(&self) {
        let own = self.connections.all();
        self.observed.refresh(|capture| own.iter().any(|open| open.connection.capture() == capture));
    }

    /// What a connected or an observed server lists, and what it said of itself.
    pub fn lists(&self, id: &ServerId) -> Result<(Catalog, Option<Handshake>)> {
        let own = self.connections.get(id).map(|connection| (connection.catalog(), connection.status().handshake));
        own.or_else(|failure| self.observed.find(id).map(|server| (server.catalog, server.handshake)).ok_or(failure))
    }

    pub fn catalog(&self, id: &ServerId) -> CatalogView {
        self.lists(id).unwrap_or_default().0.into()
    }

    pub fn item(&self, ItemRef { server, kind, key }: &ItemRef) -> Result<Item> {
        let found = self.lists(server)?.0.find(*kind, key).cloned();
        found.ok_or_else(|| Failure::not_found(format!("The server lists no {kind} {key:?}")))
    }

    /// Connects or restarts. What it gives may be awaited, and resolves when the lists have come.
    pub fn connect(&self, id: &ServerId) -> Result<impl Future<Output = Result<()>> + use<>> {
        self.connections.connect(self.get(id)?, None)
    }

    fn unused_name(&self, wanted: &str) -> String {
        let own = self.own(self.saved());
        free_name(wanted, " ", |name| own.values().all(|server| server.name != name))
    }

    /// Lists the server that the window's command line names.
    pub fn add_target(&self, target: &Target) -> Result<Server> {
        let mut server = target.resolve(&self.shared.home)?;
        let saved = self.saved();
        if saved.iter().all(|known| known.id != server.id) {
            server.name = self.unused_name(&server.name);
            self.shared.notices.report(stored::migrate_data_of_unsaved(&self.shared.home, &server));
        }
        if !saved.contains(&server) {
            self.unsaved.lock().insert(server.id.clone(), server.clone());
        }
        Ok(server)
    }

    /// Saved calls may outlast their server's profile, and are then hidden without one.
    pub fn secret_hider(&self, id: &ServerId) -> Result<SecretHider> {
        let profile = self.get(id).map(|server| server.profile).unwrap_or_default();
        SecretHider::new(&self.shared.home, id, &profile, self.connections.get(id).ok())
    }

    pub fn parse_target(&self, text: &str) -> Result<ParsedTarget> {
        let profile = Profile::from_pasted(text)?;
        Ok(ParsedTarget { name: self.unused_name(&profile.suggested_name()), profile })
    }

    /// Without an id, the server is a new one. `secret` names variables and headers to keep out of the file.
    pub fn save(
        &self,
        id: Option<ServerId>,
        name: String,
        mut profile: Profile,
        secret: &[String],
    ) -> Result<ServerId> {
        let id = id.unwrap_or_else(ServerId::random);
        // Consent to write was given for what the profile named then, which may have been a test's copy.
        if self.get(&id).is_ok_and(|earlier| earlier.profile.target_digest() != profile.target_digest()) {
            profile.repeat_on_save.clear();
        }
        // A command that was saved before has nothing to do with the folder that this window is in.
        let has_same_command =
            |earlier: &Server| (&earlier.profile.command, &earlier.profile.args) == (&profile.command, &profile.args);
        let is_saved_command =
            self.get(&id).is_ok_and(|earlier| has_same_command(&earlier)) && !self.unsaved.lock().contains_key(&id);
        let profile = if is_saved_command { profile } else { profile.anchored_here() };
        self.note_saving(self.profiles().save(Server { id: id.clone(), name: name.clone(), profile }, secret)?);
        self.unsaved.lock().shift_remove(&id);
        self.connections.rename(&id, &name)?;
        Ok(id)
    }

    fn note_saving(&self, saved: Saved) {
        if let Some(warning) = saved.and_then(|keeping| keeping.warning()) {
            self.shared.notices.warn(warning);
        }
        self.shared.changes.mark(Topic::Servers);
    }

    /// Changes a profile where it is kept, so a target from the command line stays unsaved.
    pub fn edit_profile(&self, id: &ServerId, edit: impl FnOnce(&mut Profile)) -> Result<()> {
        let mut server = self.get(id)?;
        edit(&mut server.profile);
        let is_unsaved = self.unsaved.lock().get_mut(id).map(|unsaved| unsaved.clone_from(&server)).is_some();
        self.note_saving(if is_unsaved { None } else { self.profiles().save(server, &[])? });
        Ok(())
    }

    pub fn duplicate(&self, id: &ServerId) -> Result<ServerId> {
        let mut original = self.get(id)?;
        original.profile.repeat_on_save.clear();
        let name = self.unused_name(&original.name);
        let (copy, saved) = stored::duplicate(&self.shared.home, original, name)?;
        self.note_saving(saved);
        self.shared.changes.mark(Topic::Calls);
        Ok(copy)
    }

    pub fn remove(&self, id: &ServerId) -> Result<()> {
        let saved = self.profiles().servers()?.into_iter().find(|server| server.id == *id);
        // First, so that the calls which end with the connection store nothing more.
        self.connections.announce(&ServerEvent::Removed(id));
        self.connections.close(id);
        self.unsaved.lock().shift_remove(id);
        let home = &self.shared.home;
        let removed = saved.map_or_else(|| stored::remove_data(home, id), |saved| stored::remove(home, &saved.name));
        self.shared.changes.mark(Topic::Servers);
        self.shared.changes.mark(Topic::Calls);
        removed
    }
}
