//! The saved models, in `models.json`. Their keys are in the vault, with the servers' secrets.

use indexmap::IndexMap;
use merak_base::{Failure, Home, Result, StoredFile};
use merak_profiles::{Keeping, Vault};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Model, ModelClient};

#[derive(Debug, Clone)]
pub struct SavedModels {
    file: StoredFile<ModelsFile>,
    vault: Vault,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct ModelsFile {
    #[serde(default)]
    models: IndexMap<String, Entry>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    #[serde(flatten)]
    model: Model,
    /// What the vault keeps its key under.
    key_id: Option<String>,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SavedModel {
    pub name: String,
    pub model: Model,
    pub has_key: bool,
    /// Who receives the conversation.
    pub host: String,
    pub is_local: bool,
}

#[derive(Clone, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum KeyChange {
    /// The key of the model that is replaced, as long as the host stays the same.
    Keep,
    Remove,
    Set(String),
}

impl SavedModels {
    pub fn new(home: &Home) -> Self {
        Self { file: StoredFile::new(home.path("models.json"), 1), vault: Vault::new(home) }
    }

    pub fn list(&self) -> Result<Vec<SavedModel>> {
        let saved = |(name, Entry { model, key_id })| SavedModel {
            name,
            has_key: key_id.is_some(),
            host: model.host(),
            is_local: model.is_local(),
            model,
        };
        Ok(self.file.read()?.models.into_iter().map(saved).collect())
    }

    pub fn client(&self, name: &str) -> Result<ModelClient> {
        let model = self.file.read()?.entry(name)?.model.clone();
        self.client_for_draft(model, Some(name), KeyChange::Keep)
    }

    /// A client for a model as it would be saved, so that it can be tried first.
    pub fn client_for_draft(&self, model: Model, replaced: Option<&str>, key: KeyChange) -> Result<ModelClient> {
        let key = match key {
            KeyChange::Set(key) => Some(key),
            KeyChange::Remove => None,
            KeyChange::Keep => match self.file.read()?.key_id_to_keep(replaced, &model) {
                Some(id) => Some(self.vault.get(&id)?.ok_or_else(|| {
                    Failure::not_found("The model's key is no longer in the keychain")
                        .fix("Save it again with its key.")
                })?),
                None => None,
            },
        };
        ModelClient::new(model, key.as_deref())
    }

    /// Adds a model, or puts it in the place of the one named `replaced`. Says where a new key went.
    pub fn save(&self, name: &str, replaced: Option<&str>, model: Model, key: KeyChange) -> Result<Option<Keeping>> {
        if name.trim().is_empty() || name.contains(char::is_control) {
            return Err(Failure::usage("A model needs a name, without control characters"));
        }
        model.validate()?;
        let (keeping, unused_key_id) = self.file.update(|file| {
            if replaced != Some(name) && file.models.contains_key(name) {
                return Err(Failure::usage(format!("A model named {name:?} exists already"))
                    .fix("Choose another name, or remove that one first."));
            }
            let (key_id, keeping) = match key {
                KeyChange::Keep => (file.key_id_to_keep(replaced, &model), None),
                KeyChange::Remove => (None, None),
                KeyChange::Set(key) => {
                    let id = format!("model-{:016x}", fastrand::u64(..));
                    let keeping = self.vault.put(&id, crate::client::checked_key(&key)?)?;
                    (Some(id), Some(keeping))
                }
            };
            let earlier = replaced.and_then(|replaced| file.models.shift_remove_full(replaced));
            let place = earlier.as_ref().map_or(file.models.len(), |(place, ..)| *place);
            let unused_key_id = earlier.and_then(|(.., entry)| entry.key_id).filter(|id| Some(id) != key_id.as_ref());
            file.models.shift_insert(place, name.into(), Entry { model, key_id });
            Ok((keeping, unused_key_id))
        })?;
        unused_key_id.map_or(Ok(()), |id| self.vault.remove(&id))?;
        Ok(keeping)
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        let key_id = self.file.update(|file| {
            file.entry(name)?;
            Ok(file.models.shift_remove(name).and_then(|entry| entry.key_id))
        })?;
        key_id.map_or(Ok(()), |id| self.vault.remove(&id))
    }
}

impl ModelsFile {
    fn entry(&self, name: &str) -> Result<&Entry> {
        self.models.get(name).ok_or_else(|| {
            let names: Vec<_> = self.models.keys().map(String::as_str).collect();
            Failure::not_found(format!("No model named {name:?} is saved")).fix(match names.as_slice() {
                [] => "Add one with `merak model add`, or give its address with --base-url.".into(),
                _ => format!("The saved ones are: {}.", names.join(", ")),
            })
        })
    }

    /// A key never follows its model to another host.
    fn key_id_to_keep(&self, replaced: Option<&str>, model: &Model) -> Option<String> {
        self.models.get(replaced?).filter(|entry| entry.model.has_origin_of(&model.base_url))?.key_id.clone()
    }
}
