use crate::Item;
use crate::look_alikes::look_alikes;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "look-alike-tools",
    group: RuleGroup::Context,
    severity: Severity::Warning,
    summary: "Two tools whose names and descriptions are so alike that a model could take one for the other.",
    fix: "Say in each description when to use it and not the other, or merge the two.",
    basis: Basis::Own,
    check: Check::Offer(check),
};

const CONFUSABLE: f32 = 0.8;
/// A generated catalog is all look-alikes, and a finding on every tool would say nothing.
const MOST_PAIRS: usize = 5;
/// No host takes more tools than this, so comparing them is not worth its time.
const MOST_TOOLS: usize = 512;

fn check(offer: &Offer<'_>, hits: &mut Hits) {
    let tools = offer.tools().iter().filter(|tool| tool.is_for_model() && !tool.is_repeat);
    if offer.tools().len() > MOST_TOOLS {
        return;
    }
    let items: Vec<_> = tools.map(|tool| Item::uncounted("", tool.kind, &tool.key, tool.raw.json().text())).collect();
    let alike = look_alikes(&items.iter().collect::<Vec<_>>());
    for pair in alike.pairs.iter().filter(|pair| pair.likeness >= CONFUSABLE).take(MOST_PAIRS) {
        let [Some(first), Some(second)] = pair.tools.each_ref().map(|tool| offer.lists.tool(&tool.name)) else {
            continue;
        };
        let words = pair.words.iter().take(5).map(String::as_str).collect::<Vec<_>>().join(", ");
        let problem = format!(
            "reads much like {:?}, and a model could confuse them. Both speak of {words}",
            clip(&second.key, 80)
        );
        hits.on(first, "description", problem).about(second.kind, &second.key);
    }
}
