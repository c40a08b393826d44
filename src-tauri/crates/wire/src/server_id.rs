//! A server's identity, which stays the same when it is renamed and differs for another server of its name.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use ts_rs::TS;

const DIGITS: usize = 16;

/// Sixteen hex digits, so that it is safe as a file's name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
#[serde(try_from = "String")]
// Marked, so that the page cannot pass a name in its place.
#[ts(type = "string & { readonly isServerId: true }")]
pub struct ServerId(String);

impl ServerId {
    pub fn random() -> Self {
        Self(format!("{:016x}", fastrand::u64(..)))
    }

    /// For a server that is stored with a name alone: in a hand-written profile, or in a file of version 1.
    pub fn of_name(name: &str) -> Self {
        Self(Sha256::digest(name).iter().take(DIGITS / 2).map(|byte| format!("{byte:02x}")).collect())
    }

    /// For a server that is not saved, by the texts that tell it from any other.
    pub fn of_parts<'a>(parts: impl IntoIterator<Item = &'a str>) -> Self {
        // No name holds a control character, so this is never the id of a name.
        Self::of_name(&parts.into_iter().flat_map(|part| ["\0", part]).collect::<String>())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for ServerId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.len() == DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            Ok(Self(text))
        } else {
            Err(format!("{text:?} is not a server's id, which has {DIGITS} hex digits"))
        }
    }
}

impl std::fmt::Display for ServerId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(&self.0)
    }
}
