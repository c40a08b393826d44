//! The agent's open connections, which end when it says so, when they are idle for too long, or with this process.

use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use merak_base::{Failure, Home, Result};
use merak_client::catalog::{Catalog, ItemKind};
use merak_client::{Event, Listener};
use merak_flags::Target;
use merak_operations::sources::CodeAtStart;
use merak_operations::steering::Steering;
use merak_operations::{Visit, in_background, stderr};
use merak_profiles::Profile;
use parking_lot::Mutex;

const IDLE_LIMIT: Duration = Duration::from_secs(30 * 60);
pub const SWEEP_PAUSE: Duration = Duration::from_secs(60);

pub type Clock = Arc<dyn Fn() -> Instant + Send + Sync>;

pub struct Sessions {
    home: Home,
    clock: Clock,
    open: Mutex<IndexMap<String, Arc<Session>>>,
}

pub struct Session {
    pub id: String,
    pub visit: Visit,
    /// Milliseconds since the epoch.
    pub created_at: i64,
    /// As `insp_connect` was given them.
    pub target_parameters: Vec<(String, String)>,
    /// For the next start. A restart may change its variables.
    pub profile: Mutex<Profile>,
    /// Each list as it last came whole, which is what a restart is compared with.
    pub whole_lists: Mutex<Catalog>,
    home: Home,
    latest_start: Mutex<Start>,
    last_active: Mutex<Instant>,
}

#[derive(Default)]
struct Start {
    after_record: u64,
    code: Option<Arc<CodeAtStart>>,
}

/// A session that cannot expire while this is held, and is idle from the moment it is let go.
pub struct InUse {
    session: Arc<Session>,
    clock: Clock,
}

impl std::ops::Deref for InUse {
    type Target = Arc<Session>;

    fn deref(&self) -> &Arc<Session> {
        &self.session
    }
}

impl Drop for InUse {
    fn drop(&mut self) {
        *self.session.last_active.lock() = (self.clock)();
    }
}

impl Sessions {
    pub fn new(home: &Home, clock: Clock) -> Self {
        Self { home: home.clone(), clock, open: Mutex::default() }
    }

    /// Registers a session. Its server is not started yet.
    pub fn create(&self, target: &Target, target_parameters: Vec<(String, String)>) -> Result<InUse> {
        let id = format!("sess_{:012x}", fastrand::u64(..1 << 48));
        let visit = Visit::prepare_for_agent(&self.home, target.resolve(&self.home)?, &id, listener())?;
        Steering::new(&self.home).register(&id, &visit).unwrap_or_else(|failure| eprintln!("No steering: {failure}"));
        let session = Session {
            id: id.clone(),
            profile: Mutex::new(visit.server.profile.clone()),
            visit,
            created_at: merak_capture::now() / 1000,
            target_parameters,
            whole_lists: Mutex::default(),
            home: self.home.clone(),
            latest_start: Mutex::default(),
            last_active: Mutex::new((self.clock)()),
        };
        self.open.lock().insert(id.clone(), Arc::new(session));
        self.get(&id)
    }

    pub fn get(&self, id: &str) -> Result<InUse> {
        let session = self.open.lock().get(id).cloned().ok_or_else(|| {
            Failure::not_found(format!("Session not found: {id}"))
                .fix("Sessions end after 30 idle minutes. Call insp_connect.")
        })?;
        Ok(InUse { session, clock: self.clock.clone() })
    }

    /// Each session, with how long it has been idle.
    pub fn list(&self) -> Vec<(Arc<Session>, Duration)> {
        self.open.lock().values().map(|session| (session.clone(), self.idle_time(session))).collect()
    }

    fn idle_time(&self, session: &Session) -> Duration {
        (self.clock)().saturating_duration_since(*session.last_active.lock())
    }

    pub async fn close(&self, id: &str) {
        self.close_those(|session| session.id == id).await;
    }

    pub async fn expire_idle(&self) {
        self.close_those(|session| Arc::strong_count(session) == 1 && self.idle_time(session) >= IDLE_LIMIT).await;
    }

