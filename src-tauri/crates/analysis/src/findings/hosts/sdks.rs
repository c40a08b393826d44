//! What the official clients do when a server breaks the protocol. A test runs them against each of these faults.

use std::sync::LazyLock;

use merak_wire::{Finding, Severity, Side};
use regex::Regex;

use self::Reaction::{Copes, Fails, Unknown};
use super::{Aspect, Effect, Limit};

const MEASURED: &str = "2026-12";
const SDKS: [(&str, &str); 2] = [
    ("TypeScript SDK", "https://github.com/modelcontextprotocol/typescript-sdk"),
    ("Python SDK", "https://github.com/modelcontextprotocol/python-sdk"),
];
/// The Rust SDK's own types read the messages that these rules are about, and `rust-sdk-models` reports a refusal.
const READ_BY_RUST_MODELS: [&str; 4] = ["handshake", "list-shape", "bad-list-item", "invalid-schema"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reaction {
    /// It loses the connection, the list or the call.
    Fails,
    Copes,
    Unknown,
}

const OPTIONAL_IS_NULL: &str = r"\b(description|title|nextCursor|instructions|mimeType|annotations) is null";
const WRONG_SHAPE: &str = "is missing|and must be|has no array";

/// A rule, a pattern for the finding's message, and what each of [`SDKS`] does. The first row that matches counts.
const REACTIONS: &[(&str, &str, [Reaction; 2])] = &[
    ("stdout-noise", "", [Copes, Copes]),
    ("flawed-frame", "lacks", [Fails, Fails]),
    ("changed-id", "", [Copes, Copes]),
    ("unknown-id", "", [Copes, Copes]),
    ("answered-notification", "", [Copes, Copes]),
    ("content-type", "POST", [Fails, Fails]),
    ("handshake", OPTIONAL_IS_NULL, [Fails, Copes]),
    ("handshake", "initialize", [Fails, Fails]),
    ("list-shape", OPTIONAL_IS_NULL, [Fails, Copes]),
    ("list-shape", WRONG_SHAPE, [Fails, Fails]),
    ("bad-list-item", OPTIONAL_IS_NULL, [Fails, Copes]),
    ("bad-list-item", WRONG_SHAPE, [Fails, Fails]),
    ("invalid-schema", "at inputSchema", [Copes, Copes]),
    ("invalid-schema", "at outputSchema", [Fails, Fails]),
    ("result-shape", OPTIONAL_IS_NULL, [Fails, Copes]),
    ("result-shape", r"result\.content is missing", [Copes, Fails]),
    ("result-shape", "must be base64", [Fails, Copes]),
    ("result-shape", r"result\.content\b.*(is missing|and must be)", [Fails, Fails]),
    ("refused-ping", "", [Copes, Copes]),
    ("refused-capability", "", [Copes, Copes]),
    // The Python SDK opens with `server/discover`, which is an unknown method to a legacy server.
    ("unknown-method", "ended", [Copes, Unknown]),
    ("unknown-method", "", [Copes, Copes]),
    ("unknown-notification", "", [Copes, Copes]),
    ("unknown-cursor", "", [Copes, Copes]),
    ("string-id", "", [Copes, Copes]),
    ("claimed-revision", "claims 2025-11-25", [Fails, Unknown]),
    ("claimed-revision", "", [Copes, Copes]),
    ("sdk-connection", "", [Fails, Copes]),
    ("second-client", "", [Fails, Fails]),
    ("modern-only", "", [Fails, Copes]),
    ("app-resource-missing", "", [Copes, Copes]),
    ("app-mime-type", "", [Copes, Copes]),
];

fn reaction(host: &str, finding: &Finding) -> Reaction {
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        REACTIONS.iter().map(|(_, words, _)| Regex::new(words).expect("the patterns are fixed")).collect()
    });
    // Below an error, the rules about shapes report what clients know how to take.
    let is_measured =
        finding.side == Side::Server && (finding.severity == Severity::Error || finding.rule == "modern-only");
    let Some(sdk) = SDKS.iter().position(|(name, _)| *name == host).filter(|_| is_measured) else { return Unknown };
    let row =
        (0..REACTIONS.len()).find(|&row| REACTIONS[row].0 == finding.rule && PATTERNS[row].is_match(&finding.message));
    row.map_or(Unknown, |row| REACTIONS[row].2[sdk])
}

pub fn fails(host: &str, finding: &Finding) -> bool {
    reaction(host, finding) == Fails
}

pub fn copes(host: &str, finding: &Finding) -> bool {
    reaction(host, finding) == Copes || (host == "Rust SDK" && READ_BY_RUST_MODELS.contains(&finding.rule.as_str()))
}

/// One limit for each SDK and each rule with a finding that fails it.
pub fn limits() -> Vec<Limit> {
    let mut limits = Vec::new();
    for (sdk, (host, source)) in SDKS.into_iter().enumerate() {
        let mut rules: Vec<_> =
            REACTIONS.iter().filter(|(.., does)| does[sdk] == Fails).map(|(rule, ..)| *rule).collect();
        rules.dedup();
        limits.extend(rules.into_iter().map(|rule| Limit {
            host: host.into(),
            on: Aspect::Measured,
            most: 0,
            prefix: String::new(),
            allows: String::new(),
            rule: rule.into(),
            passes: Vec::new(),
            withholds: Vec::new(),
            effect: Effect::Fails,
            then: format!("clients fail over findings of `{rule}` that name them"),
            evidence: "measurement".into(),
            source: source.into(),
            date: MEASURED.into(),
        }));
    }
    limits
}
