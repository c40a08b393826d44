//! What is left of a text without its numbers, times and ids, so that two reports of the same event compare equal.

use indexmap::IndexSet;

const MASK: char = '#';

/// Appends the template of `text`: `GET /users/81 took 3.5ms` gives `GET /users/# took #`.
pub fn write_template(text: &str, template: &mut String) {
    let mut rest = text;
    while !rest.is_empty() {
        let (between, tail) = split_before(rest, |byte| byte.is_ascii_alphanumeric());
        let (word, tail) = split_before(tail, |byte| !byte.is_ascii_alphanumeric());
        let stem = stem_of(word);
        // The parts of a time, an address or a UUID make one mask.
        let continues_mask = stem == Some("") && template.ends_with(MASK) && matches!(between, "-" | ":" | "." | ",");
        if !continues_mask {
            // Columns are padded to the width of their numbers.
            for character in between.chars() {
                if character != ' ' || !template.ends_with(' ') {
                    template.push(character);
                }
            }
            template.push_str(stem.unwrap_or(word));
            template.extend(stem.map(|_| MASK));
        }
        rest = tail;
    }
}

fn split_before(text: &str, is_wanted: impl Fn(u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().position(is_wanted).unwrap_or(text.len()))
}

/// The part of a word that stays before its mask, as `worker` of `worker12`. `None` for a plain word.
fn stem_of(word: &str) -> Option<&str> {
    const CALENDAR: &str = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon Tue Wed Thu Fri Sat Sun";
    let is_of_date = word.len() == 3 && word.as_bytes()[0].is_ascii_uppercase() && CALENDAR.contains(word);
    if is_of_date || (word.len() >= 4 && word.bytes().all(|byte| byte.is_ascii_hexdigit())) {
        return Some("");
    }
    let (stem, number) = word.split_at(word.bytes().position(|byte| byte.is_ascii_digit())?);
    let is_numbered_word = stem.len() >= 3 && stem[1..].bytes().all(|byte| byte.is_ascii_lowercase());
    Some(if is_numbered_word && number.bytes().all(|byte| byte.is_ascii_digit()) { stem } else { "" })
}

/// Numbers distinct texts in order of first appearance, and counts them.
#[derive(Default)]
pub struct Tally {
    texts: IndexSet<Box<str>, foldhash::fast::RandomState>,
    pub counts: Vec<usize>,
}

impl Tally {
    pub fn add(&mut self, text: &str) -> usize {
        let id = self.texts.get_index_of(text).unwrap_or_else(|| {
            self.counts.push(0);
            self.texts.insert_full(text.into()).0
        });
        self.counts[id] += 1;
        id
    }

    pub fn text(&self, id: usize) -> &str {
        &self.texts[id]
    }
}
