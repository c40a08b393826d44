use std::sync::LazyLock;

use chrono::NaiveDate;
use regex::{Captures, Regex};

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "volatile-definition",
    group: RuleGroup::Context,
    severity: Severity::Warning,
    summary: "A timestamp or an id in a tool or the instructions. It changes the prompt, and so empties its cache.",
    fix: "Keep definitions the same from one connection to the next. Return such values from a tool.",
    basis: Basis::Own,
    subject: Subject::Tools,
    check: Check::Listed(check),
};

const NEAR_SECONDS: i64 = 36 * 3600;

static VOLATILE: LazyLock<Regex> = LazyLock::new(|| {
    let date = r"(?<date>\d{4}-\d\d-\d\d)(?<time>[T ]\d\d:\d\d(?::\d\d)?)?";
    let (epoch, uuid) = (r"(?<epoch>\d{10})(?:\d{3})?\b", r"(?<uuid>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})");
    Regex::new(&format!(r"(?i-u)\b(?:{uuid}|{date}|{epoch})")).expect("the pattern is fixed")
});
static EXAMPLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)\be\.g\b|\bex[:.]|example|such as|\blike\b|format|\biso\b|rfc ?3339|for instance")
        .expect("the pattern is fixed")
});

fn check(listed: &Listed<'_>, hits: &mut Hits) {
    let now = listed.lists.time / 1_000_000;
    if let Some((problem, severity)) = volatile(listed.instructions(), "", now) {
        listed.on_instructions(hits, problem).only(severity);
    }
    for tool in listed.tools().iter().filter(|tool| VOLATILE.is_match(tool.raw.json().text())) {
        let mut found = None;
        // Hosts give a model no other member.
        for (member, value) in
            ["name", "description", "inputSchema"].into_iter().filter_map(|member| Some((member, tool.get(member)?)))
        {
            schemas::each_string(value, member, &mut |path, text| {
                let here = volatile(text, path, now).map(|(problem, severity)| (severity, path.to_owned(), problem));
                found = found.take().max(here);
            });
        }
        if let Some((severity, path, problem)) = found {
            hits.on(tool, &path, format_args!("{problem}, in {path}")).only(severity);
        }
    }
}

/// The present time is sure to change. Another time or an id may be there to stay, most of all as an example.
fn volatile(text: &str, path: &str, now: i64) -> Option<(String, Severity)> {
    let is_example =
        || EXAMPLE.is_match(text) || [".example", ".pattern", ".enum", ".const"].iter().any(|key| path.contains(key));
    let judge = |found: Captures<'_>| {
        let midday =
            |date: &str| Some(NaiveDate::parse_from_str(date, "%F").ok()?.and_hms_opt(12, 0, 0)?.and_utc().timestamp());
        let time = found
            .name("date")
            .and_then(|date| midday(date.as_str()))
            .or_else(|| found.name("epoch")?.as_str().parse().ok());
        let (what, severity) = match time {
            Some(time) if (time - now).abs() <= NEAR_SECONDS => ("the present time", Severity::Warning),
            Some(_) if found.name("time").is_some() && !is_example() => ("a timestamp", Severity::Info),
            None if found.name("uuid").is_some() && !is_example() => ("an id", Severity::Info),
            _ => return None,
        };
        Some((format!("holds {what}, {}", &found[0]), severity))
    };
    VOLATILE.captures_iter(text).filter_map(judge).max_by_key(|(_, severity)| *severity)
}
