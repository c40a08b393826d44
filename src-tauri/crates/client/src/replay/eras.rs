//! Putting what a server said in one era of the protocol as it would in the other.

use merak_wire::json::{JsonBuf, Object};
use merak_wire::{Json, Revision};
use serde_json::json;

use super::Recording;

const SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";
const LEGACY_UNKNOWN_RESOURCE: &str = "-32002";
const MODERN_UNKNOWN_RESOURCE: i64 = -32602;

/// Whether a request comes from a client of 2026-07-28 or later.
pub fn is_modern_request(params: Json<'_>) -> bool {
    params.at(&["_meta", "io.modelcontextprotocol/protocolVersion"]).is_some()
}

/// How the recorded server introduces itself.
pub struct Greeting<'a> {
    recorded: Option<Json<'a>>,
    /// Stands in for what was not recorded.
    assumed: JsonBuf,
}

impl<'a> Greeting<'a> {
    pub fn new(recording: &'a Recording, server_name: &str) -> Self {
        let assumed = json!({
            "capabilities": { "tools": {}, "resources": {}, "prompts": {} },
            "serverInfo": { "name": server_name, "version": "recorded" },
        });
        Self { recorded: recording.greeting(), assumed: assumed.into() }
    }

    pub fn is_modern(&self) -> bool {
        self.recorded.is_some_and(|recorded| recorded.get("supportedVersions").is_some())
    }

    /// The result of `initialize`.
    pub fn for_legacy_client(&self, params: Json<'_>) -> JsonBuf {
        if let Some(recorded) = self.recorded.filter(|_| !self.is_modern()) {
            return recorded.to_buf();
        }
        let asked = params.get("protocolVersion").and_then(|revision| revision.plain().parse::<Revision>().ok());
        let revision = asked.filter(|revision| !revision.is_modern()).unwrap_or(Revision::LATEST_LEGACY);
        let greeting = self.common_members().with_string("protocolVersion", revision.as_str());
        greeting.with("serverInfo", self.server_info()).build()
    }

    /// The result of `server/discover`.
    pub fn for_modern_client(&self) -> JsonBuf {
        if let Some(recorded) = self.recorded.filter(|_| self.is_modern()) {
            return recorded.to_buf();
        }
        let legacy = self.member("protocolVersion").map_or_else(|| Revision::LATEST_LEGACY.to_string(), Json::plain);
        let versions = JsonBuf::from(json!([Revision::LATEST.as_str(), legacy]));
        let meta = Object::new().with(SERVER_INFO, self.server_info()).build();
        let greeting = self.common_members().with("supportedVersions", versions.json()).with("_meta", meta.json());
        modern_result("server/discover", greeting.build().json())
    }

    fn member(&self, key: &str) -> Option<Json<'_>> {
        self.recorded.and_then(|recorded| recorded.get(key)).or(self.assumed.json().get(key))
    }

    fn server_info(&self) -> Json<'_> {
        let modern = self.member("_meta").and_then(|meta| meta.get(SERVER_INFO));
        modern.or(self.member("serverInfo")).unwrap_or(Json::EMPTY_OBJECT)
    }

    /// Without tasks, whose two designs do not fit each other: a client of the other era gets a task's result at once.
    fn common_members(&self) -> Object {
        let declared = self.member("capabilities").map(Json::members).unwrap_or_default().0;
        let kept = declared.into_iter().filter(|(key, _)| key != "tasks");
        let capabilities = kept.fold(Object::new(), |all, (key, value)| all.with(&key, value)).build();
        let members = Object::new().with("capabilities", capabilities.json());
        self.member("instructions").into_iter().fold(members, |all, text| all.with("instructions", text))
    }
}

/// A legacy server's reply frame with what a modern one must have.
pub fn modern_reply(method: &str, reply: Json<'_>) -> JsonBuf {
    let is_unknown_resource = |error: &Json<'_>| {
        method == "resources/read" && error.get("code").is_some_and(|code| code.text() == LEGACY_UNKNOWN_RESOURCE)
    };
    if let Some(result) = reply.get("result").filter(|result| result.is_object()) {
        Object::of(reply).with("result", modern_result(method, result).json()).build()
    } else if let Some(error) = reply.get("error").filter(is_unknown_resource) {
        let error = Object::of(error).with("code", JsonBuf::from(json!(MODERN_UNKNOWN_RESOURCE)).json()).build();
        Object::of(reply).with("error", error.json()).build()
    } else {
        reply.to_buf()
    }
}

fn modern_result(method: &str, result: Json<'_>) -> JsonBuf {
    let is_cacheable = method.ends_with("/list") || matches!(method, "server/discover" | "resources/read");
    let added = if is_cacheable {
        json!({ "resultType": "complete", "ttlMs": 0, "cacheScope": "private" })
    } else {
        json!({ "resultType": "complete" })
    };
    Object::of(JsonBuf::from(added).json()).merged(Object::of(result)).build()
}
