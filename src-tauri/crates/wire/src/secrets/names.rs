//! What the name of a variable, header, flag, query field or member says about its value.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Suspicion {
    None,
    /// Such as `key` or `token_prod`: a secret among settings, but often something else among a call's arguments.
    Possible,
    Certain,
}

/// These count at the end of a word too, as in PGPASSWORD.
const SECRET_ENDINGS: &str = "accesskey apikey authorization cookie credential credentials passcode passphrase passwd \
    password privatekey pwd secret secretkey token";
const SECRET_WORDS: &str = "bearer jwt pass pw";
const DOUBTFUL_WORDS: &str = "apikeys auth cookies creds key keys passwords pat secrets sig signature tokens";
const KINDS_OF_SECRET_KEY: &str =
    "access account admin api app auth client encryption license master private secret service signing subscription";
const KINDS_OF_OPEN_KEY: &str = "cache config foreign idempotency issue partition project public sort";
const KINDS_OF_OPEN_TOKEN: &str =
    "cancellation completion continuation cursor input next output page pagination progress prompt resume sync total";
/// `--no-auth` is a switch, and MAX_TOKENS a number.
const HARMLESS_FIRST_WORDS: &str = "allow disable enable has ignore is max min no num require skip without";
/// TOKEN_FILE and AUTH_URL say where a secret is, not what it is.
const HARMLESS_LAST_WORDS: &str = "budget count dir domain enabled endpoint env expiry file header helper host id \
    length limit method mode name path port prefix provider scheme scope scopes server size sock stdin store timeout ttl \
    type uri url user username";
/// These leave the meaning to the word before them.
const EMPTY_LAST_WORDS: &str = "again b base confirm confirmation string value";

/// Whether a variable, header, flag or query field with this name usually holds a secret.
pub fn is_secret_name(name: &str) -> bool {
    suspicion(name) != Suspicion::None
}

pub(crate) fn suspicion(name: &str) -> Suspicion {
    let words = words(name);
    let (Some(first), Some(last)) = (words.first(), words.last()) else { return Suspicion::None };
    // Vault's "secret ID" is the password of a login.
    if matches!(&words[..], [.., secret, id] if secret == "secret" && id == "id") {
        return Suspicion::Possible;
    }
    if lists(HARMLESS_FIRST_WORDS, first) || lists(HARMLESS_LAST_WORDS, last) {
        return Suspicion::None;
    }
    let of_word = |index: usize| {
        let before = index.checked_sub(1).map_or("", |before| &words[before]);
        let most = if index + 1 == words.len() { Suspicion::Certain } else { Suspicion::Possible };
        suspicion_of_word(before, &words[index]).min(most)
    };
    (0..words.len()).map(of_word).max().unwrap_or(Suspicion::None)
}

fn suspicion_of_word(before: &str, word: &str) -> Suspicion {
    match word {
        "key" | "keys" if lists(KINDS_OF_SECRET_KEY, before) => Suspicion::Certain,
        "key" | "keys" if lists(KINDS_OF_OPEN_KEY, before) => Suspicion::None,
        "token" | "tokens" if lists(KINDS_OF_OPEN_TOKEN, before) => Suspicion::None,
        _ if word.strip_suffix("token").is_some_and(|kind| lists(KINDS_OF_OPEN_TOKEN, kind)) => Suspicion::None,
        _ if lists(SECRET_WORDS, word) || SECRET_ENDINGS.split(' ').any(|end| word.ends_with(end)) => {
            Suspicion::Certain
        }
        _ if lists(DOUBTFUL_WORDS, word) => Suspicion::Possible,
        _ => Suspicion::None,
    }
}

pub(crate) fn last_word(name: &str) -> String {
    words(name).pop().unwrap_or_default()
}

/// The words of `API_KEY_2`, `x-api-key` or `apiKey`, in lower case and without digits.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(name.len() + 4);
    let mut previous = ' ';
    for character in name.chars() {
        if previous.is_ascii_lowercase() && character.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if character.is_ascii_alphabetic() { character.to_ascii_lowercase() } else { ' ' });
        previous = character;
    }
    let mut words: Vec<String> = spaced.split_whitespace().map(Into::into).collect();
    while words.pop_if(|last| lists(EMPTY_LAST_WORDS, last)).is_some() {}
    words
}

pub(super) fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

pub(super) fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-' | '.')
}
