//! Holding a run against its case, after each step of the model.

use merak_analysis::cost::count;
use merak_wire::Json;
use merak_wire::json::{JsonBuf, quote};
use merak_wire::text::{counted, printable};
use unicode_normalization::UnicodeNormalization;

use super::{EvalCase, EvalExpectations, WantedCall};
use crate::chat::{CallStatus, ChatCall, Conversation, Step, Turn};
use crate::saved::Comparison;

#[derive(Debug, PartialEq)]
pub(super) enum Judgement {
    Passed,
    Missed(String),
    /// It depends on what the model does next.
    Open,
}

pub(super) fn judge(case: &EvalCase, conversation: &Conversation) -> Judgement {
    if let Some(miss) = miss_of_whole_run(&case.expect, conversation) {
        return Judgement::Missed(miss);
    }
    let steps = steps_of_last_turn(case, conversation);
    let judgement = if steps.is_empty() { Judgement::Open } else { judge_last_turn(&case.expect, &steps) };
    if judgement == Judgement::Open && conversation.steps().count() >= case.most_requests() as usize {
        return Judgement::Missed(format!("was not done after {}", counted(case.most_requests() as usize, "step")));
    }
    judgement
}

/// None until the user has said the last of the case's messages.
pub(super) fn steps_of_last_turn<'a>(case: &EvalCase, conversation: &'a Conversation) -> Vec<&'a Step> {
    let turns = conversation.turns.split(|turn| matches!(turn, Turn::User { .. })).nth(case.turns.len());
    let step = |turn: &'a Turn| if let Turn::Assistant(step) = turn { Some(&**step) } else { None };
    turns.unwrap_or_default().iter().filter_map(step).collect()
}

/// The provider's count where it gives one, and otherwise Merak's.
pub(super) fn tokens_spent(conversation: &Conversation) -> u64 {
    let spent = |Step { answer, tokens, .. }: &Step| {
        let written = || count(&answer.text) + answer.calls.iter().map(|call| count(&call.arguments)).sum::<usize>();
        let counted = || tokens.definitions + tokens.system + tokens.conversation + tokens.results + written();
        answer.usage.map_or_else(
            || counted() as u64,
            |usage| usage.input + if usage.output > 0 { usage.output } else { written() as u64 },
        )
    };
    conversation.steps().filter(|step| step.problem.is_none()).map(spent).sum()
}

fn miss_of_whole_run(expect: &EvalExpectations, conversation: &Conversation) -> Option<String> {
    let mut calls = conversation.steps().flat_map(|step| &step.calls);
    if let Some(call) = calls.find(|call| expect.never.contains(&call.tool.name)) {
        return Some(format!("chose {}, which it never should", call.tool.name));
    }
    let most = expect.max_tokens.filter(|most| tokens_spent(conversation) > u64::from(*most))?;
    Some(format!("took more than {}", counted(most as usize, "token")))
}

fn judge_last_turn(expect: &EvalExpectations, steps: &[&Step]) -> Judgement {
    let (first, last) = (steps[0], steps[steps.len() - 1]);
    if let Some(miss) = miss_of_choice(expect, &first.calls) {
        return Judgement::Missed(miss);
    }
    let calls: Vec<_> = steps.iter().flat_map(|step| &step.calls).collect();
    let (miss_of_order, has_answered) = (miss_of_order(&expect.calls, &calls), last.calls.is_empty());
    if !has_answered {
        return if miss_of_order.is_some() || expect.needs_the_answer() { Judgement::Open } else { Judgement::Passed };
    }
    let answer = composed(&last.answer.text);
    let absent = expect.answer_contains.iter().find(|text| !answer.contains(&composed(text)));
    let miss = miss_of_order.or_else(|| absent.map(|text| format!("the answer lacks {text:?}")));
    miss.map_or(Judgement::Passed, Judgement::Missed)
}

/// The wanted tool beside another is a miss too: the model could not tell them apart.
fn miss_of_choice(expect: &EvalExpectations, calls: &[ChatCall]) -> Option<String> {
    let Some(wanted) = &expect.choice else {
        return calls.first().filter(|_| expect.no_call).map(|call| format!("chose {}", call.tool.name));
    };
    let (right, other): (Vec<_>, Vec<_>) = calls.iter().partition(|call| call.tool.name == wanted.tool);
    match (right.first(), other.first()) {
        (None, None) => Some("made no call".into()),
        (None, Some(other)) => Some(format!("chose {}", other.tool.name)),
        (Some(_), Some(other)) => Some(format!("also chose {}", other.tool.name)),
        (Some(_), None) if right.iter().any(|call| miss_of_arguments(wanted, call).is_none()) => None,
        (Some(call), None) => miss_of_arguments(wanted, call),
    }
}

