//! The saved models, and asking one outside a chat.

use std::sync::Arc;
use std::time::Duration;

use merak_base::{Failure, Result};
use merak_capture::Source;
use merak_client::Connection;
use merak_model::{KeyChange, Model, ModelClient, SavedModel, SavedModels};
use merak_operations::chat::{answer_sampling, open_model_capture, try_model};
use merak_wire::text::excerpt;
use parking_lot::Mutex;
use serde::Deserialize;
use ts_rs::TS;

use crate::changes::Topic;
use crate::questions;
use crate::servers::Connections;
use crate::shared::Shared;
use crate::timelines::Timelines;

pub struct Models {
    shared: Shared,
    timelines: Arc<Timelines>,
    connections: Arc<Connections>,
    saved: SavedModels,
    /// For the traffic that belongs to no server. It is opened when it is first needed.
    capture: Mutex<Option<Arc<Connection>>>,
}

/// A model as it stands in the dialog.
#[derive(Deserialize, TS)]
pub struct ModelDraft {
    model: Model,
    /// The name of the saved model that is being edited.
    replaces: Option<String>,
    key: KeyChange,
}

impl Models {
    pub fn new(shared: &Shared, timelines: &Arc<Timelines>, connections: &Arc<Connections>) -> Arc<Self> {
        Arc::new(Self {
            shared: shared.clone(),
            timelines: timelines.clone(),
            connections: connections.clone(),
            saved: SavedModels::new(&shared.home),
            capture: Mutex::default(),
        })
    }

    pub fn list(&self) -> Vec<SavedModel> {
        self.shared.notices.report(self.saved.list()).unwrap_or_default()
    }

    pub fn client(&self, name: &str) -> Result<ModelClient> {
        self.saved.client(name)
    }

    pub fn save(&self, name: &str, ModelDraft { model, replaces, key }: ModelDraft) -> Result<()> {
        let keeping = self.saved.save(name, replaces.as_deref(), model, key)?;
        keeping.and_then(|keeping| keeping.warning()).into_iter().for_each(|warning| self.shared.notices.warn(warning));
        self.shared.changes.mark(Topic::Chat);
        Ok(())
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        self.saved.remove(name)?;
        self.shared.changes.mark(Topic::Chat);
        Ok(())
    }

    fn draft_client(&self, ModelDraft { model, replaces, key }: ModelDraft) -> Result<ModelClient> {
        self.saved.client_for_draft(model, replaces.as_deref(), key)
    }

    pub fn offered_at(&self, draft: ModelDraft) -> Result<Vec<String>> {
        self.shared.runtime.block_on(self.draft_client(draft)?.list_models(self.capture()?.recorder()))
    }

    /// The start of what it answers.
    pub fn test(&self, draft: ModelDraft) -> Result<String> {
        let answer = self.shared.runtime.block_on(try_model(&self.draft_client(draft)?, self.capture()?.recorder()))?;
        Ok(excerpt(answer.text.trim().as_bytes(), 120))
    }

    /// What a model says to a sampling request, as the JSON of a whole result. It is not sent to the server yet.
    pub fn sample(&self, name: &str, question: u32) -> Result<String> {
        let (question, open) = questions::find(&self.connections, question)?;
        let model = self.client(name)?;
        let abandoned = async {
            while question.is_open() {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        };
        self.shared.runtime.block_on(async {
            tokio::select! {
                result = answer_sampling(&model, &open.connection, question.params.json()) => Ok(result?.json().pretty()),
                () = abandoned => Err(Failure::not_found("The server no longer waits for this")),
            }
        })
    }

    pub fn capture(&self) -> Result<Arc<Connection>> {
        let mut capture = self.capture.lock();
        if let Some(open) = &*capture {
            return Ok(open.clone());
        }
        let Shared { home, started, .. } = &self.shared;
        let opened = Arc::new(open_model_capture(home, Source::Window, *started, self.connections.listener())?);
        self.timelines.add_live(opened.capture())?;
        Ok(capture.insert(opened).clone())
    }

    pub async fn close(&self) {
        let capture = self.capture.lock().take();
        if let Some(capture) = capture {
            capture.close().await;
        }
    }
}
