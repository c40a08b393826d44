//! The model that judges meaning: installing it, and having it read the charted definitions behind the scenes.

use std::path::PathBuf;
use std::sync::Arc;

use merak_analysis::meaning::{Meanings, texts_of};
use merak_base::{Failure, Result, at_low_priority};
use merak_embeddings::{Embedder, MODEL};
use merak_operations::embeddings::{hub, install};
use parking_lot::Mutex;
use serde::Serialize;
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use super::definitions::{Definitions, Reading, all_items, are_same};
use crate::changes::Topic;
use crate::shared::Shared;

pub struct Embeddings {
    shared: Shared,
    definitions: Arc<Definitions>,
    pub embedder: Arc<Embedder>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    download: Option<(Progress, CancellationToken)>,
    reading: Option<Progress>,
    failed_install: Option<Failure>,
    failed_run: Option<Failure>,
    edition: u32,
}

#[derive(Debug, Clone, Copy, Default, Serialize, TS)]
#[ts(rename = "EmbeddingsProgress")]
pub struct Progress {
    done: usize,
    total: usize,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct EmbeddingsView {
    model: &'static str,
    /// Where it would be downloaded from, and its size.
    hub: String,
    bytes: usize,
    is_installed: bool,
    is_loaded: bool,
    /// In bytes.
    download: Option<Progress>,
    /// In texts whose meaning was unknown.
    reading: Option<Progress>,
    /// Why it could not be installed, or not be run.
    failure: Option<Failure>,
    /// Grows whenever what was judged by words may now be judged by meaning.
    edition: u32,
}

impl Embeddings {
    pub fn new(shared: &Shared, definitions: &Arc<Definitions>) -> Arc<Self> {
        let changes = shared.changes.clone();
        let embedder = Embedder::new(&shared.home, move || changes.mark(Topic::Embeddings));
        Arc::new(Self { shared: shared.clone(), definitions: definitions.clone(), embedder, state: Mutex::default() })
    }

    pub fn view(&self) -> EmbeddingsView {
        let state = self.state.lock();
        let is_installed = self.embedder.is_installed();
        let is_wanted = !is_installed || state.failed_run.is_some();
        EmbeddingsView {
            model: MODEL.name,
            hub: hub(),
            bytes: MODEL.bytes() as usize,
            is_installed,
            is_loaded: self.embedder.is_loaded(),
            download: state.download.as_ref().map(|(progress, _)| *progress),
            reading: state.reading,
            failure: state.failed_install.clone().or(state.failed_run.clone()).filter(|_| is_wanted),
            edition: state.edition,
        }
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock());
        self.shared.changes.mark(Topic::Embeddings);
    }

    /// From a folder, or else from Hugging Face. It does not wait.
    pub fn install(self: &Arc<Self>, folder: Option<String>) {
        let (cancel, mut state) = (CancellationToken::new(), self.state.lock());
        if state.download.is_some() {
            return;
        }
        state.download = Some((Progress { done: 0, total: MODEL.bytes() as usize }, cancel.clone()));
        self.shared.changes.mark(Topic::Embeddings);
        let own = self.clone();
        self.shared.runtime.spawn(async move {
            let on_progress = |bytes: u64| {
                own.change(|state| state.download.iter_mut().for_each(|(progress, _)| progress.done = bytes as usize));
            };
            let outcome =
                cancel.run_until_cancelled(install(&own.shared.home, folder.map(PathBuf::from), on_progress)).await;
            own.change(|state| {
                (state.download, state.failed_install, state.failed_run) = (None, outcome.and_then(Result::err), None);
                state.edition += 1;
            });
        });
    }

    pub fn cancel_installing(&self) {
        self.state.lock().download.iter().for_each(|(_, cancel)| cancel.cancel());
    }

    /// Loads the model, since a request is about to be typed.
    pub fn wake(&self) {
        if self.is_usable() {
            self.unless_failed(self.embedder.wake());
            self.shared.changes.mark(Topic::Embeddings);
        }
    }

    fn is_usable(&self) -> bool {
        self.embedder.is_installed() && self.state.lock().failed_run.is_none()
    }

    /// After a failure of the model, everything goes by words until it is installed again.
    pub fn unless_failed<T>(&self, outcome: Result<T>) -> Option<T> {
        let note = |failure| {
            self.change(|state| {
                state.failed_run = Some(failure);
                state.edition += 1;
            });
        };
        outcome.map_err(note).ok()
    }

    /// Gives `work` the meanings that are known so far, if there is a model. Only after it are the others computed.
    pub fn with_known<T>(self: &Arc<Self>, readings: &[Arc<Reading>], work: impl FnOnce(Option<&Meanings>) -> T) -> T {
        if !self.is_usable() {
            return work(None);
        }
        let texts = texts_of(&all_items(readings));
        let known = self.embedder.known(&texts);
        let outcome = work(Some(&known));
        let mut state = self.state.lock();
        if known.len() < texts.len() && state.reading.is_none() {
            state.reading = Some(Progress { done: 0, total: texts.len() - known.len() });
            let own = self.clone();
            // Not on the runtime, which would wait for thousands of tools before the program may end.
            std::thread::spawn(move || at_low_priority(|| own.read_charted()));
        }
        outcome
    }

    /// It stops when the charted lists change. The page then asks again, which starts it on the new ones.
    fn read_charted(&self) {
        let readings = self.definitions.charted();
        let goes_on = |done, total| {
            self.change(|state| state.reading = Some(Progress { done, total }));
            are_same(&readings, &self.definitions.charted())
        };
        self.unless_failed(self.embedder.learn(&texts_of(&all_items(&readings)), goes_on));
        self.change(|state| {
            state.reading = None;
            state.edition += 1;
        });
    }

    pub fn edition(&self) -> (bool, u32) {
        (self.is_usable(), self.state.lock().edition)
    }
}
