//! The main window, which shows Merak's own page, and apps in frames.

#[cfg(target_os = "linux")]
mod webkit;

use merak_api::Workbench;
use tauri::utils::config::{Csp, CspDirectiveSources};
use tauri::{AppHandle, Config, Manager, Url, WebviewWindowBuilder};

use crate::preferences;

pub fn open(app: &AppHandle) -> tauri::Result<()> {
    let workbench = app.state::<Workbench>().inner().clone();
    let judge = workbench.clone();
    let window = WebviewWindowBuilder::from_config(app, &preferences::placed(app, &app.config().app.windows[0]))?
        // WebKit asks about frames too, without saying so. An app's sandbox keeps it from navigating the page itself.
        .on_navigation(move |url| is_our_page(url) || url.scheme() == "about" || judge.may_frame(url))
        .build()?;
    #[cfg(target_os = "linux")]
    window.with_webview(|webview| webkit::seal(&webview.inner()))?;
    preferences::follow(&window);
    crate::watchdog::start(window, workbench);
    Ok(())
}

/// Lets the page embed `source`, whose port is known only at run time.
pub fn allow_frames(config: &mut Config, source: String) {
    if let Some(Csp::DirectiveMap(directives)) = &mut config.app.security.csp {
        directives.insert("frame-src".into(), CspDirectiveSources::Inline(source));
    }
}

fn is_our_page(url: &Url) -> bool {
    url.scheme() == "tauri" || url.host_str() == Some("tauri.localhost")
}

/// Without a GPU, WebKitGTK's compositor runs in software, where it draws a canvas several times slower than no
/// compositor does, and its buffers only take memory. Call this before any thread starts.
pub fn choose_renderer() {
    const SWITCHES: [&str; 2] = ["WEBKIT_DISABLE_COMPOSITING_MODE", "WEBKIT_DISABLE_DMABUF_RENDERER"];
    let mut devices = std::fs::read_dir("/dev/dri").into_iter().flatten().flatten();
    let has_gpu = devices.any(|device| device.file_name().to_string_lossy().starts_with("renderD"));
    let is_chosen = SWITCHES.iter().any(|switch| std::env::var_os(switch).is_some());
    if cfg!(target_os = "linux") && !has_gpu && !is_chosen {
        for switch in SWITCHES {
            #[expect(unsafe_code, reason = "no other thread exists yet")]
            unsafe {
                std::env::set_var(switch, "1");
            }
        }
    }
}
