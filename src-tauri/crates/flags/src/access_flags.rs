//! The options of a command line that get Merak through to a URL: OAuth, TLS and the proxy.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use merak_base::{Failure, Result};
use merak_profiles::{GrantType, Profile};

#[derive(Debug, Clone, Default, PartialEq, Args)]
#[command(next_help_heading = "Sign-in and network")]
pub struct AccessFlags {
    /// What to do when a sign-in needs a browser [default: print on a terminal, else never]
    #[arg(long, value_name = "HOW")]
    pub sign_in: Option<SignInManner>,
    /// A client that is registered with the authorization server
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// Its secret; without this option, $MERAK_CLIENT_SECRET
    #[arg(long, value_name = "SECRET")]
    client_secret: Option<String>,
    /// A PEM key that signs the client's assertions, in place of a secret
    #[arg(long, value_name = "FILE")]
    private_key: Option<PathBuf>,
    /// The address of a client ID metadata document
    #[arg(long, value_name = "URL")]
    client_metadata_url: Option<String>,
    /// Signs in as the client itself, with no user and no browser
    #[arg(long)]
    client_credentials: bool,
    /// Scopes to ask for, in place of those that the server names; repeatable
    #[arg(long, value_name = "SCOPE")]
    scope: Vec<String>,
    /// The only authorization server to use
    #[arg(long, value_name = "URL")]
    issuer: Option<String>,
    /// Where the browser returns to [default: a free port of 127.0.0.1]
    #[arg(long, value_name = "URL")]
    redirect_uri: Option<String>,
    /// Sends no token, and leaves a 401 as it is
    #[arg(long)]
    no_oauth: bool,
    /// PEM certificates to trust besides the system's
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// A PEM certificate to show to the server
    #[arg(long, value_name = "FILE")]
    client_cert: Option<PathBuf>,
    /// Its key, if that is in another file
    #[arg(long, value_name = "FILE")]
    client_key: Option<PathBuf>,
    /// A proxy to use in place of HTTPS_PROXY and its like
    #[arg(long, value_name = "URL|none")]
    proxy: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum SignInManner {
    /// Opens the system's browser
    Browser,
    /// Prints the address, and waits
    Print,
    /// Exits with 3
    Never,
}

impl AccessFlags {
    pub(crate) fn apply(&self, profile: &mut Profile) -> Result<()> {
        if profile.url.is_none() && *self != (Self { sign_in: self.sign_in, ..Self::default() }) {
            return Err(Failure::usage("The options for OAuth, TLS and proxies are for a URL, and this is a command"));
        }
        let (oauth, network) = (&mut profile.oauth, &mut profile.network);
        if self.client_id.is_some() && self.client_id != oauth.client_id {
            (oauth.client_secret, oauth.private_key_file) = (None, None);
        }
        let inherited = std::env::var("MERAK_CLIENT_SECRET").ok().filter(|_| self.client_id.is_some());
        for (option, given) in [
            (&mut oauth.client_id, self.client_id.clone()),
            (&mut oauth.client_secret, self.client_secret.clone().or(inherited)),
            (&mut oauth.private_key_file, absolute(&self.private_key)?),
            (&mut oauth.client_metadata_url, self.client_metadata_url.clone()),
            (&mut oauth.issuer, self.issuer.clone()),
            (&mut oauth.redirect_uri, self.redirect_uri.clone()),
            (&mut network.ca_file, absolute(&self.ca_file)?),
            (&mut network.client_cert_file, absolute(&self.client_cert)?),
            (&mut network.client_key_file, absolute(&self.client_key)?),
            (&mut network.proxy, self.proxy.clone()),
        ] {
            *option = given.filter(|text| !text.is_empty()).or(option.take());
        }
        if !self.scope.is_empty() {
            oauth.scopes = self.scope.iter().flat_map(|scopes| scopes.split_whitespace()).map(Into::into).collect();
        }
        oauth.grant = self.client_credentials.then_some(GrantType::ClientCredentials).or(oauth.grant);
        oauth.enabled = self.no_oauth.then_some(false).or(oauth.enabled);
        Ok(())
    }
}

fn absolute(file: &Option<PathBuf>) -> Result<Option<String>> {
    let resolve = |file: &PathBuf| std::path::absolute(file).map_err(|error| Failure::storage(file, error));
    Ok(file.as_ref().map(resolve).transpose()?.map(|file| file.display().to_string()))
}
