//! How a profile's requests get there: whom TLS trusts, who the client is, and which proxy stands between.

use std::error::Error;

use hyper_util::client::proxy::matcher::Matcher;
use merak_base::{Failure, FailureCode, Result};
use merak_profiles::{NO_PROXY, NetworkOptions, Profile};
use merak_wire::Side;
use merak_wire::limits::RESPONSE_HEADERS;
use rustls::{AlertDescription, CertificateError};
use url::Url;

use super::pem;

const RESPONSE_HEAD_BYTES: u32 = 400 << 10;

/// A client that neither follows redirects nor retries.
pub fn http_client(profile: &Profile) -> Result<reqwest::Client> {
    build(&profile.network, reqwest::Client::builder())
}

pub(super) fn build(options: &NetworkOptions, builder: reqwest::ClientBuilder) -> Result<reqwest::Client> {
    #[expect(deprecated, reason = "ring builds in seconds and needs no more than a C compiler")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = builder.http1_max_headers(RESPONSE_HEADERS).http2_max_header_list_size(RESPONSE_HEAD_BYTES);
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
    builder = match proxy_setting(options) {
        None => builder,
        Some(NO_PROXY) => builder.no_proxy(),
        Some(proxy) => builder.proxy(reqwest::Proxy::all(proxy).map_err(|error| Failure::usage(root_cause(&error)))?),
    };
    builder.build().map_err(|error| Failure::new(FailureCode::Internal, root_cause(&error)))
}

/// The HTTP library applies `NO_PROXY=*` to names only, and would still send requests for an IP address to the proxy.
fn proxy_setting(options: &NetworkOptions) -> Option<&str> {
    let exempt = std::env::var("NO_PROXY").or_else(|_| std::env::var("no_proxy")).unwrap_or_default();
    options.proxy.as_deref().or(exempt.split(',').any(|host| host.trim() == "*").then_some(NO_PROXY))
}

/// Tells which way a request goes, by the matcher that the HTTP library itself uses.
pub struct Routes {
    matcher: Matcher,
    is_chosen: bool,
}

impl Routes {
    pub fn new(options: &NetworkOptions) -> Self {
        let matcher = match proxy_setting(options) {
            None => Matcher::from_system(),
            Some(NO_PROXY) => Matcher::builder().build(),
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

    /// Adds the route to why a request got no response. Through a proxy, the server may well be running.
    pub fn explain(&self, url: &Url, failure: Failure) -> Failure {
        let failure = failure.detail(self.describe(url));
        if self.is_direct(url) || failure.side != Some(Side::Network) {
            return failure;
        }
        let message = format!("The proxy is down, or cannot connect to the server. {failure}");
        Failure { message, ..failure }.fix("Check the proxy, or go without it: --proxy none.")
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

/// Explains why a request got no response.
pub fn unreachable(authority: &str, error: reqwest::Error) -> Failure {
    let error = error.without_url();
    if let Some(failure) = tls_failure(authority, &error) {
        failure
    } else if causes(&error).filter_map(|cause| cause.downcast_ref()).any(hyper::Error::is_parse_too_large) {
        let limits = format!("{RESPONSE_HEADERS} headers or {} KiB", RESPONSE_HEAD_BYTES >> 10);
        Failure::new(FailureCode::TooLarge, format!("The response's head is past Merak's limit of {limits}"))
            .side(Side::Merak)
            .fix("Send fewer or shorter headers.")
    } else if root_cause(&error).contains("proxy authorization required") {
        Failure::new(FailureCode::Unreachable, format!("The proxy did not let Merak through to {authority}"))
            .side(Side::Setup)
            .fix("The proxy wants credentials. Put them in its URL.")
    } else if error.is_connect() {
        Failure::new(FailureCode::Unreachable, format!("{authority} cannot be reached: {}", root_cause(&error)))
            .fix("Check that the server is running, and its address.")
    } else {
        Failure::new(FailureCode::Closed, format!("{authority} gave no HTTP response: {}", root_cause(&error)))
            .side(Side::Server)
    }
}

/// The innermost cause, which is the one that means something.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    // An I/O error's `source` skips the error that it wraps.
    std::iter::successors(Some(error), |&error| match error.downcast_ref::<std::io::Error>() {
        Some(wrapper) => wrapper.get_ref().map(|inner| inner as &(dyn Error + 'static)),
        None => error.source(),
    })
}

/// Names what went wrong in TLS, if that is where it did.
fn tls_failure(authority: &str, error: &(dyn Error + 'static)) -> Option<Failure> {
    let cause = causes(error).find_map(|error| error.downcast_ref::<rustls::Error>())?;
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
            // Windows does not say which names it has.
            if *fault == CertificateError::NotValidForName {
                "its certificate is for another name".into()
            } else {
                fault.to_string()
            },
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
