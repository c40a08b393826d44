//! A profile as words for a POSIX shell. Secrets become variables.

use indexmap::IndexSet;

use super::blanks::{Piece, pieces, variable_name};
use crate::profile::{Profile, Root};

pub fn quote(text: &str) -> String {
    shlex::Quoter::new().allow_nul(true).quote(text).unwrap_or_default().into()
}

/// A flag and its value, joined where the value would be taken for a flag.
pub fn option(flag: &str, value: &str) -> Vec<String> {
    if value.starts_with('-') { vec![format!("{flag}={value}")] } else { vec![flag.into(), value.into()] }
}

/// The words with which Merak's commands name a server.
pub fn target(name: &str, profile: &Profile, is_saved: bool) -> Vec<String> {
    if is_saved {
        return option("--server", name);
    }
    let (client, network) = (&profile.client, &profile.network);
    let single = [
        ("--url", profile.url.clone()),
        ("--cwd", profile.cwd.clone()),
        ("--transport", profile.transport.filter(|_| profile.url.is_some()).map(|kind| kind.to_string())),
        ("--protocol", profile.protocol.map(|revision| revision.to_string())),
        ("--timeout", profile.idle_timeout_secs.map(|seconds| seconds.to_string())),
        ("--total-timeout", profile.total_timeout_secs.map(|seconds| seconds.to_string())),
        ("--sampling-answer", client.sampling_answer.clone()),
        ("--ca-file", network.ca_file.clone()),
        ("--client-cert", network.client_cert_file.clone()),
        ("--client-key", network.client_key_file.clone()),
        ("--client-id", profile.oauth.client_id.clone()),
        ("--client-secret", profile.oauth.client_secret.clone()),
        ("--proxy", network.proxy.clone()),
    ];
    let options = (single.into_iter().filter_map(|(flag, value)| Some((flag, value?))))
        .chain(profile.headers.iter().map(|(name, value)| ("--header", format!("{name}: {value}"))))
        .chain(profile.env.iter().map(|(name, value)| ("--env", format!("{name}={value}"))))
        .chain(client.roots.iter().map(|(Root::Place(uri) | Root::Named { uri, .. })| ("--root", uri.clone())))
        .chain(client.without.iter().map(|capability| ("--without", capability.to_string())));
    let command =
        profile.command.iter().flat_map(|command| ["--", command]).chain(profile.args.iter().map(String::as_str));
    let switches = profile.no_get_stream.then_some("--no-get-stream").into_iter();
    options.flat_map(|(flag, value)| option(flag, &value)).chain(switches.chain(command).map(Into::into)).collect()
}

/// Writes a profile's texts as shell words, and gathers the variables that they need.
pub struct Line<'a> {
    profile: &'a Profile,
    variables: IndexSet<String>,
}

impl<'a> Line<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        Self { profile, variables: IndexSet::new() }
    }

    pub fn word(&mut self, text: &str) -> String {
        self.join(self.profile.pieces(text))
    }

    /// For text that is not the profile's, in which only blanks become variables.
    pub fn data(&mut self, text: &str) -> String {
        self.join(pieces(text, None))
    }

    fn join(&mut self, pieces: Vec<Piece<'_>>) -> String {
        let write = |piece| match piece {
            Piece::Text(text) => quote(text),
            Piece::File(path) => match path.strip_prefix("~/") {
                Some(rest) => format!("\"$(cat ~/{})\"", quote(rest)),
                None => format!("\"$(cat -- {})\"", quote(path)),
            },
            Piece::Variable { name, fallback: Some(fallback) } => {
                quote(&super::variables::variable(name).unwrap_or_else(|| fallback.into()))
            }
            Piece::Blank(name) | Piece::Variable { name, .. } => {
                let name = if super::variables::is_name(name) { name.into() } else { variable_name(name) };
                // With ":?" the shell stops and names a variable that is not set.
                let written = format!("\"${{{name}:?}}\"");
                self.variables.insert(name);
                written
            }
        };
        if pieces.is_empty() { quote("") } else { pieces.into_iter().map(write).collect() }
    }

    pub fn words(&mut self, words: &[String]) -> String {
        words.iter().map(|word| self.word(word)).collect::<Vec<_>>().join(" ")
    }

    pub fn into_variables(self) -> Vec<String> {
        self.variables.into_iter().collect()
    }
}
