//! Cases that nobody has typed: those made of a chat, and those that a model drafts.

use indexmap::IndexMap;
use merak_base::{Failure, Result};
use merak_client::catalog::Item;
use merak_model::{ModelClient, Part};
use merak_wire::ServerId;
use merak_wire::text::excerpt;
use serde_json::json;

use super::{EvalCase, EvalExpectations, WantedCall};
use crate::chat::{
    CallStatus, ChatCall, ChatServer, ChatSettings, Context, Conversation, Step, Toolbox, Turn, ask_model,
};

const MOST_DRAFTS_AT_ONCE: usize = 20;
const LONGEST_NAME: usize = 60;

/// A case that expects what the model did after the last message. It belongs to the server of those calls.
///
/// The results that the chat got are kept with it, so that its runs call nothing. Every text passes through `mask`.
pub fn case_from_chat(conversation: &Conversation, mask: impl Fn(&str) -> String) -> Result<(ServerId, EvalCase)> {
    let said =
        |turn: &Turn| if let Turn::User { content, .. } = turn { Some(Part::joined_text(content)) } else { None };
    let turns: Vec<_> = conversation.turns.iter().filter_map(said).collect();
    // A secret that has been cut short is no longer recognised.
    let name = mask(turns.last().ok_or_else(|| Failure::usage("The chat is empty"))?.trim());
    let name = excerpt(name.as_bytes(), LONGEST_NAME);
    let mut case = EvalCase::new(name, turns, EvalExpectations::default());
    let calls_of = |steps: Vec<&Step>| -> Vec<ChatCall> {
        let calls = steps.into_iter().flat_map(|step| step.calls.clone());
        calls.filter(|call| call.tool.server.is_some() && call.status != CallStatus::Invalid).collect()
    };
    let (all, last) =
        (calls_of(conversation.steps().collect()), calls_of(super::judge::steps_of_last_turn(&case, conversation)));
    let server =
        last.iter().chain(&all).find_map(|call| call.tool.server.as_ref()).or(conversation.settings.servers.first());
    let server = server.ok_or_else(|| Failure::usage("The chat has no server to test"))?;
    let is_own = |call: &&ChatCall| call.tool.server.as_ref() == Some(server);
    let wanted = |call: &ChatCall| WantedCall { tool: call.tool.name.clone(), arguments: call.arguments.clone() };
    let mut calls: Vec<_> = last.iter().filter(is_own).map(wanted).collect();
    case.expect.no_call = calls.is_empty();
    case.expect.choice = (calls.len() == 1).then(|| calls.remove(0));
    case.expect.calls = calls;
    case.system.clone_from(&conversation.settings.system_prompt);
    if case.needs_results() {
        let result = |call: &ChatCall| match call.status {
            CallStatus::Ok => Some(json!(Part::joined_text(&call.result))),
            CallStatus::ToolError => Some(
                json!({ "isError": true, "content": [{ "type": "text", "text": Part::joined_text(&call.result) }] }),
            ),
            _ => None,
        };
        let results = all.iter().filter(is_own).filter_map(|call| Some((&call.tool.name, result(call)?)));
        case.results = json!(results.collect::<IndexMap<_, _>>()).to_string();
    }
    Ok((server.clone(), case.masked(mask)))
}

/// The tools that no case wants yet. Each takes one request.
pub fn tools_to_draft(server: &ChatServer, cases: &[EvalCase]) -> Vec<Item> {
    let toolbox = Toolbox::gather(std::slice::from_ref(server), &ChatSettings::default());
    let is_covered =
        |tool: &Item| cases.iter().flat_map(|case| case.expect.wanted()).any(|call| call.tool == tool.summary.key);
    toolbox.offered().filter(|tool| !is_covered(tool)).take(MOST_DRAFTS_AT_ONCE).cloned().collect()
}

/// The model is asked for nothing but a message, which even a small one can write.
pub async fn draft_case(model: &ModelClient, server: &ChatServer, tool: &Item) -> Result<EvalCase> {
    let (mut conversation, toolbox, mut step) =
        (Conversation::default(), Toolbox::default(), Step { number: 1, ..Step::default() });
    conversation.say(&format!(
        "An assistant has this tool:\n\n{}\n\nWrite one short message that a person would send to the assistant, and \
         that it could only meet by using this tool. Give a concrete value for each thing that the tool requires. Do \
         not name the tool. Reply with the message alone.",
        server.connection.mask(&tool.raw.json().compact())
    ));
    let context = Context::of(&conversation, &toolbox);
    ask_model(&mut step, model, (&toolbox, &context), server.connection.recorder(), |_| {}).await?;
    let prompt = step.answer.text.trim().trim_matches(['"', '“', '”']);
    let choice = Some(WantedCall { tool: tool.summary.key.clone(), arguments: "{}".into() });
    let expect = EvalExpectations { choice, ..EvalExpectations::default() };
    let case = EvalCase {
        is_draft: true,
        ..EvalCase::new(excerpt(prompt.as_bytes(), LONGEST_NAME), vec![prompt.into()], expect)
    };
    case.checked().map_err(|_| Failure::usage(format!("The model wrote no message for {}", tool.summary.key)))
}
