//! How a server's lists differ from those of its last connection, in this run of the window or an earlier one.

use std::collections::HashMap;
use std::sync::Arc;

use merak_analysis::diff::{CatalogDiff, Snapshot, diff};
use merak_base::{Failure, Result, StoredFile, at_low_priority};
use merak_client::ConnectionState;
use merak_client::catalog::ItemKind;
use merak_operations::servers::last_lists_file;
use merak_operations::snapshot::snapshot_of;
use merak_wire::ServerId;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::changes::Topic;
use crate::head_start::HeadStart;
use crate::servers::{Connections, ServerEvent};
use crate::shared::{Shared, millis};

pub struct ListChanges {
    shared: Shared,
    connections: Arc<Connections>,
    by_server: Mutex<HashMap<ServerId, ChangesSince>>,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct ChangesSince {
    /// When the connection before this one was made.
    since: f64,
    diff: CatalogDiff,
}

#[derive(Default, Serialize, Deserialize)]
struct LastLists {
    time: i64,
    /// Empty until the server has been connected once.
    snapshot: String,
}

impl ListChanges {
    pub fn new(shared: &Shared, connections: &Arc<Connections>) -> Arc<Self> {
        let changes =
            Arc::new(Self { shared: shared.clone(), connections: connections.clone(), by_server: Mutex::default() });
        connections.subscribe(&changes, |changes, event| {
            if let ServerEvent::Listed(server) = *event {
                let (comparing, server) = (changes.clone(), server.clone());
                let compare = move || comparing.shared.notices.report(at_low_priority(|| comparing.compare(&server)));
                changes.shared.runtime.spawn_blocking(compare);
            }
        });
        changes
    }

    pub fn of(&self, server: &ServerId) -> Option<ChangesSince> {
        self.by_server.lock().get(server).cloned()
    }

    fn compare(&self, server: &ServerId) -> Result<()> {
        let Ok(connection) = self.connections.get(server) else { return Ok(()) };
        let (catalog, status) = (connection.catalog(), connection.status());
        let is_whole = ItemKind::ALL.iter().all(|&kind| catalog.listing(kind).failure.is_none());
        if !is_whole || status.state != ConnectionState::Connected {
            self.by_server.lock().remove(server);
            return Ok(());
        }
        std::thread::sleep(HeadStart::of(&catalog));
        let snapshot = connection.mask(&snapshot_of(&catalog, status.handshake.as_ref()).to_text());
        let file = StoredFile::<LastLists>::new(last_lists_file(&self.shared.home, server), 1);
        let read = |text: &str| Snapshot::parse(text).map_err(|why| Failure::storage(file.path(), why));
        let new = read(&snapshot)?;
        // It may have been removed meanwhile, with its files.
        if self.connections.get(server).is_err() {
            return Ok(());
        }
        let last =
            file.update(|last| Ok(std::mem::replace(last, LastLists { time: merak_capture::now(), snapshot })))?;
        if !last.snapshot.is_empty() {
            let changes = ChangesSince { since: millis(last.time), diff: diff(&read(&last.snapshot)?, &new) };
            self.by_server.lock().insert(server.clone(), changes);
            self.shared.changes.mark(Topic::Servers);
        }
        Ok(())
    }
}