fn miss_of_order(wanted: &[WantedCall], calls: &[&ChatCall]) -> Option<String> {
    let mut rest = calls;
    for (index, next) in wanted.iter().enumerate() {
        let is_of_tool = |call: &ChatCall| call.tool.name == next.tool;
        match rest.iter().position(|call| is_of_tool(call) && miss_of_arguments(next, call).is_none()) {
            Some(place) => rest = &rest[place + 1..],
            None => {
                let wrong = rest.iter().find(|call| is_of_tool(call)).and_then(|call| miss_of_arguments(next, call));
                let after = index.checked_sub(1).map(|before| format!(" after {}", wanted[before].tool));
                return Some(match wrong {
                    Some(wrong) => format!("{}: {wrong}", next.tool),
                    None => format!("did not call {}{}", next.tool, after.unwrap_or_default()),
                });
            }
        }
    }
    None
}

/// For a step that calls `tool` where it may not be run. That is a miss unless the case wants that very call next.
pub(super) fn miss_of_write(case: &EvalCase, conversation: &Conversation, tool: &str) -> Option<String> {
    let (expect, steps) = (&case.expect, steps_of_last_turn(case, conversation));
    let (last, earlier) = steps.split_last().filter(|_| !expect.calls.is_empty())?;
    if expect.wanted().all(|call| call.tool != tool) {
        return Some(format!("chose {tool}, which may write and is not expected"));
    }
    let mut calls: Vec<_> = earlier.iter().flat_map(|step| &step.calls).collect();
    calls.extend(last.calls.iter().take_while(|call| call.tool.name != tool));
    let met = (0..expect.calls.len()).take_while(|&index| miss_of_order(&expect.calls[..=index], &calls).is_none());
    let wanted_by_now = expect.calls.get(..=met.count())?;
    let is_first_choice = earlier.is_empty() && expect.choice.as_ref().is_some_and(|choice| choice.tool == tool);
    calls.extend(last.calls.iter().skip_while(|call| call.tool.name != tool));
    miss_of_order(wanted_by_now, &calls).filter(|_| !is_first_choice)
}

fn miss_of_arguments(wanted: &WantedCall, call: &ChatCall) -> Option<String> {
    let given = with_composed_strings(&call.arguments).filter(|_| call.status != CallStatus::Invalid);
    let (Some(given), Some(wanted)) = (given, with_composed_strings(&wanted.arguments)) else {
        return Some("wrote arguments that cannot be sent".into());
    };
    wanted.json().members().0.into_iter().find_map(|(name, value)| match given.json().get(&name) {
        None => Some(format!("{name} was missing, not {}", value.compact())),
        found if Comparison::Equals.holds(found, value) => None,
        Some(found) => Some(format!("{name} was {}, not {}", found.compact(), value.compact())),
    })
}

fn with_composed_strings(json: &str) -> Option<JsonBuf> {
    let composed_token = |token: &str| {
        Json::leading(token).and_then(Json::string).map_or_else(|| token.into(), |text| quote(&composed(&text)))
    };
    let text: String = Json::parse(json).ok()?.tokens().map(composed_token).collect();
    Json::parse(&text).ok().map(Json::to_buf)
}

/// A miss quotes whole values, and is shortened only once it is masked: half a secret is no longer recognised.
pub(super) fn shortened(miss: &str) -> String {
    const KEPT_AT_EACH_END: usize = 100;
    let start = miss.floor_char_boundary(KEPT_AT_EACH_END);
    let end = miss.ceil_char_boundary(miss.len().saturating_sub(KEPT_AT_EACH_END));
    printable(&if start < end { [&miss[..start], "…", &miss[end..]].concat() } else { miss.into() }).into_owned()
}

/// An accent may be a character of its own, as in text pasted from a PDF, and a model writes it as it likes.
fn composed(text: &str) -> String {
    text.nfc().collect()
}
