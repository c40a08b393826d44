//! Bringing the page back when its process dies or an app spins for ever. All state is in Rust, so nothing is lost.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use merak_workbench::Workbench;
use tauri::{WebviewWindow, async_runtime};

const TICK: Duration = Duration::from_secs(1);
/// Counted in ticks and not by the clock, so that a machine that slept is not taken for a frozen page.
const MOST_SILENT_TICKS: u32 = 8;
/// So that a page which dies as it loads does not keep the processor busy.
#[cfg(any(target_os = "linux", target_os = "macos"))]
const REVIVAL_DELAY: Duration = Duration::from_millis(500);

pub fn start(window: WebviewWindow, workbench: Workbench) -> tauri::Result<()> {
    #[cfg(target_os = "linux")]
    notice_death(&window)?;
    async_runtime::spawn(async move {
        let silent_ticks = Arc::new(AtomicU32::new(0));
        loop {
            tokio::time::sleep(TICK).await;
            // On Windows, silence is the only sign of a dead process that Tauri passes on.
            if !workbench.runs_apps() && !cfg!(windows) {
                silent_ticks.store(0, Ordering::Relaxed);
            } else if silent_ticks.fetch_add(1, Ordering::Relaxed) < MOST_SILENT_TICKS {
                // Asked from outside, because the timers of a hidden page are throttled.
                let silent_ticks = silent_ticks.clone();
                let _ = window.eval_with_callback("0", move |_| silent_ticks.store(0, Ordering::Relaxed));
            } else {
                silent_ticks.store(0, Ordering::Relaxed);
                workbench.stop_apps_after_freeze();
                let _ = replace_page(&window);
            }
        }
    });
    Ok(())
}

/// Loads the page anew after its process has died.
#[cfg(any(target_os = "linux", target_os = "macos"))]
pub fn revive(webview: &tauri::Webview) {
    use tauri::Manager;
    let webview = webview.clone();
    let message = "The window's page ended unexpectedly, and was loaded again. Servers and captures were not affected.";
    webview.state::<Workbench>().warn(message.into());
    async_runtime::spawn(async move {
        tokio::time::sleep(REVIVAL_DELAY).await;
        let _ = webview.reload();
    });
}

#[cfg(target_os = "linux")]
fn notice_death(window: &WebviewWindow) -> tauri::Result<()> {
    use webkit2gtk::{WebProcessTerminationReason, WebViewExt};
    let page: tauri::Webview = window.as_ref().clone();
    window.with_webview(move |webview| {
        webview.inner().connect_web_process_terminated(move |_, reason| {
            if reason != WebProcessTerminationReason::TerminatedByApi {
                revive(&page);
            }
        });
    })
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
