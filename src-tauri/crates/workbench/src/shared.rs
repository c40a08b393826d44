//! What every part of the workbench is given.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use merak_base::{Home, process};
use tokio::runtime::Handle;
use tokio::sync::OnceCell;

use crate::changes::Changes;
use crate::notices::Notices;

#[derive(Clone)]
pub struct Shared {
    pub home: Home,
    pub runtime: Handle,
    /// When this window was started, in microseconds. That groups its captures.
    pub started: i64,
    pub changes: Arc<Changes>,
    pub notices: Arc<Notices>,
    login_path: Arc<OnceCell<Option<OsString>>>,
}

impl Shared {
    pub fn new(home: Home, runtime: Handle) -> Self {
        let changes = Arc::<Changes>::default();
        let notices = Arc::new(Notices::new(changes.clone()));
        Self { home, runtime, started: merak_capture::now(), changes, notices, login_path: Arc::default() }
    }

    /// The PATH of the user's login shell, which is asked once.
    pub async fn login_path(&self) -> Option<OsString> {
        self.login_path.get_or_init(process::login_path).await.clone()
    }

    pub fn capture_id(&self, capture: &Path) -> String {
        self.home.captures().id_of(capture)
    }
}

/// The page takes times and durations as fractional milliseconds.
pub fn millis(micros: i64) -> f64 {
    micros as f64 / 1000.0
}
