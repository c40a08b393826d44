//! A config's `command` that holds its arguments too. No shell reads it, so `#` and `\` are plain text.

use std::sync::LazyLock;

use merak_base::{Failure, Result};
use regex::Regex;

use super::variables::is_name;

pub(super) fn split(line: &str) -> Result<Vec<String>> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"([\w.-]+=)?(?:"([^"]*)"|'([^']*)')(?:\s|$)|\S+"#).expect("the pattern is fixed")
    });
    let refusal = |cause| Failure::usage(cause).fix("Give the program in command, and the rest in args, env and cwd.");
    let mut words = Vec::new();
    for found in WORD.captures_iter(line) {
        let word = &found[0];
        let sets_variable = words.is_empty() && word.split_once('=').is_some_and(|(name, _)| is_name(name));
        let escapes_space = word.contains('/') && word.ends_with('\\');
        if sets_variable || escapes_space || matches!(word, "&&" | "|") {
            return Err(refusal("its command needs a shell, and servers are started without one"));
        }
        if let Some(quoted) = found.get(2).or(found.get(3)) {
            words.push(format!("{}{}", found.get(1).map_or("", |name| name.as_str()), quoted.as_str()));
        } else if word.split('=').any(|part| part.starts_with(['"', '\''])) || word.matches('"').count() % 2 == 1 {
            return Err(refusal("its command has quotes that do not enclose a whole argument or value"));
        } else {
            words.push(word.into());
        }
    }
    Ok(words)
}
