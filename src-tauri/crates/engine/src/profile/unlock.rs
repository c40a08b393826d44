//! Making a saved profile ready to use.

use merak_wire::mask::is_secret_name;

use super::{Profile, Vault};
use crate::{Failure, Result};

impl Profile {
    /// Fills in the secrets from the vault, and returns by name all that its server could give away.
    pub fn unlock(&mut self, vault: &Vault) -> Result<Vec<(String, String)>> {
        let secrets = self.fill_secrets(|name, id| {
            vault.get(id)?.ok_or_else(|| {
                Failure::not_found(format!("The secret for {name} is not stored on this machine"))
                    .fix("Edit the server and enter it again.")
            })
        })?;
        // A child inherits our environment, and may print it.
        let inherited =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Ok(inherited.filter(|(name, _)| self.command.is_some() && is_secret_name(name)).chain(secrets).collect())
    }
}
