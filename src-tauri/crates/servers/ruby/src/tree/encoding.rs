//! The encoding that a source's magic comment names.

use std::borrow::Cow;
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use regex::bytes::Regex;

use crate::Result;

/// It stands on the first line, or on the second after a shebang.
static MAGIC_COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)\A(?:#![^\n]*\n)?[ \t]*#[^\n]*?coding[ \t]*[:=][ \t]*([\w.-]+)").expect("a valid regex")
});

#[derive(Clone)]
pub enum SourceEncoding {
    Utf8,
    /// In lower case.
    Named(String),
    /// No magic comment, and not UTF-8. Ruby allows such bytes in comments.
    Unknown,
}

impl SourceEncoding {
    pub fn of(source: &[u8]) -> Self {
        match MAGIC_COMMENT.captures(source).map(|comment| String::from_utf8_lossy(&comment[1]).to_lowercase()) {
            Some(name) if !name.starts_with("utf-8") => Self::Named(name),
            None if str::from_utf8(source).is_err() => Self::Unknown,
            _ => Self::Utf8,
        }
    }

    pub fn decode<'b>(&self, bytes: &'b [u8]) -> Cow<'b, str> {
        self.table().unwrap_or(UTF_8).decode_without_bom_handling(bytes).0
    }

    pub fn encode(&self, text: &str) -> Result<Box<[u8]>> {
        let name = match self {
            _ if text.is_ascii() => return Ok(text.as_bytes().into()),
            Self::Utf8 => return Ok(text.as_bytes().into()),
            Self::Named(name) => name,
            Self::Unknown => {
                return Err("the replacement is not ASCII, and the file is not UTF-8 and names no encoding".into());
            }
        };
        // The library follows the web in taking Latin-1 for Windows-1252, which has letters where ISO 8859 has none.
        let is_outside_iso =
            |bytes: &[u8]| name.starts_with("iso") && bytes.iter().any(|byte| matches!(byte, 0x80..=0x9f));
        match self.table().map(|table| table.encode(text).0) {
            Some(bytes) if self.decode(&bytes) == text && !is_outside_iso(&bytes) => Ok(bytes.into()),
            _ => Err(format!("the replacement cannot be written in the file's encoding, {name}; use \\u escapes")),
        }
    }

    fn table(&self) -> Option<&'static Encoding> {
        match self {
            Self::Named(name) if !name.contains("ascii") => Encoding::for_label(name.as_bytes()),
            _ => None,
        }
    }
}
