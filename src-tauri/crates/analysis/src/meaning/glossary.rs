//! Words that software uses for the same thing. The model learned from everyday English, where a ticket is no issue,
//! and it finds `create_page` and `delete_page` much alike.

use std::collections::HashMap;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

/// Each is one thing to do. The first word stands for the others.
const ACTIONS: &[&str] = &[
    "search find lookup look query locate seek",
    "get fetch retrieve read show view load describe",
    "list enumerate",
    "create add new make insert",
    "update edit modify change patch amend alter",
    "delete remove erase destroy purge forget discard",
    "write save store persist",
    "send post publish deliver",
    "run execute exec invoke evaluate eval",
    "move rename relocate",
    "copy duplicate clone",
    "start begin launch",
    "stop halt kill terminate",
    "cancel abort void",
    "close resolve",
    "check validate verify",
    "calculate compute",
    "convert transform",
    "approve accept",
    "reject decline deny",
    "enable activate",
    "disable deactivate",
    "book reserve",
    "upload",
    "download",
    "import",
    "export",
    "push",
    "merge",
    "pause",
    "resume",
    "encode",
    "decode",
    "encrypt",
    "decrypt",
    "login",
    "logout",
];

const THINGS: &[&str] = &[
    "issue ticket bug defect",
    "user member person people",
    "customer client",
    "employee staff",
    "organization organisation org company",
    "directory folder dir",
    "document doc article",
    "email mail",
    "message msg",
    "comment remark feedback",
    "image picture photo",
    "task todo",
    "event meeting appointment",
    "note memo",
    "order purchase",
    "invoice bill",
    "repository repo",
    "database db",
    "record row entry",
    "label tag",
    "url uri",
    "website site webpage",
    "setting config configuration preference",
    "information info detail metadata",
];

struct Entry {
    usual_word: &'static str,
    is_action: bool,
}

static BY_STEM: LazyLock<HashMap<String, Entry>> = LazyLock::new(|| {
    let lines = ACTIONS.iter().map(|line| (line, true)).chain(THINGS.iter().map(|line| (line, false)));
    let entries = lines.flat_map(|(line, is_action)| {
        let usual_word = line.split(' ').next().unwrap_or_default();
        line.split(' ').map(move |word| (stem(word), Entry { usual_word, is_action }))
    });
    entries.collect()
});

pub fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// The same for all words that mean one thing: `tickets` and `bug` give the stem of `issue`.
pub fn concept(word: &str) -> String {
    let own = stem(word);
    BY_STEM.get(&own).map_or(own, |entry| stem(entry.usual_word))
}

/// What a verb does, in its usual word.
pub fn action(word: &str) -> Option<&'static str> {
    BY_STEM.get(&stem(word)).filter(|entry| entry.is_action).map(|entry| entry.usual_word)
}
