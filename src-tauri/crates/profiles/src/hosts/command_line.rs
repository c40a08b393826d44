//! A config's `command` that holds its arguments too. No shell reads it, so `#` and `\` are plain text.

use std::sync::LazyLock;

use merak_base::{Failure, Result};
use regex::Regex;

use super::variables::is_name;

pub(super) fn split(line: &str) -> Result<Vec<String>> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""([^"]*)"(?:\s|$)|'([^']*)'(?:\s|$)|\S+"#).expect("the pattern is fixed"));
    let refusal = |cause| Failure::usage(cause).fix("Give the program in command, and the rest in args, env and cwd.");
    let mut words = Vec::new();
    for found in WORD.captures_iter(line) {
        if let Some(quoted) = found.get(1).or(found.get(2)) {
            words.push(quoted.as_str().into());
            continue;
        }
        let word = &found[0];
        let sets_variable = words.is_empty() && word.split_once('=').is_some_and(|(name, _)| is_name(name));
        if sets_variable || matches!(word, "&&" | "|") {
            return Err(refusal("its command needs a shell, and servers are started without one"));
        }
        let has_quoted_part = word.split('=').any(|part| part.starts_with(['"', '\'']));
        if has_quoted_part || word.matches('"').count() % 2 == 1 {
            return Err(refusal("its command has quotes that do not enclose a whole argument"));
        }
        words.push(word.into());
    }
    Ok(words)
}
