//! What Merak says about itself: once in the legacy handshake, or with every modern request.

use merak_wire::Revision;
use merak_wire::json::{JsonBuf, Object};
use serde_json::json;

use super::exchange::{envelope, message};
use super::{Capability, ClientOptions, Session};
use crate::Result;

const PREFIX: &str = "io.modelcontextprotocol/";
/// A modern server logs nothing unless asked, and an inspector wants to see it all.
const MODERN_LOG_LEVEL: &str = "debug";

impl Session {
    fn client_capabilities(&self, revision: Revision) -> JsonBuf {
        self.router.desk.declared.capabilities(revision)
    }

    /// Whether Merak declared this to the server.
    pub fn offers(&self, capability: Capability) -> bool {
        self.router.desk.declared.declares(capability)
    }

    /// Takes over new roots, a new saved answer and new `_meta`. What was declared stays until the next session.
    pub async fn adjust(&self, options: &ClientOptions) -> Result<()> {
        let before = std::mem::replace(&mut *self.router.desk.current.lock(), options.clone());
        if before.roots == options.roots || self.is_modern() || !self.offers(Capability::Roots) {
            return Ok(());
        }
        self.deliver(message(envelope(), "notifications/roots/list_changed", &Object::new())).await
    }

    pub(super) fn initialize_params(&self, revision: Revision) -> Object {
        Object::new()
            .with_string("protocolVersion", revision.as_str())
            .with("capabilities", self.client_capabilities(revision).json())
            .with("clientInfo", client_info().json())
    }

    pub(super) fn request_meta(&self) -> Object {
        let Some(revision) = self.router.revision().filter(|revision| revision.is_modern()) else {
            return Object::new();
        };
        let meta = Object::new()
            .with_string(&format!("{PREFIX}protocolVersion"), revision.as_str())
            .with(&format!("{PREFIX}clientCapabilities"), self.client_capabilities(revision).json())
            .with(&format!("{PREFIX}clientInfo"), client_info().json());
        if !self.declares(&["logging"]) {
            return meta;
        }
        meta.with_string(&format!("{PREFIX}logLevel"), self.log_level.lock().as_deref().unwrap_or(MODERN_LOG_LEVEL))
    }

    pub fn is_modern(&self) -> bool {
        self.router.revision().is_some_and(Revision::is_modern)
    }

    /// Whether the server declared this capability, such as `["tools", "listChanged"]`.
    pub fn declares(&self, path: &[&str]) -> bool {
        self.handshake.lock().as_ref().is_some_and(|handshake| handshake.declares(path))
    }

    pub async fn set_log_level(&self, level: &str) -> Result<()> {
        if !self.is_modern() {
            self.ask("logging/setLevel", Object::new().with_string("level", level)).await?.result()?;
        }
        *self.log_level.lock() = Some(level.into());
        Ok(())
    }

    /// The level that was asked for, if one was.
    pub fn log_level(&self) -> Option<String> {
        self.log_level.lock().clone().or_else(|| self.is_modern().then(|| MODERN_LOG_LEVEL.into()))
    }
}

fn client_info() -> JsonBuf {
    json!({ "name": "merak", "version": env!("CARGO_PKG_VERSION") }).into()
}
