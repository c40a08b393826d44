//! Making a saved profile ready to use.

use base64::prelude::{BASE64_STANDARD, Engine};
use indexmap::IndexMap;
use merak_base::{Failure, Result};
use merak_wire::mask::Masker;
use merak_wire::text::free_name;
use percent_encoding::percent_decode_str;

use super::{Profile, Vault};

impl Profile {
    /// Fills in the secrets and the references to the environment, and returns by name all that its server could give away.
    pub fn unlock(&mut self, vault: &Vault) -> Result<Vec<(String, String)>> {
        let fetch = |name: &str, id: &str| {
            vault.get(id)?.ok_or_else(|| {
                Failure::not_found(format!("The secret for {name} is not stored on this machine"))
                    .fix("Edit the server and enter it again.")
            })
        };
        let mut secrets = self.fill_secrets(fetch)?;
        // Once its references are filled in, the profile no longer names their variables.
        self.inherited.pass_env = self.passed_variables();
        secrets.extend(self.inherit()?);
        // What has just been filled in may stand under a secret's name.
        secrets.extend(self.fill_secrets(fetch)?);
        secrets.extend(self.inherited_secrets());
        secrets.extend(self.basic_credentials().map(|encoded| ("basic_credentials".into(), encoded)));
        Ok(with_distinct_names(secrets))
    }

    /// A URL's user and password, as they travel in a header.
    fn basic_credentials(&self) -> Option<String> {
        let url = url::Url::parse(self.url.as_deref()?).ok()?;
        let pair = format!("{}:{}", url.username(), url.password()?);
        Some(BASE64_STANDARD.encode(percent_decode_str(&pair).collect::<Vec<_>>()))
    }

    /// Knows the secrets that a connection would, as far as they can be had without one.
    pub fn masker(&self, vault: &Vault) -> Result<Masker> {
        let mut profile = self.clone();
        let mut secrets = profile.fill_secrets(|_, id| Ok(vault.get(id)?.unwrap_or_default()))?;
        // A variable that is not set, or a file that is gone, holds no secret to hide.
        secrets = profile.unlock(vault).map_or(secrets.clone(), |all| [secrets, all].concat());
        let masker = Masker::default();
        masker.learn(with_distinct_names(secrets));
        Ok(masker)
    }
}

/// A marker must stand for one value, so the second `password` becomes `password_2`.
fn with_distinct_names(secrets: Vec<(String, String)>) -> Vec<(String, String)> {
    let mut named = IndexMap::new();
    for (name, value) in secrets.into_iter().filter(|(_, value)| !value.is_empty()) {
        let free = free_name(&name, "_", |name| named.get(name).is_none_or(|taken| *taken == value));
        named.insert(free, value);
    }
    named.into_iter().collect()
}
