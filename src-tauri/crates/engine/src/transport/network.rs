//! How a profile's requests get there: whom TLS trusts, who the client is, and which proxy stands between.

use std::error::Error;

use hyper_util::client::proxy::matcher::Matcher;
use merak_wire::Side;
use rustls::{AlertDescription, CertificateError};
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use url::Url;

use super::{pem, root_cause};
use crate::profile::Profile;
use crate::{Failure, FailureCode, Result};

const DIRECT: &str = "none";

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
        if self.proxy.as_deref().is_some_and(|proxy| proxy != DIRECT && !Url::parse(proxy).is_ok_and(is_usable)) {
            // It is not quoted, since it may hold a password.
            return Err(Failure::usage("The proxy is no http, https, socks5 or socks5h URL")
                .fix("Write it as http://host:port, or as none to connect directly."));
        }
        Ok(())
    }
}

/// A client that neither follows redirects nor retries.
pub fn http_client(profile: &Profile) -> Result<reqwest::Client> {
    build(&profile.network, reqwest::Client::builder())
}

pub(super) fn build(options: &NetworkOptions, builder: reqwest::ClientBuilder) -> Result<reqwest::Client> {
    #[expect(deprecated, reason = "ring builds in seconds and needs no more than a C compiler")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = builder.redirect(reqwest::redirect::Policy::none()).retry(reqwest::retry::never());
    if let Some(file) = &options.ca_file {
        for certificate in pem::certificates(file)? {
            let damaged = |_| pem::unusable(file, "one of its certificates is damaged");
            rustls::RootCertStore::empty().add(certificate.clone()).map_err(damaged)?;
            builder = builder.tls_certs_merge(reqwest::Certificate::from_der(&certificate));
        }
    }
    if let Some(file) = &options.client_cert_file {
        let key_file = options.client_key_file.as_ref().unwrap_or(file);
        let (chain, key) = (pem::certificates(file)?, pem::private_key(key_file)?);
        let provider = rustls::crypto::CryptoProvider::get_default();
        if provider.is_some_and(|provider| rustls::sign::CertifiedKey::from_der(chain, key, provider).is_err()) {
            return Err(pem::unusable(key_file, format!("its key does not fit the certificate in {file}")));
        }
        let both = pem::text(file)? + &if key_file == file { String::new() } else { pem::text(key_file)? };
        let identity = reqwest::Identity::from_pem(both.as_bytes());
        builder = builder.identity(identity.map_err(|error| pem::unusable(file, root_cause(&error)))?);
    }
    builder = match options.proxy.as_deref() {
        None => builder,
        Some(DIRECT) => builder.no_proxy(),
        Some(proxy) => builder.proxy(reqwest::Proxy::all(proxy).map_err(|error| Failure::usage(root_cause(&error)))?),
    };
    builder.build().map_err(|error| Failure::new(FailureCode::Internal, root_cause(&error)))
}

/// Tells which way a request goes, by the matcher that the HTTP library itself uses.
pub struct Routes {
    matcher: Matcher,
    is_chosen: bool,
}

impl Routes {
    pub fn new(options: &NetworkOptions) -> Self {
        let matcher = match options.proxy.as_deref() {
            None => Matcher::from_system(),
            Some(DIRECT) => Matcher::builder().build(),
            Some(proxy) => Matcher::builder().all(proxy).build(),
        };
        Self { matcher, is_chosen: options.proxy.is_some() }
    }

    /// Without its credentials.
    fn proxy_for(&self, origin: &str) -> Option<hyper::Uri> {
        self.matcher.intercept(&origin.parse().ok()?).map(|proxy| proxy.uri().clone())
    }

    /// The proxy of a host that no exemption names.
    fn usual_proxy(&self, scheme: &str) -> Option<hyper::Uri> {
        self.proxy_for(&format!("{scheme}://any.invalid"))
    }

    pub fn is_direct(&self, url: &Url) -> bool {
        self.proxy_for(&url.origin().ascii_serialization()).is_none()
    }

    pub fn proxy_hosts(&self) -> Vec<String> {
        ["http", "https"].into_iter().filter_map(|scheme| Some(self.usual_proxy(scheme)?.host()?.into())).collect()
    }

    /// Says nothing where no proxy is in question.
    pub fn describe(&self, url: &Url) -> Option<String> {
        let origin = url.origin().ascii_serialization();
        let route = match (self.proxy_for(&origin), self.is_chosen) {
            (Some(proxy), true) => format!("through the profile's proxy {proxy}"),
            (Some(proxy), false) => format!("through the environment's proxy {proxy}"),
            (None, true) => "direct, as the profile says".into(),
            (None, false) => self.usual_proxy(url.scheme()).map(|_| "direct, as NO_PROXY says".to_owned())?,
        };
        Some(format!("Route to {origin}: {}", route.trim_end_matches('/')))
    }
}

/// Names what went wrong in TLS, if that is where it did.
pub(super) fn tls_failure(authority: &str, error: &(dyn Error + 'static)) -> Option<Failure> {
    // An I/O error's `source` skips the error that it wraps.
    let mut chain = std::iter::successors(Some(error), |&error| match error.downcast_ref::<std::io::Error>() {
        Some(wrapper) => wrapper.get_ref().map(|inner| inner as &(dyn Error + 'static)),
        None => error.source(),
    });
    let cause = chain.find_map(|error| error.downcast_ref::<rustls::Error>())?;
    let (problem, side, fix) = match cause {
        rustls::Error::InvalidCertificate(fault) => judge_certificate(fault),
        rustls::Error::AlertReceived(AlertDescription::CertificateRequired) => {
            ("it requires a client certificate".into(), Side::Setup, "Give the profile one (--client-cert).")
        }
        rustls::Error::AlertReceived(alert) => (
            format!("it refused the handshake with the alert {alert:?}"),
            Side::Setup,
            "If it wants a client certificate, check that the profile has one from an authority that it trusts.",
        ),
        rustls::Error::InvalidMessage(_) => ("it does not speak TLS".into(), Side::Setup, "Try the URL with http://."),
        other => (other.to_string(), Side::Network, "Check that it offers TLS 1.2 or 1.3."),
    };
    Some(Failure::new(FailureCode::Unreachable, format!("TLS with {authority} failed: {problem}")).side(side).fix(fix))
}

fn judge_certificate(fault: &CertificateError) -> (String, Side, &'static str) {
    match fault {
        CertificateError::UnknownIssuer => (
            "its certificate is from an authority that is not trusted".into(),
            Side::Setup,
            "Give the profile that authority's certificate (--ca-file), or have the server send its whole chain.",
        ),
        CertificateError::Expired | CertificateError::ExpiredContext { .. } => {
            ("its certificate has expired".into(), Side::Server, "Renew it, or check this machine's clock.")
        }
        CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. } => (
            fault.to_string(),
            Side::Server,
            "Connect by a name that the certificate lists, or add this one to its subjectAltName.",
        ),
        CertificateError::Other(other) if format!("{other:?}").contains("CaUsedAsEndEntity") => (
            "its certificate is marked as an authority's".into(),
            Side::Server,
            "Issue it with basicConstraints=CA:FALSE. `openssl req -x509` sets CA:TRUE unless it is told so.",
        ),
        _ => (format!("its certificate is refused: {fault}"), Side::Server, "Check it with `openssl s_client`."),
    }
}
