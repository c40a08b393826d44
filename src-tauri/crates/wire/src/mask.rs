//! Keeping secrets out of captures: by the name that they travel under, and by value where the value is known.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use crate::{Channel, json};

/// Shorter values would match ordinary text, so they are masked by name only.
const SHORTEST_MASKED_VALUE: usize = 8;
const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Where a marker stands in a record's stored bytes, and for which secret.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct MaskedSpan {
    pub start: usize,
    pub end: usize,
    pub name: String,
}

#[derive(Debug, Default, Clone)]
pub struct Masker {
    /// Names and values, oldest first.
    secrets: Vec<(String, String)>,
    /// Every spelling of the secrets, and the name of each.
    spellings: Option<(AhoCorasick, Vec<String>)>,
}

impl Masker {
    pub fn learn(&mut self, secrets: impl IntoIterator<Item = (String, String)>) {
        for (name, value) in secrets {
            let name = name.replace(|character: char| !character.is_ascii_alphanumeric() && character != '-', "_");
            // Servers quote the token without its "Bearer".
            let credential = value.split_once(' ').filter(|_| name.to_lowercase().ends_with("authorization"));
            let credential = credential.map(|(_, token)| (format!("{name}-token"), token.trim().to_owned()));
            for secret in std::iter::once((name, value.clone())).chain(credential) {
                self.secrets.retain(|known| *known != secret);
                self.secrets.push(secret);
            }
        }
        let (names, patterns): (Vec<_>, Vec<_>) = (self.secrets.iter())
            .flat_map(|(name, value)| spellings(value).into_iter().map(move |spelling| (name.clone(), spelling)))
            .unzip();
        let searcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&patterns);
        self.spellings = searcher.ok().filter(|_| !names.is_empty()).map(|searcher| (searcher, names));
    }

    pub fn mask(&self, channel: Channel, bytes: Vec<u8>) -> (Vec<u8>, Vec<MaskedSpan>) {
        let mut found = if channel == Channel::Http { named_in_head(&bytes) } else { Vec::new() };
        if let Some((searcher, names)) = &self.spellings {
            found.extend(searcher.find_iter(&bytes).map(|hit| (hit.range(), names[hit.pattern()].clone())));
        }
        if found.is_empty() {
            return (bytes, Vec::new());
        }
        found.sort_by_key(|(range, _)| range.start);
        let (mut masked, mut spans, mut copied) = (Vec::with_capacity(bytes.len()), Vec::new(), 0);
        for (range, name) in found {
            if range.start >= copied {
                masked.extend_from_slice(&bytes[copied..range.start]);
                let start = masked.len();
                masked.extend_from_slice(format!("[masked:{name}]").as_bytes());
                spans.push(MaskedSpan { start, end: masked.len(), name });
            }
            copied = copied.max(range.end);
        }
        masked.extend_from_slice(&bytes[copied..]);
        (masked, spans)
    }

    pub fn mask_text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.mask(Channel::Note, text.into()).0).into_owned()
    }

    /// Puts the secrets back into a recorded frame. The error is the name of one that is not known.
    pub fn refill(&self, frame: &str) -> Result<String, String> {
        let mut parts = frame.split("[masked:");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (name, rest) = part.split_once(']').unwrap_or((part, ""));
            let (_, value) = self.secrets.iter().rfind(|(known, _)| known == name).ok_or(name)?;
            filled.extend([json::escape(value).as_str(), rest]);
        }
        Ok(filled)
    }
}

/// How a value can look on the wire: as it is, in JSON, in JSON within JSON, in a URL, and line by line on stderr.
fn spellings(value: &str) -> Vec<String> {
    if value.chars().count() < SHORTEST_MASKED_VALUE {
        return Vec::new();
    }
    let escaped = json::escape(value);
    let mut spellings = vec![
        value.to_owned(),
        json::escape(&escaped),
        json::ascii_only(&escaped),
        escaped.replace('/', "\\/"),
        utf8_percent_encode(value, URL_ESCAPED).to_string(),
        percent_decode_str(value).decode_utf8_lossy().into_owned(),
        escaped,
    ];
    spellings.extend(value.lines().filter(|line| line.len() >= 4 * SHORTEST_MASKED_VALUE).map(Into::into));
    spellings.sort();
    spellings.dedup();
    spellings
}

fn named_in_head(head: &[u8]) -> Vec<(Range<usize>, String)> {
    static HEADER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)\n([\w-]+): ([^\r\n]+)").expect("the pattern is fixed"));
    let mut found = named_values(&HEADER, head);
    found.extend(secrets_in_urls(head));
    found
}

/// The passwords and secret query values of any URLs in `text`, each with a name.
pub fn secrets_in_urls(text: &[u8]) -> Vec<(Range<usize>, String)> {
    static QUERY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?-u)[?&]([\w.-]+)=([^&#\s"]+)"#).expect("the pattern is fixed"));
    static PASSWORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)://[^/@:\s]*:([^/@\s]+)@").expect("the pattern is fixed"));
    // Most text holds no URL, and then the patterns need not even be compiled.
    if memchr::memchr2(b'?', b'@', text).is_none() {
        return Vec::new();
    }
    let passwords = PASSWORD.captures_iter(text).filter_map(|found| Some((found.get(1)?.range(), "password".into())));
    passwords.chain(named_values(&QUERY, text)).collect()
}

fn named_values(pattern: &Regex, text: &[u8]) -> Vec<(Range<usize>, String)> {
    (pattern.captures_iter(text))
        .filter_map(|found| Some((found.get(2)?.range(), String::from_utf8_lossy(&found[1]).replace('.', "_"))))
        .filter(|(_, name)| is_secret_name(name))
        .collect()
}

/// Whether a header, variable, flag or query field with this name usually holds a secret.
pub fn is_secret_name(name: &str) -> bool {
    const SECRET_WORDS: &[&str] = &["auth", "bearer", "jwt", "key", "pass", "pat", "sig", "signature"];
    const SECRET_ENDINGS: &[&str] = &[
        "accesskey",
        "apikey",
        "authorization",
        "cookie",
        "credential",
        "credentials",
        "passphrase",
        "passwd",
        "password",
        "privatekey",
        "secret",
        "secretkey",
        "token",
    ];
    // TOKEN_FILE and AUTH_URL say where a secret is, not what it is.
    const HARMLESS_LAST_WORDS: &[&str] = &[
        "dir", "enabled", "endpoint", "env", "file", "header", "host", "id", "limit", "method", "mode", "name", "path",
        "port", "prefix", "provider", "server", "sock", "store", "type", "uri", "url", "user", "username",
    ];
    let name = name.to_ascii_lowercase();
    let words: Vec<_> = name.split(|character: char| !character.is_ascii_alphanumeric()).collect();
    let is_secret = |word: &&str| SECRET_WORDS.contains(word) || SECRET_ENDINGS.iter().any(|end| word.ends_with(end));
    words.iter().any(is_secret) && !words.last().is_some_and(|word| HARMLESS_LAST_WORDS.contains(word))
}
