//! A connection made for one piece of work and closed after it, as the command line needs.

use std::path::Path;
use std::sync::Arc;

use merak_capture::{Meta, Source, Store};
use merak_engine::home::Home;
use merak_engine::profile::{Profile, Vault};
use merak_engine::{Connection, Event, Failure, Listener, Result};

use crate::Target;

pub struct Visit {
    pub name: String,
    pub connection: Arc<Connection>,
    pub profile: Profile,
    home: Home,
}

impl Visit {
    /// Opens the capture. Whatever happens after this, [`Self::close`] must follow.
    pub fn prepare(home: &Home, target: &Target, listener: Listener) -> Result<Self> {
        let (name, profile) = target.resolve(home)?;
        Self::open(home, (name, profile), Source::Cli, target, &listener)
    }

    /// Likewise for an agent's session, which an open window lists under a name of its own.
    pub fn prepare_for_agent(home: &Home, target: &Target, session_id: &str, listener: Listener) -> Result<Self> {
        let (name, profile) = target.resolve(home)?;
        let name = format!("{name} (agent {})", &session_id[session_id.len().saturating_sub(4)..]);
        Self::open(home, (name, profile), Source::Agent, target, &listener)
    }

    fn open(
        home: &Home,
        (name, profile): (String, Profile),
        source: Source,
        target: &Target,
        listener: &Listener,
    ) -> Result<Self> {
        let (listener, muted) = (listener.clone(), profile.muted_rules.clone());
        let listener: &Listener = &(Arc::new(move |event: Event<'_>| match event {
            Event::Finding(finding) if muted.contains(&finding.rule) => {}
            event => listener(event),
        }) as Listener);
        let meta = meta(&name, source, merak_capture::now());
        let connection = Arc::new(open_connection(home, target.capture.as_deref(), &meta, listener)?);
        Ok(Self { name, connection, profile, home: home.clone() })
    }

    pub async fn connect(&self) -> Result<()> {
        self.connection.connect(self.profile.clone(), async { None }).await
    }

    pub async fn close(&self) -> Result<()> {
        self.connection.close().await;
        self.home.prune_captures()
    }
}

pub(crate) fn meta(server: &str, source: Source, run: i64) -> Meta {
    Meta { server: server.into(), source, run, started: merak_capture::now(), pinned: false }
}

/// Records into `capture` or the data folder. If that cannot be written, the temporary folder stands in.
pub(crate) fn open_connection(
    home: &Home,
    capture: Option<&Path>,
    meta: &Meta,
    listener: &Listener,
) -> Result<Connection> {
    let open = |path: &Path| Connection::new(path, meta, Vault::new(home), listener.clone());
    if let Some(path) = capture {
        return open(&std::path::absolute(path).map_err(|error| Failure::storage(path, error))?);
    }
    let open_in = |store: Store| open(&store.new_path()?);
    open_in(home.captures()).or_else(|failure| {
        let connection = open_in(Store::new(std::env::temp_dir())).map_err(|_| failure.clone())?;
        let instead = format!("This connection is recorded in {} instead.", connection.capture().display());
        listener(Event::RecordingFailed(failure.fix(instead)));
        Ok(connection)
    })
}
