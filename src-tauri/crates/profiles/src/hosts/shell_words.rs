//! A profile as words for a shell. Secrets become variables.

use indexmap::IndexSet;

use super::blanks::{Piece, pieces, variable_name};
use super::shell::{Shell, powershell_string};
use crate::profile::{Profile, Root};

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
    shell: Shell,
    variables: IndexSet<String>,
    /// Before version 7.3, PowerShell would pass on one of the words as none, or as several.
    needs_recent_powershell: bool,
}

impl<'a> Line<'a> {
    pub fn new(profile: &'a Profile, shell: Shell) -> Self {
        Self { profile, shell, variables: IndexSet::new(), needs_recent_powershell: false }
    }

    pub fn word(&mut self, text: &str) -> String {
        self.join(self.profile.pieces(text))
    }

    /// For text that is not the profile's, in which only blanks become variables.
    pub fn data(&mut self, text: &str) -> String {
        self.join(pieces(text, None))
    }

    /// For text in which nothing becomes a variable.
    pub fn literal(&mut self, text: &str) -> String {
        self.join(vec![Piece::Text(text)])
    }

    pub fn words(&mut self, words: &[String]) -> String {
        words.iter().map(|word| self.word(word)).collect::<Vec<_>>().join(" ")
    }

    /// The start of a command that runs `program` with `settings` in its environment.
    pub fn program(&mut self, settings: &[(String, String)], program: &str) -> String {
        let set = |(name, value): &(String, String)| match self.shell {
            Shell::Posix => format!("{name}={} ", self.word(value)),
            Shell::PowerShell => format!("$env:{name} = {}; ", powershell_string(value)),
        };
        let settings: String = settings.iter().map(set).collect();
        format!("{settings}{}{}", if self.shell == Shell::PowerShell { "& " } else { "" }, self.word(program))
    }

    /// A command of this line's words, which stops and says why if they could not arrive whole.
    pub fn guarded(&self, command: &str) -> String {
        if self.shell == Shell::Posix {
            return command.into();
        }
        let too_old = "if ($PSVersionTable.PSVersion -lt '7.3') { throw 'This needs PowerShell 7.3' }; ";
        let unset = self.variables.iter().map(|name| format!("if (!$env:{name}) {{ throw '{name} is not set' }}; "));
        unset.chain(self.needs_recent_powershell.then(|| too_old.into())).chain([command.into()]).collect()
    }

    pub fn into_variables(self) -> Vec<String> {
        self.variables.into_iter().collect()
    }

    fn join(&mut self, pieces: Vec<Piece<'_>>) -> String {
        let pieces = if pieces.is_empty() { vec![Piece::Text("")] } else { pieces };
        match (self.shell, pieces.as_slice()) {
            (Shell::Posix, _) => pieces.into_iter().map(|piece| self.write(piece)).collect(),
            (Shell::PowerShell, [Piece::Text(text)]) => {
                self.note_for_powershell(text);
                self.shell.quote(text)
            }
            (Shell::PowerShell, _) => {
                format!("({})", pieces.into_iter().map(|piece| self.write(piece)).collect::<Vec<_>>().join(" + "))
            }
        }
    }

    fn write(&mut self, piece: Piece<'_>) -> String {
        match (piece, self.shell) {
            (Piece::Text(text), Shell::Posix) => self.shell.quote(text),
            (Piece::Text(text), Shell::PowerShell) => {
                self.note_for_powershell(text);
                powershell_string(text)
            }
            (Piece::File(path), Shell::Posix) => match path.strip_prefix("~/") {
                Some(rest) => format!("\"$(cat ~/{})\"", self.shell.quote(rest)),
                None => format!("\"$(cat -- {})\"", self.shell.quote(path)),
            },
            (Piece::File(path), Shell::PowerShell) => {
                format!("(Get-Content -Raw -LiteralPath {}).TrimEnd()", powershell_string(path))
            }
            (Piece::Variable { name, fallback: Some(fallback) }, _) => {
                self.write(Piece::Text(&super::variables::variable(name).unwrap_or_else(|| fallback.into())))
            }
            (Piece::Blank(name) | Piece::Variable { name, .. }, shell) => {
                let name = if super::variables::is_name(name) { name.into() } else { variable_name(name) };
                self.variables.insert(name.clone());
                // With ":?" the shell stops and names a variable that is not set.
                if shell == Shell::Posix { format!("\"${{{name}:?}}\"") } else { format!("$env:{name}") }
            }
        }
    }

    fn note_for_powershell(&mut self, text: &str) {
        self.needs_recent_powershell |= text.is_empty() || text.contains('"') || text.ends_with('\\');
    }
}
