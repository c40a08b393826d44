//! Secrets within prose, as in "Your API key is …".

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Match, MatchKind};
use regex::Regex;

use super::names::{Suspicion, is_name_character, last_word, suspicion};
use super::values::{self, SHORTEST_RANDOM_RUN, looks_made_up};
use super::{Found, private_keys, without_overlaps};

const ENDS_OF_NAMES: [&str; 15] = [
    "oken",
    "OKEN",
    "ecret",
    "ECRET",
    "assword",
    "ASSWORD",
    "assphrase",
    "ASSPHRASE",
    "_key",
    "-key",
    " key",
    "Key",
    "KEY",
    "apikey",
    "JWT",
];
/// How many bytes after a cue the quick look reads.
const REACH: usize = 200;

/// The ends of names, and then the starts of known shapes.
static CUES: LazyLock<AhoCorasick> = LazyLock::new(|| {
    // Up to 64 words and this kind of match get the vectorised searcher, which is a hundred times as fast.
    let words = ENDS_OF_NAMES.into_iter().chain(values::starts_of_shapes());
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(words).expect("the words are fixed")
});

/// What may stand between a name and its value. Any other word, as in "token ID", makes it the name of something else.
static VALUE_AFTER_A_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x-u) ^ [*`'"]{0,3}
        (?: \ for (?: \ [\w@.'"-]{1,32} ){1,3} )?
        (?: \ \( (?<remark> [\w\ ,.:-]{1,40} ) \) (?: : | \ is:? ) [\s*`'"]{1,12}
          | (?: \ (?: is | was | has | been | now | value | set\ to | successfully | [a-z]{2,12}ed ) ){0,4}
            (?: \ ?[:=] [\s*`'"]{0,12} | \ is \r?\n [\s*`'"]{0,12} | \ [*`'"]{0,3} ) )
        (?<value> (?: \d{1,12} [:|] )? [\w+/~-] [\w+/~.%-]{14,} [\w+/~-] ={0,2} )
        (?<rest_of_password> (?: [\w+/~.%!\#$@^&*?-]* [\w+/~%\#$@^&-] )? )"#;
    Regex::new(pattern).expect("the pattern is fixed")
});

/// As `OAuth2AccessToken` or `bip39Input.value`.
static CAMEL_CASE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)^[A-Z]{0,2}[a-z]{2,}\d{0,3}(?:[A-Z][a-z]{2,}\d{0,3})+(?:\.|$)").expect("the pattern is fixed")
});

const ENDS_OF_CODE_NAMES: [char; 7] = [')', ',', ';', '=', '|', '{', '>'];

static AFTER_A_PASSWORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)@(?:localhost|[a-z0-9-]+(?:\.[a-z0-9-]+)+)\b|&[a-z_]+=").expect("the pattern is fixed")
});

fn ends_a_name(text: &str, cue: Match) -> bool {
    cue.pattern().as_usize() < ENDS_OF_NAMES.len() && !text[cue.end()..].starts_with(char::is_alphanumeric)
}

/// A quick look at JSON as it is spelled: whether it may hold a secret in a sentence, or under a member's name.
pub(crate) fn may_be_in_json(json: &str) -> bool {
    CUES.find_iter(json).any(|cue| {
        let (before, after) = (&json.as_bytes()[..cue.start()], &json.as_bytes()[cue.end()..]);
        let starts_a_shape = cue.pattern().as_usize() >= ENDS_OF_NAMES.len()
            && (!before.last().is_some_and(u8::is_ascii_alphanumeric) || before.iter().rev().nth(1) == Some(&b'\\'));
        let has_random_word = || {
            let mut words = after[..after.len().min(REACH)].split(|byte| b" \",:".contains(byte));
            words.any(|word| word.len() >= SHORTEST_RANDOM_RUN && word.iter().any(u8::is_ascii_digit))
        };
        let may_have_value = || matches!(after.first(), Some(b'"' | b'\\')) || has_random_word();
        private_keys::LABEL_ENDS.contains(&&json[cue.range()])
            || ((starts_a_shape || ends_a_name(json, cue)) && may_have_value())
    })
}

/// The values of a known shape, and the made-up ones that follow a secret's name, in order.
pub(crate) fn in_sentences(text: &str) -> Vec<Found> {
    let names = CUES.find_iter(text).filter(|cue| ends_a_name(text, *cue));
    let named = names.filter_map(|cue| after_name(text, cue.end()));
    without_overlaps(named.chain(values::known_shapes(text)).collect())
}

fn after_name(text: &str, end: usize) -> Option<Found> {
    let after = &text[end..];
    let groups = VALUE_AFTER_A_NAME.captures(after)?;
    let start = groups.name("value")?.start();
    // An escaped & starts the next field of a query.
    let value = groups["value"].split("%26").next().filter(|value| looks_made_up(value))?;
    let before_name = text[..end].trim_end_matches(is_name_character);
    let name = text[before_name.len()..end].trim_start_matches(['-', '.']);
    // The word before tells an API key from a cache key. "The" keeps it from being read as the "is" of `is_token`.
    let kind = before_name.strip_suffix(' ').and_then(|before| before.rsplit(' ').next()).unwrap_or_default();
    let remarked = |remark: regex::Match<'_>| suspicion(&format!("the {kind} {name} {}", remark.as_str()));
    let is_secret = suspicion(&format!("the {kind} {name}")) == Suspicion::Certain
        && groups.name("remark").map(remarked) != Some(Suspicion::None)
        && !is_code(name, &after[..start], value, &after[start + value.len()..])
        && values::can_be_secret(name, value);
    // In a URL's query, punctuation ends a password.
    let is_field = after[..start].ends_with('=') && name.contains(char::is_lowercase);
    let goes_on = last_word(name).contains("pass") && !(is_field && before_name.ends_with(['?', '&']));
    let rest = groups.name("rest_of_password")?;
    let value_end = match (goes_on, is_field) {
        (false, _) => start + value.len(),
        (true, true) => rest.start() + password_length(&after[rest.start()..], rest.len()),
        (true, false) => rest.end(),
    };
    is_secret.then(|| Found { range: end + start..end + value_end, name: name.into() })
}

/// Of the first `most` bytes, those before a host or the next field of a form.
fn password_length(rest: &str, most: usize) -> usize {
    AFTER_A_PASSWORD.find(&rest[..rest.floor_char_boundary(most + 1)]).map_or(most, |after| after.start().min(most))
}

/// Whether the value is the name of a type, a function or a variable. A password may hold the word "password" too.
fn is_code(name: &str, separator: &str, value: &str, following: &str) -> bool {
    let goes_on_as_code = value.contains('.') || following.trim_start_matches(' ').starts_with(ENDS_OF_CODE_NAMES);
    let is_declared = [": ", " = "].contains(&separator) && value.to_lowercase().contains(&last_word(name));
    CAMEL_CASE.is_match(value) && (following.starts_with(['(', '<', '[']) || (is_declared && goes_on_as_code))
}
