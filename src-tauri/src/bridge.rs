//! All that the page can ask of the shell.

use std::sync::Arc;

use merak_base::{Failure, FailureCode, Result};
use merak_workbench::{Topic, Workbench};
use parking_lot::Mutex;
use serde::Deserialize;
use tauri::ipc::{Channel, Response};
use tauri::{State, WebviewWindow, async_runtime};
use tauri_plugin_dialog::DialogExt;

use crate::memory::MemoryTrimmer;

#[tauri::command]
pub async fn rpc(
    workbench: State<'_, Workbench>,
    trimmer: State<'_, MemoryTrimmer>,
    command: String,
    input: serde_json::Value,
) -> Result<Response> {
    let workbench = workbench.inner().clone();
    let outcome = blocking(move || workbench.run(&command, input)).await;
    trimmer.note_work();
    outcome?.map(Response::new)
}

/// The channel of the page that is loaded now. A reload replaces it.
pub struct Subscriber(Arc<Mutex<Option<Channel<Vec<Topic>>>>>);

impl Subscriber {
    pub fn start(workbench: Workbench) -> Self {
        let current = Arc::<Mutex<Option<Channel<Vec<Topic>>>>>::default();
        let subscriber = Self(current.clone());
        async_runtime::spawn(async move {
            loop {
                let topics = workbench.next_changes().await;
                let channel = current.lock().clone();
                let _ = channel.map(|channel| channel.send(topics));
            }
        });
        subscriber
    }
}

#[tauri::command]
pub fn subscribe(subscriber: State<'_, Subscriber>, channel: Channel<Vec<Topic>>) {
    *subscriber.0.lock() = Some(channel.clone());
    // Whatever changed before the page was listening.
    let _ = channel.send(Topic::ALL.into());
}

#[tauri::command]
pub async fn open_link(url: String) -> Result<()> {
    blocking(move || merak_base::open_in_browser(&url)).await?
}

#[tauri::command]
pub fn open_developer_tools(window: WebviewWindow) -> Result<()> {
    #[cfg(target_os = "linux")]
    return window.with_webview(|webview| crate::window::webkit::inspect(&webview.inner())).map_err(Failure::internal);
    #[cfg(not(target_os = "linux"))]
    {
        window.open_devtools();
        Ok(())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum PathKind {
    Folder,
    File,
    Save,
}

#[tauri::command]
pub async fn pick_path(window: WebviewWindow, kind: PathKind, suggestion: Option<String>) -> Result<Option<String>> {
    let dialog = window.dialog().file().set_parent(&window);
    let picked = blocking(move || match kind {
        PathKind::Folder => dialog.blocking_pick_folder(),
        PathKind::File => dialog.blocking_pick_file(),
        // The suggestion may come from a server, so it names a file and never a folder.
        PathKind::Save => {
            dialog.set_file_name(suggestion.unwrap_or_default().replace(['/', '\\'], "_")).blocking_save_file()
        }
    });
    Ok(picked.await?.map(|path| path.to_string()))
}

/// A panic in the work costs that one request.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    async_runtime::spawn_blocking(work).await.map_err(|error| Failure::new(FailureCode::Internal, error.to_string()))
}
