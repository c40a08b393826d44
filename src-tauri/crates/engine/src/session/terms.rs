//! What Merak says about itself: once in the legacy handshake, or with every modern request.

use merak_wire::Revision;
use merak_wire::json::{JsonBuf, Object};
use serde_json::json;

use super::Session;
use crate::Result;

const PREFIX: &str = "io.modelcontextprotocol/";
/// A modern server logs nothing unless asked, and an inspector wants to see it all.
const MODERN_LOG_LEVEL: &str = "debug";

impl Session {
    fn client_capabilities(&self) -> JsonBuf {
        let apps = json!({ "mimeTypes": ["text/html;profile=mcp-app"] });
        json!({ "extensions": { "io.modelcontextprotocol/ui": apps } }).into()
    }

    pub(super) fn initialize_params(&self, revision: Revision) -> Object {
        Object::new()
            .with_string("protocolVersion", revision.as_str())
            .with("capabilities", self.client_capabilities().json())
            .with("clientInfo", client_info().json())
    }

    pub(super) fn request_meta(&self) -> Object {
        let Some(revision) = self.router.revision().filter(|revision| revision.is_modern()) else {
            return Object::new();
        };
        let meta = Object::new()
            .with_string(&format!("{PREFIX}protocolVersion"), revision.as_str())
            .with(&format!("{PREFIX}clientCapabilities"), self.client_capabilities().json())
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

    /// A modern server announces changed lists only on a subscription. Returns when that ends.
    pub async fn listen_for_list_changes(&self) {
        let lists = ["tools", "resources", "prompts"].into_iter().filter(|list| self.declares(&[list, "listChanged"]));
        let wanted: serde_json::Map<_, _> = lists.map(|list| (format!("{list}ListChanged"), true.into())).collect();
        if self.is_modern() && !wanted.is_empty() {
            let params = Object::new().with("notifications", JsonBuf::from(json!(wanted)).json());
            let _ = self.ask("subscriptions/listen", params).await;
        }
    }
}

fn client_info() -> JsonBuf {
    json!({ "name": "merak", "version": env!("CARGO_PKG_VERSION") }).into()
}
