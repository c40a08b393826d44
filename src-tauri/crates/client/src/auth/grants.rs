//! What sign-ins have yielded, by server address, for all of Merak's programs. The secrets are in the vault.

use std::collections::BTreeMap;
use std::collections::HashSet;
use std::fs::{File, TryLockError};
use std::net::IpAddr;
use std::time::Duration;

use merak_base::{Failure, Result, StoredFile, parse_url};
use merak_profiles::{GrantType, Keeping, OAuthOptions, Profile, Vault};
use merak_wire::ServerId;
use merak_wire::secrets::{in_setting, is_secret_name};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use url::Url;

use super::ClientOrigin;
use super::identity::Identity;

pub const SIGN_INS_FILE: &str = "sign-ins.json";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Grant {
    pub grant_type: GrantType,
    pub issuer: String,
    pub resource: String,
    pub token_endpoint: String,
    pub revocation_endpoint: Option<String>,
    /// Where the server was, which decides what a refresh may reach.
    pub peer: Option<IpAddr>,
    pub client: Identity,
    /// The profile's own scopes at the time.
    pub chosen_scopes: Vec<String>,
    pub requested_scopes: Vec<String>,
    #[serde(flatten)]
    pub tokens: Tokens,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Tokens {
    pub access_token: String,
    pub refresh_token: Option<String>,
    pub scopes: Vec<String>,
    /// Seconds since the epoch.
    pub issued_at: i64,
    pub expires_at: Option<i64>,
}

impl Grant {
    pub fn secrets(&mut self) -> impl Iterator<Item = (&'static str, &mut String)> {
        let access = std::iter::once(("access_token", &mut self.tokens.access_token));
        let refresh = self.tokens.refresh_token.as_mut().map(|token| ("refresh_token", token));
        access.chain(refresh).chain(self.client.secret.as_mut().map(|secret| ("client_secret", secret)))
    }

    /// Whether it is what a profile asks for, as far as that says anything.
    fn suits(&self, options: &OAuthOptions) -> bool {
        options.client_id.as_ref().is_none_or(|id| *id == self.client.id)
            && options.issuer.as_ref().is_none_or(|issuer| *issuer == self.issuer)
            && options.grant.is_none_or(|grant_type| grant_type == self.grant_type)
            && (options.scopes.is_empty()
                || HashSet::<&String>::from_iter(&options.scopes) == HashSet::from_iter(&self.chosen_scopes))
    }

    /// Whether a profile may use it. A token that was given for a secret alone says nothing of another secret.
    pub fn serves(&self, options: &OAuthOptions) -> bool {
        let is_for_machine = self.grant_type == GrantType::ClientCredentials;
        self.suits(options) && (!is_for_machine || self.client == self.client.with_credentials_of(options))
    }

    pub fn renews_unattended(&self) -> bool {
        self.tokens.refresh_token.is_some() || self.grant_type == GrantType::ClientCredentials
    }

    /// True a little early, so that a token does not expire on its way.
    pub fn is_due(&self) -> bool {
        let Tokens { issued_at, expires_at, .. } = self.tokens;
        expires_at.is_some_and(|end| chrono::Utc::now().timestamp() >= end - ((end - issued_at) / 10).min(30))
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct GrantsFile {
    /// Each secret is replaced by its id in the vault.
    sign_ins: BTreeMap<String, Grant>,
}

pub(crate) struct Grants {
    file: StoredFile<GrantsFile>,
    vault: Vault,
    /// The last one read, as filed and with its secrets. The file is read for each request, and the keychain is not.
    opened: Mutex<Option<(Grant, Grant)>>,
}

impl Grants {
    pub fn new(vault: &Vault) -> Self {
        Self { file: StoredFile::new(vault.beside(SIGN_INS_FILE), 1), vault: vault.clone(), opened: Mutex::default() }
    }

    fn filed(&self, server: &Url) -> Result<Option<Grant>> {
        let (mut filed, name, address) = (self.file.read()?.sign_ins, filed_name(server), canonical(server));
        if name == address || !filed.contains_key(&address) {
            return Ok(filed.remove(&name));
        }
        // The first release filed an address with its key.
        self.file.update(|file| {
            if let Some(grant) = file.sign_ins.remove(&address) {
                file.sign_ins.insert(name.clone(), Grant { resource: without_keys(server, grant.resource), ..grant });
            }
            Ok(file.sign_ins.get(&name).cloned())
        })
    }

    pub(super) fn get(&self, server: &Url) -> Result<Option<Grant>> {
        let Some(filed) = self.filed(server)? else { return Ok(None) };
        if let Some((_, open)) = self.opened.lock().as_ref().filter(|(known, _)| *known == filed) {
            return Ok(Some(open.clone()));
        }
        let mut open = filed.clone();
        open.resource = keys_in(server).fold(open.resource, |text, (key, marker)| text.replace(&marker, &key));
        for (_, secret) in open.secrets() {
            let Some(value) = self.vault.get(secret)? else { return Ok(None) };
            *secret = value;
        }
        *self.opened.lock() = Some((filed, open.clone()));
        Ok(Some(open))
    }

    /// Says where its secrets went.
    pub(super) fn put(&self, server: &Url, mut grant: Grant) -> Result<Keeping> {
        let mut keeping = Keeping::Keychain;
        grant.resource = without_keys(server, grant.resource);
        for (_, secret) in grant.secrets() {
            let id = format!("{:016x}", fastrand::u64(..));
            if let in_file @ Keeping::File(_) = self.vault.put(&id, secret)? {
                keeping = in_file;
            }
            *secret = id;
        }
        self.discard(self.file.update(|file| Ok(file.sign_ins.insert(filed_name(server), grant)))?)?;
        Ok(keeping)
    }

    /// Keeps the registration from being used for another authorization.
    pub(super) fn retire_registration(&self, server: &Url) -> Result<()> {
        self.file.update(|file| {
            file.sign_ins.entry(filed_name(server)).and_modify(|grant| grant.client.redirect_uri = None);
            Ok(())
        })
    }

    pub(super) fn forget(&self, server: &Url) -> Result<()> {
        if self.filed(server)?.is_none() {
            return Ok(());
        }
        self.discard(self.file.update(|file| Ok(file.sign_ins.remove(&filed_name(server))))?)
    }

    fn discard(&self, mut filed: Option<Grant>) -> Result<()> {
        filed.iter_mut().flat_map(Grant::secrets).try_for_each(|(_, id)| self.vault.remove(id))
    }

    /// Held over a refresh, since a rotating token that two programs both spend is revoked. A sign-in and a sign-out wait
    /// for it too, or the refresh would put the old grant back.
    pub(super) async fn take_turn(&self) -> Result<File> {
        let path = self.file.path().with_file_name("refresh.lock");
        let file = File::create(&path).map_err(|error| Failure::storage(&path, error))?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(25)).await,
                Err(TryLockError::Error(error)) => return Err(Failure::storage(&path, error)),
            }
        }
    }
}

