//! Reloading an open app when a save has changed its page.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use merak_base::Result;
use merak_client::ConnectionState;
use merak_operations::apps::{AppHost, AppLoad};
use merak_operations::in_background;
use merak_operations::sources::{self, Scan, Sources};
use merak_profiles::Server;
use merak_wire::ServerId;
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::time::sleep;

/// An editor's save, or a bundler's output, is several events.
const QUIET: Duration = Duration::from_millis(200);
/// Where a bundler leaves a page. Git ignores these, and so would a scan of the project.
const OUTPUT_FOLDERS: [&str; 2] = ["dist", "build"];

/// Ends at the first change after the server's last app was closed, or if its folder cannot be followed.
pub async fn follow(host: Arc<AppHost>, server: Server, home: PathBuf) {
    let chosen = server.profile.watch_folder.clone().map(PathBuf::from);
    let Some(folder) = chosen.or_else(|| sources::likely_folder(&server.profile)) else { return };
    let folders = OUTPUT_FOLDERS.iter().map(|output| folder.join(output)).chain([folder.clone()]).collect();
    let (ring, mut rung) = mpsc::unbounded_channel();
    let files = Arc::new(Files { folders, server, home, ring });
    let Ok(mut before) = files.scan().await else { return };
    while rung.recv().await.is_some() && !apps_of(&host, &files.server.id).is_empty() {
        sleep(QUIET).await;
        while rung.try_recv().is_ok() {}
        // A server may build its page as it is read. So a change during the read gets one more read, and no third.
        for reads in 0..=2 {
            let Ok(now) = files.scan().await else { return };
            let has_changed = has_new_code(&before, &now);
            before = now;
            if !has_changed || reads == 2 {
                break;
            }
            reload_changed(host.clone(), files.server.id.clone()).await;
        }
    }
}

pub async fn reload_changed(host: Arc<AppHost>, server: ServerId) {
    for load in apps_of(&host, &server) {
        if load.call.connection.status().state == ConnectionState::Connected {
            host.reload_if_changed(&load).await;
        }
    }
}

fn apps_of(host: &AppHost, server: &ServerId) -> Vec<Arc<AppLoad>> {
    host.current().into_iter().filter(|load| load.call.item.server == *server).collect()
}

struct Files {
    folders: Vec<PathBuf>,
    server: Server,
    home: PathBuf,
    ring: UnboundedSender<()>,
}

impl Files {
    /// Of each folder that exists now.
    async fn scan(self: &Arc<Self>) -> Result<Vec<(Sources, Scan)>> {
        let files = self.clone();
        in_background(move || {
            let open =
                |folder: &PathBuf| Sources::new(&folder.to_string_lossy(), &files.server.profile, files.home.clone());
            let existing = files.folders.iter().filter_map(|folder| open(folder).ok());
            existing.map(|sources| sources.scan(&files.ring).map(|scan| (sources, scan))).collect()
        })
        .await
    }
}

fn has_new_code(before: &[(Sources, Scan)], now: &[(Sources, Scan)]) -> bool {
    now.iter().any(|(sources, scan)| match before.iter().find(|(earlier, _)| earlier.folder == sources.folder) {
        Some((_, earlier)) => scan.changed_since(earlier).iter().any(|file| sources.is_code(file)),
        None => true,
    })
}
