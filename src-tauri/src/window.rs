//! The main window, which shows Merak's own page and nothing else.

use tauri::{AppHandle, Url, WebviewWindowBuilder};

pub fn open(app: &AppHandle) -> tauri::Result<()> {
    WebviewWindowBuilder::from_config(app, &app.config().app.windows[0])?.on_navigation(is_our_page).build()?;
    Ok(())
}

fn is_our_page(url: &Url) -> bool {
    url.scheme() == "tauri" || url.host_str() == Some("tauri.localhost")
}

/// Without a GPU, WebKitGTK's compositor runs in software, where it draws a canvas several times slower than no
/// compositor does. Call this before any thread starts.
pub fn choose_renderer() {
    const SWITCH: &str = "WEBKIT_DISABLE_COMPOSITING_MODE";
    let mut devices = std::fs::read_dir("/dev/dri").into_iter().flatten().flatten();
    let has_gpu = devices.any(|device| device.file_name().to_string_lossy().starts_with("renderD"));
    if cfg!(target_os = "linux") && !has_gpu && std::env::var_os(SWITCH).is_none() {
        #[expect(unsafe_code, reason = "no other thread exists yet")]
        unsafe {
            std::env::set_var(SWITCH, "1");
        }
    }
}
