//! The checks that the user starts. Each has a connection and a capture of its own, so the running server is left alone.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use merak_analysis::findings::host_named;
use merak_base::{Failure, Result};
use merak_client::{Event, Listener};
use merak_operations::Visit;
use merak_operations::check::{CheckOptions, failed_beside};
use merak_wire::ServerId;
use parking_lot::Mutex;
use serde::Serialize;
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use crate::changes::Topic;
use crate::servers::{Connections, ServerEvent, Servers};
use crate::shared::Shared;
use crate::timelines::Timelines;

pub struct Checks {
    shared: Shared,
    timelines: Arc<Timelines>,
    servers: Arc<Servers>,
    /// Each server's latest, until the server is restarted.
    latest: Mutex<HashMap<ServerId, Check>>,
}

#[derive(Clone)]
pub struct Check {
    pub capture: PathBuf,
    pub state: CheckState,
    stop: CancellationToken,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum CheckState {
    Running,
    Done,
    /// It could not connect, or not list.
    Failed {
        failure: Box<Failure>,
    },
}

impl Checks {
    pub fn new(
        shared: &Shared,
        timelines: &Arc<Timelines>,
        connections: &Connections,
        servers: &Arc<Servers>,
    ) -> Arc<Self> {
        let (shared, timelines, servers) = (shared.clone(), timelines.clone(), servers.clone());
        let checks = Arc::new(Self { shared, timelines, servers, latest: Mutex::default() });
        connections.subscribe(&checks, |checks, event| match event {
            ServerEvent::Starting(server) => {
                if checks.is_running(&server.id) {
                    checks
                        .shared
                        .notices
                        .warn(format!("The check was stopped, because {} has restarted.", server.name));
                }
                checks.forget(&server.id);
            }
            ServerEvent::Closed(server) | ServerEvent::Removed(server) => checks.forget(server),
            ServerEvent::Disconnecting(server) if checks.is_running(server) => checks.forget(server),
            _ => {}
        });
        checks
    }

    pub fn latest(&self, server: &ServerId) -> Option<Check> {
        self.latest.lock().get(server).cloned()
    }

    fn is_running(&self, server: &ServerId) -> bool {
        self.latest(server).is_some_and(|check| matches!(check.state, CheckState::Running))
    }

    fn forget(&self, server: &ServerId) {
        self.latest.lock().remove(server).iter().for_each(|check| check.stop.cancel());
    }

    /// With a host, it also starts the server as that host would. It does not wait.
    pub fn start(self: &Arc<Self>, server: &ServerId, host: Option<String>) -> Result<()> {
        if self.is_running(server) {
            return Ok(());
        }
        let hosts = host.iter().map(|host| host_named(host).map_err(Failure::usage)).collect::<Result<Vec<_>>>()?;
        let changes = self.shared.changes.clone();
        let listener: Listener = Arc::new(move |event: Event<'_>| {
            if matches!(event, Event::Recorded) {
                changes.mark(Topic::Timeline);
            }
        });
        let visit =
            Visit::prepare_for_window(&self.shared.home, self.servers.get(server)?, self.shared.started, listener)?;
        let capture = visit.connection.capture().to_owned();
        self.shared.notices.report(self.timelines.add_live(&capture));
        let stop = CancellationToken::new();
        self.latest.lock().insert(server.clone(), Check { capture, state: CheckState::Running, stop: stop.clone() });
        self.shared.changes.mark(Topic::Servers);
        self.shared.runtime.spawn(self.clone().run(visit, hosts, stop));
        Ok(())
    }

    async fn run(self: Arc<Self>, visit: Visit, hosts: Vec<String>, stop: CancellationToken) {
        let options = CheckOptions { hosts, path: self.shared.login_path().await, ..CheckOptions::default() };
        let outcome = stop.run_until_cancelled(visit.check(&options)).await;
        let failure =
            outcome.and_then(|outcome| outcome.map_or_else(Some, |checked| checked.obstacle.map(failed_beside)));
        self.shared.notices.report(visit.close().await);
        let mut latest = self.latest.lock();
        if let Some(check) =
            latest.get_mut(&visit.server.id).filter(|check| check.capture == visit.connection.capture())
        {
            check.state = failure.map_or(CheckState::Done, |failure| CheckState::Failed { failure: failure.into() });
        }
        self.shared.changes.mark(Topic::Servers);
    }
}
