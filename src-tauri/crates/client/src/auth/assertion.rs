//! The signed JWT with which a client that has a private key proves itself (RFC 7523).

use jsonwebtoken::{Algorithm, EncodingKey, Header};
use merak_base::{Failure, Result};
use oauth2::CsrfToken;
use serde_json::json;

use crate::http::pem;

const LIFETIME_SECS: i64 = 300;

pub(super) fn sign(key_file: &str, client_id: &str, audience: &str) -> Result<String> {
    let (key, now) = (pem::private_key_section(key_file)?, chrono::Utc::now().timestamp());
    let (id, end) = (CsrfToken::new_random().into_secret(), now + LIFETIME_SECS);
    let claims = json!({ "iss": client_id, "sub": client_id, "aud": audience, "jti": id, "iat": now, "exp": end });
    let sign = |algorithm, key| jsonwebtoken::encode(&Header::new(algorithm), &claims, &key);
    let elliptic = EncodingKey::from_ec_pem(key.as_bytes()).and_then(|key| sign(Algorithm::ES256, key));
    elliptic.or_else(|_| sign(Algorithm::RS256, EncodingKey::from_rsa_pem(key.as_bytes())?)).map_err(|_| {
        Failure::usage(format!("{key_file} holds neither an RSA key nor a P-256 key in PKCS #8"))
            .fix("`openssl pkcs8 -topk8 -nocrypt` converts an EC key.")
    })
}
