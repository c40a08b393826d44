use crate::Item;
use crate::look_alikes::{MUCH_ALIKE, look_alikes};
use crate::meaning::texts_of;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "look-alike-tools",
    group: RuleGroup::Context,
    severity: Severity::Warning,
    summary: "Two tools whose names and descriptions are so alike that a model could take one for the other.",
    fix: "Say in each description when to use it and not the other, or merge the two.",
    basis: Basis::Own,
    subject: Subject::Tools,
    check: Check::Listed(check),
};

/// A generated catalog is all look-alikes, and a finding on every tool would say nothing.
const MOST_PAIRS: usize = 5;
/// No host takes more tools than this, so comparing them is not worth its time.
const MOST_TOOLS: usize = 512;

fn check(listed: &Listed<'_>, hits: &mut Hits) {
    let tools = listed.tools().iter().filter(|tool| tool.is_for_model() && !tool.is_repeat);
    if listed.tools().len() > MOST_TOOLS {
        hits.cut_short = Some(format!("Tools are compared only in lists of up to {MOST_TOOLS}"));
        return;
    }
    let items: Vec<_> = tools.map(|tool| Item::uncounted("", tool.kind, &tool.key, tool.raw.json().text())).collect();
    let items: Vec<_> = items.iter().collect();
    let meanings = listed.meanings.map(|source| source.meanings_of(&texts_of(&items)));
    let alike = look_alikes(&items, meanings.as_ref().and_then(|meanings| meanings.as_ref().ok()));
    let why_not = meanings.and_then(Result::err).map(|why| format!(": {why}")).unwrap_or_default();
    hits.method = Some(format!("compared by {}{why_not}", alike.method));
    let pairs: Vec<_> = alike.pairs.iter().filter(|pair| pair.likeness >= MUCH_ALIKE).collect();
    for (pair, number) in pairs.iter().zip(1..=MOST_PAIRS) {
        let [Some(first), Some(second)] = pair.tools.each_ref().map(|tool| listed.lists.tool(&tool.name)) else {
            continue;
        };
        let words =
            if pair.words.is_empty() { String::new() } else { format!(". Both speak of {}", pair.words.join(", ")) };
        let (other, method) = (clip(&second.key, 80), alike.method);
        let more = if number == MOST_PAIRS && pairs.len() > number { ". There are more such pairs" } else { "" };
        let problem = format!("reads much like {other:?}, by {method}, and a model could confuse them{words}{more}");
        hits.on(first, "description", problem).about(second.kind, &second.key);
    }
}
