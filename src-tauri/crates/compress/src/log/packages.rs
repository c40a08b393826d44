//! The steps by which dpkg installs a package. A step is progress only where a line that stays names its version.

use super::line::{Class, Line};
use crate::HashSet;
use crate::words::{Pattern, pattern};

pub fn mark_package_steps(lines: &mut [Line<'_>]) {
    mark_dpkg_log(lines);
    let set_up: HashSet<_> = lines.iter().filter_map(|line| line.text.strip_prefix("Setting up ")).collect();
    for line in lines {
        // An upgrade reads "Unpacking x (2) over (1)", so it has no such twin.
        if line.text.strip_prefix("Unpacking ").is_some_and(|package| set_up.contains(package)) {
            line.class = Class::Routine;
        }
    }
}

fn mark_dpkg_log<'a>(lines: &mut [Line<'a>]) {
    static ENTRY: Pattern =
        pattern!(r"^(?:install|upgrade|remove|purge|configure|trigproc|status\x20[a-z-]+)\x20\S+:\w+\x20\S+");
    let words = |line: &Line<'a>| line.message.split(' ').collect::<Vec<&'a str>>();
    let entries: Vec<usize> =
        (0..lines.len()).filter(|&at| lines[at].is_stamped && ENTRY.matches(lines[at].message)).collect();
    let mut named = HashSet::default();
    for &at in &entries {
        lines[at].class = match words(&lines[at])[..] {
            ["status", _, package, version] | ["configure" | "trigproc", package, version, _] => {
                if named.insert((package, version)) { Class::Plain } else { Class::Routine }
            }
            [_, package, old, new] => {
                named.extend([(package, old), (package, new)]);
                Class::Plain
            }
            _ => Class::Plain,
        };
    }
    let mut has_later_status = HashSet::default();
    for &at in entries.iter().rev() {
        if let ["status", state, package, _] = words(&lines[at])[..]
            && has_later_status.insert(package)
            && !matches!(state, "installed" | "not-installed" | "config-files")
        {
            // The package was left half done.
            lines[at].class = Class::Warning;
        }
    }
}
