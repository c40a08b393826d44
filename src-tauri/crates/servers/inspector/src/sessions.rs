//! The agent's open connections, which end when it says so, when they are idle for too long, or with this process.

use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use merak_api::engine::catalog::ItemKind;
use merak_api::engine::home::Home;
use merak_api::engine::{Event, Failure, Listener, Result};
use merak_api::steering::Steering;
use merak_api::{Target, Visit};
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
    last_active: Mutex<Instant>,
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
    pub fn create(&self, target: &Target) -> Result<InUse> {
        let id = format!("sess_{:012x}", fastrand::u64(..1 << 48));
        let visit = Visit::prepare_for_agent(&self.home, target, &id, listener())?;
        Steering::new(&self.home).register(&id, &visit).unwrap_or_else(|failure| eprintln!("No steering: {failure}"));
        let (created_at, last_active) = (merak_api::capture::now() / 1000, Mutex::new((self.clock)()));
        self.open.lock().insert(id.clone(), Arc::new(Session { id: id.clone(), visit, created_at, last_active }));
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
        self.visit.connect().await?;
        self.visit.connection.load(ItemKind::ALL).await?;
        let connection = self.visit.connection.clone();
        tokio::spawn(async move { connection.follow().await });
        Ok(())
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
    use merak_api::capture::Store;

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
        let session =
            sessions.create(&Target { command: vec!["node".into(), server.into()], ..Target::default() }).unwrap();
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
        let reader = merak_api::capture::Reader::open(connection.capture()).unwrap();
        let last = reader.record(reader.count().unwrap()).unwrap().unwrap();
        assert!(String::from_utf8_lossy(&last.raw).contains(r#""event":"exit""#), "its server has ended");
    }
}
