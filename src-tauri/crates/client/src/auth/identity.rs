//! Who Merak is to an authorization server, and how it proves that.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use merak_base::Result;
use merak_profiles::OAuthOptions;
use reqwest::header::HeaderValue;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::assertion;
use super::discovery::Authority;
use super::requests::{SignInRequests, form_encoded};
use super::steps::{broken_rule, setup_failure};

const METHODS: &str = "token_endpoint_auth_methods_supported";

merak_wire::named_enum! {
    ClientOrigin {
        PreRegistered = "pre-registered",
        MetadataDocument = "client ID metadata document",
        Dynamic = "dynamic registration",
    }
}

merak_wire::named_enum! {
    Proof {
        Public = "none",
        Basic = "client_secret_basic",
        Post = "client_secret_post",
        Assertion = "private_key_jwt",
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Identity {
    pub id: String,
    pub origin: ClientOrigin,
    pub proof: Proof,
    pub secret: Option<String>,
    pub private_key_file: Option<String>,
    /// What a dynamic registration was made for, as long as it may be used again.
    pub redirect_uri: Option<String>,
    pub expires_at: Option<i64>,
}

impl Identity {
    /// The client that the profile names, if this authorization server can take it.
    pub fn configured(options: &OAuthOptions, authority: &Authority) -> Option<Self> {
        let takes_documents = authority.advertises("client_id_metadata_document_supported");
        let (id, origin) = match (&options.client_id, &options.client_metadata_url) {
            (Some(id), _) => (id.clone(), ClientOrigin::PreRegistered),
            (None, Some(url)) if takes_documents => (url.clone(), ClientOrigin::MetadataDocument),
            _ => return None,
        };
        let (secret, private_key_file) = (options.client_secret.clone(), options.private_key_file.clone());
        let proof = if private_key_file.is_some() { Proof::Assertion } else { proof_by(secret.as_ref(), authority) };
        Some(Self { id, origin, proof, secret, private_key_file, redirect_uri: None, expires_at: None })
    }

    /// With the secret or key that the profile gives now, which may have been changed since the sign-in.
    pub fn with_credentials_of(&self, options: &OAuthOptions) -> Self {
        let current = |stored: &Option<String>, given: &Option<String>| given.as_ref().or(stored.as_ref()).cloned();
        if self.origin == ClientOrigin::Dynamic || options.client_id.as_ref().is_some_and(|id| *id != self.id) {
            return self.clone();
        }
        Self {
            proof: if options.private_key_file.is_some() { Proof::Assertion } else { self.proof },
            secret: current(&self.secret, &options.client_secret),
            private_key_file: current(&self.private_key_file, &options.private_key_file),
            ..self.clone()
        }
    }

    /// Whether it proves itself with a secret or a key that the profile gives, and that the user can so mend.
    pub fn is_proven_by(&self, options: &OAuthOptions) -> bool {
        let takes_secret = options.client_secret.is_some() && matches!(self.proof, Proof::Basic | Proof::Post);
        options.client_id.as_ref() == Some(&self.id) && (takes_secret || options.private_key_file.is_some())
    }

    pub fn is_reusable(&self) -> bool {
        self.redirect_uri.is_some() && self.expires_at.is_none_or(|end| chrono::Utc::now().timestamp() < end)
    }

    pub fn describe(&self) -> String {
        format!("Client {} ({}), authentication: {}", self.id, self.origin, self.proof)
    }

    /// Adds the proof to a request's fields, or gives it as a header.
    pub fn prove(&self, issuer: &str, fields: &mut Vec<(&str, String)>) -> Result<Option<HeaderValue>> {
        let secret = self.secret.clone().unwrap_or_default();
        match self.proof {
            Proof::Basic => {
                let pair = format!("{}:{}", form_encoded(&self.id), form_encoded(&secret));
                return Ok(HeaderValue::try_from(format!("Basic {}", BASE64_STANDARD.encode(pair))).ok());
            }
            Proof::Post => fields.push(("client_secret", secret)),
            Proof::Assertion => {
                let signed = assertion::sign(self.private_key_file.as_deref().unwrap_or_default(), &self.id, issuer)?;
                fields.push(("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer".into()));
                fields.push(("client_assertion", signed));
            }
            Proof::Public => {}
        }
        fields.push(("client_id", self.id.clone()));
        Ok(None)
    }
}

/// Metadata that lists no methods means Basic.
fn proof_by(secret: Option<&String>, authority: &Authority) -> Proof {
    let offered = [Proof::Basic, Proof::Post, Proof::Public].into_iter().find(|p| authority.lists(METHODS, p.as_str()));
    secret.map_or(Proof::Public, |_| offered.unwrap_or(Proof::Basic))
}

impl SignInRequests {
    pub async fn register(&self, authority: &Authority, redirect_uri: &str, scopes: &[String]) -> Result<Identity> {
        if authority.metadata.text("registration_endpoint").is_none() {
            let takes_documents = authority.advertises("client_id_metadata_document_supported");
            let other_way =
                if takes_documents { ", or give a client metadata URL (--client-metadata-url)" } else { "" };
            let fix = format!("Register one there and give its client ID and redirect URI (--client-id){other_way}.");
            return Err(setup_failure(format!("{} registers no clients by itself", authority.issuer), fix));
        }
        let offered = |proof: &Proof| authority.lists(METHODS, proof.as_str());
        // The Python SDK 1.x offers Basic, and then refuses it.
        let wish = [Proof::Public, Proof::Post, Proof::Basic].into_iter().find(offered).unwrap_or(Proof::Basic);
        let refuses_refresh = authority.metadata.list("grant_types_supported").is_some()
            && !authority.lists("grant_types_supported", "refresh_token");
        let mut request = json!({
            "client_name": "Merak",
            "application_type": "native",
            "redirect_uris": [redirect_uri],
            "grant_types": &["authorization_code", "refresh_token"][..if refuses_refresh { 1 } else { 2 }],
            "response_types": ["code"],
            "token_endpoint_auth_method": wish,
        });
        if !scopes.is_empty() {
            request["scope"] = scopes.join(" ").into();
        }

        let answer = self.post_json(&self.endpoint(&authority.metadata, "registration_endpoint")?, &request).await?;
        if !answer.is_good() {
            let fix = "Register a client there by hand, and give its client ID (--client-id).";
            return Err(setup_failure(format!("The registration was refused: {}", answer.complaint()), fix));
        }
        let no_id = || broken_rule("RFC 7591 §3.2.1: client_id is given", "The registration has no client_id");
        let (id, secret) = (answer.text("client_id").ok_or_else(no_id)?, answer.text("client_secret"));
        let assigned = answer.text("token_endpoint_auth_method").and_then(|method| method.parse().ok());
        let assigned = assigned.filter(|proof| *proof != Proof::Assertion && secret.is_some());
        let as_wished = Some(wish).filter(|wish| *wish != Proof::Public && secret.is_some());
        Ok(Identity {
            id,
            origin: ClientOrigin::Dynamic,
            proof: assigned.or(as_wished).unwrap_or_else(|| proof_by(secret.as_ref(), authority)),
            secret,
            private_key_file: None,
            redirect_uri: Some(redirect_uri.into()),
            expires_at: answer.document["client_secret_expires_at"].as_i64().filter(|&end| end > 0),
        })
    }
}
