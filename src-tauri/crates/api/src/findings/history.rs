//! What a server offered when it was last connected, kept from one run of the window to the next.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use merak_analysis::diff::{CatalogDiff, Snapshot, diff};
use merak_engine::catalog::ItemKind;
use merak_engine::{Connection, ConnectionState, Failure, Result, StoredFile};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::priority::giving_way;
use crate::snapshots::snapshot_of;
use crate::{Topic, Workbench, millis};

#[derive(Debug, Clone, Serialize, TS)]
pub struct ChangesSince {
    /// When the connection before this one was made.
    pub since: f64,
    pub diff: CatalogDiff,
}

#[derive(Default, Serialize, Deserialize)]
struct LastOffer {
    server: String,
    time: i64,
    snapshot: String,
}

impl Workbench {
    /// Compares the lists that a connection has just fetched with those of the one before. It does not wait.
    pub(crate) fn remember_offer(&self, server: &str, connection: &Connection) {
        let (catalog, status) = (connection.catalog(), connection.status());
        let is_whole = ItemKind::ALL.iter().all(|&kind| catalog.listing(kind).failure.is_none());
        if !is_whole || status.state != ConnectionState::Connected {
            self.findings.changes.lock().remove(server);
            return;
        }
        let (workbench, server) = (self.clone(), server.to_owned());
        self.runtime.spawn_blocking(move || {
            let Ok(connection) = workbench.connection(&server) else { return };
            let snapshot = || connection.mask(&snapshot_of(&catalog, status.handshake.as_ref()).to_text());
            let exchanged = giving_way(|| workbench.exchange_offer(server, snapshot()));
            exchanged.unwrap_or_else(|failure| workbench.notify_of(&failure));
        });
    }

    fn exchange_offer(&self, server: String, snapshot: String) -> Result<()> {
        // Any name makes a valid file name in this way.
        let stem = BASE64_URL_SAFE_NO_PAD.encode(&server.as_bytes()[..server.len().min(120)]);
        let file = StoredFile::<LastOffer>::new(self.home.path("offers").join(format!("{stem}.json")), 1);
        let read = |text: &str| Snapshot::parse(text).map_err(|why| Failure::storage(file.path(), why));
        let (new, time) = (read(&snapshot)?, merak_capture::now());
        let last =
            file.update(|last| Ok(std::mem::replace(last, LastOffer { server: server.clone(), time, snapshot })))?;
        if last.server == server {
            let changes = ChangesSince { since: millis(last.time), diff: diff(&read(&last.snapshot)?, &new) };
            self.findings.changes.lock().insert(server, changes);
            self.changes.mark(Topic::Servers);
        }
        Ok(())
    }

    pub(super) fn changes_since(&self, server: String) -> Result<Option<ChangesSince>> {
        Ok(self.findings.changes.lock().get(&server).cloned())
    }
}
