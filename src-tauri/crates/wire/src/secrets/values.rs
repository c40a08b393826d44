//! What a value says about itself.

use super::names::{Suspicion, is_name_character, last_word, lists, suspicion};
use super::{Found, private_keys, runs};

const SWITCHES: &str = "auto basic bearer disabled enabled false no none null oauth oauth2 off on optional required \
    true undefined yes";
/// How well-known issuers start their keys.
const KEY_PREFIXES: &str = "AIza AKIA ASIA gho_ ghp_ ghr_ ghs_ ghu_ github_pat_ glpat- gsk_ hf_ lin_api_ napi_ npm_ \
    ntn_ pplx- pypi- rk_live_ sbp_ shpat_ sk- sk_ xapp- xoxb- xoxp- ya29.";
pub(super) const SHORTEST_RANDOM_RUN: usize = 16;

/// How surely a secret can be told from other text, once its value is known.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Distinctness {
    /// `postgres` or `12345678`, which any text may hold.
    Word,
    /// `read-only` or `hunter2`, which a server could have among its names.
    Phrase,
    /// What nobody writes by chance.
    Unique,
}

pub(crate) fn distinctness(value: &str) -> Distinctness {
    let length = value.chars().count();
    let is_word = value.chars().all(char::is_alphabetic) && !value.chars().skip(1).any(char::is_uppercase)
        || value.chars().all(char::is_uppercase);
    let is_number = value.chars().all(|character| character.is_ascii_digit());
    let is_part_of_name = |part: &str| {
        let stem = part.trim_end_matches(|character: char| character.is_ascii_digit());
        let is_short = part.len() <= 5 && part.chars().all(char::is_alphanumeric);
        is_short || (stem.chars().all(char::is_alphabetic) && part.len() - stem.len() <= 4)
    };
    if length < 6 || (is_word && length < 14) || (is_number && length < 16) {
        Distinctness::Word
    } else if length < 8 || (length < 20 && value.split(['-', '_', '.', '/', ' ']).all(is_part_of_name)) {
        Distinctness::Phrase
    } else {
        Distinctness::Unique
    }
}

/// Whether this looks like a key that a machine made: one word, with a long run of letters and digits in it.
pub fn is_key_like(value: &str) -> bool {
    let is_random = |(_, run): (usize, &str)| run.len() >= SHORTEST_RANDOM_RUN && mixes_letters_and_digits(run);
    value.chars().all(|character| character.is_ascii_alphanumeric() || "_-+=~".contains(character))
        && runs(value, |character| character.is_ascii_alphanumeric()).any(is_random)
}

pub(super) fn mixes_letters_and_digits(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit()) && text.bytes().any(|byte| byte.is_ascii_alphabetic())
}

/// Whether a token is a credential. A lexer, a design system and a blockchain have their tokens too, and those are data.
pub fn looks_made_up(value: &str) -> bool {
    let is_uuid = value.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    let has_random_run = value.split(|character: char| !character.is_ascii_alphanumeric()).any(is_key_like);
    (is_uuid || has_random_run) && !value.starts_with("0x") && !value.contains(' ')
}

/// Even under a secret's name, a switch, a small number, a file's path and a reference are none.
pub(super) fn can_be_secret(name: &str, value: &str) -> bool {
    let most_digits = if suspicion(name) == Suspicion::Certain { 3 } else { 5 };
    let is_small_number = value.len() <= most_digits && value.bytes().all(|byte| byte.is_ascii_digit());
    let is_location = match last_word(name).as_str() {
        // The shell's own variables for the working folder.
        _ if matches!(name, "PWD" | "OLDPWD") => value.starts_with('/') || is_path(value),
        word => !word.contains("pass") && is_path(value),
    };
    // AUTH_ISSUER is an address, which may still hold a secret as any other does.
    let is_address = suspicion(name) == Suspicion::Possible && value.starts_with("http") && value.contains("://");
    !(is_small_number || is_location || is_address || lists(SWITCHES, value) || is_stand_in(value))
}

fn is_path(value: &str) -> bool {
    // A key in base64 may start with a slash too, but not with a folder's name.
    let first_folder = value.strip_prefix('/').and_then(|rest| rest.split('/').next());
    let is_plain = |folder: &str| folder.len() >= 3 && folder.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    first_folder.is_some_and(is_plain)
        || ["./", "../", "~/", ".\\"].iter().any(|start| value.starts_with(start))
        || matches!(value.as_bytes(), [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic())
}

/// Whether this only says where a secret is or was, as `Bearer ${TOKEN}` and `[masked:TOKEN]` do.
pub(super) fn is_stand_in(value: &str) -> bool {
    let value = ["Bearer ", "Basic "].iter().find_map(|scheme| value.strip_prefix(scheme)).unwrap_or(value);
    let in_braces = value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
    // A saved call takes a value from an earlier one as {{name}}.
    let is_kept_name = |name: &str| name.trim().chars().all(is_name_character);
    value.is_empty()
        || ["${secret:", "${blank:", "[masked:"].iter().any(|opening| value.contains(opening))
        || in_braces.is_some_and(|inner| !inner.trim_end_matches(":-").contains(":-") && !inner.contains('}'))
        || value.starts_with("$(")
        || value
            .split_once("{{")
            .and_then(|(_, rest)| rest.split_once("}}"))
            .is_some_and(|(name, _)| is_kept_name(name))
        || is_shell_variable(value)
}

/// `$TOKEN` or `%TOKEN%`.
pub(super) fn is_shell_variable(value: &str) -> bool {
    value.strip_prefix('$').or_else(|| value.strip_prefix('%')?.strip_suffix('%')).is_some_and(|name| {
        name.starts_with(|first: char| first.is_ascii_uppercase())
            && name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
    })
}

/// Each find of [`known_shapes`] has one of these at or just before its start.
pub(super) fn starts_of_shapes() -> impl Iterator<Item = &'static str> {
    KEY_PREFIXES.split(' ').chain(["Bearer ", "eyJ"]).chain(private_keys::LABEL_ENDS)
}

/// The secrets that need no name: keys of well-known issuers, JSON web tokens, bearer tokens and private keys.
pub(super) fn known_shapes(text: &str) -> Vec<Found> {
    let mut found = Vec::new();
    for (start, run) in runs(text, is_name_character).filter(|(_, run)| run.len() >= SHORTEST_RANDOM_RUN) {
        let run = run.trim_end_matches('.');
        let length = if text[..start].ends_with("Bearer ") && mixes_letters_and_digits(run) {
            let mut words =
                runs(&text[start..], |character| is_name_character(character) || "+/=~".contains(character));
            words.next().map_or(0, |(_, word)| word.trim_end_matches('.').len())
        } else if is_issued_key(run) || (run.starts_with("eyJ") && run.split('.').count() == 3) {
            run.len()
        } else {
            continue;
        };
        found.push(Found { range: start..start + length, name: "token".into() });
    }
    found.extend(private_keys::find(text));
    found
}

fn is_issued_key(run: &str) -> bool {
    let Some(prefix) = KEY_PREFIXES.split(' ').find(|prefix| run.starts_with(prefix)) else { return false };
    match prefix {
        // Without a separator, only the length tells these from a piece of base64.
        "AKIA" | "ASIA" => {
            run.len() == 20 && run.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
        }
        "AIza" => run.len() == 39,
        _ => run[prefix.len()..].split('.').any(is_key_like),
    }
}
