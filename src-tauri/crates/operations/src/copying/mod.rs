//! Servers and calls as text for other programs.

mod call_text;

use std::ffi::OsString;

use merak_base::{Home, Result};
use merak_profiles::hosts::{Host, Snippet, Tapping, command_line_path};
use merak_profiles::{Profile, Profiles, Vault};

pub use self::call_text::{CallText, CopiedCall};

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
