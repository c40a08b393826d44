//! Which addresses a server may send Merak to. It names them, so it must not reach further in than it is itself.

use std::net::{IpAddr, Ipv4Addr};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use rmcp::transport::OAuthAddressPolicy;
use url::{Host, Url};

const TOO_FAR_IN: &str = "it is on this machine or a private network, and the server is not";

#[derive(Debug, Clone)]
pub struct AllowedAddresses {
    server: Url,
    peer: Option<IpAddr>,
    policy: OAuthAddressPolicy,
}

impl AllowedAddresses {
    /// `peer` is where the server answered from, if no proxy stood between.
    pub fn new(server: &Url, peer: Option<IpAddr>, trusts_private: bool) -> Self {
        let mut base = server.clone();
        if let Some(peer) = peer {
            let _ = base.set_ip_host(peer);
        }
        let policy = OAuthAddressPolicy::new(&base);
        // A server under development runs here, and signs in with the company's own authorization server.
        let is_local = policy.allows_resolved_ip(Ipv4Addr::LOCALHOST.into());
        let policy = if trusts_private || is_local { policy.allowing_private_addresses() } else { policy };
        Self { server: server.clone(), peer, policy }
    }

    /// Judges what an address says by itself. What its name resolves to is judged on connecting.
    pub fn check(&self, url: &Url) -> Result<(), &'static str> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err("it is no http or https address");
        }
        if url.origin() == self.server.origin() {
            return Ok(());
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err("it has a user name, which can hide its host");
        }
        if url.scheme() == "http" && self.server.scheme() == "https" && !is_loopback(url) {
            return Err("it is not encrypted, and the server is");
        }
        if literal_address(url).is_none_or(|address| self.allows(address)) { Ok(()) } else { Err(TOO_FAR_IN) }
    }

    pub fn allows(&self, address: IpAddr) -> bool {
        self.peer.or(literal_address(&self.server)) == Some(address) || self.policy.allows_resolved_ip(address)
    }
}

fn literal_address(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
        Host::Domain(name) => {
            (name.trim_end_matches('.').rsplit('.').next() == Some("localhost")).then_some(Ipv4Addr::LOCALHOST.into())
        }
    }
}

pub fn is_loopback(url: &Url) -> bool {
    literal_address(url).is_some_and(|address| address.is_loopback())
}

/// Lets a connection be made only to those answers of the DNS that are allowed.
pub(super) struct GuardedResolver {
    pub allowed: AllowedAddresses,
    /// The user chose these, wherever they are.
    pub proxies: Vec<String>,
}

impl Resolve for GuardedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let (allowed, name) = (self.allowed.clone(), name.as_str().to_owned());
        let is_proxy = self.proxies.contains(&name);
        Box::pin(async move {
            let found = tokio::net::lookup_host((name, 0)).await?;
            let usable: Vec<_> = found.filter(|address| is_proxy || allowed.allows(address.ip())).collect();
            if usable.is_empty() {
                return Err(format!("{TOO_FAR_IN}. To trust it, name it as the profile's issuer").into());
            }
            Ok(Box::new(usable.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::AllowedAddresses;

    /// Only the rule is asked here. Nothing is looked up or connected to.
    #[test]
    fn a_server_cannot_name_an_address_further_in_than_its_own() {
        let allows = |server: &str, peer: Option<&str>, is_trusting, address: &str| {
            let allowed =
                AllowedAddresses::new(&server.parse().unwrap(), peer.map(|peer| peer.parse().unwrap()), is_trusting);
            allowed.check(&address.parse().unwrap()).is_ok()
        };
        let remote = "https://mcp.example/mcp";
        for inner in ["https://127.0.0.1/", "https://localhost/", "https://a.localhost./", "https://[::ffff:10.0.0.1]/"]
        {
            assert!(!allows(remote, None, false, inner), "{inner}");
        }
        for unfit in ["http://auth.example/", "file:///auth", "https://mcp.example@auth.example/"] {
            assert!(!allows(remote, None, true, unfit), "{unfit}");
        }
        assert!(allows(remote, None, false, "https://auth.example/"));
        assert!(allows(remote, Some("10.0.0.2"), false, "https://10.0.0.1/"));
        assert!(allows(remote, None, true, "https://10.0.0.1/"));
        assert!(!allows(remote, Some("10.0.0.2"), true, "https://127.0.0.1/"));
        assert!(allows("http://localhost:3000/mcp", None, false, "http://10.0.0.1/"));
        assert!(!allows("http://localhost:3000/mcp", None, true, "http://[fe80::1]/"));
    }
}
