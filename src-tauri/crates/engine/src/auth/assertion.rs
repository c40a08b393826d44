//! The signed JWT with which a client that has a private key proves itself (RFC 7523).

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use oauth2::CsrfToken;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, RSA_PKCS1_SHA256, RsaKeyPair};
use serde_json::{Value, json};

use crate::transport::pem;
use crate::{Failure, Result};

const LIFETIME_SECS: i64 = 300;

pub(super) fn sign(key_file: &str, client_id: &str, audience: &str) -> Result<String> {
    let (key, random, now) = (pem::private_key(key_file)?, SystemRandom::new(), chrono::Utc::now().timestamp());
    let claims = json!({
        "iss": client_id,
        "sub": client_id,
        "aud": audience,
        "jti": CsrfToken::new_random().secret(),
        "iat": now,
        "exp": now + LIFETIME_SECS,
    });
    let encode = |part: &Value| BASE64_URL_SAFE_NO_PAD.encode(part.to_string());
    let content =
        |algorithm: &str| format!("{}.{}", encode(&json!({ "alg": algorithm, "typ": "JWT" })), encode(&claims));
    let der = key.secret_der();

    let elliptic = || {
        let (key, content) =
            (EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, der, &random), content("ES256"));
        Some((key.ok()?.sign(&random, content.as_bytes()).ok()?.as_ref().to_vec(), content))
    };
    let rsa = || {
        let (key, content) =
            (RsaKeyPair::from_pkcs8(der).or_else(|_| RsaKeyPair::from_der(der)).ok()?, content("RS256"));
        let mut signature = vec![0; key.public().modulus_len()];
        key.sign(&RSA_PKCS1_SHA256, &random, content.as_bytes(), &mut signature).ok()?;
        Some((signature, content))
    };
    let (signature, content) = elliptic().or_else(rsa).ok_or_else(|| {
        Failure::usage(format!("{key_file} holds neither an RSA key nor a P-256 key in PKCS #8"))
            .fix("`openssl pkcs8 -topk8 -nocrypt` converts an EC key.")
    })?;
    Ok(format!("{content}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
}
