//! The stars' places, kept from one run to the next. A file that cannot be read or written is reported and left as it
//! is; places then last as long as the window.

use std::sync::{Arc, OnceLock};

use merak_analysis::sky::Atlas;
use merak_base::StoredFile;
use parking_lot::Mutex;

use crate::shared::Shared;

pub struct KeptAtlas {
    shared: Shared,
    file: StoredFile<Atlas>,
    /// Read from disk when the first sky is drawn.
    versions: OnceLock<Versions>,
}

struct Versions {
    latest: Mutex<Atlas>,
    saved: Mutex<Atlas>,
}

impl KeptAtlas {
    pub fn new(shared: &Shared) -> Self {
        let file = StoredFile::new(shared.home.path("sky.json"), 2).migrated_by(Atlas::migrated_from_version_1);
        Self { shared: shared.clone(), file, versions: OnceLock::new() }
    }

    /// The change is saved in the background, so that no sky waits for the disk.
    pub fn change<T>(self: &Arc<Self>, work: impl FnOnce(&mut Atlas) -> T) -> T {
        let versions = self.versions.get_or_init(|| {
            let stored = self.shared.notices.report(self.file.read()).unwrap_or_default();
            Versions { latest: Mutex::new(stored.clone()), saved: Mutex::new(stored) }
        });
        let outcome = work(&mut versions.latest.lock());
        let atlas = self.clone();
        self.shared.runtime.spawn_blocking(move || atlas.save());
        outcome
    }

    pub fn save(&self) {
        let Some(versions) = self.versions.get() else { return };
        let mut saved = versions.saved.lock();
        let latest = versions.latest.lock().clone();
        if latest != *saved {
            self.shared.notices.report(self.file.update(|stored| {
                stored.adopt_changes(&saved, &latest);
                Ok(())
            }));
            *saved = latest;
        }
    }
}
