//! What Merak says about itself: once in the legacy handshake, or with every modern request.

use merak_base::Result;
use merak_profiles::{Capability, ClientOptions};
use merak_wire::Revision;
use merak_wire::json::{JsonBuf, Object};
use serde_json::json;

use super::Session;
use crate::exchange::{envelope, message};

const PREFIX: &str = "io.modelcontextprotocol/";
/// A modern server logs nothing unless asked, and an inspector wants to see it all.
const MODERN_LOG_LEVEL: &str = "debug";

impl Session {
    /// Whether Merak declared this to the server.
    pub fn client_declares(&self, capability: Capability) -> bool {
        self.router.declared.declares(capability)
    }

    /// Takes over new roots, a new saved answer and new `_meta`. What was declared stays until the next session.
    pub async fn adjust(&self, options: &ClientOptions) -> Result<()> {
        let before = std::mem::replace(&mut self.router.state.lock().options, options.clone());
        if before.roots == options.roots || self.transport.is_modern() || !self.client_declares(Capability::Roots) {
            return Ok(());
        }
        self.deliver(message(envelope(), "notifications/roots/list_changed", &Object::new())).await
    }

    pub(super) fn initialize_params(&self, revision: Revision) -> Object {
        Object::new()
            .with_string("protocolVersion", revision.as_str())
            .with("capabilities", self.router.declared.capabilities(revision).json())
            .with("clientInfo", client_info().json())
    }

    pub(super) fn request_meta(&self) -> Object {
        let Some(revision) = self.transport.revision().filter(|revision| revision.is_modern()) else {
            return Object::new();
        };
        let meta = Object::new()
            .with_string(&format!("{PREFIX}protocolVersion"), revision.as_str())
            .with(&format!("{PREFIX}clientCapabilities"), self.router.declared.capabilities(revision).json())
            .with(&format!("{PREFIX}clientInfo"), client_info().json());
        // The Python SDK logs without declaring that it does.
        meta.with_string(&format!("{PREFIX}logLevel"), self.log_level.lock().as_deref().unwrap_or(MODERN_LOG_LEVEL))
    }

    /// Whether the server declared this capability, such as `["tools", "listChanged"]`.
    pub fn declares(&self, path: &[&str]) -> bool {
        self.handshake.lock().as_ref().is_some_and(|handshake| handshake.declares(path))
    }

    pub async fn set_log_level(&self, level: &str) -> Result<()> {
        if !self.transport.is_modern() {
            self.ask("logging/setLevel", Object::new().with_string("level", level)).await?.result()?;
        }
        *self.log_level.lock() = Some(level.into());
        Ok(())
    }

    /// The level that was asked for, if one was.
    pub fn log_level(&self) -> Option<String> {
        self.log_level.lock().clone().or_else(|| self.transport.is_modern().then(|| MODERN_LOG_LEVEL.into()))
    }
}

fn client_info() -> JsonBuf {
    json!({ "name": "merak", "version": env!("CARGO_PKG_VERSION") }).into()
}
