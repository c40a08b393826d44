//! Turning recorded calls into saved ones. An id that one was given and a later one sent is kept, not copied.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use indexmap::IndexMap;
use merak_base::Result;
use merak_capture::Reader;
use merak_client::catalog::ItemKind;
use merak_client::replay::{Recording, own_meta, substance};
use merak_wire::json::{JsonBuf, JsonKind, Object};
use merak_wire::text::free_name;
use merak_wire::{Channel, Direction, Json, RowKind, RowStatus, RowSummary};

use super::origins::{Origin, Origins};
use super::{Expectations, SavedCall};

/// The calls that follow the `saved` ones. Their own braces are escaped, as [`super::SavedCallStore::append`] expects.
///
/// The rows that are no call of an item, are a step of another, or were not answered, are passed over.
pub fn from_rows(rows: &[(Reader, RowSummary)], saved: &[SavedCall]) -> Result<Vec<SavedCall>> {
    let (mut calls, mut origins, mut outcomes) = (saved.to_vec(), Origins::default(), HashMap::new());
    for (capture, row) in rows {
        if row.steps > 0
            && let Entry::Vacant(unread) = outcomes.entry(capture.path())
        {
            unread.insert(Recording::outcomes_of_unfinished_calls(capture)?);
        }
        let outcome = outcomes.get(capture.path()).zip(row.message).and_then(|(known, request)| known.get(&request));
        let Some((mut call, reply)) = recorded_call(capture, row, outcome)? else { continue };
        let sent = call.arguments.clone();
        call.escape_braces();
        let mut placeholder = |value: Json<'_>, member: &str| {
            Some(format!("{{{{{}}}}}", keep(&mut calls, origins.of(value, member, &call.key)?)))
        };
        let given = Json::leading(&call.arguments).unwrap_or(Json::EMPTY_OBJECT);
        call.arguments = with_placeholders(given, "", &mut placeholder).json().text().into();
        origins.note(calls.len(), &call, &sent, reply.json());
        calls.push(call);
    }
    Ok(calls.split_off(saved.len()))
}

/// With its reply, out of the envelope. `outcome` is what its task or its input rounds came to.
fn recorded_call(
    capture: &Reader,
    row: &RowSummary,
    outcome: Option<&JsonBuf>,
) -> Result<Option<(SavedCall, JsonBuf)>> {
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
        let (params, reply) = (
            Json::parse(&request).ok()?.get("params")?,
            outcome.map(JsonBuf::json).or_else(|| Json::parse(&reply).ok())?,
        );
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

fn with_placeholders(
    value: Json<'_>,
    member: &str,
    placeholder: &mut impl FnMut(Json<'_>, &str) -> Option<String>,
) -> JsonBuf {
    match value.kind() {
        JsonKind::Object => {
            let add = |object: Object, (key, child): (String, _)| {
                object.with(&key, with_placeholders(child, &key, placeholder).json())
            };
            value.members().0.into_iter().fold(Object::new(), add).build()
        }
        JsonKind::Array => {
            let items: Vec<_> =
                value.items().into_iter().map(|item| with_placeholders(item, member, placeholder)).collect();
            JsonBuf::array(items.iter().map(JsonBuf::json))
        }
        _ => placeholder(value, member).map_or_else(|| value.to_buf(), |text| JsonBuf::string(&text)),
    }
}

/// Has a call keep a value, and gives its name.
fn keep(calls: &mut [SavedCall], Origin { call, member, path, .. }: &Origin) -> String {
    if let Some((name, _)) = calls[*call].keep.iter().find(|(_, kept)| *kept == path) {
        return name.clone();
    }
    let name = free_name(member, "", |name| calls.iter().all(|call| !call.keep.contains_key(name)));
    calls[*call].keep.insert(name.clone(), path.clone());
    name
}
