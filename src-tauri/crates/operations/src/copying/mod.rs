//! Servers and calls as text for other programs.

mod call_text;

use std::ffi::OsString;

use merak_base::{Home, Result};
use merak_profiles::hosts::shell_words::{Line, target};
use merak_profiles::hosts::{Host, Shell, Snippet, Tapping, command_line_path};
use merak_profiles::{Profile, Profiles, Vault};

pub use self::call_text::{CallText, CopiedCall};
use crate::Visit;

/// The config that gives a server to `host`, directly or through a tap. `path` is the PATH on which to find `merak`.
pub fn snippet(
    home: &Home,
    (name, profile): (&str, &Profile),
    host: Host,
    tap: bool,
    path: Option<OsString>,
) -> Result<Snippet> {
    let found = command_line_path(path);
    let merak = found.as_deref().unwrap_or("merak");
    let mut snippet = if tap {
        Tapping { name, profile, is_saved: is_saved(home, name, profile), merak }.snippet(host, home)?
    } else {
        Snippet::of(name, profile, host, &Vault::new(home), merak)?
    };
    if found.is_none() && (tap || profile.command.as_deref() == Some("merak")) {
        snippet.notes.insert(0, "The merak command was not found. Put it on the PATH.".into());
    }
    Ok(snippet)
}

/// Whether `--server NAME` means this very profile.
pub fn is_saved(home: &Home, name: &str, profile: &Profile) -> bool {
    Profiles::new(home).get(name).is_ok_and(|saved| saved.profile == *profile)
}

/// `merak`, then `words` as they are, then `value` quoted, then the visit's server.
pub(crate) fn merak_command(visit: &Visit, words: &str, value: &str) -> Option<String> {
    let (home, name) = (visit.home(), &visit.server.name);
    let profile = visit.server.profile.with_blanks(name, &Vault::new(home)).ok()?;
    let mut line = Line::new(&profile, Shell::of_user());
    let target = line.words(&target(name, &profile, is_saved(home, name, &visit.server.profile)));
    let command = format!("merak {words} {} {target}", line.literal(value));
    Some(line.guarded(&command))
}
