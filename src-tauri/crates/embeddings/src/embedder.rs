//! Meanings on demand: from the cache, or else from the model, which is loaded for it and unloaded at rest.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use merak_analysis::meaning::{Meaning, MeaningSource, Meanings};
use merak_base::{Failure, Home, Result};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use crate::cache::Cache;
use crate::files::ModelFolder;
use crate::model::Model;

const REST: Duration = Duration::from_secs(20);
/// So many texts are embedded at a time, and then others who wait get a turn.
const TEXTS_A_TURN: usize = 64;
const MOST_REQUEST_CHARS: usize = 1000;

pub struct Embedder {
    folder: ModelFolder,
    /// With the time of its last use.
    model: Mutex<Option<(Arc<Model>, Instant)>>,
    cache: Mutex<Option<Cache>>,
    /// Held while texts are embedded, so that two who want the same do not both compute them.
    turn: Mutex<()>,
    on_unloaded: Box<dyn Fn() + Send + Sync>,
    own: Weak<Self>,
}

impl Embedder {
    /// Nothing is read until it is needed.
    pub fn new(home: &Home, on_unloaded: impl Fn() + Send + Sync + 'static) -> Arc<Self> {
        Arc::new_cyclic(|own| Self {
            folder: ModelFolder::new(home),
            model: Mutex::default(),
            cache: Mutex::default(),
            turn: Mutex::default(),
            on_unloaded: Box::new(on_unloaded),
            own: own.clone(),
        })
    }

    pub fn is_installed(&self) -> bool {
        self.folder.is_installed()
    }

    /// It counts as loaded while it is being loaded.
    pub fn is_loaded(&self) -> bool {
        self.model.try_lock().is_none_or(|model| model.is_some())
    }

    /// Loads the model ahead of a request.
    pub fn wake(&self) -> Result<()> {
        self.model().map(drop)
    }

    /// The meanings that need no model.
    pub fn known(&self, texts: &[&str]) -> Meanings {
        let cache = self.cache();
        texts.iter().filter_map(|&text| Some((text.to_owned(), cache.get(text)?.clone()))).collect()
    }

    /// Computes those that are unknown. `goes_on` hears how many of how many are done, and may stop the work.
    pub fn learn(&self, texts: &[&str], mut goes_on: impl FnMut(usize, usize) -> bool) -> Result<()> {
        let mut unknown = self.unknown(texts);
        // Texts of a like length are quicker together.
        unknown.sort_by_key(|text| text.len());
        for (turn, texts) in unknown.chunks(TEXTS_A_TURN).enumerate() {
            if !goes_on(turn * TEXTS_A_TURN, unknown.len()) {
                break;
            }
            let turn = self.turn.lock();
            let texts = self.unknown(texts);
            if !texts.is_empty() {
                let meanings = self.model()?.embed(&texts)?;
                self.cache().add(&texts, meanings);
            }
            MutexGuard::unlock_fair(turn);
        }
        Ok(())
    }

    /// What the user types is never stored, and waits for no other work.
    pub fn of_request(&self, request: &str) -> Result<Meaning> {
        let start: String = request.trim().chars().take(MOST_REQUEST_CHARS).collect();
        self.model()?.embed(&[&start])?.pop().ok_or_else(|| Failure::internal("The model gave no vector"))
    }

    fn unknown<'t>(&self, texts: &[&'t str]) -> Vec<&'t str> {
        let cache = self.cache();
        texts.iter().copied().filter(|text| cache.get(text).is_none()).collect()
    }

    fn cache(&self) -> MappedMutexGuard<'_, Cache> {
        MutexGuard::map(self.cache.lock(), |cache| cache.get_or_insert_with(|| Cache::open(self.folder.cache_path())))
    }

    fn model(&self) -> Result<Arc<Model>> {
        let mut loaded = self.model.lock();
        let model = match loaded.take() {
            Some((model, _)) => model,
            None => {
                let (model, embedder) = (Model::load(&self.folder)?, self.own.clone());
                std::thread::spawn(move || unload_at_rest(&embedder));
                Arc::new(model)
            }
        };
        *loaded = Some((model.clone(), Instant::now()));
        Ok(model)
    }
}

fn unload_at_rest(embedder: &Weak<Embedder>) {
    let mut wait = REST;
    while !wait.is_zero() {
        std::thread::sleep(wait);
        let Some(embedder) = embedder.upgrade() else { return };
        let mut loaded = embedder.model.lock();
        wait = loaded.as_ref().map_or(Duration::ZERO, |(_, used)| REST.saturating_sub(used.elapsed()));
        if wait.is_zero() {
            *loaded = None;
            drop(loaded);
            (embedder.on_unloaded)();
        }
    }
}

impl MeaningSource for Embedder {
    fn meanings_of(&self, texts: &[&str]) -> std::result::Result<Meanings, String> {
        if !self.is_installed() {
            return Err("`merak embeddings install` would let it compare by meaning".into());
        }
        self.learn(texts, |_, _| true).map_err(|failure| failure.message)?;
        Ok(self.known(texts))
    }
}

impl std::fmt::Debug for Embedder {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Embedder").field(&self.folder).finish()
    }
}
