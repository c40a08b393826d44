//! How a host starts a stdio server, where that differs from a shell.

use super::{Aspect, Limit, limits};

/// On Windows the SDKs pass these in place of their short list, and so do the hosts that are built on them.
const PASSED_ON_WINDOWS: [&str; 19] = [
    "APPDATA",
    "COMSPEC",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATH",
    "PATHEXT",
    "PROCESSOR_ARCHITECTURE",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "PROGRAMFILES(X86)",
    "PROGRAMW6432",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERNAME",
    "USERPROFILE",
    "WINDIR",
];

pub struct HostStart {
    environment: Option<&'static Limit>,
    /// It starts a server in a folder that nobody can count on.
    pub has_unknown_folder: bool,
    /// It starts a server in its own folder, whatever the config says.
    pub ignores_folder: bool,
}

impl HostStart {
    /// `host` is a name as [`super::host_named`] gives it.
    pub fn of(host: &str) -> Self {
        let limit = |on| limits(on).find(|limit| limit.host == host);
        Self {
            environment: limit(Aspect::Environment),
            has_unknown_folder: limit(Aspect::UnknownFolder).is_some(),
            ignores_folder: limit(Aspect::IgnoresFolder).is_some(),
        }
    }

    pub fn limits_environment(&self) -> bool {
        self.environment.is_some()
    }

    /// Whether a server does not inherit this variable from the host.
    pub fn withholds(&self, variable: &str) -> bool {
        let Some(limit) = self.environment else { return false };
        let upper_case = variable.to_uppercase();
        let is_passed = if cfg!(windows) {
            PASSED_ON_WINDOWS.contains(&upper_case.as_str())
        } else {
            limit.passes.iter().any(|passed| passed == variable)
        };
        (!limit.passes.is_empty() && !is_passed) || limit.withholds.iter().any(|word| upper_case.contains(word))
    }
}
