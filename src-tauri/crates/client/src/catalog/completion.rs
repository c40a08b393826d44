//! Asking a server how an argument might go on.

use merak_analysis::findings::rules;
use merak_base::{Failure, Result};
use merak_wire::json::Object;
use merak_wire::{Json, Revision};
use serde::Serialize;
use ts_rs::TS;

use super::ItemKind;
use crate::session::Session;

#[derive(Debug, Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Completion {
    pub values: Vec<String>,
    pub total: Option<f64>,
    pub has_more: bool,
}

impl Session {
    pub(crate) async fn complete(
        &self,
        kind: ItemKind,
        address: &str,
        argument: &str,
        given: Json<'_>,
    ) -> Result<Completion> {
        let reference = match kind {
            ItemKind::Prompt => Object::new().with_string("type", "ref/prompt").with_string("name", address),
            ItemKind::Template => Object::new().with_string("type", "ref/resource").with_string("uri", address),
            _ => return Err(Failure::usage("Only the arguments of prompts and templates can be completed")),
        };
        // In the request, the argument's name and its value are two members, and neither looks like a secret.
        self.journal.recorder.masker().learn_from_arguments(given.text());
        let typed = given.get(argument).map(Json::plain).unwrap_or_default();
        let asked = Object::new().with_string("name", argument).with_string("value", &typed);
        let mut params = Object::new().with("ref", reference.build().json()).with("argument", asked.build().json());
        let others = given.members().0.into_iter().filter(|(name, value)| name != argument && value.text() != "\"\"");
        let others = others.fold(Object::new(), |others, (name, value)| others.with_string(&name, &value.plain()));
        if !others.is_empty() && self.transport.revision() >= Some(Revision::V2025_06_18) {
            params = params.with("context", Object::new().with("arguments", others.build().json()).build().json());
        }
        let reply = self.ask("completion/complete", params).await?;
        let completion = reply.result()?.get("completion").map(Json::members).unwrap_or_default();
        if completion.get("values").is_none() {
            let message = "The result of completion/complete has no completion.values".into();
            return Err(self.fault(
                &rules::COMPLETION_SHAPE,
                Some(reply.seq),
                message,
                "Return the list, even if it is empty.",
            ));
        }
        Ok(Completion {
            values: completion.items("values").into_iter().map(Json::plain).collect(),
            total: completion.get("total").and_then(Json::number),
            has_more: completion.get("hasMore").is_some_and(Json::is_true),
        })
    }
}
