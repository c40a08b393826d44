//! What the window keeps from one run to the next, in `window.json`: its place on the screen, its layout and its theme.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use merak_base::{Failure, StoredFile};
use merak_workbench::Workbench;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tauri::{State, async_runtime};

use crate::place::Place;

/// The page's keys have a prefix, so that it cannot write ours.
const OF_THE_PAGE: &str = "page.";
/// A drag changes the place many times a second.
const SAVE_DELAY: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub struct Preferences(Arc<Kept>);

struct Kept {
    /// Absent if it could not be read, so that it is left as it is.
    file: Option<StoredFile<Content>>,
    current: Mutex<Content>,
    /// Only these are written, since another window may have changed the rest.
    unsaved: Mutex<Option<Content>>,
    /// Held while saving, so that an earlier change is never written after a later one.
    saving: Mutex<()>,
    workbench: Workbench,
}

#[derive(Default, Serialize, Deserialize)]
struct Content {
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<Place>,
    #[serde(flatten)]
    values: BTreeMap<String, Value>,
}

impl Content {
    fn apply(&mut self, changes: &Self) {
        self.place = changes.place.or(self.place);
        self.values.extend(changes.values.clone());
    }
}

impl Preferences {
    pub fn load(path: PathBuf, workbench: Workbench) -> Self {
        let file = StoredFile::new(path, 1);
        let read = file.read().inspect_err(|failure| warn(&workbench, failure)).ok();
        Self(Arc::new(Kept {
            file: read.is_some().then_some(file),
            current: Mutex::new(read.unwrap_or_default()),
            unsaved: Mutex::default(),
            saving: Mutex::default(),
            workbench,
        }))
    }

    pub fn place(&self) -> Option<Place> {
        self.0.current.lock().place
    }

    pub fn set_place(&self, place: Place) {
        self.change(&Content { place: Some(place), ..Content::default() });
    }

    fn change(&self, changes: &Content) {
        self.0.current.lock().apply(changes);
        let mut unsaved = self.0.unsaved.lock();
        if unsaved.is_none() {
            let preferences = self.clone();
            async_runtime::spawn(async move {
                tokio::time::sleep(SAVE_DELAY).await;
                async_runtime::spawn_blocking(move || preferences.save());
            });
        }
        unsaved.get_or_insert_default().apply(changes);
    }

    pub fn save(&self) {
        let _saving = self.0.saving.lock();
        let Some((file, changes)) = self.0.file.as_ref().zip(self.0.unsaved.lock().take()) else { return };
        let saved = file.update(|stored| {
            stored.apply(&changes);
            Ok(())
        });
        saved.unwrap_or_else(|failure| warn(&self.0.workbench, &failure));
    }
}

fn warn(workbench: &Workbench, failure: &Failure) {
    let fix = failure.fix.as_deref().unwrap_or_default();
    workbench.warn(format!("The window's layout and theme will not be kept. {failure}. {fix}").trim_end().into());
}

#[tauri::command]
pub fn preferences(kept: State<'_, Preferences>) -> BTreeMap<String, Value> {
    let of_the_page = |(key, value): (&String, &Value)| Some((key.strip_prefix(OF_THE_PAGE)?.into(), value.clone()));
    kept.0.current.lock().values.iter().filter_map(of_the_page).collect()
}

#[tauri::command]
pub fn preference_set(kept: State<'_, Preferences>, key: String, value: Value) {
    kept.change(&Content { place: None, values: [(format!("{OF_THE_PAGE}{key}"), value)].into() });
}
