//! A small `sh` beside each child, which ends all that the child started. On Windows a job object does that.

use std::collections::HashSet;
use std::fs::DirEntry;
use std::io::{self, PipeWriter, Write};
use std::os::unix::fs::DirEntryExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::process::{Child, Command};

use super::{child_command, inherited_path};

/// It blocks on a pipe that only Merak holds. A line is Merak's order to kill; the pipe's end means that Merak is gone.
/// A marked process may start another before it is killed, so the search is over only when it finds none that is new.
const SCRIPT: &str = r#"read -r _ || { kill -s TERM -- "-$0" && sleep 1; }
kill -s KILL -- "-$0"
killed=" "
while [ "$killed" != "$killed_before" ]; do
  killed_before=$killed
  for file in $(grep -sl "^Max file locks  *$1 " /proc/[0-9]*/limits); do
    pid=${file#/proc/}; pid=${pid%/limits}
    case $killed in *" $pid "*) ;; *) kill -s KILL "$pid"; killed="$killed$pid " ;; esac
  done
done
[ -z "$2" ] || rm -f -- "$2""#;

/// A number that a process and all its descendants carry on Linux, even those that leave its process group.
///
/// It stands as their limit on file locks, which Linux hands down but does not enforce. A variable would not do: a
/// process can clear its environment, and while it becomes another program, its environment reads as empty.
pub struct TreeMark {
    number: u64,
    /// These cannot carry it. Reading the limits of each would take longer than all the rest of a short call.
    older_processes: HashSet<ListedProcess>,
}

/// A process's folder in `/proc`, with the inode that tells it from an earlier process of the same id.
type ListedProcess = (PathBuf, u64);

impl TreeMark {
    pub fn put_on(command: &mut Command) -> Self {
        Self { number: put_new_number_on(command), older_processes: list_processes().into_iter().flatten().collect() }
    }

    /// Quicker than the script's search, which most servers leave nothing for.
    fn may_be_carried(&self) -> bool {
        let Ok(processes) = list_processes() else { return true };
        let number = self.number.to_string();
        processes
            .filter(|process| !self.older_processes.contains(process))
            .any(|(folder, _)| std::fs::read_to_string(folder.join("limits")).is_ok_and(|text| text.contains(&number)))
    }
}

fn list_processes() -> io::Result<impl Iterator<Item = ListedProcess>> {
    let is_process = |entry: &DirEntry| entry.file_name().to_string_lossy().parse::<u32>().is_ok();
    Ok(std::fs::read_dir("/proc")?.flatten().filter(is_process).map(|entry| (entry.path(), entry.ino())))
}

fn put_new_number_on(command: &mut Command) -> u64 {
    let number = fastrand::u64(1 << 61..1 << 62);
    limit_file_locks(command, number);
    number
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "set from outside, the limit could come after the child has started children")]
fn limit_file_locks(command: &mut Command, limit: u64) {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    // SAFETY: both are bare system calls.
    unsafe {
        command.pre_exec(move || {
            // Where it is refused, the process group is still ended.
            let _ = setrlimit(Resource::Locks, Rlimit { current: Some(limit), ..getrlimit(Resource::Locks) });
            Ok(())
        });
    }
}

#[cfg(not(target_os = "linux"))]
fn limit_file_locks(_: &mut Command, _: u64) {}

/// Dropping it gives the order.
pub struct Reaper {
    order: PipeWriter,
    shell: Option<Child>,
    mark: TreeMark,
    has_file_to_remove: bool,
}

impl Reaper {
    /// It ends the process `group`, and on Linux every process with the `mark`.
    pub fn start(group: u32, mark: TreeMark, file_to_remove: Option<&Path>) -> io::Result<Self> {
        let (orders, order) = io::pipe()?;
        let mut shell = child_command("/bin/sh");
        shell.args(["-c", SCRIPT, &group.to_string(), &mark.number.to_string()]).args(file_to_remove).process_group(0);
        // Whoever ends all that inherited Merak's own mark or environment must not end this before its work is done.
        put_new_number_on(&mut shell);
        shell.env_clear().envs(inherited_path().map(|path| ("PATH", path)));
        let shell = shell.stdin(orders).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Self { order, shell: Some(shell), mark, has_file_to_remove: file_to_remove.is_some() })
    }

    /// The process group must have been killed.
    pub async fn finish(mut self) {
        let mut shell = self.shell.take();
        if !self.has_file_to_remove && !self.mark.may_be_carried() {
            let _ = shell.as_mut().map(Child::start_kill);
        }
        drop(self);
        if let Some(mut shell) = shell {
            let _ = shell.wait().await;
        }
    }
}

impl Drop for Reaper {
    fn drop(&mut self) {
        let _ = self.order.write_all(b"\n");
    }
}
