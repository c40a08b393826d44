//! The secrets in a URL that have no name there. Query fields are assignments.

use super::{Found, Place, is_key_like, runs};

pub(super) fn secrets(text: &str, place: Place) -> Vec<Found> {
    let mut found = Vec::new();
    let mut start = 0;
    for (index, stretch) in text.split("://").enumerate() {
        if index > 0 {
            let url = stretch.split(|character: char| character.is_whitespace() || character == '"').next();
            let url = url.unwrap_or_default();
            let in_path = (place != Place::Argument).then(|| key_in_path(url)).flatten();
            let moved = |Found { range, name }| Found { range: start + range.start..start + range.end, name };
            found.extend(credentials(url).into_iter().chain(in_path).map(moved));
        }
        start += stretch.len() + "://".len();
    }
    found.extend(password_of_go_source(text));
    found
}

/// `url` starts after its `://`.
fn credentials(url: &str) -> Option<Found> {
    let authority = url.split(['/', '?', '#']).next()?;
    // People leave a "/" or "#" in a password unescaped, and then what follows the colon is no port.
    let is_port = |port: &str| port.starts_with(['$', '{', '%']) || port.bytes().all(|byte| byte.is_ascii_digit());
    let is_cut = !authority.starts_with('[') && authority.split_once(':').is_some_and(|(_, port)| !is_port(port));
    let end = authority.rfind('@').or_else(|| url.find('@').filter(|_| is_cut))?;
    let user = &url[..end];
    // The colon of a reference such as ${env:USER} parts nothing.
    let after_reference = if user.starts_with("${") { user.find('}')? } else { 0 };
    match user[after_reference..].find(':').map(|colon| after_reference + colon) {
        Some(colon) if colon + 1 < end && !is_key_like(&user[..colon]) => {
            Some(Found { range: colon + 1..end, name: "password".into() })
        }
        // A token may stand in the user's place, with an empty or a made-up password.
        Some(colon) if colon + 1 < end => Some(Found { range: 0..end, name: "password".into() }),
        colon => {
            let end = colon.unwrap_or(end);
            is_key_like(&user[..end]).then(|| Found { range: 0..end, name: "token".into() })
        }
    }
}

/// Hosted MCP servers and webhooks often have their key as a part of the path. Ids in hex or with dashes are left.
fn key_in_path(url: &str) -> Option<Found> {
    let address = url.split(['?', '#']).next().filter(|address| address.contains("mcp") || address.contains("hook"))?;
    let is_key = |segment: &str| {
        let has = |wanted: fn(&u8) -> bool| segment.as_bytes().iter().any(wanted);
        segment.len() >= 24 && is_key_like(segment) && has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase)
    };
    let (start, segment) = runs(address, |character| character != '/').skip(1).find(|(_, segment)| is_key(segment))?;
    Some(Found { range: start..start + segment.len(), name: "key".into() })
}

/// Go's MySQL driver takes `user:password@tcp(host)/database`.
fn password_of_go_source(text: &str) -> Option<Found> {
    let end = text.find("@tcp(").filter(|_| !text.contains("://"))?;
    let word = text[..end].rfind(' ').map_or(0, |space| space + 1);
    let start = word + text[word..end].find(':')? + 1;
    Some(Found { range: start..end, name: "password".into() })
}
