//! Undoing what an AppImage's launcher does to all that Merak starts.
//!
//! The launcher moves into the image, and points the variables of the loader, Python, Perl and GTK there. The webview
//! needs that. But no Python server would start, and a relative path would lead into the image.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, io};

use merak_base::process::{OwnVariables, appimage_launcher, keep_own_state_from_children, replace_with};
use tokio::runtime::{Builder, Runtime};

/// What the launcher sets besides paths into the image.
const LAUNCHER_VARIABLES: [&str; 5] = ["APPIMAGE", "ARGV0", "OWD", "GTK_THEME", "PYTHONDONTWRITEBYTECODE"];

pub struct AppImage {
    root: PathBuf,
    users_folder: PathBuf,
}

impl AppImage {
    /// If the launcher has started this process, returns to the folder that the user was in.
    pub fn leave() -> Option<Self> {
        let root = PathBuf::from(env::var_os("APPDIR")?);
        // Another program's AppImage may have passed its variables on to us.
        appimage_launcher().filter(|ours| root.join("AppRun").canonicalize().is_ok_and(|named| named == *ours))?;
        // The launcher's shell sets this, and its move does not change it.
        let users_folder = PathBuf::from(env::var_os("PWD").unwrap_or("/".into()));
        let _ = env::set_current_dir(&users_folder);
        Some(Self { root, users_folder })
    }

    /// The image stands for the command line when it is called through a link named `merak`, or as a server.
    pub fn become_command_line_if_meant(&self) -> io::Result<()> {
        let called = PathBuf::from(env::var_os("ARGV0").unwrap_or_default());
        if called.ends_with("merak") || env::args_os().nth(1).is_some_and(|first| first == "serve") {
            keep_own_state_from_children(self.own_variables());
            replace_with(&self.root.join("usr/bin/merak"), env::args_os().skip(1))?;
        }
        Ok(())
    }

    pub fn own_variables(&self) -> OwnVariables {
        let is_own = |path: &Path| path.starts_with(&self.root);
        let remainder = |list: &OsStr| {
            let others = env::split_paths(list).filter(|path| !is_own(path) && path != Path::new(""));
            env::join_paths(others).ok().filter(|others| !others.is_empty())
        };
        let lists = env::vars_os().filter(|(_, list)| env::split_paths(list).any(|path| is_own(&path)));
        let lists = lists.map(|(name, list)| (name, remainder(&list)));
        lists.chain(LAUNCHER_VARIABLES.map(|name| (name.into(), None))).collect()
    }

    /// Its threads stay in the user's folder when the process [enters](Self::enter) the image again.
    pub fn runtime(&self) -> io::Result<Runtime> {
        let users_folder = self.users_folder.clone();
        let stay = move || {
            if take_own_working_folder() {
                let _ = env::set_current_dir(&users_folder);
            }
        };
        Builder::new_multi_thread().enable_all().on_thread_start(stay).build()
    }

    /// The image's WebKit finds its own programs by relative paths.
    pub fn enter(&self) -> io::Result<()> {
        env::set_current_dir(self.root.join("usr"))
    }
}

/// From now on, this thread and those that it starts do not follow the others into another folder.
fn take_own_working_folder() -> bool {
    #[cfg(target_os = "linux")]
    #[expect(unsafe_code, reason = "with this flag, no memory or open file is touched")]
    return unsafe { libc::unshare(libc::CLONE_FS) } == 0;
    #[cfg(not(target_os = "linux"))]
    false
}
