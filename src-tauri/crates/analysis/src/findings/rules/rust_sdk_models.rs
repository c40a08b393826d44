use rmcp::model::{
    DiscoverResult, InitializeResult, ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult,
    ListToolsResult,
};
use serde::de::DeserializeOwned;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "rust-sdk-models",
    group: RuleGroup::Hosts,
    severity: Severity::Warning,
    summary: "A handshake or a page of a list that the types of the official Rust SDK, rmcp, cannot read.",
    fix: "Give each member the type that the specification has for it, and leave out those that have no value.",
    basis: Basis::HostLimits,
    subject: Subject::Lists,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    let (Some((asked, members)), Some(reply)) = (event.result(), event.reply()) else { return };
    let read: fn(Json<'_>) -> Option<String> = match asked.method.as_str() {
        "initialize" => refusal::<InitializeResult>,
        "server/discover" if members.get("supportedVersions").is_some() => refusal::<DiscoverResult>,
        "tools/list" => refusal::<ListToolsResult>,
        "resources/list" => refusal::<ListResourcesResult>,
        "resources/templates/list" => refusal::<ListResourceTemplatesResult>,
        "prompts/list" => refusal::<ListPromptsResult>,
        _ => return,
    };
    if let Some(why) = reply.frame.get("result").and_then(read) {
        let hit = hits.add(format!("rmcp cannot read the result of {}: {}", asked.method, clip(&why, 200)));
        hit.at(format!("{}: result", asked.method)).fold(&asked.method).limit(hosts::limits(Aspect::RustModels));
    }
}

fn refusal<Model: DeserializeOwned>(result: Json<'_>) -> Option<String> {
    serde_json::from_str::<Model>(result.text()).err().map(|error| error.to_string())
}
