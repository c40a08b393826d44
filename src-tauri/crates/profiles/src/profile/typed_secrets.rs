//! The secrets that were typed into a server's calls. Stored calls hold a marker for each, and the vault the value.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use merak_base::{Result, StoredFile};
use merak_wire::ServerId;
use merak_wire::mask::{Masker, markers};
use serde::{Deserialize, Serialize};

use super::Vault;
use super::vault::new_id;

/// Each comparison asks the keychain, so a value is stored anew if it was not among the latest of its kind.
const COMPARED: usize = 16;

#[derive(Debug, Clone)]
pub struct TypedSecrets {
    file: StoredFile<TypedSecretsFile>,
    vault: Vault,
    server: ServerId,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct TypedSecretsFile {
    /// For each server, the vault's id by the name in the marker, oldest first.
    servers: BTreeMap<ServerId, IndexMap<String, String>>,
}

impl TypedSecrets {
    pub fn new(vault: &Vault, server: &ServerId) -> Self {
        let file = StoredFile::new(vault.beside("typed-secrets.json"), 1);
        Self { file, vault: vault.clone(), server: server.clone() }
    }

    /// `json` with a marker for each secret, fit to be stored or exported. `masker` is the connection's, or else
    /// [`super::Profile::masker`], and learns what is hidden.
    pub fn hide(&self, masker: &Masker, json: &str) -> Result<String> {
        masker.hide(json, |member, value| self.store(member, value))
    }

    fn store(&self, member: &str, value: &str) -> Result<String> {
        let stored = self.stored()?;
        let namesakes = stored.iter().rev().filter(|(name, _)| name.starts_with(member));
        for (name, id) in namesakes.take(COMPARED) {
            if self.vault.get(id)?.as_deref() == Some(value) {
                return Ok(name.clone());
            }
        }
        // At random, so that a marker in an old export never comes to mean another value.
        let name = format!("{member}_{:06x}", fastrand::u32(..1 << 24));
        self.put(&name, value).map(|()| name)
    }

    fn put(&self, name: &str, value: &str) -> Result<()> {
        let id = new_id();
        self.vault.put(&id, value)?;
        self.file
            .update(|file| Ok(file.servers.entry(self.server.clone()).or_default().insert(name.into(), id)))
            .map(drop)
    }

    /// Copies the secrets that `text` has markers for from other servers, whose calls the user has brought here.
    pub fn adopt(&self, text: &str) -> Result<()> {
        let mut others = self.file.read()?.servers;
        let own = others.remove(&self.server).unwrap_or_default();
        let mut ids: IndexMap<_, _> =
            others.into_values().flatten().filter(|(name, _)| !own.contains_key(name)).collect();
        for (name, id) in markers(text).iter().filter_map(|marker| ids.swap_remove_entry(&marker.name)) {
            self.vault.get(&id)?.map_or(Ok(()), |value| self.put(&name, &value))?;
        }
        Ok(())
    }

    /// Teaches `masker` the stored secrets that `json` has markers for, so that it can refill and mask them.
    pub fn recall(&self, masker: &Masker, json: &str) -> Result<()> {
        let markers = markers(json);
        if markers.is_empty() {
            return Ok(());
        }
        let mut stored = self.stored()?;
        for (name, id) in markers.iter().filter_map(|marker| stored.shift_remove_entry(&marker.name)) {
            masker.learn_typed(self.vault.get(&id)?.map(|value| (name, value)));
        }
        Ok(())
    }

    /// Removes the secrets for which `text_in_use` has no marker.
    pub fn forget_unused(&self, text_in_use: &str) -> Result<()> {
        let mut unused = self.stored()?;
        markers(text_in_use).iter().for_each(|marker| drop(unused.swap_remove(&marker.name)));
        if unused.is_empty() {
            return Ok(());
        }
        unused.values().try_for_each(|id| self.vault.remove(id))?;
        self.file.update(|file| {
            file.servers.entry(self.server.clone()).or_default().retain(|name, _| !unused.contains_key(name));
            file.servers.retain(|_, secrets| !secrets.is_empty());
            Ok(())
        })
    }

    pub fn forget_all(&self) -> Result<()> {
        self.forget_unused("")
    }

    fn stored(&self) -> Result<IndexMap<String, String>> {
        Ok(self.file.read()?.servers.remove(&self.server).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use merak_base::Home;

    use super::*;
    use crate::Profile;

    const TYPED: &str = r#"{"user":"me","password":"hunt3r7","pin":{"passcode":4711},"note":"Zq9x7Lm2Vb8Kd4Tn6Rw1"}"#;

    fn of_server(folder: &tempfile::TempDir, name: &str) -> TypedSecrets {
        let home = Home::at(folder.path().into());
        TypedSecrets::new(&Vault::without_keychain(&home), &ServerId::of_name(name))
    }

    #[test]
    fn arguments_are_hidden_without_a_connection_and_refilled_in_a_later_run_for_their_server_only() {
        let folder = tempfile::tempdir().unwrap();
        let (secrets, others) = (of_server(&folder, "shop"), of_server(&folder, "other"));
        let profile = Profile { env: [("API_KEY".into(), "Zq9x7Lm2Vb8Kd4Tn6Rw1".into())].into(), ..Profile::default() };
        let masker = || profile.masker(&secrets.vault).unwrap();
        let hidden = secrets.hide(&masker(), TYPED).unwrap();
        assert!(!["hunt3r7", ":4711", "Zq9x"].iter().any(|secret| hidden.contains(secret)), "{hidden}");
        assert!(hidden.contains(r#""user":"me""#) && hidden.contains("[masked:API_KEY]"));
        assert_eq!(secrets.hide(&masker(), TYPED).unwrap(), hidden);
        assert_eq!(secrets.hide(&masker(), &hidden).unwrap(), hidden);

        let refilled = |secrets: &TypedSecrets| {
            let masker = masker();
            secrets.recall(&masker, &hidden).unwrap();
            masker.refill(&hidden).ok()
        };
        assert_eq!(refilled(&others), None);
        secrets.forget_unused(&hidden).unwrap();
        assert_eq!(refilled(&secrets).as_deref(), Some(TYPED));
        others.adopt(&hidden).unwrap();
        secrets.forget_all().unwrap();
        assert_eq!((refilled(&secrets), refilled(&others).as_deref()), (None, Some(TYPED)));
        others.forget_all().unwrap();
        assert!(!std::fs::read_to_string(folder.path().join("secrets.json")).unwrap().contains("hunt3r7"));
    }
}
