//! The window's servers: saved profiles, a target from the command line, and their connections and catalogs.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use merak_capture::Source;
use merak_engine::catalog::{Catalog, ItemKind, ItemSummary};
use merak_engine::profile::Profile;
use merak_engine::{Connection, ConnectionState, Event, Failure, Handshake, Listener, Result, Status, Waiting};
use merak_wire::Severity;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::watched::Watching;
use crate::{Target, Topic, Workbench, visit};

#[derive(Default)]
pub struct Servers {
    /// Targets from the command line. One may stand in for a saved profile of its name, with other options.
    unsaved: IndexMap<String, Profile>,
    connections: HashMap<String, Arc<Connection>>,
    /// Every name seen so far. Its place is its colour.
    names: IndexSet<String>,
}

#[derive(Debug, Serialize, TS)]
pub struct ServerView {
    pub name: String,
    pub color: usize,
    saved: bool,
    /// Set for a server that this window only reads of.
    watching: Option<Watching>,
    profile: Profile,
    capture: Option<String>,
    #[serde(flatten)]
    pub status: Status,
}

#[derive(Debug, Serialize, TS)]
pub struct ParsedTarget {
    name: String,
    profile: Profile,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
pub struct ItemRef {
    pub server: String,
    pub kind: ItemKind,
    pub key: String,
}

#[derive(Debug, Default, Serialize, TS)]
pub struct CatalogView {
    items: Vec<ItemSummary>,
    /// The lists are under way, or have not been asked for yet.
    loading: bool,
    problems: Vec<ListProblem>,
}

#[derive(Debug, Serialize, TS)]
pub struct ListProblem {
    kind: ItemKind,
    failure: Failure,
}

/// The definitions and schemas are JSON text.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ItemDetail {
    summary: ItemSummary,
    raw: String,
    input_schema: Option<String>,
    output_schema: Option<String>,
    annotations: Option<String>,
}

impl Workbench {
    pub(crate) fn color_of(&self, server: &str) -> usize {
        self.servers.lock().names.insert_full(server.into()).0
    }

    pub(crate) fn connection(&self, name: &str) -> Result<Arc<Connection>> {
        let found = self.servers.lock().connections.get(name).cloned();
        found.ok_or_else(|| Failure::not_found(format!("{name} is not connected")).fix("Connect it first."))
    }

    /// What a connected or a watched server offers, and what it said of itself.
    pub(crate) fn offering(&self, name: &str) -> Result<(Catalog, Option<Handshake>)> {
        let connected = self.connection(name).map(|connection| (connection.catalog(), connection.status().handshake));
        connected.or_else(|failure| self.watched_offering(name).ok_or(failure))
    }

    pub(crate) fn connections(&self) -> HashMap<String, Arc<Connection>> {
        self.servers.lock().connections.clone()
    }

    /// Changes a profile where it is kept, so a target from the command line stays unsaved.
    pub(crate) fn edit_profile(&self, name: &str, edit: impl FnOnce(&mut Profile)) -> Result<()> {
        let mut profile = self.profile(name)?;
        edit(&mut profile);
        let was_unsaved = self.servers.lock().unsaved.get_mut(name).map(|unsaved| *unsaved = profile.clone()).is_some();
        self.changes.mark(Topic::Servers);
        if was_unsaved { Ok(()) } else { self.server_save(name.into(), Some(name.into()), profile, Vec::new()) }
    }

    fn saved_profiles(&self) -> IndexMap<String, Profile> {
        self.home.profiles().list().inspect_err(|failure| self.notify_of(failure)).unwrap_or_default()
    }

    pub(crate) fn profile(&self, name: &str) -> Result<Profile> {
        let unsaved = self.servers.lock().unsaved.get(name).cloned();
        unsaved.map_or_else(|| self.home.profiles().get(name), Ok)
    }

    fn unused_name(&self, wanted: &str) -> String {
        let (saved, servers) = (self.saved_profiles(), self.servers.lock());
        let mut names = std::iter::once(wanted.to_owned()).chain((2..).map(|number| format!("{wanted} {number}")));
        names.find(|name| !saved.contains_key(name) && !servers.unsaved.contains_key(name)).unwrap_or_default()
    }

