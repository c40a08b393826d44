//! Finding, in calls that were made, the values that one result handed to a later call.

use std::collections::{HashMap, HashSet};

use merak_wire::Json;

/// Of a longer result, only the start is searched.
const MOST_RESULT_BYTES: usize = 256 << 10;
const LONGEST_VALUE: usize = 300;

/// The parts of a call that may hold a value, as JSON text.
pub struct MadeCall {
    pub arguments: String,
    pub result: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Handover {
    /// Indexes of calls.
    pub from: usize,
    pub to: usize,
    pub argument: String,
}

/// An argument is traced to the latest result that held its value without having been given it. A plain word or a
/// small number turns up anywhere by chance, and is not traced.
pub fn handovers(calls: impl IntoIterator<Item = MadeCall>) -> Vec<Handover> {
    let (mut found, mut givers) = (Vec::new(), HashMap::<String, usize>::new());
    for (to, call) in calls.into_iter().enumerate() {
        let mut given = HashSet::new();
        for (argument, value) in Json::leading(&call.arguments).map(Json::members).unwrap_or_default().0 {
            let values: Vec<String> = values(value).filter(|value| is_telling(value)).collect();
            let from = values.iter().filter_map(|value| givers.get(value)).max();
            found.extend(from.map(|&from| Handover { from, to, argument }));
            given.extend(values.iter().flat_map(|value| pieces(value)).map(str::to_owned));
        }
        let mut room = MOST_RESULT_BYTES;
        for value in Json::leading(&call.result).into_iter().flat_map(values) {
            let searched = &value[..value.floor_char_boundary(room)];
            let new = pieces(searched).filter(|piece| is_telling(piece) && !given.contains(*piece));
            givers.extend(new.map(|piece| (piece.to_owned(), to)));
            room -= searched.len();
        }
    }
    found
}

/// The strings and numbers in a value, without the keys of its objects.
fn values(json: Json<'_>) -> impl Iterator<Item = String> {
    let mut tokens = json.tokens().peekable();
    std::iter::from_fn(move || {
        loop {
            let token = tokens.next()?;
            if token.starts_with(|first: char| first == '"' || first.is_ascii_digit()) && tokens.peek() != Some(&":") {
                return Some(Json::leading(token).and_then(Json::string).unwrap_or_else(|| token.to_owned()));
            }
        }
    })
}

/// A text whole, its lines, and its words: an id often comes in prose, or in JSON within a string.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| letter.is_whitespace() || "\"'`,;=#()[]{}<>".contains(letter));
    [text].into_iter().chain(text.lines()).chain(words.map(|word| word.trim_matches(['.', ':'])))
}

fn is_telling(value: &str) -> bool {
    let shortest = if value.bytes().all(|byte| byte.is_ascii_digit()) { 3 } else { 2 };
    (shortest..=LONGEST_VALUE).contains(&value.len()) && !value.chars().all(char::is_lowercase)
}
