//! JSON that Merak keeps or puts together.

use std::ops::Range;
use std::sync::Arc;

use super::{Json, JsonError, quote};

/// An owned [`Json`], cheap to clone and to take a part of.
#[derive(Clone)]
pub struct JsonBuf {
    whole: Arc<String>,
    part: Range<usize>,
}

impl JsonBuf {
    pub(super) fn new(text: String) -> Self {
        Self { part: 0..text.len(), whole: text.into() }
    }

    /// Like [`Json::parse`], and shares the text.
    pub fn parse(text: &Arc<String>) -> Result<Self, JsonError> {
        Json::parse(text).map(|json| Self::within(text, json))
    }

    /// A value that was sliced from `whole`.
    pub fn within(whole: &Arc<String>, value: Json<'_>) -> Self {
        let start = value.offset_in(whole);
        Self { whole: whole.clone(), part: start..start + value.0.len() }
    }

    pub fn string(text: &str) -> Self {
        Self::new(quote(text))
    }

    pub fn array<'a>(items: impl IntoIterator<Item = Json<'a>>) -> Self {
        Self::new(format!("[{}]", items.into_iter().map(Json::text).collect::<Vec<_>>().join(",")))
    }

    pub fn json(&self) -> Json<'_> {
        Json(&self.whole[self.part.clone()])
    }

    /// The text that this is all or a part of.
    pub fn whole(&self) -> &Arc<String> {
        &self.whole
    }

    /// The part that `value` is of `original`, which this is a copy of. Nothing is read again.
    #[must_use]
    pub fn same_part(&self, original: Json<'_>, value: Json<'_>) -> Self {
        let start = self.part.start + value.offset_in(original.0);
        Self { whole: self.whole.clone(), part: start..start + value.0.len() }
    }
}

impl PartialEq for JsonBuf {
    fn eq(&self, other: &Self) -> bool {
        self.json() == other.json()
    }
}

impl Eq for JsonBuf {}

impl std::fmt::Debug for JsonBuf {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.json().fmt(formatter)
    }
}

/// For values that Merak makes up itself, where no digit is at stake.
impl From<serde_json::Value> for JsonBuf {
    fn from(value: serde_json::Value) -> Self {
        Self::new(value.to_string())
    }
}

/// Builds an object by splicing values in as text.
#[derive(Debug, Clone, Default)]
pub struct Object(indexmap::IndexMap<String, String>);

impl Object {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn of(object: Json<'_>) -> Self {
        Self(object.members().0.into_iter().map(|(key, value)| (key, value.0.into())).collect())
    }

    #[must_use]
    pub fn with(mut self, key: &str, value: Json<'_>) -> Self {
        self.0.insert(key.into(), value.0.into());
        self
    }

    #[must_use]
    pub fn with_string(mut self, key: &str, value: &str) -> Self {
        self.0.insert(key.into(), quote(value));
        self
    }

    /// Adds all of `other`'s members, replacing those of the same name.
    #[must_use]
    pub fn merged(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn build(&self) -> JsonBuf {
        let members: Vec<_> = self.0.iter().map(|(key, value)| format!("{}:{value}", quote(key))).collect();
        JsonBuf::new(format!("{{{}}}", members.join(",")))
    }
}