    pub(crate) fn servers(&self) -> Result<Vec<ServerView>> {
        let (saved, unsaved) = (self.saved_profiles(), self.servers.lock().unsaved.clone());
        let mut profiles = saved.clone();
        profiles.extend(unsaved);
        // A running server stays in reach when another program removes its profile.
        for (name, connection) in &self.servers.lock().connections {
            if !profiles.contains_key(name) && connection.status().state == ConnectionState::Connected {
                profiles.insert(name.clone(), Profile::default());
            }
        }
        let view = |(name, profile): (String, Profile)| {
            let connection = self.connection(&name).ok();
            ServerView {
                color: self.color_of(&name),
                saved: saved.contains_key(&name),
                watching: None,
                capture: connection.as_ref().map(|connection| self.home.captures().id_of(connection.capture())),
                status: connection.map(|connection| connection.status()).unwrap_or_default(),
                name,
                profile,
            }
        };
        let watched_view = |name: String| {
            let (watching, capture, status) = self.watched_status(&name)?;
            let (color, capture) = (self.color_of(&name), Some(self.home.captures().id_of(&capture)));
            Some(ServerView {
                name,
                color,
                saved: false,
                watching: Some(watching),
                profile: Profile::default(),
                capture,
                status,
            })
        };
        let watched: Vec<_> = self.watched_names().into_iter().filter(|name| !profiles.contains_key(name)).collect();
        Ok(profiles.into_iter().map(view).chain(watched.into_iter().filter_map(watched_view)).collect())
    }

    pub(crate) fn adopt_target(&self, target: &Target) -> Result<String> {
        let (name, profile) = target.resolve(&self.home)?;
        let name = if target.server.is_some() { name } else { self.unused_name(&name) };
        if self.home.profiles().get(&name).ok().as_ref() != Some(&profile) {
            self.servers.lock().unsaved.insert(name.clone(), profile);
        }
        Ok(name)
    }

    pub(crate) fn target_parse(&self, text: String) -> Result<ParsedTarget> {
        let profile = Profile::from_pasted(&text)?;
        Ok(ParsedTarget { name: self.unused_name(&profile.suggested_name()), profile })
    }

    pub(crate) fn server_save(
        &self,
        name: String,
        previous: Option<String>,
        profile: Profile,
        secret: Vec<String>,
    ) -> Result<()> {
        let keeping = self.home.profiles().save(&name, previous.as_deref(), profile, &secret)?;
        if let Some(warning) = keeping.and_then(|keeping| keeping.warning()) {
            self.notify(Severity::Warning, warning);
        }
        self.changes.mark(Topic::Servers);
        let Some(previous) = previous else { return Ok(()) };
        self.servers.lock().unsaved.shift_remove(&previous);
        if previous != name {
            self.carry_over(&previous, &name).unwrap_or_else(|failure| self.notify_of(&failure));
        }
        // A capture carries its server's name, so a new name starts a new connection.
        let was_running =
            previous != name && self.retire(&previous).is_some_and(|state| state == ConnectionState::Connected);
        if was_running { self.server_connect(name) } else { Ok(()) }
    }

    pub(crate) fn server_duplicate(&self, name: String) -> Result<String> {
        let copy = self.unused_name(&name);
        self.server_save(copy.clone(), None, self.profile(&name)?, Vec::new())?;
        Ok(copy)
    }

    pub(crate) fn server_remove(&self, name: String) -> Result<()> {
        if self.saved_profiles().contains_key(&name) {
            self.home.profiles().remove(&name)?;
        }
        self.servers.lock().unsaved.shift_remove(&name);
        self.retire(&name);
        self.changes.mark(Topic::Servers);
        Ok(())
    }

    /// Closes a server's connection for good, and says what state it was in.
    fn retire(&self, name: &str) -> Option<ConnectionState> {
        self.unwatch(name);
        let connection = self.servers.lock().connections.remove(name)?;
        let state = connection.status().state;
        self.runtime.block_on(connection.close());
        self.changes.mark(Topic::Captures);
        Some(state)
    }

    pub(crate) fn server_connect(&self, name: String) -> Result<()> {
        self.connect_then(&name, None, |_| {})
    }

