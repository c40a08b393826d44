use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "lone-surrogate",
    group: RuleGroup::Hosts,
    severity: Severity::Warning,
    summary: "Half a surrogate pair in a string, as is left when text is cut in the middle of an emoji.",
    fix: "Cut text between characters, not between UTF-16 units. In JavaScript, call toWellFormed() on it.",
    basis: Basis::HostLimits,
    subject: Subject::Messages,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    let (frame, asked, label) = match &event.what {
        What::Reply(Reply { frame, asked: Some(asked), .. }) => (*frame, Some(asked), asked.label()),
        What::Frame(frame) if frame.text.text().contains("\\u") => match frame.text.get("method") {
            Some(method) => (frame.text, None, clip(&method.plain(), 80).into()),
            None => return,
        },
        _ => return,
    };
    let Some(offset) = first_lone_surrogate(frame.text()) else { return };
    let (path, escape) = (path_to(frame, offset), &frame.text()[offset..offset + ESCAPE_LENGTH]);
    let hit = hits.add(format!("In {label}, {path} holds {escape}, which is half a character"));
    hit.at(format!("{label}: {path}")).by(event.sender()).fold(format!("{label} {}", schemas::without_indexes(&path)));
    if event.sender() == Direction::In {
        hit.limit(hosts::limits(Aspect::LoneSurrogate));
    }
    if let Some(asked) = asked {
        asked.claim(hit);
    }
}

const ESCAPE_LENGTH: usize = "\\ud83d".len();

/// JSON is UTF-8, so a surrogate can only be an escape.
fn first_lone_surrogate(json: &str) -> Option<usize> {
    let unit_at = |at: usize| u16::from_str_radix(json.get(at..at + ESCAPE_LENGTH)?.strip_prefix("\\u")?, 16).ok();
    let mut from = 0;
    while let Some(distance) = json.get(from..)?.find('\\') {
        let at = from + distance;
        from = match (unit_at(at), unit_at(at + ESCAPE_LENGTH)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => at + 2 * ESCAPE_LENGTH,
            (Some(0xd800..0xe000), _) => return Some(at),
            _ => at + 2,
        };
    }
    None
}

/// The path of the innermost member or item that holds the byte at `offset`.
fn path_to(root: Json<'_>, offset: usize) -> String {
    let (mut path, mut value) = (String::new(), root);
    let ends_after = |child: &Json<'_>| child.offset_in(root.text()) + child.text().len() > offset;
    while let Some((index, (key, child))) = value.children().enumerate().find(|(_, (_, child))| ends_after(child)) {
        path += &key.map_or_else(|| format!("[{index}]"), |key| format!(".{}", clip(&key.plain(), 80)));
        if child.offset_in(root.text()) > offset {
            break;
        }
        value = child;
    }
    path.trim_start_matches('.').into()
}
