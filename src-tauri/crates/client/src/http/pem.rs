//! Reading the certificates and keys that a profile names.

use std::path::Path;

use merak_base::{Failure, Result};
use merak_wire::Side;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

const CONVERT: &str = "`openssl x509 -inform der` converts a DER file, and `openssl pkcs12 -nodes` a .p12 or .pfx.";

pub fn unusable(file: &str, cause: impl std::fmt::Display) -> Failure {
    Failure::usage(format!("{file}: {cause}")).side(Side::Setup)
}

pub fn text(file: &str) -> Result<String> {
    let in_home = || Some(dirs::home_dir()?.join(Path::new(file).strip_prefix("~").ok()?));
    let bytes = std::fs::read(in_home().unwrap_or_else(|| file.into())).map_err(|error| unusable(file, error))?;
    let text = String::from_utf8(bytes).map_err(|_| unusable(file, "it is not PEM text in UTF-8").fix(CONVERT))?;
    // Indented, as it is when copied out of YAML, a parser would see no section, and a blank line would end a header.
    let lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    Ok(lines.flat_map(|line| [line, "\n"]).collect())
}

pub fn certificates(file: &str) -> Result<Vec<CertificateDer<'static>>> {
    let found: std::result::Result<Vec<_>, _> = CertificateDer::pem_slice_iter(text(file)?.as_bytes()).collect();
    match found {
        Ok(found) if found.is_empty() => Err(unusable(file, "it holds no -----BEGIN CERTIFICATE----- section")),
        found => found.map_err(|error| unusable(file, format!("its PEM is damaged: {error}"))),
    }
}

pub fn private_key(file: &str) -> Result<PrivateKeyDer<'static>> {
    let text = text(file)?;
    if text.contains("BEGIN ENCRYPTED") || text.contains("Proc-Type: 4,ENCRYPTED") {
        return Err(unusable(file, "its key has a passphrase").fix("`openssl pkey` writes a copy without one."));
    }
    PrivateKeyDer::from_pem_slice(text.as_bytes()).map_err(|_| unusable(file, "it holds no whole private key"))
}

/// The file from its key on, without any certificate that stands before that.
pub fn private_key_section(file: &str) -> Result<String> {
    let (_, text) = (private_key(file)?, text(file)?);
    let start = text.find("PRIVATE KEY-----").and_then(|label| text[..label].rfind("-----BEGIN"));
    Ok(text[start.unwrap_or(0)..].into())
}
