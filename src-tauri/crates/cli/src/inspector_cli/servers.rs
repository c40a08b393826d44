//! Which server the flags mean, and the client that the Inspector would be to it.

use std::time::Duration;

use merak_base::{Failure, Home};
use merak_profiles::hosts::{Answers, Config, Entry, Host};
use merak_profiles::{Capability, LONGEST_TIMEOUT_SECS, Profile, Profiles, TransportKind};
use merak_wire::json::{JsonBuf, Object};
use merak_wire::{Json, Revision};
use serde_json::json;

use super::flags::{Era, Flags, is_url, object_of};
use super::{Ending, Result};
use crate::output;

const CONNECT_MS: u64 = 15_000;
const CONNECT_FROM_FILE_MS: u64 = 30_000;

pub struct Chosen {
    pub name: String,
    pub profile: Profile,
    pub connect_within: Option<Duration>,
}

pub fn choose(flags: &Flags, home: &Home) -> Result<Chosen> {
    let (name, mut profile, limit) = match given(flags)? {
        Some(profile) => (profile.suggested_name(), profile, CONNECT_MS),
        None => {
            let (name, profile) = listed(flags, home)?;
            (name, profile, CONNECT_FROM_FILE_MS)
        }
    };
    if profile.has_command() {
        profile.env.extend(flags.env.iter().cloned());
        profile.cwd = flags.cwd.clone().or(profile.cwd);
    }
    if profile.url.is_some() && !flags.header.is_empty() {
        profile.headers = flags.header.iter().cloned().collect();
    }
    let oauth = &mut profile.oauth;
    oauth.client_id = flags.client_id.clone().or(oauth.client_id.take());
    oauth.client_secret = flags.client_secret.clone().or(oauth.client_secret.take());
    oauth.client_metadata_url = flags.client_metadata_url.clone().or(oauth.client_metadata_url.take());
    oauth.redirect_uri = flags.callback_url.clone().or(oauth.redirect_uri.take());
    if let Some(era) = flags.protocol_era {
        (profile.protocol, profile.no_probe) = ((era == Era::Modern).then_some(Revision::LATEST), era == Era::Legacy);
    }
    // Servers list their tools by what the client declares, and no one is here to answer questions.
    let client = &mut profile.client;
    client.without.extend([Capability::FormElicitation, Capability::UrlElicitation, Capability::Sampling]);
    client.without.extend((!flags.advertise_apps).then_some(Capability::Apps));
    client.declares_empty_roots = true;
    let standing = client.request_meta.as_deref().and_then(Json::leading).map(Object::of).unwrap_or_default();
    let meta = standing.merged(object_of(&flags.metadata));
    client.request_meta = (!meta.is_empty()).then(|| meta.build().json().compact());
    let chosen_limit = flags.connect_timeout.or(profile.start_timeout_secs.map(|seconds| (seconds * 1000.0) as u64));
    // That limit alone counts, and the handshake's own must not end it sooner.
    profile.start_timeout_secs = chosen_limit.map(|_| LONGEST_TIMEOUT_SECS);
    let connect_within = Some(chosen_limit.unwrap_or(limit)).filter(|&limit| limit > 0).map(Duration::from_millis);
    Ok(Chosen { name, profile, connect_within })
}

/// The server that the command line itself describes, if it describes one.
fn given(flags: &Flags) -> Result<Option<Profile>> {
    let mut profile = Profile { no_probe: true, transport: flags.transport, ..Profile::default() };
    match (flags.target.as_slice(), &flags.server_url) {
        ([], None) if flags.transport.is_none() => return Ok(None),
        _ if flags.config.is_some() || flags.catalog.is_some() => {
            return Err(Ending::usage("--config and --catalog do not go with a command, a URL or --transport"));
        }
        ([], None) => return Err(Ending::usage("--transport needs a command or a URL")),
        ([first, ..], Some(_)) => return Err(Ending::usage(format!("Give either {first} or --server-url"))),
        ([], Some(url)) => profile.url = Some(url.clone()),
        ([url], None) if is_url(url) => profile.url = Some(url.clone()),
        ([url, ..], None) if is_url(url) => return Err(Ending::usage("A URL takes no arguments")),
        ([command, args @ ..], None) => (profile.command, profile.args) = (Some(command.clone()), args.into()),
    }
    let by_ending = match profile.url.as_deref().and_then(|url| url.split(['?', '#']).next()?.rsplit('/').next()) {
        Some("mcp") => Some(TransportKind::Http),
        Some("sse") => Some(TransportKind::Sse),
        _ => None,
    };
    profile.inherited.inherits_everything = true;
    Ok(Some(Profile { transport: profile.transport.or(by_ending), ..profile }))
}

fn entries(flags: &Flags) -> Result<Vec<Entry>> {
    let path =
        flags.config.clone().or(flags.catalog.clone()).or_else(|| Host::Inspector.user_file()).unwrap_or_default();
    let text = match std::fs::read_to_string(&path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound && flags.config.is_none() => return Ok(Vec::new()),
        read => read.map_err(|error| Failure::storage(&path, error))?,
    };
    // Without its path, since the Inspector starts a server in the current folder wherever the file is.
    Ok(Config::parse(&text, Some(Host::Inspector), None).map_err(|failure| Failure::storage(&path, failure))?.entries)
}

fn listed(flags: &Flags, home: &Home) -> Result<(String, Profile)> {
    let entries = entries(flags)?;
    let names = entries.iter().map(|entry| entry.name.as_str()).collect::<Vec<_>>().join(", ");
    let entry = match (&flags.server, entries.as_slice()) {
        (None, [only]) => only,
        (None, []) => return Err(Ending::usage("No server is named. Give a command, a URL, or --config FILE.")),
        (None, _) => return Err(Ending::usage(format!("Choose a server with --server: {names}"))),
        (Some(name), _) => match entries.iter().rfind(|entry| entry.name == *name) {
            Some(entry) => entry,
            None if flags.config.is_none() && flags.catalog.is_none() => {
                return Ok((name.clone(), Profiles::new(home).get(name)?.profile));
            }
            None => return Err(Ending::usage(format!("Server '{name}' not found. The file has: {names}"))),
        },
    };
    let answers: Answers = flags.env.iter().cloned().collect();
    for input in entry.inputs.iter().filter(|input| !flags.quiet && !answers.contains_key(&input.id)) {
        output::warning(&format!(
            "{0} is empty, as Merak does not read the Inspector's secrets. Add -e {0}=VALUE.",
            input.id
        ));
    }
    let mut profile = entry.answered(&answers)?;
    profile.inherited.inherits_everything = true;
    Ok((entry.name.clone(), profile))
}

pub fn list(flags: &Flags) -> Result<JsonBuf> {
    let answered = |entry: Entry| Ok((entry.name.clone(), entry.answered(&Answers::new())?));
    let mut servers = match given(flags)? {
        Some(profile) => vec![("default".to_owned(), profile)],
        None => entries(flags)?.into_iter().map(answered).collect::<Result<_>>()?,
    };
    servers.sort_by_key(|(name, _)| name.to_lowercase());
    let summary = |(name, profile): (String, Profile)| {
        let kind = match profile.first_transport() {
            TransportKind::Http => "streamable-http",
            other => other.as_str(),
        };
        let words: Vec<_> = profile.url.into_iter().chain(profile.command).chain(profile.args).collect();
        json!({ "name": name, "type": kind, "detail": words.join(" ") })
    };
    Ok(json!({ "servers": servers.into_iter().map(summary).collect::<Vec<_>>() }).into())
}
