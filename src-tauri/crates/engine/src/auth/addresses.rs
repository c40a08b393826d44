//! Which addresses a server may send Merak to. It names them, so it must not reach further in than it is itself.

use std::net::{IpAddr, Ipv4Addr};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use rmcp::transport::OAuthAddressPolicy;
use url::{Host, Url};

const TOO_FAR_IN: &str = "it is on this machine or a private network, and the server is not";

#[derive(Debug, Clone)]
pub struct Reach {
    server: Url,
    peer: Option<IpAddr>,
    policy: OAuthAddressPolicy,
}

impl Reach {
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

pub(super) fn is_loopback(url: &Url) -> bool {
    literal_address(url).is_some_and(|address| address.is_loopback())
}

/// Lets a connection be made only to those answers of the DNS that are within reach.
pub(super) struct GuardedResolver {
    pub reach: Reach,
    /// The user chose these, wherever they are.
    pub proxies: Vec<String>,
}

impl Resolve for GuardedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let (reach, name) = (self.reach.clone(), name.as_str().to_owned());
        let is_proxy = self.proxies.contains(&name);
        Box::pin(async move {
            let found = tokio::net::lookup_host((name, 0)).await?;
            let allowed: Vec<_> = found.filter(|address| is_proxy || reach.allows(address.ip())).collect();
            if allowed.is_empty() {
                return Err(format!("{TOO_FAR_IN}. To trust it, name it as the profile's issuer").into());
            }
            Ok(Box::new(allowed.into_iter()) as Addrs)
        })
    }
}