/// A server's address without its fragment and the secrets of its query.
pub(super) fn canonical(server: &Url) -> String {
    let is_open = |pair: &&str| !pair.is_empty() && !is_secret_name(pair.split('=').next().unwrap_or_default());
    let query: Vec<_> = server.query().unwrap_or_default().split('&').filter(is_open).collect();
    let path = if server.path() == "/" { "" } else { server.path() };
    let mark = if query.is_empty() { "" } else { "?" };
    format!("{}{path}{mark}{}", server.origin().ascii_serialization(), query.join("&"))
}

/// The keys in the path of a server's address, each with what stands for it in the file.
fn keys_in(server: &Url) -> impl Iterator<Item = (String, String)> {
    let address = canonical(server);
    in_setting("url", &address).into_iter().map(move |found| {
        let key = &address[found.range];
        (key.into(), format!("[key:{}]", ServerId::of_parts([key])))
    })
}

fn without_keys(server: &Url, text: String) -> String {
    keys_in(server).fold(text, |text, (key, marker)| text.replace(&key, &marker))
}

fn filed_name(server: &Url) -> String {
    without_keys(server, canonical(server))
}

/// A stored sign-in, without its secrets.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SignedIn {
    pub issuer: String,
    pub resource: String,
    pub client_id: String,
    pub client_origin: ClientOrigin,
    pub scopes: Vec<String>,
    /// Milliseconds since the epoch.
    pub expires: Option<f64>,
    pub renews: bool,
}

/// As a connection sees them, with their references filled in. No other secret is fetched, since a keychain may ask.
fn address_and_options(vault: &Vault, profile: &Profile) -> Option<(Url, OAuthOptions)> {
    let oauth = OAuthOptions { client_secret: None, ..profile.oauth.clone() };
    let mut filled = Profile { url: Some(profile.url.clone()?), oauth, ..Profile::default() };
    filled.inherited.variables = profile.inherited.variables;
    // A secret that is gone leaves its reference, which may stand where it is no part of the address.
    let url = if filled.unlock(vault).is_ok() { filled.url.as_deref() } else { profile.url.as_deref() };
    Some((parse_url(url?).ok()?, filled.oauth))
}

/// The sign-in that a profile's requests would use.
pub fn signed_in(vault: &Vault, profile: &Profile) -> Result<Option<SignedIn>> {
    let Some((url, options)) = address_and_options(vault, profile).filter(|_| profile.uses_oauth()) else {
        return Ok(None);
    };
    let grant = Grants::new(vault).filed(&url)?.filter(|grant| grant.suits(&options));
    Ok(grant.map(|grant| SignedIn {
        renews: grant.renews_unattended(),
        issuer: grant.issuer,
        resource: grant.resource,
        client_id: grant.client.id,
        client_origin: grant.client.origin,
        scopes: grant.tokens.scopes,
        expires: grant.tokens.expires_at.map(|seconds| seconds as f64 * 1000.0),
    }))
}

/// Forgets the sign-in of a profile that is gone, unless another has the same address.
pub fn forget_unshared<'a>(vault: &Vault, gone: &Profile, kept: impl Iterator<Item = &'a Profile>) -> Result<()> {
    let address = |profile: &Profile| address_and_options(vault, profile).map(|(url, _)| url);
    let kept: Vec<_> = kept.filter_map(address).map(|url| canonical(&url)).collect();
    let unshared = address(gone).filter(|url| !kept.contains(&canonical(url)));
    unshared.map_or(Ok(()), |url| Grants::new(vault).forget(&url))
}
