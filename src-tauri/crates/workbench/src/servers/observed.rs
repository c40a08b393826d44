//! Servers that this window only reads of: behind a tap, used by an agent, or in an earlier capture on show.
//!
//! Each capture is listed by itself, under an id of its own, so that no run stands in for another.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use merak_base::{Failure, FailureCode, Result};
use merak_capture::Reader;
use merak_client::catalog::Catalog;
use merak_client::replay::Recording;
use merak_client::{ConnectionState, Handshake, Status};
use merak_wire::ServerId;
use parking_lot::Mutex;

use crate::changes::Topic;
use crate::shared::Shared;
use crate::timelines::Timelines;

/// A host or a script may start one server thousands of times. The rows of older runs stay on the timeline.
const MOST_ENDED_RUNS_A_SERVER: usize = 8;

merak_wire::named_enum! {
    /// How a server that Merak is not connected to comes to be listed.
    Observation {
        /// Another program is talking to it right now.
        Live = "live",
        Recorded = "recorded",
    }
}

pub struct ObservedServers {
    shared: Shared,
    timelines: Arc<Timelines>,
    /// The oldest first.
    listed: Mutex<IndexMap<ServerId, ObservedServer>>,
    /// How far each capture has been read. Only [`Self::refresh`] takes this.
    recordings: Mutex<HashMap<ServerId, Recording>>,
}

#[derive(Clone)]
pub struct ObservedServer {
    pub id: ServerId,
    pub reader: Reader,
    pub observation: Observation,
    pub catalog: Catalog,
    pub handshake: Option<Handshake>,
    crash: Option<String>,
}

impl ObservedServer {
    /// Unless it has crashed it counts as connected, so that its items, sky and costs show like any other's.
    pub fn status(&self) -> Status {
        let (handshake, catalog_version) = (self.handshake.clone(), self.catalog.version);
        let failure = self.crash.as_ref().map(|crash| Failure::new(FailureCode::Crashed, crash));
        let state = if failure.is_some() { ConnectionState::Failed } else { ConnectionState::Connected };
        Status { state, failure, handshake, catalog_version, ..Status::default() }
    }
}

fn id_of(capture: &Path) -> ServerId {
    ServerId::of_parts(["capture", &capture.to_string_lossy()])
}

impl ObservedServers {
    pub fn new(shared: &Shared, timelines: &Arc<Timelines>) -> Arc<Self> {
        let (shared, timelines) = (shared.clone(), timelines.clone());
        Arc::new(Self { shared, timelines, listed: Mutex::default(), recordings: Mutex::default() })
    }

    pub fn all(&self) -> Vec<ObservedServer> {
        self.listed.lock().values().cloned().collect()
    }

    pub fn find(&self, id: &ServerId) -> Option<ObservedServer> {
        self.listed.lock().get(id).cloned()
    }

    /// The id under which a capture is listed, if it is.
    pub fn listing(&self, capture: &Path) -> Option<ServerId> {
        Some(id_of(capture)).filter(|id| self.listed.lock().contains_key(id))
    }

    /// Brings the list in line with the timeline on show. `is_own` tells the captures of the window's connections.
    pub fn refresh(&self, is_own: impl Fn(&Path) -> bool) {
        let mut recordings = self.recordings.lock();
        let (before, mut listed) = (self.listed.lock().clone(), IndexMap::new());
        for (reader, observation) in self.captures_to_list(is_own) {
            let id = id_of(reader.path());
            let known = before.get(&id).cloned();
            let read = ObservedServer::read_on(known, reader, observation, recordings.entry(id.clone()).or_default());
            listed.extend(self.shared.notices.report(read).map(|server| (id, server)));
        }
        recordings.retain(|id, _| listed.contains_key(id));
        let state = |server: &ObservedServer| {
            (server.id.clone(), server.observation, server.catalog.version, server.crash.is_some())
        };
        if !before.values().map(state).eq(listed.values().map(state)) {
            *self.listed.lock() = listed;
            self.shared.changes.mark(Topic::Servers);
        }
    }

    fn captures_to_list(&self, is_own: impl Fn(&Path) -> bool) -> Vec<(Reader, Observation)> {
        let (is_past, mut readers) = (self.timelines.is_past(), self.timelines.shown().readers());
        readers.retain(|(reader, _)| (is_past || reader.meta().source.is_listed_in_window()) && !is_own(reader.path()));
        readers.sort_by_key(|(reader, _)| std::cmp::Reverse(reader.meta().started));
        let mut ended_runs: HashMap<ServerId, usize> = HashMap::new();
        readers.retain(|(reader, is_live)| {
            let ended = ended_runs.entry(reader.meta().server_id.clone()).or_default();
            *ended += usize::from(!is_live);
            *is_live || *ended <= MOST_ENDED_RUNS_A_SERVER
        });
        let observe = |(reader, is_live)| (reader, if is_live { Observation::Live } else { Observation::Recorded });
        readers.into_iter().rev().map(observe).collect()
    }
}

impl ObservedServer {
    fn read_on(
        known: Option<Self>,
        reader: Reader,
        observation: Observation,
        recording: &mut Recording,
    ) -> Result<Self> {
        let exchanges = recording.exchanges.len();
        if known.as_ref().is_none_or(|known| [known.observation, observation].contains(&Observation::Live)) {
            recording.advance(&reader, Recording::describes_server)?;
        }
        let crash = recording.crash.clone();
        Ok(match known {
            Some(known) if recording.exchanges.len() == exchanges => Self { observation, crash, ..known },
            _ => Self {
                id: id_of(reader.path()),
                catalog: Catalog::recorded(recording, recording.exchanges.len() as u64 + 1),
                handshake: recording.handshake(),
                reader,
                observation,
                crash,
            },
        })
    }
}
