//! A small `sh` beside each child, which ends all that the child started. On Windows a job object does that.

use std::io::{self, PipeWriter, Write};
use std::path::Path;
use std::process::Stdio;

use tokio::process::Child;

use super::{child_command, inherited_path};

/// It blocks on a pipe that only Merak holds. A line is Merak's order to kill; the pipe's end means that Merak is gone.
const SCRIPT: &str = r#"read -r _ || { kill -s TERM -- "-$0" && sleep 1; }
kill -s KILL -- "-$0"
for file in $(grep -slzxF "$1" /proc/[0-9]*/environ); do file=${file%/*}; kill -s KILL "${file##*/}"; done
[ -z "$2" ] || rm -f -- "$2""#;

/// Dropping it gives the order.
pub struct Reaper {
    order: PipeWriter,
    shell: Option<Child>,
}

impl Reaper {
    /// It ends the process `group`, and on Linux every process whose environment has the entry `mark`.
    pub fn start(group: u32, mark: &str, file_to_remove: Option<&Path>) -> io::Result<Self> {
        let (orders, order) = io::pipe()?;
        let mut shell = child_command("/bin/sh");
        shell.args(["-c", SCRIPT, &group.to_string(), mark]).args(file_to_remove).process_group(0);
        // Whoever ends all that inherited Merak's own environment must not end this before its work is done.
        shell.env_clear().envs(inherited_path().map(|path| ("PATH", path)));
        let shell = shell.stdin(orders).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Self { order, shell: Some(shell) })
    }

    pub async fn finish(mut self) {
        let shell = self.shell.take();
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
