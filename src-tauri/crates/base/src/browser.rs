//! The one way in which an address reaches the user's browser.

use crate::{Failure, FailureCode, Result, parse_url};

/// Opens an http(s) address and refuses any other. The caller has the user's consent.
#[allow(clippy::disallowed_methods, reason = "the browser is the user's, and outlives Merak")]
pub fn open_in_browser(address: &str) -> Result<()> {
    open::that_detached(parse_url(address)?.as_str()).map_err(|error| {
        Failure::new(FailureCode::Spawn, format!("No browser could be started: {error}"))
            .fix("Open the address by hand.")
    })
}
