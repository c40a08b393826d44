//! What `--app-info` says of a tool.

use std::sync::Arc;

use merak_client::Connection;
use merak_client::catalog::{Item, ItemKind};
use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};
use serde_json::json;

pub async fn of(connection: &Connection, tool: &Item) -> JsonBuf {
    let (name, uri) = (&tool.summary.name, tool.summary.app_uri.as_deref());
    let base = JsonBuf::from(json!({ "hasApp": uri.is_some(), "toolName": name }));
    let Some(uri) = uri else { return base };
    let info = Object::of(base.json()).with_string("resourceUri", uri);
    let info = copy(info, "visibility", tool.raw.json().at(&["_meta", "ui", "visibility"]));
    let read = connection.invoke(ItemKind::Resource, uri, Json::EMPTY_OBJECT, Arc::default()).await;
    match read.and_then(|reply| reply.result().map(Json::to_buf)) {
        Ok(resource) => with_resource(info, resource.json(), uri),
        Err(failure) => info.with_string("resourceError", &failure.message),
    }
    .build()
}

fn with_resource(info: Object, resource: Json<'_>, uri: &str) -> Object {
    let contents = resource.members().items("contents");
    let is_it =
        |content: &Json<'_>| contents.len() == 1 || content.get("uri").and_then(Json::string).as_deref() == Some(uri);
    let content = contents.iter().copied().find(is_it);
    let ui = content.into_iter().chain([resource]).find_map(|carrier| carrier.at(&["_meta", "ui"]));
    let declared = ["csp", "permissions", "domain", "prefersBorder"].into_iter();
    let info = declared.fold(info, |info, key| copy(info, key, ui.and_then(|ui| ui.get(key))));
    copy(info, "resourceMimeType", content.and_then(|content| content.get("mimeType")))
}

fn copy(object: Object, key: &str, value: Option<Json<'_>>) -> Object {
    value.into_iter().fold(object, |object, value| object.with(key, value))
}
