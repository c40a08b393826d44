//! The addresses that Merak connects to or opens.

use crate::{Failure, Result};

pub fn parse_url(text: &str) -> Result<url::Url> {
    let cause = match url::Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => return Ok(url),
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => "it must start with http:// or https://".into(),
        Err(error) => error.to_string(),
    };
    let shown = merak_wire::secrets::masked_setting("", text);
    Err(Failure::usage(format!("{shown:?} is not a usable URL: {cause}")))
}
