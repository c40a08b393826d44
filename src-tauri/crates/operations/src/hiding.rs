//! Taking the secrets out of a call before it is stored, exported or copied. [`Call::make`] puts them back.

use std::sync::Arc;

use merak_base::{Failure, Home, Result};
use merak_client::Connection;
use merak_profiles::{Profile, TypedSecrets, Vault};
use merak_wire::ServerId;
use merak_wire::mask::Masker;

use crate::call::Call;
use crate::saved::SavedCall;

pub struct SecretHider {
    /// Knows the profile as it is now, which a connection may not.
    masker: Masker,
    typed: TypedSecrets,
    /// Knows the sign-in's tokens, and what earlier calls held.
    connection: Option<Arc<Connection>>,
}

impl SecretHider {
    pub fn new(home: &Home, server: &ServerId, profile: &Profile, connection: Option<Arc<Connection>>) -> Result<Self> {
        let vault = Vault::new(home);
        Ok(Self { masker: profile.masker(&vault)?, typed: TypedSecrets::new(&vault, server), connection })
    }

    pub fn call(&self, call: Call) -> Result<Call> {
        let meta = call.meta.as_deref().map(|meta| self.hide(meta)).transpose()?;
        Ok(Call { arguments: self.hide(&call.arguments)?, meta, ..call })
    }

    pub fn saved_call(&self, mut saved: SavedCall) -> Result<SavedCall> {
        self.refuse_expected_token(&saved)?;
        let Call { arguments, meta, .. } = self.call(saved.call())?;
        // An expected value may repeat a typed secret. It is never refilled, since a marker there matches any text.
        self.typed.recall(&self.masker, &arguments)?;
        for expected in &mut saved.expect.values {
            let masked = self.masker.mask_text(&expected.value);
            expected.value = self.connection.as_ref().map_or(masked.clone(), |connection| connection.mask(&masked));
        }
        // A resource's URI may hold a secret too.
        Ok(SavedCall { key: self.hide(&saved.key)?, arguments, meta, ..saved })
    }

    /// Stored as it is, such a token would leak. As a marker, it would let any value pass.
    fn refuse_expected_token(&self, saved: &SavedCall) -> Result<()> {
        let Some(connection) = &self.connection else { return Ok(()) };
        let holds_token = |text: &str| connection.mask(text) != connection.mask_for_model(text);
        saved.expect.values.iter().find(|expected| holds_token(&expected.value)).map_or(Ok(()), |expected| {
            let message =
                format!("{:?} expects at {} a token that the server has handed out", saved.name, expected.path);
            Err(Failure::usage(message).fix("Have an earlier call keep it, and write its {{name}} here."))
        })
    }

    fn hide(&self, text: &str) -> Result<String> {
        let hidden = self.typed.hide(&self.masker, text)?;
        self.connection.as_ref().map_or(Ok(hidden.clone()), |connection| connection.hide(&hidden))
    }
}
