//! Room for many servers at once. macOS starts a program with a limit of 256 open files, and Linux often with 1,024.

/// The most that macOS grants.
#[cfg(unix)]
const WANTED: u64 = 10_240;

pub fn raise_open_file_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let limit = getrlimit(Resource::Nofile);
        if limit.current.is_some_and(|current| current < WANTED) {
            let current = Some(limit.maximum.map_or(WANTED, |maximum| maximum.min(WANTED)));
            // Where it is refused, whatever runs out of files says so.
            let _ = setrlimit(Resource::Nofile, Rlimit { current, ..limit });
        }
    }
}
