//! A profile with something else in place of its secrets.

use std::cell::RefCell;
use std::collections::HashMap;

use merak_base::Result;

use super::{Profile, Vault, reference_to};

impl Profile {
    /// For showing a saved profile. One that was written by hand may hold secrets that the vault has never seen.
    #[must_use]
    pub fn with_clear_secrets_masked(mut self) -> Self {
        let clear: HashMap<_, _> = self.extract_secrets(&[]).into_iter().collect();
        let shown =
            |_: &str, id: &str| Ok(if clear.contains_key(id) { "[masked:secret]".into() } else { reference_to(id) });
        self.fill_secrets(shown).map(|_| self).unwrap_or_default()
    }

    /// `stand_in` gets each secret's name and value, whether it is in the clear or, given a vault, stored there.
    pub(crate) fn without_secrets(
        &self,
        vault: Option<&Vault>,
        stand_in: impl FnMut(&str, &str) -> String,
    ) -> Result<Self> {
        let (mut profile, stand_in) = (self.clone(), RefCell::new(stand_in));
        let clear: HashMap<_, _> = profile.extract_secrets(&[]).into_iter().collect();
        profile.fill_secrets(|name, id| {
            let value = clear.get(id).cloned().or_else(|| vault?.get(id).ok()?);
            Ok(stand_in.borrow_mut()(name, &value.unwrap_or_default()))
        })?;
        Ok(profile)
    }
}
