//! Reading JSON that a person has typed, and saying where it is wrong.

use merak_wire::Json;
use merak_wire::json::JsonError;
use merak_wire::limits::MESSAGE_BYTES;

use crate::{Failure, FailureCode, Result};

pub fn parse_meta(text: &str) -> Result<Json<'_>> {
    parse_object(text, "The _meta fields")
}

/// `what` names the members, in the plural.
pub fn parse_object<'a>(text: &'a str, what: &str) -> Result<Json<'a>> {
    check_size(text)?;
    let arguments = Json::parse(text).map_err(|error| {
        let position = match &error {
            JsonError::Syntax(syntax) => Some(position_in(text, syntax)),
            JsonError::TooDeep => None,
        };
        Failure { position, ..Failure::usage(format!("{what} are not valid JSON: {error}")) }
    })?;
    arguments.is_object().then_some(arguments).ok_or_else(|| Failure::usage(format!("{what} must be a JSON object")))
}

fn position_in(text: &str, error: &serde_json::Error) -> usize {
    let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    text[..text.floor_char_boundary(line_start + error.column().saturating_sub(1))].encode_utf16().count()
}

/// Refuses what no server should be asked to read.
pub fn check_size(text: &str) -> Result<()> {
    let message = || format!("The message is larger than the limit of {} MiB", MESSAGE_BYTES >> 20);
    if text.len() > MESSAGE_BYTES { Err(Failure::new(FailureCode::TooLarge, message())) } else { Ok(()) }
}
