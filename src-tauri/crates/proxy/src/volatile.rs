//! Things in a system prompt that tend to change between requests. Each change misses the provider's prompt cache.

use std::sync::LazyLock;

use merak_wire::Json;
use regex::RegexSet;

const KINDS: [(&str, &str); 6] = [
    (
        "a date",
        r"\b\d{4}-\d\d-\d\d|\b\d\d?/\d\d?/\d{4}\b|\b(\d\d? )?(Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? (\d\d?[a-z]{0,2},? )?\d{4}\b",
    ),
    ("a time of day", r"(\b|T)\d\d?:\d\d(:\d\d| ?[AaPp][Mm]\b)"),
    ("a Unix time", r"\b1[5-9]\d{8}(\d{3})?\b"),
    ("a UUID", r"\b[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}\b"),
    ("a JSON Web Token", r"\beyJ[\w-]+\.[\w-]+\.[\w-]+"),
    ("a hex digest", r"\b[[:xdigit:]]{32,}\b"),
];

/// They name the kind and not the value, which may be a secret.
pub fn warnings(system: &[Json<'_>]) -> Vec<String> {
    static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
        RegexSet::new(KINDS.map(|(_, pattern)| format!("(?-u){pattern}"))).expect("the patterns are constants")
    });
    let prompt: Vec<_> = system.iter().filter_map(|part| part.string()).collect();
    let warning = |index: usize| {
        let (kind, _) = KINDS[index];
        format!(
            "The system prompt holds {kind}. Whenever that changes, the prompt cache misses: move it to a later message."
        )
    };
    PATTERNS.matches(&prompt.join("\n")).into_iter().map(warning).collect()
}
