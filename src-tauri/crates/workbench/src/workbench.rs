//! What a shell needs of the workbench: the desktop window, or the server for contributors.

use std::sync::Arc;
use std::time::Duration;

use merak_base::{Home, Result};
use merak_flags::Opening;
use merak_operations::servers::migrate_last_lists;
use tokio::runtime::Handle;
use url::Url;

use crate::changes::Topic;
use crate::commands;
use crate::launch::Launch;
use crate::parts::Parts;
use crate::shared::Shared;

/// For so long, the processor is left to the first frame.
const LAUNCH: Duration = Duration::from_millis(1200);

#[derive(Clone)]
pub struct Workbench(Arc<Parts>);

impl Workbench {
    pub fn start(home: Home, runtime: Handle) -> Self {
        let shared = Shared::new(home, runtime.clone());
        shared.notices.report(migrate_last_lists(&shared.home));
        let parts = Parts::new(shared.clone());
        let captures = parts.captures.clone();
        runtime.spawn_blocking(move || captures.prune());
        runtime.spawn(async move { shared.login_path().await });
        runtime.spawn(async {
            tokio::time::sleep(LAUNCH).await;
            merak_analysis::cost::load_ahead();
        });
        Self(Arc::new(parts))
    }

    pub fn open(&self, opening: &Opening) -> Result<()> {
        let Parts { follower, launch, connections, servers, calls, .. } = &*self.0;
        if let Some(capture) = &opening.shown {
            return follower.show(Some(vec![capture.clone()]));
        }
        let _ = launch.set(Launch::start(opening, connections, servers, calls)?);
        Ok(())
    }

    /// Runs a command and gives its output as JSON. It may block, so call it off the async threads.
    pub fn run(&self, command: &str, input: serde_json::Value) -> Result<String> {
        commands::run(&self.0, command, input)
    }

    /// Waits until something has changed, and says what. Changes that follow each other closely come together.
    pub async fn next_changes(&self) -> Vec<Topic> {
        self.0.shared.changes.next().await
    }

    /// Frees what is quickly made again, for a window that is not in use.
    pub fn rest(&self) {
        merak_analysis::cost::unload();
    }

    /// Shows the user a warning.
    pub fn warn(&self, message: String) {
        self.0.shared.notices.warn(message);
    }

    /// Starts serving apps, and gives the CSP source that covers their origins.
    pub fn serve_apps(&self) -> Result<String> {
        let (source, serving) = self.0.shared.runtime.block_on(self.0.app_host.clone().listen())?;
        self.0.shared.runtime.spawn(serving);
        Ok(source)
    }

    /// Whether any app's code may be running in the page.
    pub fn runs_apps(&self) -> bool {
        self.0.app_host.is_running_any()
    }

    pub fn stop_apps_after_freeze(&self) {
        self.0.apps.stop_after_freeze();
    }

    pub fn may_frame(&self, url: &Url) -> bool {
        self.0.app_host.may_frame(url)
    }

    /// Ends every server and leaves every capture whole.
    pub async fn shut_down(&self) {
        self.0.pressure.shut_down().await;
        self.0.chats.shut_down().await;
        self.0.connections.close_all().await;
        self.0.models.close().await;
        self.0.follower.shut_down();
        self.0.sky.shut_down();
    }
}
