//! The one place that decides what a secret is: by the name that it goes by, by where it stands, or by its shape.

mod assignments;
mod names;
mod private_keys;
mod sentences;
mod urls;
mod values;

use std::cmp::Reverse;
use std::ops::Range;

pub use self::names::is_secret_name;
pub(crate) use self::names::{Suspicion, last_word, suspicion};
pub(crate) use self::sentences::{in_sentences, may_be_in_json};
pub use self::values::is_key_like;
pub(crate) use self::values::{Distinctness, distinctness, looks_made_up};

/// Where a secret stands in a text, and what to call it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Found {
    pub range: Range<usize>,
    pub name: String,
}

/// What a text is for, which decides how readily a part of it is taken for a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Place {
    /// One word of a command line. No shell splits it, so a value in it may hold spaces.
    CommandWord,
    /// A variable, a header, a URL or a shell line.
    Setting,
    /// What a call passes to a server. Here `key` is mostly the key of a record, and text may be prose or code.
    Argument,
}

/// The secrets in the value of a variable or a header, or in a URL, in order.
pub fn in_setting(name: &str, value: &str) -> Vec<Found> {
    // This one only says where Merak keeps secrets.
    if name == "MERAK_SECRETS" { Vec::new() } else { in_value(name, value, Place::Setting) }
}

/// Such a value for a person to read, with a marker in place of each secret.
pub fn masked_setting(name: &str, value: &str) -> String {
    let mut shown = value.to_owned();
    for secret in in_setting(name, value).into_iter().rev() {
        shown.replace_range(secret.range, &format!("[masked:{}]", secret.name));
    }
    shown
}

/// The secrets in a string or number of a call's arguments, which stands under the member `name`.
pub fn in_argument(name: &str, value: &str) -> Vec<Found> {
    // Such as ETH, which a price is asked for.
    let is_symbol = name == "token" && value.len() <= 6 && value.bytes().all(|byte| byte.is_ascii_uppercase());
    if is_symbol { Vec::new() } else { in_value(name, value, Place::Argument) }
}

/// The secrets in one word of a command line, which follows the word `previous`.
pub fn in_command_word(previous: &str, word: &str) -> Vec<Found> {
    let flag = flag_name(previous).unwrap_or_default();
    if matches!(previous, "-c" | "-lc" | "-ec" | "/c" | "/C" | "-Command") && word.contains(' ') {
        in_value("", word, Place::Setting)
    } else if matches!(flag, "k" | "p" | "t") && is_key_like(word) {
        vec![Found { range: 0..word.len(), name: "key".into() }]
    } else if let Some(start) = password_after_user(word).filter(|_| matches!(flag, "u" | "user" | "proxy-user")) {
        vec![Found { range: start..word.len(), name: "password".into() }]
    } else {
        // A token may start with a dash, but so does the next flag.
        let is_next_flag = word.starts_with('-') && !is_key_like(word);
        in_value(if is_next_flag { "" } else { flag }, word, Place::CommandWord)
    }
}

/// curl takes `user:password`, and Docker `1000:1000` or `node:node`.
fn password_after_user(word: &str) -> Option<usize> {
    let (user, rest) = word.split_once(':')?;
    let is_group = rest == user || rest.bytes().all(|byte| byte.is_ascii_digit());
    (!is_group && !rest.starts_with("//") && !user.contains('$') && !values::is_stand_in(rest))
        .then_some(user.len() + 1)
}

/// `token` for `--token`. A flag that brings its own value names nothing that follows.
pub fn flag_name(word: &str) -> Option<&str> {
    let name = word.strip_prefix('-')?.trim_start_matches('-');
    name.chars().all(names::is_name_character).then_some(name)
}

fn in_value(name: &str, value: &str, place: Place) -> Vec<Found> {
    if is_named_secret(name, value, place) {
        return vec![Found { range: 0..value.len(), name: name.into() }];
    }
    let mut found = assignments::secrets(value, place);
    found.extend(urls::secrets(value, place));
    found.extend(values::known_shapes(value));
    found.retain(|secret| !values::is_stand_in(&value[secret.range.clone()]));
    without_overlaps(found)
}

fn is_named_secret(name: &str, value: &str, place: Place) -> bool {
    let is_suspect = match suspicion(name) {
        Suspicion::None => false,
        Suspicion::Possible => place != Place::Argument || is_key_like(value),
        Suspicion::Certain => true,
    };
    // Nothing expands a call's arguments, so a password there may well be "$ECRET1".
    let is_literal = place == Place::Argument && values::is_shell_variable(value);
    is_suspect && (is_literal || values::can_be_secret(name, value))
}

/// In order, with those that overlap joined under the name of the first.
pub(crate) fn without_overlaps(mut found: Vec<Found>) -> Vec<Found> {
    found.sort_by_key(|secret| (secret.range.start, Reverse(secret.range.end)));
    found.dedup_by(|later, earlier| {
        let overlaps = later.range.start < earlier.range.end;
        if overlaps {
            earlier.range.end = earlier.range.end.max(later.range.end);
        }
        overlaps
    });
    found
}

/// The longest stretches of `text` whose characters all pass `belongs`, each with its start.
pub(crate) fn runs(text: &str, belongs: impl Fn(char) -> bool) -> impl Iterator<Item = (usize, &str)> {
    let stretches = text.split(move |character| !belongs(character)).filter(|run| !run.is_empty());
    stretches.map(move |run| (run.as_ptr().addr() - text.as_ptr().addr(), run))
}
