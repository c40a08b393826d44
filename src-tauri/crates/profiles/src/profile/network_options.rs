//! The settings of a profile for TLS and proxies.

use merak_base::{Failure, Result};
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use url::Url;

/// The proxy setting that means a direct connection.
pub const NO_PROXY: &str = "none";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(optional_fields)]
pub struct NetworkOptions {
    /// Trusted besides the system's store.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca_file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_cert_file: Option<String>,
    /// Left out, the key is in the certificate's file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_key_file: Option<String>,
    /// A URL, or `none`. Left out, the proxy variables and the system's settings decide.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proxy: Option<String>,
}

impl NetworkOptions {
    pub fn validate(&self) -> Result<()> {
        if self.client_key_file.is_some() && self.client_cert_file.is_none() {
            return Err(Failure::usage("A client key needs its client certificate"));
        }
        let is_usable = |url: Url| url.has_host() && matches!(url.scheme(), "http" | "https" | "socks5" | "socks5h");
        if self.proxy.as_deref().is_some_and(|proxy| proxy != NO_PROXY && !Url::parse(proxy).is_ok_and(is_usable)) {
            // It is not quoted, since it may hold a password.
            return Err(Failure::usage("The proxy is no http, https, socks5 or socks5h URL")
                .fix("Write it as http://host:port, or as none to connect directly."));
        }
        Ok(())
    }
}
