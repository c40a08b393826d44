//! What stands in place of a secret: `[masked:NAME]`, or the string `"[masked:NAME as number]"` for a JSON number.

use super::layers::Hit;
use crate::json;
use crate::secrets::Found;

pub(super) const OPENING: &str = "[masked:";
const AS_NUMBER: &str = " as number";

/// `name` with only such characters as need no escape anywhere.
pub(super) fn safe_name(name: &str) -> String {
    let name = name.replace(|character| !is_name_character(character), "_");
    if name.is_empty() { "secret".into() } else { name }
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_')
}

pub(super) fn for_hit(hit: &Hit) -> String {
    if hit.is_number {
        escaped(&format!("\"{OPENING}{}{AS_NUMBER}]\"", hit.name), hit.depth)
    } else {
        format!("{OPENING}{}]", hit.name)
    }
}

pub(super) fn is_for_number(marker: &str) -> bool {
    marker.trim_end_matches(']').ends_with(AS_NUMBER)
}

/// `text` as it stands within so many JSON strings.
pub(super) fn escaped(text: &str, depth: usize) -> String {
    (0..depth).fold(text.into(), |text, _| json::escape(&text))
}

/// The markers in `text`, in order.
pub fn markers(text: &str) -> Vec<Found> {
    let marker = |start: usize| {
        let inside = &text[start + OPENING.len()..];
        let (name, rest) = inside.split_at(inside.find(|character| !is_name_character(character))?);
        let rest = rest.strip_prefix(AS_NUMBER).unwrap_or(rest).strip_prefix(']')?;
        (!name.is_empty()).then(|| Found { range: start..text.len() - rest.len(), name: name.into() })
    };
    memchr::memmem::find_iter(text.as_bytes(), OPENING).filter_map(marker).collect()
}
