//! What to start, and finding it as a shell would.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use crate::{Failure, FailureCode, Result};

#[derive(Debug, Clone, Default)]
pub struct Program {
    pub command: String,
    pub args: Vec<String>,
    /// Added to the inherited variables.
    pub env: IndexMap<String, String>,
    pub cwd: Option<String>,
    /// Inherited in place of Merak's own PATH.
    pub inherited_path: Option<OsString>,
    /// Variables of Merak's own that it does not inherit.
    pub withheld_variables: Vec<OsString>,
    /// On Windows the arguments are passed on without quoting, as `cmd` needs its script.
    pub has_raw_args: bool,
    /// On Unix this file is removed when the process ends, even if Merak has been killed.
    pub remove_at_end: Option<PathBuf>,
}

impl Program {
    pub fn new(command: &str, args: &[&str]) -> Self {
        Self { command: command.into(), args: args.iter().map(|&arg| arg.into()).collect(), ..Self::default() }
    }

    /// A line for the platform's shell.
    pub fn shell(script: &str) -> Self {
        if cfg!(windows) {
            return Self { has_raw_args: true, ..Self::new("cmd", &["/S", "/C", &format!("\"{script}\"")]) };
        }
        Self::new("/bin/sh", &["-c", script])
    }

    pub(super) fn search_path(&self) -> Option<OsString> {
        self.env.get("PATH").map(OsString::from).or(self.inherited_path.clone()).or_else(super::inherited_path)
    }

    pub fn working_folder(&self) -> Result<PathBuf> {
        let given = self.cwd.as_deref().filter(|folder| !folder.is_empty()).unwrap_or(".");
        std::path::absolute(given).ok().filter(|folder| folder.is_dir()).ok_or_else(|| {
            Failure::new(FailureCode::Spawn, format!("The working folder {given:?} does not exist"))
                .fix("Choose an existing folder.")
        })
    }

    /// `merak serve …` means whichever of Merak's executables is running, so its profile names no path that could go stale.
    pub fn executable(&self) -> Result<PathBuf> {
        let is_bundled = self.command == "merak" && self.args.first().is_some_and(|first| first == "serve");
        let own = std::env::current_exe().ok().filter(|path| is_bundled && path.is_file());
        own.map_or_else(|| find_program(&self.command, self.search_path().as_ref(), &self.working_folder()?), Ok)
    }
}

/// Looks the command up as a shell would, with PATHEXT on Windows.
fn look_up(name: &str, path: Option<&OsString>, folder: &Path) -> Option<PathBuf> {
    // Hosts start the tap with a few variables only, and this is not among them.
    let lacks_endings = cfg!(windows) && std::env::var_os("PATHEXT").is_none();
    let endings: &[&str] = if lacks_endings { &[".com", ".exe", ".bat", ".cmd", ""] } else { &[""] };
    endings.iter().find_map(|ending| which::which_in(format!("{name}{ending}"), path, folder).ok())
}

fn find_program(name: &str, path: Option<&OsString>, folder: &Path) -> Result<PathBuf> {
    look_up(name, path, folder).ok_or_else(|| {
        let missing = Failure::new(FailureCode::Spawn, format!("The command {name:?} was not found"));
        if name.trim() != name {
            missing.fix("Remove the stray space at its start or end.")
        } else if folder.join(name).is_file() && name.contains(std::path::is_separator) {
            Failure::new(FailureCode::Spawn, format!("{name:?} is not executable"))
                .fix("Make it executable, or put its interpreter first.")
        } else if name.contains(" -") || (name.contains(' ') && !Path::new(name).is_absolute()) {
            missing.fix("Give the program alone as the command, and the rest as arguments.")
        } else if name.contains(std::path::is_separator) {
            missing.fix(format!("Check the path. A relative one starts at {}.", folder.display()))
        } else {
            let searched = path.into_iter().flat_map(std::env::split_paths);
            missing
                .fix("Install it, or give its full path.")
                .detail(searched.map(|folder| format!("searched {}", folder.display())))
        }
    })
}
