//! A profile that is fit to leave Merak: a named blank stands for each secret.

use std::collections::HashSet;
use std::sync::LazyLock;

use merak_base::Result;
use merak_wire::text::free_name;
use regex::Regex;

use super::Host;
use super::variables::{self, Reference, is_name};
use crate::profile::{Profile, Vault};

#[derive(Debug, Clone, Copy)]
pub(super) enum Piece<'a> {
    Text(&'a str),
    /// A secret that was taken out, by the name of a variable that could hold it.
    Blank(&'a str),
    Variable {
        name: &'a str,
        fallback: Option<&'a str>,
    },
    File(&'a str),
}

impl Profile {
    pub fn with_blanks(&self, server: &str, vault: &Vault) -> Result<Self> {
        let mut taken = HashSet::new();
        let mut profile = self.without_secrets(Some(vault), |field, value| {
            let is_authorization = field.to_lowercase().ends_with("authorization");
            // The scheme is no secret, and whoever fills the blank has only the token.
            let scheme = ["Bearer ", "Basic "].into_iter().find(|scheme| value.starts_with(scheme)).unwrap_or_default();
            let name = match field {
                _ if let Some(setting) = self.env.get(field).filter(|_| is_name(field)) => {
                    let is_stored_whole =
                        setting.starts_with("${secret:") && setting.find('}') == Some(setting.len() - 1);
                    // Under its own name, a part would be filled with the variable's whole value.
                    if setting == value || is_stored_whole { field.into() } else { format!("{field}_SECRET") }
                }
                _ if is_authorization => variable_name(&format!("{server}_token")),
                "" | "url" => variable_name(&format!("{server}_secret")),
                _ => variable_name(&format!("{server}_{field}")),
            };
            format!("{scheme}${{blank:{}}}", free_name(&name, "_", |name| taken.insert(name.to_owned())))
        })?;
        // References do not nest, so a default that held a secret goes whole.
        static DEFAULT_WITH_BLANK: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\$\{(\w+):-[^{}]*(?:\$\{blank:[^{}]*\}[^{}]*)+\}").expect("the pattern is fixed")
        });
        if matches!(self.inherited.variables, Some(Host::ClaudeCode | Host::Gemini)) {
            for (text, _) in profile.texts() {
                *text = DEFAULT_WITH_BLANK.replace_all(text, "$${$1}").into();
            }
        }
        Ok(profile)
    }

    pub(super) fn pieces<'a>(&self, text: &'a str) -> Vec<Piece<'a>> {
        pieces(text, self.inherited.variables)
    }
}

/// Cuts `text` at its blanks, and at what are references to `host`.
pub(super) fn pieces(text: &str, host: Option<Host>) -> Vec<Piece<'_>> {
    let piece = |(part, reference)| match reference {
        Some(Reference::Variable { name, fallback }) => Piece::Variable { name, fallback },
        Some(Reference::File(path)) => Piece::File(path),
        Some(Reference::Other(inner)) => inner.strip_prefix("blank:").map_or(Piece::Text(part), Piece::Blank),
        None => Piece::Text(part),
    };
    variables::split(text, host).into_iter().map(piece).collect()
}

pub fn variable_name(text: &str) -> String {
    let words = text.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("_").to_uppercase();
    if is_name(&name) { name } else { format!("MCP_{name}") }
}
