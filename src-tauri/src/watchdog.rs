//! Bringing the window back when an app spins for ever. All state is in Rust, so a new page loses nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use merak_api::Workbench;
use tauri::{WebviewWindow, async_runtime};

const TICK: Duration = Duration::from_secs(1);
/// Counted in ticks and not by the clock, so that a machine that slept is not taken for a frozen page.
const MOST_SILENT_TICKS: u32 = 8;

pub fn start(window: WebviewWindow, workbench: Workbench) {
    async_runtime::spawn(async move {
        let silent_ticks = Arc::new(AtomicU32::new(0));
        loop {
            tokio::time::sleep(TICK).await;
            if !workbench.runs_apps() {
                silent_ticks.store(0, Ordering::Relaxed);
            } else if silent_ticks.fetch_add(1, Ordering::Relaxed) < MOST_SILENT_TICKS {
                // Asked from outside, because the timers of a hidden page are throttled.
                let silent_ticks = silent_ticks.clone();
                let _ = window.eval_with_callback("0", move |_| silent_ticks.store(0, Ordering::Relaxed));
            } else {
                workbench.stop_apps_after_freeze();
                let _ = replace_page(&window);
            }
        }
    });
}

/// A reload alone would wait for the script to end.
#[cfg(target_os = "linux")]
fn replace_page(window: &WebviewWindow) -> tauri::Result<()> {
    use webkit2gtk::WebViewExt;
    window.with_webview(|webview| {
        webview.inner().terminate_web_process();
        webview.inner().reload();
    })
}

#[cfg(not(target_os = "linux"))]
fn replace_page(window: &WebviewWindow) -> tauri::Result<()> {
    window.reload()
}
