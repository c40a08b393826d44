//! The server that a command line names, and the options that go with it.

use std::path::PathBuf;

use crate::access_flags::AccessFlags;
use crate::client_flags::ClientFlags;
use clap::Args;
use merak_base::{Failure, Home, Result};
use merak_profiles::Inherited;
use merak_profiles::{Profile, Profiles, Server, TransportKind};
use merak_wire::Revision;

#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Target (one of --server, --url or -- COMMAND)")]
pub struct Target {
    /// A saved profile
    #[arg(long, value_name = "NAME", conflicts_with_all = ["url", "command"])]
    pub server: Option<String>,
    /// An HTTP server. With a command too, Merak starts that first
    #[arg(long)]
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
    /// A variable with a secret that a saved server may inherit; repeatable
    #[arg(long, value_name = "NAME")]
    pub pass_env: Vec<String>,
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
}

/// A pinned revision, or none for `auto`.
#[derive(Debug, Clone, Copy)]
pub struct Protocol(pub Option<Revision>);

impl Target {
    pub fn is_given(&self) -> bool {
        self.server.is_some() || self.url.is_some() || !self.command.is_empty()
    }

    /// The server, with the options applied to its profile.
    pub fn resolve(&self, home: &Home) -> Result<Server> {
        if !self.is_given() {
            return Err(Failure::usage("No server is named").fix("Add --server NAME, --url URL or -- COMMAND ARG…"));
        }
        let saved = self.server.as_ref().map(|name| Profiles::new(home).get(name)).transpose()?;
        let typed = || {
            let (command, args) = (self.command.first().cloned(), self.command.iter().skip(1).cloned().collect());
            let inherited = Inherited { inherits_everything: command.is_some(), ..Inherited::default() };
            Profile { command, args, url: self.url.clone(), inherited, ..Profile::default() }
        };
        let mut profile = saved.as_ref().map_or_else(typed, |saved| saved.profile.clone());
        self.apply(&mut profile)?;
        profile.validate()?;
        Ok(match saved {
            Some(saved) => Server { profile, ..saved },
            None => Server::unsaved(profile.suggested_name(), profile),
        })
    }

    fn apply(&self, profile: &mut Profile) -> Result<()> {
        if !profile.has_command() && (!self.env.is_empty() || self.cwd.is_some()) {
            return Err(Failure::usage("--env and --cwd are for a command, and this server is a URL"));
        }
        if !profile.has_command() && !self.pass_env.is_empty() {
            return Err(Failure::usage("--pass-env is for a command, and this server is a URL"));
        }
        if profile.url.is_none() && !self.header.is_empty() {
            return Err(Failure::usage("--header is for a URL, and this server is a command"));
        }
        for (name, value) in &self.header {
            profile.headers.retain(|known, _| !known.eq_ignore_ascii_case(name));
            profile.headers.insert(name.clone(), value.clone());
        }
        profile.env.extend(self.env.iter().cloned());
        profile.inherited.pass_env.retain(|name| !self.pass_env.contains(name));
        profile.inherited.pass_env.extend(self.pass_env.iter().cloned());
        if let Some(folder) = &self.cwd {
            let folder = std::path::absolute(folder).map_err(|error| Failure::storage(folder, error))?;
            profile.cwd = Some(folder.display().to_string());
        }
        profile.protocol = self.protocol.map_or(profile.protocol, |Protocol(pinned)| pinned);
        profile.transport = self.transport.or(profile.transport);
        profile.start_timeout_secs = profile.start_timeout_secs.filter(|_| self.timeout.is_none());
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
