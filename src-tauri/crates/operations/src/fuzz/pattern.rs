//! A short string that a schema's `pattern` matches.

use regex_syntax::hir::{Class, Hir, HirKind};

const MOST_BYTES: usize = 10_000;

/// What may repeat does so `repeats` times, within its bounds. Nothing for a pattern that looks around.
pub fn text_matching(pattern: &str, repeats: u32) -> Option<String> {
    let mut text = String::new();
    write(&regex_syntax::parse(pattern).ok()?, repeats, &mut text)?;
    Some(text)
}

fn write(part: &Hir, repeats: u32, text: &mut String) -> Option<()> {
    match part.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => *text += std::str::from_utf8(&literal.0).ok()?,
        HirKind::Class(Class::Unicode(class)) => {
            let holds = |letter: &char| class.iter().any(|range| (range.start()..=range.end()).contains(letter));
            text.push(['a', '1', 'A'].into_iter().find(holds).or(class.iter().next().map(|range| range.start()))?);
        }
        HirKind::Class(Class::Bytes(class)) => text.push(class.iter().next()?.start().into()),
        HirKind::Repetition(repetition) => {
            let before = text.len();
            for _ in 0..repeats.max(repetition.min).min(repetition.max.unwrap_or(u32::MAX)) {
                write(&repetition.sub, repeats, text)?;
                if text.len() == before {
                    break;
                }
            }
        }
        HirKind::Capture(group) => write(&group.sub, repeats, text)?,
        HirKind::Concat(parts) => parts.iter().try_for_each(|part| write(part, repeats, text))?,
        HirKind::Alternation(choices) => write(choices.first()?, repeats, text)?,
    }
    (text.len() <= MOST_BYTES).then_some(())
}
