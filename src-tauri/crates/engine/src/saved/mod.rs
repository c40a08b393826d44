//! Calls that are kept to be made again, and what their replies are expected to be.

mod expect;
pub mod file;
mod path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::expect::{Expectations, ExpectedValue};
pub use self::path::value_at;
use crate::catalog::{ItemKind, arguments};
use crate::home::Home;
use crate::{Failure, Result, StoredFile};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct SavedCall {
    /// Unique among a server's saved calls.
    pub name: String,
    pub kind: ItemKind,
    pub key: String,
    /// An object, as JSON text. So is `meta`.
    pub arguments: String,
    pub meta: Option<String>,
    pub expect: Expectations,
}

/// The window's saved calls, by the name of their server.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SavedCalls {
    pub servers: IndexMap<String, Vec<SavedCall>>,
}

impl Home {
    pub fn saved_calls(&self) -> StoredFile<SavedCalls> {
        StoredFile::new(self.path("saved-calls.json"), 1)
    }
}

impl SavedCall {
    /// Checks every part, and takes the white space out of the JSON.
    pub fn checked(self) -> Result<Self> {
        let name = self.name.trim().to_owned();
        if name.is_empty() {
            return Err(Failure::usage("A saved call needs a name"));
        }
        Ok(Self {
            name,
            arguments: arguments::parse(&self.arguments)?.compact(),
            meta: self.meta.as_deref().map(arguments::parse_meta).transpose()?.map(|meta| meta.compact()),
            expect: self.expect.checked()?,
            ..self
        })
    }

    /// With `mask` applied wherever a secret could stand.
    #[must_use]
    pub fn masked(mut self, mask: impl Fn(&str) -> String) -> Self {
        let values = self.expect.values.iter_mut().map(|value| &mut value.equals);
        for text in values.chain(&mut self.meta).chain([&mut self.arguments]) {
            *text = mask(text);
        }
        self
    }
}
