//! The main window, which shows Merak's own page, and apps in frames.

#[cfg(target_os = "linux")]
pub mod webkit;

use merak_workbench::Workbench;
use tauri::utils::config::{Csp, CspDirectiveSources};
use tauri::{AppHandle, Config, Manager, Url, WebviewWindow, WebviewWindowBuilder, WindowEvent};

use crate::place::Place;
use crate::preferences::Preferences;

pub fn open(app: &AppHandle) -> tauri::Result<()> {
    let workbench = app.state::<Workbench>().inner().clone();
    let judge = workbench.clone();
    let preferences = app.state::<Preferences>().inner().clone();
    let mut config = app.config().app.windows[0].clone();
    if let Some(place) = preferences.place() {
        place.apply(&mut config, &app.available_monitors().unwrap_or_default());
    }
    let window = WebviewWindowBuilder::from_config(app, &config)?
        // WebKit asks about frames too, without saying so. An app's sandbox keeps it from navigating the page itself.
        .on_navigation(move |url| is_our_page(url) || judge.may_frame(url))
        .build()?;
    #[cfg(target_os = "linux")]
    window.with_webview(|webview| {
        webkit::seal(&webview.inner());
        webkit::allow_inspecting(&webview.inner());
        webkit::keep_threads_at_ordinary_priority(&webview.inner());
    })?;
    remember_place(&window, preferences);
    crate::watchdog::start(window, workbench)
}

fn remember_place(window: &WebviewWindow, preferences: Preferences) {
    let moved = window.clone();
    window.on_window_event(move |event| {
        if matches!(event, WindowEvent::Moved(_) | WindowEvent::Resized(_))
            && let Ok(Some(place)) = Place::of(&moved, preferences.place())
        {
            preferences.set_place(place);
        }
    });
}

/// Lets the page embed `source`, whose port is known only at run time.
pub fn allow_frames(config: &mut Config, source: String) {
    if let Some(Csp::DirectiveMap(directives)) = &mut config.app.security.csp {
        directives.insert("frame-src".into(), CspDirectiveSources::Inline(source));
    }
}

/// An empty frame counts as ours.
pub fn is_our_page(url: &Url) -> bool {
    ["tauri", "about"].contains(&url.scheme()) || url.host_str() == Some("tauri.localhost")
}
