//! Where the window stands on the screen. The geometry only; `preferences` stores it.
//!
//! Tauri's window-state plugin would do this, but it overwrites a file that it cannot read, saves only at a clean
//! exit, and restores a size that no longer fits the screen.

use serde::{Deserialize, Serialize};
use tauri::utils::config::WindowConfig;
use tauri::{Monitor, WebviewWindow};

/// In logical pixels. While the window is maximised, the rest says where it goes back to.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Place {
    x: f64,
    y: f64,
    width: f64,
    height: f64,
    maximised: bool,
}

impl Place {
    /// None while the window is minimised or fills the screen, which says nothing of its place.
    pub fn of(window: &WebviewWindow, last: Option<Self>) -> tauri::Result<Option<Self>> {
        if window.is_minimized()? || window.is_fullscreen()? {
            return Ok(None);
        }
        let (scale, maximised) = (window.scale_factor()?, window.is_maximized()?);
        let (corner, size) = (window.outer_position()?.to_logical(scale), window.inner_size()?.to_logical(scale));
        let now = Self { x: corner.x, y: corner.y, width: size.width, height: size.height, maximised };
        Ok(Some(Self { maximised, ..last.filter(|_| maximised).unwrap_or(now) }))
    }

    /// Has a window open here, as far as today's screens allow.
    pub fn apply(self, config: &mut WindowConfig, screens: &[Monitor]) {
        let holding = screens.iter().find(|screen| self.has_title_bar_on(screen));
        if holding.is_some() {
            (config.x, config.y) = (Some(self.x), Some(self.y));
        }
        if let Some(screen) = holding.or(screens.first()) {
            let room = screen.size().to_logical::<f64>(screen.scale_factor());
            config.width = self.width.min(room.width).max(config.min_width.unwrap_or_default());
            config.height = self.height.min(room.height).max(config.min_height.unwrap_or_default());
        }
        config.maximized = self.maximised;
    }

    fn has_title_bar_on(self, screen: &Monitor) -> bool {
        let corner = screen.position().to_logical::<f64>(screen.scale_factor());
        let size = screen.size().to_logical::<f64>(screen.scale_factor());
        let (x, y) = (self.x + self.width / 2.0, self.y + 16.0);
        (corner.x..corner.x + size.width).contains(&x) && (corner.y..corner.y + size.height).contains(&y)
    }
}
