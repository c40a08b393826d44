//! The config that makes a host reach a server through `merak tap`.

use std::ffi::OsString;

use merak_base::process::{appimage_launcher, inherited_path};
use merak_base::{Home, Result, parse_url};
use sha2::{Digest, Sha256};

use super::blanks::Piece;
use super::shell::Shell;
use super::shell_words::{Line, option, target};
use super::{Host, Snippet};
use crate::profile::{Profile, Vault};

/// Ports below the range that systems hand out themselves.
const FIRST_PORT: u16 = 17_000;
const PORTS: u16 = 2000;

pub struct Tapping<'a> {
    pub name: &'a str,
    pub profile: &'a Profile,
    /// Whether `--server NAME` means this very profile.
    pub is_saved: bool,
    /// The path of the command line.
    pub merak: &'a str,
}

impl Tapping<'_> {
    pub fn snippet(&self, host: Host, home: &Home) -> Result<Snippet> {
        let vault = Vault::new(home);
        let blanked = self.profile.with_blanks(self.name, &vault)?;
        let mut words = vec!["tap".to_owned()];
        let mut stand_in = Profile {
            idle_timeout_secs: blanked.idle_timeout_secs,
            start_timeout_secs: blanked.start_timeout_secs,
            ..Profile::default()
        };
        if !self.is_saved {
            words.extend(option("--name", self.name));
        }
        if blanked.url.is_some() {
            words.extend(option("--port", &self.port().to_string()));
        }
        words.extend(target(self.name, &blanked, self.is_saved));
        // The host starts the tap with an environment of its own.
        let chosen = ["MERAK_HOME", "MERAK_SECRETS"].into_iter().filter(|name| std::env::var_os(name).is_some());
        let value = |name| {
            if name == "MERAK_HOME" {
                home.path("").components().as_path().display().to_string()
            } else {
                std::env::var(name).unwrap_or_default()
            }
        };
        let own: Vec<_> = chosen.map(|name| (name.to_owned(), value(name))).collect();

        let Some(url) = &blanked.url else {
            stand_in.inherited.variables = blanked.inherited.variables;
            stand_in.env = own.into_iter().chain(references(&blanked)).collect();
            (stand_in.command, stand_in.args) = (Some(self.merak.into()), words);
            return Snippet::of(self.name, &stand_in, host, &vault, self.merak);
        };
        // A URL that starts with a reference has no known path, and the tap relays its root too.
        let path = parse_url(url).ok().filter(|_| !blanked.has_open_url()).map(|url| url.path().to_owned());
        let path = path.filter(|path| !path.contains("blank:")).unwrap_or_else(|| "/".into());
        (stand_in.url, stand_in.transport) =
            (Some(format!("http://127.0.0.1:{}{path}", self.port())), blanked.transport);
        let mut line = Line::new(&blanked, Shell::of_user());
        let run = format!("{} {}", line.program(&own, self.merak), line.words(&words));
        Ok(Snippet { run: Some(line.guarded(&run)), ..Snippet::of(self.name, &stand_in, host, &vault, self.merak)? })
    }

    /// The same for a name each time, so that a host's config stays right.
    fn port(&self) -> u16 {
        let digest = Sha256::digest(self.name);
        FIRST_PORT + u16::from_be_bytes([digest[0], digest[1]]) % PORTS
    }
}

/// The variables that the profile reads, for the host to pass on.
fn references(profile: &Profile) -> Vec<(String, String)> {
    let prefix = if matches!(profile.inherited.variables, Some(Host::ClaudeCode | Host::Gemini)) { "" } else { "env:" };
    let passed = |piece| match piece {
        Piece::Variable { name, fallback: None } => Some((name.to_owned(), format!("${{{prefix}{name}}}"))),
        _ => None,
    };
    let texts: Vec<_> = profile.clone().texts().map(|(text, _)| text.clone()).collect();
    texts.iter().flat_map(|text| profile.pieces(text)).filter_map(passed).collect()
}

/// Where `merak` is: beside the running program, or else on `path`. A host's own PATH is often too short to find it.
pub fn command_line_path(path: Option<OsString>) -> Option<String> {
    let beside = std::env::current_exe().ok().and_then(|ours| Some(ours.parent()?.as_os_str().to_owned()));
    let lasting = beside.filter(|_| appimage_launcher().is_none());
    let mut paths = [lasting, path, inherited_path()].into_iter().flatten();
    paths.find_map(|path| which::which_in("merak", Some(path), ".").ok()).map(|found| found.display().to_string())
}