    pub async fn close_all(&self) {
        self.close_those(|_| true).await;
    }

    async fn close_those(&self, is_over: impl Fn(&Arc<Session>) -> bool) {
        let ended: Vec<_> = self.open.lock().extract_if(.., |_, session| is_over(session)).collect();
        futures_util::future::join_all(ended.iter().map(|(_, session)| session.visit.close())).await;
    }
}

impl Session {
    /// Starts the server, ending the one that runs, and lists what it offers.
    pub async fn start(&self) -> Result<()> {
        // Its last words belong to the run that ends.
        self.visit.connection.disconnect().await;
        let after_record = stderr::latest_record(&self.visit.connection).await?;
        let (profile, home) = (self.profile.lock().clone(), self.home.clone());
        let (code, profile) = in_background(move || Ok((CodeAtStart::read(&profile, &home.path("")), profile))).await?;
        *self.latest_start.lock() = Start { after_record, code: Some(Arc::new(code)) };
        self.visit.connection.connect(profile, async { None }).await?;
        self.visit.connection.load(ItemKind::ALL).await?;
        let connection = self.visit.connection.clone();
        connection.status().failure.map_or(Ok(()), Err)?;
        tokio::spawn(async move { connection.follow().await });
        Ok(())
    }

    /// The last record before the latest start.
    pub fn started_after(&self) -> u64 {
        self.latest_start.lock().after_record
    }

    /// A sentence, if the server that runs is older than its code.
    pub async fn source_notice(&self) -> Option<String> {
        const NAMED_FILES: usize = 3;
        let code = self.latest_start.lock().code.clone()?;
        let changed = in_background(move || code.changed_files()).await.ok().filter(|files| !files.is_empty())?;
        let names: Vec<_> = changed.iter().take(NAMED_FILES).filter_map(|file| file.file_name()?.to_str()).collect();
        let more = if changed.len() > names.len() {
            format!(" and {} more", changed.len() - names.len())
        } else {
            String::new()
        };
        Some(format!("{}{more} changed since the server started. insp_restart runs the new code.", names.join(", ")))
    }
}

/// Everything else reaches the agent through the capture.
pub fn listener() -> Listener {
    Arc::new(|event| {
        if let Event::RecordingFailed(failure) = event {
            eprintln!("{failure}");
        }
    })
}

#[cfg(test)]
mod tests {
    use merak_capture::Store;

    use super::*;

    #[tokio::test]
    async fn a_session_ends_after_thirty_idle_minutes_and_never_while_in_use() {
        let folder = tempfile::tempdir().unwrap();
        let now = Arc::new(Mutex::new(Instant::now()));
        let paused = now.clone();
        let sessions = Sessions::new(&Home::at(folder.path().into()), Arc::new(move || *paused.lock()));
        let still_open_after = async |minutes: u64| {
            *now.lock() += Duration::from_secs(minutes * 60);
            sessions.expire_idle().await;
            sessions.list().len() == 1
        };
        let server = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../../tests/fixtures/load-server.mjs");
        let session = sessions
            .create(&Target { command: vec!["node".into(), server.into()], ..Target::default() }, Vec::new())
            .unwrap();
        session.start().await.unwrap();
        let (id, connection) = (session.id.clone(), session.visit.connection.clone());
        assert!(still_open_after(45).await, "a long call is not idleness");
        drop(session);
        assert!(still_open_after(29).await);
        drop(sessions.get(&id).unwrap());
        assert!(still_open_after(29).await, "use starts the wait anew");
        assert!(!still_open_after(1).await);

        assert!(sessions.get(&id).is_err_and(|failure| failure.message.contains("Session not found")));
        assert!(!Store::is_live(connection.capture()));
        let reader = merak_capture::Reader::open(connection.capture()).unwrap();
        let last = reader.record(reader.count().unwrap()).unwrap().unwrap();
        assert!(String::from_utf8_lossy(&last.raw).contains(r#""event":"exit""#), "its server has ended");
    }
}