    /// Connects or restarts in the background. `once_listed` runs when the catalog has come.
    pub(crate) fn connect_then(
        &self,
        name: &str,
        capture: Option<&Path>,
        once_listed: impl FnOnce(&Self) + Send + 'static,
    ) -> Result<()> {
        let (profile, connection) = (self.profile(name)?, self.ensure_connection(name, capture)?);
        merak_analysis::cost::load_ahead();
        self.watch(name, &profile).unwrap_or_else(|failure| self.notify_of(&failure));
        let name = name.to_owned();
        self.spawn(async move |workbench| {
            if connection.connect(profile, workbench.login_path()).await.is_ok()
                && connection.load(ItemKind::ALL).await.is_ok()
            {
                workbench.read_ahead(&name);
                workbench.remember_offer(&name, &connection);
                once_listed(&workbench);
                connection.follow().await;
            }
        });
        Ok(())
    }

    pub(crate) fn ensure_connection(&self, name: &str, capture: Option<&Path>) -> Result<Arc<Connection>> {
        let mut servers = self.servers.lock();
        if let Some(connection) = servers.connections.get(name) {
            return Ok(connection.clone());
        }
        let meta = visit::meta(name, Source::Window, self.run);
        let connection = Arc::new(visit::open_connection(&self.home, capture, &meta, &self.listener())?);
        // A question waits among the connection's own until the page answers it.
        connection.answer_with(Arc::new(drop));
        connection.guide_sign_in(self.sign_in_guide());
        servers.connections.insert(name.into(), connection.clone());
        drop(servers);
        self.timelines.lock().live.add(connection.capture())?;
        self.changes.mark(Topic::Captures);
        Ok(connection)
    }

    fn listener(&self) -> Listener {
        let workbench = self.clone();
        Arc::new(move |event| match event {
            Event::Changed => workbench.changes.mark(Topic::Servers),
            Event::Recorded => workbench.changes.mark(Topic::Timeline),
            Event::Progress(_) | Event::Task(_) => workbench.changes.mark(Topic::Calls),
            Event::RecordingFailed(failure) => workbench.notify_of(&failure),
            Event::Finding(_) | Event::Log(_) => {}
        })
    }

    pub(crate) fn server_disconnect(&self, name: String) -> Result<()> {
        self.runtime.block_on(self.connection(&name)?.disconnect());
        self.changes.mark(Topic::Captures);
        Ok(())
    }

    /// Ends every server and leaves every capture whole.
    pub async fn shut_down(&self) {
        let connections = std::mem::take(&mut self.servers.lock().connections);
        futures_util::future::join_all(connections.values().map(|connection| connection.close())).await;
    }

    pub(crate) fn server_relist(&self, name: String) -> Result<()> {
        self.runtime.block_on(self.connection(&name)?.load(ItemKind::ALL))
    }

    /// Kept out of [`ServerView`], or each request would redraw all that shows its server.
    pub(crate) fn server_waiting(&self, name: String) -> Result<Vec<Waiting>> {
        Ok(self.connection(&name).map(|connection| connection.waiting()).unwrap_or_default())
    }

    pub(crate) fn server_log_level(&self, name: String, level: String) -> Result<()> {
        self.runtime.block_on(self.connection(&name)?.set_log_level(&level))
    }

    pub(crate) fn catalog(&self, server: String) -> Result<CatalogView> {
        let Ok((catalog, _)) = self.offering(&server) else {
            return Ok(CatalogView { loading: true, ..CatalogView::default() });
        };
        let problem = |&kind| Some(ListProblem { kind, failure: catalog.listing(kind).failure.clone()? });
        Ok(CatalogView {
            items: catalog.items().map(|item| item.summary.clone()).collect(),
            loading: catalog.is_loading || catalog.version == 0,
            problems: ItemKind::ALL.iter().filter_map(problem).collect(),
        })
    }

    pub(crate) fn item(&self, ItemRef { server, kind, key }: ItemRef) -> Result<ItemDetail> {
        let (catalog, _) = self.offering(&server)?;
        let item =
            catalog.find(kind, &key).ok_or_else(|| Failure::not_found(format!("{server} lists no {kind} {key:?}")))?;
        let member = |name| item.raw.json().get(name).map(|value| value.text().to_owned());
        Ok(ItemDetail {
            summary: item.summary.clone(),
            raw: item.raw.json().text().into(),
            input_schema: item.input_schema().map(|schema| schema.json().text().into()),
            output_schema: member("outputSchema"),
            annotations: member("annotations"),
        })
    }
}
