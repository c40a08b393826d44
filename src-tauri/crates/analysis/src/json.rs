//! Lenient reading of definitions: what is missing or of the wrong type reads as empty.

use indexmap::IndexMap;
use merak_wire::Json;
use merak_wire::json::quote;

/// An object's members by name, still as text.
#[derive(Default)]
pub struct Object<'a>(IndexMap<String, Json<'a>>);

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> Self {
        Self(Json::leading(text).map(Json::members).unwrap_or_default().0.into_iter().collect())
    }

    pub fn raw(&self, key: &str) -> Option<&'a str> {
        self.0.get(key).map(|value| value.text())
    }

    pub fn string(&self, key: &str) -> Option<String> {
        self.0.get(key)?.string()
    }

    pub fn object(&self, key: &str) -> Self {
        self.raw(key).map(Self::parse).unwrap_or_default()
    }

    pub fn array(&self, key: &str) -> Vec<&'a str> {
        self.raw(key).map(array).unwrap_or_default()
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &'a str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.text()))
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
    let mut out = String::with_capacity(text.len());
    for token in Json::leading(text).into_iter().flat_map(Json::tokens) {
        let rewritten = token.contains('\\').then(|| string(token)).flatten().map(|text| quote(&text));
        out.push_str(rewritten.as_deref().unwrap_or(token));
    }
    out
}
