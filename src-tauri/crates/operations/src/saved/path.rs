//! Paths into a result, such as `content[0].text` or `structuredContent["a.b"]`.

use merak_base::{Failure, Result};
use merak_client::Reply;
use merak_client::replay::{substance, substance_with_meta};
use merak_wire::Json;
use merak_wire::json::{JsonBuf, JsonKind};
use regex::Regex;

pub(super) enum Step {
    Key(String),
    Index(usize),
}

/// The value that `path` leads to. A path goes on into a string that holds JSON, as many tools' text does.
pub fn value_at(root: Json<'_>, path: &str) -> Result<Option<JsonBuf>> {
    follow(root, &parse(path)?)
}

/// What paths into a reply start at. Its `_meta` is left out unless the path names that.
pub(super) fn start_of(path: &str, reply: &Reply) -> JsonBuf {
    if path.contains("_meta") { substance_with_meta(reply.frame.json()) } else { substance(reply.frame.json()) }
}

fn follow(value: Json<'_>, steps: &[Step]) -> Result<Option<JsonBuf>> {
    let Some((step, rest)) = steps.split_first() else { return Ok(Some(value.to_buf())) };
    if let Some(text) = value.string() {
        return match Json::parse(&text) {
            Ok(held) => follow(held, steps),
            // As in Python's print of a dict, the member may well be there.
            Err(_) if has_last_key(&text, steps) => Err(Failure::usage("the path leads into a text that is not JSON")),
            Err(_) => Ok(None),
        };
    }
    let next = match step {
        // Taken for an absent value, this slip would meet every `lacks`.
        Step::Key(key) if value.kind() == JsonKind::Array => {
            return Err(Failure::usage(format!("{key:?} is asked of a list, whose items are [0], [1] and so on")));
        }
        Step::Key(key) => value.get(key),
        Step::Index(index) => value.items().get(*index).copied(),
    };
    next.map_or(Ok(None), |next| follow(next, rest))
}

fn has_last_key(text: &str, steps: &[Step]) -> bool {
    let key = steps.iter().rev().find_map(|step| if let Step::Key(key) = step { Some(key) } else { None });
    let as_member = key.and_then(|key| Regex::new(&format!(r#"(?:^|\W){}\\?["']?\s*[:=]"#, regex::escape(key))).ok());
    as_member.is_some_and(|as_member| as_member.is_match(text))
}

pub(super) fn parse(path: &str) -> Result<Vec<Step>> {
    let bad =
        || Failure::usage(format!("{path:?} is not a path")).fix(r#"Write it like content[0].text or headers["x.y"]."#);
    let mut rest = path.trim();
    if rest.is_empty() {
        return Err(bad());
    }
    rest = rest.strip_prefix('$').filter(|rest| rest.is_empty() || rest.starts_with(['.', '['])).unwrap_or(rest);
    let mut steps = Vec::new();
    while !rest.is_empty() {
        if let Some(inside) = rest.strip_prefix('[') {
            let value = Json::leading(inside).filter(|value| inside.starts_with(value.text())).ok_or_else(bad)?;
            let step = value.string().map(Step::Key).or_else(|| value.text().parse().ok().map(Step::Index));
            steps.push(step.ok_or_else(bad)?);
            rest = inside[value.text().len()..].strip_prefix(']').ok_or_else(bad)?;
        } else {
            let named = rest.strip_prefix('.').or(steps.is_empty().then_some(rest)).ok_or_else(bad)?;
            let (key, after) = named.split_at(named.find(['.', '[']).unwrap_or(named.len()));
            steps.push(Some(key).filter(|key| !key.is_empty()).map(|key| Step::Key(key.into())).ok_or_else(bad)?);
            rest = after;
        }
    }
    Ok(steps)
}
