//! What the window keeps from one run to the next: its place on the screen, its layout and its theme.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tauri::utils::config::WindowConfig;
use tauri::{AppHandle, Manager, Monitor, State, WebviewWindow, WindowEvent, Wry};
use tauri_plugin_store::{Store, StoreExt};

const PLACE: &str = "place";
/// The page's keys have a prefix, so that it cannot write ours.
const OF_THE_PAGE: &str = "page.";

pub struct Preferences(Arc<Store<Wry>>);

/// In logical pixels. While the window is maximised, the rest says where it goes back to.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Place {
    x: f64,
    y: f64,
    width: f64,
    height: f64,
    maximised: bool,
}

pub fn load(app: &AppHandle, path: &Path) -> tauri_plugin_store::Result<()> {
    app.manage(Preferences(app.store_builder(path).default("version", 1).build()?));
    Ok(())
}

#[tauri::command]
pub fn preferences(kept: State<'_, Preferences>) -> BTreeMap<String, Value> {
    let of_the_page = |(key, value): (String, Value)| Some((key.strip_prefix(OF_THE_PAGE)?.into(), value));
    kept.0.entries().into_iter().filter_map(of_the_page).collect()
}

#[tauri::command]
pub fn preference_set(kept: State<'_, Preferences>, key: String, value: Value) {
    kept.0.set(format!("{OF_THE_PAGE}{key}"), value);
}

fn last_place(app: &AppHandle) -> Option<Place> {
    serde_json::from_value(app.state::<Preferences>().0.get(PLACE)?).ok()
}

/// `config`, moved to where the window last was, as far as today's screens allow.
pub fn placed(app: &AppHandle, config: &WindowConfig) -> WindowConfig {
    let mut config = config.clone();
    let Some(place) = last_place(app) else { return config };
    let screens = app.available_monitors().unwrap_or_default();
    let holding = screens.iter().find(|screen| shows_title_bar(screen, place));
    if holding.is_some() {
        (config.x, config.y) = (Some(place.x), Some(place.y));
    }
    if let Some(screen) = holding.or(screens.first()) {
        let room = screen.size().to_logical::<f64>(screen.scale_factor());
        config.width = place.width.min(room.width).max(config.min_width.unwrap_or_default());
        config.height = place.height.min(room.height).max(config.min_height.unwrap_or_default());
    }
    config.maximized = place.maximised;
    config
}

fn shows_title_bar(screen: &Monitor, place: Place) -> bool {
    let corner = screen.position().to_logical::<f64>(screen.scale_factor());
    let size = screen.size().to_logical::<f64>(screen.scale_factor());
    let (x, y) = (place.x + place.width / 2.0, place.y + 16.0);
    (corner.x..corner.x + size.width).contains(&x) && (corner.y..corner.y + size.height).contains(&y)
}

pub fn follow(window: &WebviewWindow) {
    let followed = window.clone();
    window.on_window_event(move |event| {
        if matches!(event, WindowEvent::Moved(_) | WindowEvent::Resized(_))
            && let Ok(Some(place)) = place_of(&followed)
        {
            followed.state::<Preferences>().0.set(PLACE, json!(place));
        }
    });
}

fn place_of(window: &WebviewWindow) -> tauri::Result<Option<Place>> {
    if window.is_minimized()? || window.is_fullscreen()? {
        return Ok(None);
    }
    let (scale, maximised) = (window.scale_factor()?, window.is_maximized()?);
    let (corner, size) = (window.outer_position()?.to_logical(scale), window.inner_size()?.to_logical(scale));
    let now = Place { x: corner.x, y: corner.y, width: size.width, height: size.height, maximised };
    Ok(Some(Place { maximised, ..last_place(window.app_handle()).filter(|_| maximised).unwrap_or(now) }))
}
