//! A result for people: its text as text, and a line for what a terminal cannot show.

use merak_wire::Json;

use crate::output::{self, ACCENT, DIM, PLAIN, styled};

pub fn print(result: Json<'_>) {
    let members = result.members();
    let entries: Vec<_> =
        ["content", "contents", "messages"].into_iter().flat_map(|list| members.items(list)).collect();
    entries.iter().copied().for_each(print_entry);
    match members.get("structuredContent") {
        Some(structured) if !entries.iter().any(|entry| repeats(*entry, structured)) => {
            output::line(&styled(DIM, "structuredContent:"));
            output::line(&styled(PLAIN, &structured.pretty()));
        }
        None if entries.is_empty() => drop(output::line(&styled(PLAIN, &result.pretty()))),
        _ => {}
    }
}

/// Whether a text block already says what the structured content does.
fn repeats(entry: Json<'_>, structured: Json<'_>) -> bool {
    let Some(text) = entry.get("text").and_then(Json::string) else { return false };
    let wraps_it = matches!(structured.members().0.as_slice(), [(_, only)] if only.plain() == text);
    wraps_it || Json::parse(&text).is_ok_and(|json| json.tokens().eq(structured.tokens()))
}

fn print_entry(entry: Json<'_>) {
    let members = entry.members();
    if let Some((role, content)) = members.string("role").zip(members.get("content")) {
        output::line(&styled(ACCENT, &format!("{role}:")));
        return print_entry(content);
    }
    if let Some(resource) = members.get("resource") {
        output::line(&styled(DIM, &format!("[resource {}]", resource.get("uri").map(Json::plain).unwrap_or_default())));
        return print_entry(resource);
    }
    let said = |key| members.string(key).unwrap_or_default();
    let shown = match (members.string("text"), members.get("data").or(members.get("blob"))) {
        (Some(text), _) => styled(PLAIN, text.strip_suffix('\n').unwrap_or(&text)),
        (None, Some(data)) => {
            let size = output::size(data.text().trim_matches(['"', '=']).len() as u64 * 3 / 4);
            styled(
                DIM,
                &format!("[{}, {size}; --json prints the data]", members.string("mimeType").unwrap_or("binary".into())),
            )
        }
        (None, None) if said("type") == "resource_link" => {
            styled(DIM, &format!("[link {} {}]", said("uri"), said("name")))
        }
        (None, None) => styled(PLAIN, &entry.pretty()),
    };
    output::line(&shown);
}
