//! The `oauth` object of a profile. A server that registers clients by itself needs none of it.

use merak_base::{Failure, Result, parse_url};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use ts_rs::TS;
use url::Url;

merak_wire::named_enum! {
    GrantType {
        AuthorizationCode = "authorization-code",
        ClientCredentials = "client-credentials",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(optional_fields)]
pub struct OAuthOptions {
    /// False leaves a 401 as it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enabled: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grant: Option<GrantType>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_secret: Option<String>,
    /// Signs an assertion in place of a secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub private_key_file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_metadata_url: Option<String>,
    /// The only authorization server to use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issuer: Option<String>,
    /// Asked for in place of those that the server names.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "read_scopes")]
    #[ts(as = "Option<Vec<String>>", optional)]
    pub scopes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redirect_uri: Option<String>,
    /// Short for the redirect URI `http://localhost:PORT/callback`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub callback_port: Option<u16>,
    /// Keys of other programs, kept as they are.
    #[serde(flatten)]
    #[ts(skip)]
    pub other: serde_json::Map<String, Value>,
}

impl OAuthOptions {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn grant_type(&self) -> GrantType {
        self.grant.unwrap_or(GrantType::AuthorizationCode)
    }

    pub fn fixed_redirect(&self) -> Option<String> {
        self.redirect_uri.clone().or(self.callback_port.map(|port| format!("http://localhost:{port}/callback")))
    }

    pub fn validate(&self) -> Result<()> {
        let has_credential = self.client_secret.is_some() || self.private_key_file.is_some();
        if self.client_secret.is_some() && self.client_id.is_none() {
            return Err(Failure::usage("A client secret needs its client ID"));
        }
        if self.private_key_file.is_some() && self.client_id.is_none() && self.client_metadata_url.is_none() {
            return Err(Failure::usage("A private key needs a client ID or a client metadata URL"));
        }
        if self.grant_type() == GrantType::ClientCredentials && !has_credential {
            return Err(Failure::usage("Client credentials need a client ID, with a secret or a private key"));
        }
        if let Some(text) = &self.client_metadata_url
            && parse_url(text).map(|url| url.scheme() != "https" || url.path() == "/")?
        {
            return Err(Failure::usage(format!("The client metadata URL {text:?} must be https and have a path")));
        }
        self.issuer.as_deref().map(parse_url).transpose()?;
        self.fixed_redirect().as_deref().map(loopback_port).transpose().map(drop)
    }
}

/// The port that Merak has to listen on for a redirect URI.
pub fn loopback_port(redirect: &str) -> Result<u16> {
    let is_local = |url: &Url| url.scheme() == "http" && matches!(url.host_str(), Some("localhost" | "127.0.0.1"));
    let port = Url::parse(redirect).ok().filter(is_local).and_then(|url| url.port()).filter(|&port| port > 0);
    port.ok_or_else(|| {
        Failure::usage(format!("Merak cannot listen at the redirect URI {redirect:?}"))
            .fix("Use http, localhost or 127.0.0.1, and a port, as in http://localhost:8976/callback.")
    })
}

/// Some hosts write `"oauth": false`.
pub(crate) fn read_options<'de, D: Deserializer<'de>>(source: D) -> std::result::Result<OAuthOptions, D::Error> {
    match Value::deserialize(source)? {
        Value::Null | Value::Bool(true) => Ok(OAuthOptions::default()),
        Value::Bool(false) => Ok(OAuthOptions { enabled: Some(false), ..OAuthOptions::default() }),
        object => serde_json::from_value(object).map_err(|error| serde::de::Error::custom(format!("oauth: {error}"))),
    }
}

fn read_scopes<'de, D: Deserializer<'de>>(source: D) -> std::result::Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a list of scopes, or one string with spaces between them")]
    enum Scopes {
        List(Vec<String>),
        Text(String),
    }
    Ok(match Scopes::deserialize(source)? {
        Scopes::List(scopes) => split_scopes(&scopes.join(" ")),
        Scopes::Text(text) => split_scopes(&text),
    })
}

pub fn split_scopes(text: &str) -> Vec<String> {
    text.split_whitespace().map(Into::into).collect()
}
