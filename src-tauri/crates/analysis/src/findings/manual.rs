//! The tables of `docs/findings.md`, made from the rules and the limits themselves.

use super::{Citation, RuleGroup, hosts, rules};

pub fn manual() -> String {
    let mut text = String::new();
    for &group in RuleGroup::ALL {
        text += &format!("### Rules: {group}\n\n| Rule | At most | Finds | Source |\n| --- | --- | --- | --- |\n");
        for rule in rules().filter(|rule| rule.group == group) {
            let source = rule.citation().map_or("[Host limits](#host-limits)".into(), link);
            text += &format!("| `{}` | {} | {} | {source} |\n", rule.id, rule.severity, rule.summary);
        }
        text += "\n";
    }
    text += "### Host limits\n\n| Limit | Effect | Evidence |\n| --- | --- | --- |\n";
    let mut limits: Vec<_> = hosts::all().iter().collect();
    limits.sort_by_key(|limit| &limit.host);
    for limit in limits {
        let evidence = link(Citation { title: format!("{}, {}", limit.evidence, limit.date), ..limit.citation() });
        text += &format!("| {} | {} | {evidence} |\n", limit.sentence().replace('_', "\\_"), limit.effect);
    }
    text
}

fn link(Citation { title, url }: Citation) -> String {
    url.map_or_else(|| title.clone(), |url| format!("[{title}]({url})"))
}
