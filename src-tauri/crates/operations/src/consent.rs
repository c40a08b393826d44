//! What fuzz and load tests may not do unasked.

use merak_base::{Failure, Home, Result};
use merak_client::is_loopback;
use merak_profiles::{Profile, Vault};
use url::Url;

/// The host of a server that is not known to be on this machine.
pub fn remote_host(home: &Home, profile: &Profile) -> Option<String> {
    let url = profile.url.as_deref()?;
    if !url.contains('$') {
        return host_unless_loopback(url);
    }
    let mut unlocked = profile.clone();
    // A URL that cannot be worked out stays as it is, and is then no loopback address.
    let _ = unlocked.unlock(&Vault::new(home));
    host_unless_loopback(unlocked.url.as_deref()?)
}

fn host_unless_loopback(url: &str) -> Option<String> {
    match Url::parse(url) {
        Ok(url) if is_loopback(&url) => None,
        parsed => Some(parsed.ok().and_then(|url| url.host_str().map(Into::into)).unwrap_or("The server".into())),
    }
}

pub(crate) fn require_loopback(home: &Home, profile: &Profile, has_consent: bool) -> Result<()> {
    match remote_host(home, profile).filter(|_| !has_consent) {
        Some(host) => Err(Failure::usage(format!("{host} is not on this machine, so nothing was sent"))
            .fix("If the server is yours to put under pressure, agree with --yes.")),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::host_unless_loopback;

    /// Only the rule is asked here. Nothing is looked up or connected to.
    #[test]
    fn only_a_loopback_address_needs_no_consent() {
        for own in ["http://localhost:3000/mcp", "http://127.0.0.1/", "http://[::1]:80/", "http://app.localhost/"] {
            assert_eq!(host_unless_loopback(own), None, "{own}");
        }
        for other in ["https://mcp.invalid/", "http://localhost.invalid/", "http://localhost@mcp.invalid/", "${URL}"] {
            assert!(host_unless_loopback(other).is_some(), "{other}");
        }
    }
}
