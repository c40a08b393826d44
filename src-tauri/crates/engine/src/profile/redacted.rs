//! A profile with something else in place of its secrets.

use std::cell::RefCell;
use std::collections::HashMap;

use super::{Profile, Vault};
use crate::Result;

impl Profile {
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
