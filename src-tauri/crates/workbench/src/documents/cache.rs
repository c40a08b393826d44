//! The last few documents, with what is known of their large values, so that paging through one reads it once.

use std::collections::{HashMap, VecDeque};
use std::fmt::Write;
use std::sync::{Arc, OnceLock};

use merak_base::{Failure, Result};
use merak_wire::Json;
use merak_wire::json::JsonBuf;
use parking_lot::Mutex;

use crate::references::DocumentRef;

const CACHED_DOCUMENTS: usize = 4;
/// Anything smaller is read again in no time.
pub const LARGE_BYTES: usize = 256 << 10;
/// As many as the page asks for at first.
const FIRST_CHILDREN: usize = 100;

type Slot = Arc<Mutex<Option<Arc<Document>>>>;

/// Keyed by the reference, and by whether it is pretty-printed.
#[derive(Default)]
pub struct DocumentCache(Mutex<VecDeque<((DocumentRef, bool), Slot)>>);

impl DocumentCache {
    /// Whoever asks while `make` runs waits for its document.
    pub fn get(
        &self,
        reference: &DocumentRef,
        pretty: bool,
        make: impl FnOnce() -> Result<Arc<Document>>,
    ) -> Result<Arc<Document>> {
        let key = (reference.clone(), pretty);
        let mut slots = self.0.lock();
        let known = slots.iter().position(|(known, _)| *known == key).and_then(|place| slots.remove(place));
        let slot = known.map(|(_, slot)| slot).unwrap_or_default();
        slots.push_front((key, slot.clone()));
        slots.truncate(CACHED_DOCUMENTS);
        drop(slots);
        let mut slot = slot.lock();
        let document = slot.clone().map_or_else(make, Ok)?;
        Ok(slot.insert(document).clone())
    }
}

pub struct Document {
    pub text: Arc<String>,
    /// Otherwise the bytes were not UTF-8, and the bad ones are spelled `\xNN`.
    pub is_exact: bool,
    json: OnceLock<Option<JsonBuf>>,
    /// By offset.
    large_values: Mutex<HashMap<usize, Arc<Value>>>,
}

impl Document {
    fn new(text: Arc<String>, is_exact: bool, json: OnceLock<Option<JsonBuf>>) -> Arc<Self> {
        Arc::new(Self { text, is_exact, json, large_values: Mutex::default() })
    }

    pub fn of_text(text: String) -> Arc<Self> {
        Self::new(text.into(), true, OnceLock::new())
    }

    pub fn of_frame(frame: JsonBuf) -> Arc<Self> {
        Self::new(frame.whole().clone(), true, Some(frame).into())
    }

    pub fn of_bytes(bytes: &[u8]) -> Arc<Self> {
        let (mut text, mut is_exact) = (String::with_capacity(bytes.len()), true);
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            for byte in chunk.invalid() {
                is_exact = false;
                let _ = write!(text, "\\x{byte:02x}");
            }
        }
        Self::new(text.into(), is_exact, OnceLock::new())
    }

    /// Indented if it is JSON, and else as it is.
    pub fn pretty(self: Arc<Self>) -> Arc<Self> {
        let indented = self.json().map(|json| Self::new(json.pretty().into(), self.is_exact, OnceLock::new()));
        indented.unwrap_or(self)
    }

    fn json(&self) -> Option<Json<'_>> {
        self.json.get_or_init(|| JsonBuf::parse(&self.text).ok()).as_ref().map(JsonBuf::json)
    }

    /// Whether it is a JSON object or array, and so worth showing as a tree.
    pub fn is_structured(&self) -> bool {
        self.text.trim_start().starts_with(['{', '[']) && self.json().is_some()
    }

    pub fn value_at(&self, at: usize) -> Result<Arc<Value>> {
        if let Some(known) = self.large_values.lock().get(&at) {
            return Ok(known.clone());
        }
        let whole = if at == 0 { self.json() } else { None };
        let found = whole.or_else(|| Json::leading(self.text.get(at..)?));
        found.map(|json| self.value(json)).ok_or_else(|| Failure::usage(format!("There is no JSON value at byte {at}")))
    }

    /// `json` is a slice of this document's text.
    pub fn value(&self, json: Json<'_>) -> Arc<Value> {
        let make = || Arc::new(Value { json: JsonBuf::within(&self.text, json), outline: OnceLock::new() });
        if json.text().len() < LARGE_BYTES {
            return make();
        }
        self.large_values.lock().entry(json.offset_in(&self.text)).or_insert_with(make).clone()
    }
}

pub struct Value {
    json: JsonBuf,
    outline: OnceLock<Outline>,
}

struct Outline {
    count: usize,
    first: Vec<(Option<JsonBuf>, JsonBuf)>,
}

/// A value, with its key if it is a member.
pub type Child<'a> = (Option<Json<'a>>, Json<'a>);

impl Value {
    pub fn json(&self) -> Json<'_> {
        self.json.json()
    }

    pub fn count(&self) -> usize {
        self.outline().count
    }

    pub fn children(&self, offset: usize, limit: usize) -> Vec<Child<'_>> {
        let Outline { count, first } = self.outline();
        if offset.saturating_add(limit).min(*count) > first.len() {
            return self.json().children().skip(offset).take(limit).collect();
        }
        let page = first.iter().skip(offset).take(limit);
        page.map(|(key, value)| (key.as_ref().map(JsonBuf::json), value.json())).collect()
    }

    fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| {
            let (mut children, own) = (self.json().children(), |json| JsonBuf::within(self.json.whole(), json));
            let first: Vec<_> =
                children.by_ref().take(FIRST_CHILDREN).map(|(key, value)| (key.map(own), own(value))).collect();
            Outline { count: first.len() + children.count(), first }
        })
    }
}
