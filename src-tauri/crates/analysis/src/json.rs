//! Lenient reading of definitions: what is missing or of the wrong type reads as empty.

use std::borrow::Cow;

use indexmap::IndexMap;
use merak_wire::Json;
use merak_wire::json::quote;

/// An object's members by name, still as text.
#[derive(Default)]
pub struct Object<'a>(IndexMap<Cow<'a, str>, Json<'a>>);

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> Self {
        Json::leading(text).map(Self::of).unwrap_or_default()
    }

    pub fn of(json: Json<'a>) -> Self {
        Self(json.named().collect())
    }

    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        self.0.get(key).copied()
    }

    pub fn raw(&self, key: &str) -> Option<&'a str> {
        self.get(key).map(Json::text)
    }

    pub fn string(&self, key: &str) -> Option<String> {
        self.get(key)?.string()
    }

    pub fn object(&self, key: &str) -> Self {
        self.get(key).map(Self::of).unwrap_or_default()
    }

    pub fn array(&self, key: &str) -> Vec<&'a str> {
        self.get(key).into_iter().flat_map(Json::items).map(Json::text).collect()
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &'a str)> {
        self.0.iter().map(|(key, value)| (key.as_ref(), value.text()))
    }

    /// The members, each read as an object.
    pub fn objects(&self) -> impl Iterator<Item = (&str, Self)> {
        self.0.iter().map(|(key, value)| (key.as_ref(), Self::of(*value)))
    }
}

pub fn string(text: &str) -> Option<String> {
    Json::leading(text)?.string()
}

pub fn array(text: &str) -> Vec<&str> {
    Json::leading(text).into_iter().flat_map(Json::items).map(Json::text).collect()
}

/// JSON as a host would write it again: no white space, and no escapes that a string can do without.
pub fn compact(text: &str) -> String {
    Json::leading(text).map(compact_value).unwrap_or_default()
}

pub fn compact_value(json: Json<'_>) -> String {
    let mut out = String::with_capacity(json.text().len());
    for token in json.tokens() {
        let has_escapes = token.starts_with('"') && token.contains('\\');
        let rewritten = has_escapes.then(|| string(token)).flatten().map(|text| quote(&text));
        out.push_str(rewritten.as_deref().unwrap_or(token));
    }
    out
}
