//! Servers that this window only reads of: behind a tap, or in an earlier capture on show.

use std::path::PathBuf;

use indexmap::IndexMap;
use merak_capture::Reader;
use merak_engine::catalog::Catalog;
use merak_engine::replay::Recording;
use merak_engine::{ConnectionState, Handshake, Result, Status};

use crate::{Topic, Workbench};

/// By name. Of several captures with one name, the latest stands.
#[derive(Default)]
pub struct WatchedServers {
    by_name: IndexMap<String, Watched>,
    last_version: u64,
}

struct Watched {
    capture: PathBuf,
    recording: Recording,
    catalog: Catalog,
    is_live: bool,
}

merak_wire::named_enum! {
    /// How a server that Merak is not connected to comes to be listed.
    Watching {
        /// Another program is talking to it right now.
        Live = "live",
        Recorded = "recorded",
    }
}

impl Workbench {
    /// Brings the watched servers in line with the timeline on show.
    pub(crate) fn refresh_watched(&self) {
        let mut timelines = self.timelines.lock();
        let is_past = timelines.is_past();
        let readers = timelines.shown().readers().filter(|(reader, _)| is_past || reader.meta().source.is_watched());
        let latest: IndexMap<_, _> =
            readers.map(|(reader, is_live)| (reader.meta().server.clone(), (reader, is_live))).collect();
        let mut watched = self.watched.lock();
        let before = (watched.by_name.len(), watched.last_version);
        watched
            .by_name
            .retain(|name, known| latest.get(name).is_some_and(|(reader, _)| reader.path() == known.capture));
        for (name, (reader, is_live)) in latest {
            watched.update(name, reader, is_live).unwrap_or_else(|failure| self.notify_of(&failure));
        }
        if before != (watched.by_name.len(), watched.last_version) {
            self.changes.mark(Topic::Servers);
        }
    }

    pub(crate) fn watched_names(&self) -> Vec<String> {
        self.watched.lock().by_name.keys().cloned().collect()
    }

    pub(crate) fn watched_offering(&self, name: &str) -> Option<(Catalog, Option<Handshake>)> {
        self.watched.lock().by_name.get(name).map(|watched| (watched.catalog.clone(), watched.recording.handshake()))
    }

    /// A watched server counts as connected, so that its items, sky and costs show like any other's.
    pub(crate) fn watched_status(&self, name: &str) -> Option<(Watching, PathBuf, Status)> {
        let servers = self.watched.lock();
        let watched = servers.by_name.get(name)?;
        let status = Status {
            state: ConnectionState::Connected,
            handshake: watched.recording.handshake(),
            catalog_version: watched.catalog.version,
            ..Status::default()
        };
        Some((if watched.is_live { Watching::Live } else { Watching::Recorded }, watched.capture.clone(), status))
    }
}

impl WatchedServers {
    fn update(&mut self, name: String, reader: &Reader, is_live: bool) -> Result<()> {
        let is_new = !self.by_name.contains_key(&name);
        let watched = self.by_name.entry(name).or_insert_with(|| {
            let (recording, catalog) = Default::default();
            Watched { capture: reader.path().into(), recording, catalog, is_live: true }
        });
        if !watched.is_live {
            return Ok(());
        }
        let known = watched.recording.exchanges.len();
        watched.recording.advance(reader, Recording::describes_server)?;
        if is_new || !is_live || watched.recording.exchanges.len() > known {
            self.last_version += 1;
            // Far from the versions of a connection, which may go by the same name before or after.
            watched.catalog = Catalog::recorded(&watched.recording, (1 << 32) + self.last_version);
        }
        watched.is_live = is_live;
        Ok(())
    }
}
