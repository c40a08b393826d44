//! The server that a command line names, and the options that go with it.

use std::path::PathBuf;

use clap::Args;
use merak_engine::home::Home;
use merak_engine::profile::{Profile, TransportKind};
use merak_engine::{Failure, Result};
use merak_wire::Revision;

use crate::access_flags::AccessFlags;
use crate::client_flags::ClientFlags;

#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Target (one of --server, --url or -- COMMAND)")]
pub struct Target {
    /// A saved profile
    #[arg(long, value_name = "NAME", conflicts_with_all = ["url", "command"])]
    pub server: Option<String>,
    /// An HTTP server
    #[arg(long, conflicts_with = "command")]
    pub url: Option<String>,
    /// A stdio server's program and arguments
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<String>,
    /// An HTTP header; repeatable
    #[arg(long, value_name = "NAME: VALUE", value_parser = header)]
    pub header: Vec<(String, String)>,
    /// A variable for the server's process; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = variable)]
    pub env: Vec<(String, String)>,
    /// The folder that the server starts in
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// The protocol revision to speak [default: auto]
    #[arg(long, value_name = "auto|REVISION", value_parser = protocol)]
    pub protocol: Option<Protocol>,
    /// Skips finding out which transport a URL speaks
    #[arg(long, value_name = "http|sse")]
    pub transport: Option<TransportKind>,
    /// How long a request may go without an answer or progress [default: 60]
    #[arg(long, value_name = "SECS")]
    pub timeout: Option<f64>,
    /// How long a request may take in spite of progress [default: ten times --timeout]
    #[arg(long, value_name = "SECS")]
    pub total_timeout: Option<f64>,
    /// Leaves the standing GET stream of Streamable HTTP closed
    #[arg(long)]
    pub no_get_stream: bool,
    /// The least severe log messages to ask for
    #[arg(long, value_name = "LEVEL")]
    pub log_level: Option<String>,
    /// Records into this file instead of the data folder
    #[arg(long, value_name = "FILE")]
    pub capture: Option<PathBuf>,
    #[command(flatten)]
    pub client: ClientFlags,
    #[command(flatten)]
    pub access: AccessFlags,
    /// A name and a profile that stand in for all of the above.
    #[arg(skip)]
    pub given: Option<Box<(String, Profile)>>,
}

/// A pinned revision, or none for `auto`.
#[derive(Debug, Clone, Copy)]
pub struct Protocol(pub Option<Revision>);

impl Target {
    pub fn is_given(&self) -> bool {
        self.server.is_some() || self.url.is_some() || !self.command.is_empty()
    }

    /// A name for the server, and its profile with the options applied.
    pub fn resolve(&self, home: &Home) -> Result<(String, Profile)> {
        if let Some(given) = self.given.as_deref() {
            return given.1.validate().map(|()| given.clone());
        }
        let mut profile = match (&self.server, self.command.split_first()) {
            (Some(name), _) => home.profiles().get(name)?,
            (None, Some((command, args))) => {
                Profile { command: Some(command.clone()), args: args.into(), ..Profile::default() }
            }
            (None, None) if self.url.is_some() => Profile { url: self.url.clone(), ..Profile::default() },
            (None, None) => {
                return Err(Failure::usage("No server is named").fix("Add --server NAME, --url URL or -- COMMAND ARG…"));
            }
        };
        self.apply(&mut profile)?;
        profile.validate()?;
        Ok((self.server.clone().unwrap_or_else(|| profile.suggested_name()), profile))
    }

    fn apply(&self, profile: &mut Profile) -> Result<()> {
        if profile.url.is_some() && (!self.env.is_empty() || self.cwd.is_some()) {
            return Err(Failure::usage("--env and --cwd are for a command, and this server is a URL"));
        }
        if profile.url.is_none() && !self.header.is_empty() {
            return Err(Failure::usage("--header is for a URL, and this server is a command"));
        }
        for (name, value) in &self.header {
            profile.headers.retain(|known, _| !known.eq_ignore_ascii_case(name));
            profile.headers.insert(name.clone(), value.clone());
        }
        profile.env.extend(self.env.iter().cloned());
        if let Some(folder) = &self.cwd {
            let folder = std::path::absolute(folder).map_err(|error| Failure::storage(folder, error))?;
            profile.cwd = Some(folder.display().to_string());
        }
        profile.protocol = self.protocol.map_or(profile.protocol, |Protocol(pinned)| pinned);
        profile.transport = self.transport.or(profile.transport);
        profile.idle_timeout_secs = self.timeout.or(profile.idle_timeout_secs);
        profile.total_timeout_secs = self.total_timeout.or(profile.total_timeout_secs);
        self.client.apply(&mut profile.client)?;
        self.access.apply(profile)?;
        profile.no_get_stream |= self.no_get_stream;
        profile.log_level = self.log_level.clone().or(profile.log_level.take());
        Ok(())
    }
}

fn header(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (name, value) = text.split_once([':', '=']).ok_or("write it as \"Name: value\"")?;
    Ok((name.trim().into(), value.trim().into()))
}

fn variable(text: &str) -> std::result::Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("write it as NAME=value")
}

fn protocol(text: &str) -> std::result::Result<Protocol, String> {
    if text == "auto" {
        Ok(Protocol(None))
    } else {
        text.parse().map(Some).map(Protocol).map_err(|why| why + " or auto")
    }
}
