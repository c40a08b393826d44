//! Making a call: the one way from typed or stored arguments to a server's reply.

use std::sync::Arc;

use merak_analysis::StarKind;
use merak_base::Result;
use merak_client::catalog::{Item, ItemKind, arguments};
use merak_client::{CallOptions, Connection, Control, Reply};
use merak_wire::json::{JsonBuf, Object};
use merak_wire::{Json, ServerId};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

/// A tool, resource, template or prompt of one server.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
pub struct ItemRef {
    pub server: ServerId,
    pub kind: ItemKind,
    pub key: String,
}

/// A call of a tool, a read of a resource or template, or a get of a prompt.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Call {
    pub kind: ItemKind,
    /// The item's name or URI. It need not be listed, and may hold a marker.
    pub key: String,
    /// An object, as JSON text in which a marker may stand for a secret. So is `meta`.
    pub arguments: String,
    pub meta: Option<String>,
    pub as_task: bool,
}

impl Call {
    pub fn new(kind: ItemKind, key: &str, arguments: Json<'_>) -> Self {
        Self { kind, key: key.into(), arguments: arguments.text().into(), meta: None, as_task: false }
    }

    /// The arguments and options as they will be sent. It fails on bad JSON, and on a marker that names no secret.
    pub fn filled(&self, connection: &Connection) -> Result<(JsonBuf, CallOptions)> {
        let given = connection.refill(arguments::parse(&self.arguments)?)?;
        let meta = self.meta.as_deref().map(|meta| connection.refill(arguments::parse_meta(meta)?)).transpose()?;
        Ok((given, CallOptions { meta, as_task: self.as_task }))
    }

    /// The name or URI as it will be sent.
    pub fn filled_key(&self, connection: &Connection) -> Result<String> {
        let holder = connection.refill(Object::new().with_string("key", &self.key).build().json())?;
        Ok(holder.json().members().string("key").unwrap_or_default())
    }

    /// The reply is the last one, after any input rounds and task.
    pub async fn make(&self, connection: &Connection, control: Arc<Control>) -> Result<Reply> {
        let (given, options) = self.filled(connection)?;
        self.fetch_definition(connection).await?;
        connection.invoke_with(self.kind, &self.filled_key(connection)?, given.json(), &options, control).await
    }

    /// A tool's definition says which headers and which task it needs. A list that fails stops nothing.
    pub async fn fetch_definition(&self, connection: &Connection) -> Result<()> {
        if self.kind == ItemKind::Tool && !connection.catalog().listing(ItemKind::Tool).is_fetched {
            connection.list(ItemKind::Tool).await?;
        }
        Ok(())
    }
}

/// Waits for a call. On `stop` it is cancelled rather than dropped, so that the server is told.
pub async fn until_stopped<T>(call: impl Future<Output = T>, control: &Control, stop: &CancellationToken) -> T {
    let mut call = std::pin::pin!(call);
    if let Some(outcome) = stop.run_until_cancelled(&mut call).await {
        return outcome;
    }
    control.cancel();
    call.await
}

/// Whether using an item may change anything. Whatever calls by itself needs the user's consent for such a one.
pub fn may_write(item: &Item) -> bool {
    let declares = |hint| item.raw.json().at(&["annotations", hint]).is_some_and(Json::is_true);
    item.summary.kind == ItemKind::Tool
        && (!declares("readOnlyHint") || declares("destructiveHint") || item.is_name_shared)
}

/// All pages of a list. Half a list is a failure.
pub async fn whole_list(connection: &Connection, kind: ItemKind) -> Result<Vec<Item>> {
    let listing = connection.list(kind).await?;
    listing.failure.clone().map_or_else(|| Ok(listing.items.clone()), Err)
}

/// The kind under which the rules and the sky know an item.
pub fn star_kind(kind: ItemKind) -> StarKind {
    match kind {
        ItemKind::Tool => StarKind::Tool,
        ItemKind::Resource => StarKind::Resource,
        ItemKind::Template => StarKind::Template,
        ItemKind::Prompt => StarKind::Prompt,
    }
}
