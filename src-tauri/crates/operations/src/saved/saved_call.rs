//! One saved call.

use indexmap::IndexMap;
use merak_base::{Failure, Result};
use merak_client::catalog::{ItemKind, arguments};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::placeholders::is_name;
use super::{Expectations, path};
use crate::call::Call;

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
    /// By name, the paths of the values in its result that later calls use as `{{name}}`.
    #[serde(default)]
    #[ts(type = "Record<string, string>")]
    pub keep: IndexMap<String, String>,
}

impl SavedCall {
    /// A call of a tool that is named after it, and expects nothing.
    pub fn of_tool(tool: &str, arguments: String) -> Self {
        let (expect, keep) = Default::default();
        Self { name: tool.into(), kind: ItemKind::Tool, key: tool.into(), arguments, meta: None, expect, keep }
    }

    pub fn call(&self) -> Call {
        let Self { kind, key, arguments, meta, .. } = self.clone();
        Call { kind, key, arguments, meta, as_task: false }
    }

    /// Checks every part, and takes the white space out of the JSON.
    pub fn checked(self) -> Result<Self> {
        let name = self.name.trim().to_owned();
        if name.is_empty() {
            return Err(Failure::usage("A saved call needs a name"));
        }
        for (kept, path) in &self.keep {
            if !is_name(kept) {
                return Err(
                    Failure::usage(format!("{kept:?} cannot name a kept value")).fix("Use letters, digits, _ and -.")
                );
            }
            path::parse(path)?;
        }
        Ok(Self {
            name,
            arguments: arguments::parse(&self.arguments)?.compact(),
            meta: self.meta.as_deref().map(arguments::parse_meta).transpose()?.map(|meta| meta.compact()),
            expect: self.expect.checked()?,
            ..self
        })
    }
}
