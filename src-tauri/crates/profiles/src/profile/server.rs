//! A server as commands and the window know it: who it is, what it is called, and how to reach it.

use merak_wire::ServerId;

use super::Profile;

#[derive(Debug, Clone, PartialEq)]
pub struct Server {
    pub id: ServerId,
    pub name: String,
    pub profile: Profile,
}

impl Server {
    /// One that is not saved. It is the same server whenever the same command runs in the same folder, or at the same
    /// URL, whatever its secrets are.
    pub fn unsaved(name: String, profile: Profile) -> Self {
        let open = profile.without_secrets(None, |_, _| String::new()).unwrap_or_default();
        let folder = open.command.as_ref().and_then(|_| std::path::absolute(open.cwd.as_deref().unwrap_or(".")).ok());
        let folder = folder.map(|folder| folder.display().to_string());
        let parts = open.url.iter().chain(&folder).chain(&open.command).chain(&open.args);
        Self { id: ServerId::of_parts(parts.map(String::as_str)), name, profile }
    }
}
