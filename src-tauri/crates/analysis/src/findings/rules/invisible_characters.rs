use std::ops::RangeInclusive;

use merak_wire::text::counted;

use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "invisible-characters",
    group: RuleGroup::Context,
    severity: Severity::Warning,
    summary: "Characters in a definition or the instructions that a model reads and a person cannot see.",
    fix: "Remove them. They can hide instructions from whoever approves the tool.",
    basis: Basis::Own,
    subject: Subject::Lists,
    check: Check::Listed(check),
};

const TAGS: RangeInclusive<char> = '\u{e0000}'..='\u{e007f}';
/// The flags of England, Scotland and Wales are this and up to seven tags.
const FLAG: char = '\u{1f3f4}';

fn check(listed: &Listed<'_>, hits: &mut Hits) {
    if let Some(found) = invisible(listed.instructions()) {
        listed.on_instructions(hits, format_args!("holds {found}"));
    }
    for definition in listed.definitions() {
        let text = definition.raw.json().text();
        if text.is_ascii() && ![r"\u", r"\b", r"\f"].iter().any(|escape| text.contains(escape)) {
            continue;
        }
        let mut first = None;
        schemas::each_string(definition.raw.json(), "", &mut |path, text| {
            // A pattern may name such characters in order to forbid them.
            if first.is_none() && !path.ends_with(".pattern") {
                first = invisible(text).map(|found| (path.to_owned(), found));
            }
        });
        if let Some((path, found)) = first {
            hits.on(definition, &path, format_args!("holds in {path} {found}"));
        }
    }
}

fn invisible(text: &str) -> Option<String> {
    let letters: Vec<char> = text.chars().collect();
    let hidden: Vec<_> = (0..letters.len()).filter(|&at| is_hidden(&letters, at)).collect();
    let first = *hidden.first()?;
    let tags = hidden.iter().map(|&at| letters[at]).filter(|letter| TAGS.contains(letter));
    let spelled: String = tags.filter_map(|tag| char::from_u32(u32::from(tag) - u32::from(*TAGS.start()))).collect();
    let spelled = if spelled.is_empty() { spelled } else { format!(". They spell {:?}", clip(&spelled, 200)) };
    let count = counted(hidden.len(), "invisible character");
    Some(format!("{count}, starting with U+{:04X} at character {}{spelled}", u32::from(letters[first]), first + 1))
}

fn is_hidden(letters: &[char], at: usize) -> bool {
    let (before, after) = (at.checked_sub(1).map(|before| letters[before]), letters.get(at + 1).copied());
    let is_selector = |letter: char| matches!(letter, '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}');
    match letters[at] {
        '\n' | '\r' | '\t' => false,
        // Joiners and direction marks belong in emoji and in many scripts, but not within ASCII.
        '\u{200c}'..='\u{200f}' => {
            let is_idle = |letter: char| letter.is_ascii() || matches!(letter, '\u{200b}'..='\u{200f}');
            before.is_none_or(is_idle) && after.is_none_or(is_idle)
        }
        '\u{ad}' | '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{200b}' | '\u{3164}' | '\u{feff}'
        | '\u{ffa0}' => true,
        '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' => true,
        letter if TAGS.contains(&letter) => !letters[at.saturating_sub(7)..at].contains(&FLAG),
        letter if is_selector(letter) => before.is_some_and(is_selector),
        letter => letter.is_control(),
    }
}
