//! Making a saved profile ready to use.

use merak_wire::mask::is_secret_name;

use super::{Profile, Vault};
use crate::{Failure, Result};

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
        if self.inherited != Default::default() {
            secrets.extend(self.inherit()?);
            // What has just been filled in may stand under a secret's name.
            secrets.extend(self.fill_secrets(fetch)?);
        }
        // A child inherits our environment, and may print it.
        let inherited =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Ok(inherited.filter(|(name, _)| self.command.is_some() && is_secret_name(name)).chain(secrets).collect())
    }
}
