//! Turning recorded calls into saved ones. An id that one was given and a later one sent is kept, not copied.

use std::collections::HashMap;

use indexmap::IndexMap;
use merak_base::Result;
use merak_capture::Reader;
use merak_client::catalog::ItemKind;
use merak_client::replay::own_meta;
use merak_client::replay::substance;
use merak_wire::json::{JsonBuf, JsonKind, Object, quote};
use merak_wire::text::free_name;
use merak_wire::{Channel, Direction, Json, RowKind, RowStatus, RowSummary};

use super::placeholders::{is_name, names_in};
use super::{Expectations, SavedCall};

const ID_ENDINGS: [&str; 6] = ["id", "key", "uri", "slug", "handle", "number"];
/// A larger result is a listing or a document, and not the answer to a create.
const LARGEST_SEARCHED_RESULT: usize = 64 << 10;

/// Where an id first appeared.
struct Origin {
    call: usize,
    member: String,
    path: String,
}

/// The rows that are no call of an item, are a step of another, or were not answered, are passed over.
pub fn from_rows(rows: &[(Reader, RowSummary)]) -> Result<Vec<SavedCall>> {
    let (mut calls, mut origins) = (Vec::new(), HashMap::new());
    for (capture, row) in rows {
        let Some((mut call, reply)) = recorded_call(capture, row)? else { continue };
        let sent = call.arguments.clone();
        use_kept_values(&mut call, &mut calls, &origins);
        if reply.json().text().len() <= LARGEST_SEARCHED_RESULT {
            each_id(reply.json(), "", "", &mut |member, path, value| {
                // What the call itself sent is the user's choice, which the result only repeats.
                if !Json::leading(&sent).is_some_and(|sent| sent.tokens().any(|token| token == value.text())) {
                    let origin = Origin { call: calls.len(), member: member.into(), path: path.into() };
                    origins.entry(value.text().to_owned()).or_insert(origin);
                }
            });
        }
        calls.push(call);
    }
    Ok(calls)
}

/// With its reply, out of the envelope.
fn recorded_call(capture: &Reader, row: &RowSummary) -> Result<Option<(SavedCall, JsonBuf)>> {
    let kind = ItemKind::ALL.iter().copied().find(|kind| kind.words().use_method == row.method);
    let is_own = row.kind == RowKind::Request && row.direction == Direction::Out && row.channel != Channel::App;
    let (Some(kind), Some(request), Some(reply), true) = (kind, row.message, row.reply, is_own && row.under.is_none())
    else {
        return Ok(None);
    };
    let text_of =
        |seq| Result::Ok(capture.record(seq)?.and_then(|record| String::from_utf8(record.payload()?.into()).ok()));
    let (request, reply) = (text_of(request)?.unwrap_or_default(), text_of(reply)?.unwrap_or_default());
    let read = || {
        let (params, reply) = (Json::parse(&request).ok()?.get("params")?, Json::parse(&reply).ok()?);
        let key = params.get(kind.words().key_member)?.string()?;
        let arguments =
            params.get("arguments").filter(|given| given.is_object()).unwrap_or(Json::EMPTY_OBJECT).compact();
        let meta = own_meta(params).map(|meta| meta.json().compact());
        let has_failed = row.status == RowStatus::Error
            && (reply.get("error").is_some() || reply.at(&["result", "isError"]).is_some_and(Json::is_true));
        let expect = Expectations { no_error: !has_failed, must_fail: has_failed, ..Expectations::default() };
        Some((
            SavedCall { name: key.clone(), kind, key, arguments, meta, expect, keep: IndexMap::new() },
            substance(reply),
        ))
    };
    Ok(read())
}

fn use_kept_values(call: &mut SavedCall, earlier: &mut [SavedCall], origins: &HashMap<String, Origin>) {
    // Its own braces would be taken for placeholders.
    let Some(given) = Json::leading(&call.arguments).filter(|_| names_in(&call.arguments).next().is_none()) else {
        return;
    };
    let mut arguments = Object::new();
    for (member, value) in given.members().0 {
        // A small number is equal to an id by chance too often.
        let origin = origins.get(value.text()).filter(|_| value.kind() == JsonKind::String || is_id(&member));
        arguments = match origin {
            Some(origin) => arguments.with_string(&member, &format!("{{{{{}}}}}", keep(earlier, origin))),
            None => arguments.with(&member, value),
        };
    }
    call.arguments = arguments.build().json().text().into();
}

/// Has a call keep a value, and gives its name.
fn keep(calls: &mut [SavedCall], Origin { call, member, path }: &Origin) -> String {
    if let Some((name, _)) = calls[*call].keep.iter().find(|(_, kept)| *kept == path) {
        return name.clone();
    }
    let name = free_name(member, "", |name| calls.iter().all(|call| !call.keep.contains_key(name)));
    calls[*call].keep.insert(name.clone(), path.clone());
    name
}

fn is_id(member: &str) -> bool {
    is_name(member) && ID_ENDINGS.iter().any(|ending| member.to_lowercase().ends_with(ending))
}

fn each_id(value: Json<'_>, member: &str, path: &str, visit: &mut impl FnMut(&str, &str, Json<'_>)) {
    let text = value.string().filter(|text| text.starts_with(['{', '[']));
    if let Some(inner) = text.as_deref().and_then(|text| Json::parse(text).ok()) {
        return each_id(inner, member, path, visit);
    }
    if matches!(value.kind(), JsonKind::String | JsonKind::Number) {
        if is_id(member) {
            visit(member, path.trim_start_matches('.'), value);
        }
        return;
    }
    for (index, (key, child)) in value.children().enumerate() {
        match key.map(Json::plain) {
            Some(key) if is_name(&key) => each_id(child, &key, &format!("{path}.{key}"), visit),
            Some(key) => each_id(child, &key, &format!("{path}[{}]", quote(&key)), visit),
            None => each_id(child, member, &format!("{path}[{index}]"), visit),
        }
    }
}
