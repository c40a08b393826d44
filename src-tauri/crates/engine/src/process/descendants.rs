//! The two ways in which a server's processes could outlive us on Unix. A Windows job object covers both.

use std::process::Stdio;

use tokio::process::{Child, Command};

const MARK: &str = "MERAK_PROCESS_TREE";
/// Blocks on a pipe that only Merak holds, so it wakes exactly when Merak is gone, however that came about.
const REAPER: &str = r#"read -r _
kill -s TERM -- "-$0" && sleep 1
kill -s KILL -- "-$0"
for file in $(grep -lzxF "$1" /proc/[0-9]*/environ); do file=${file%/*}; kill -s KILL "${file##*/}"; done"#;

pub struct Descendants {
    id: String,
    reaper: Option<Child>,
}

impl Descendants {
    pub fn new() -> Self {
        Self { id: format!("{:016x}", fastrand::u64(..)), reaper: None }
    }

    /// A variable that descendants inherit even when they leave the process group.
    pub fn mark(&self) -> (&str, &str) {
        (MARK, &self.id)
    }

    fn variable(&self) -> String {
        format!("{MARK}={}", self.id)
    }

    /// Has the process group, and on Linux whatever bears the mark, ended if Merak is killed.
    pub fn guard(&mut self, group: u32) {
        let mut reaper = Command::new("/bin/sh");
        reaper.args(["-c", REAPER, &group.to_string(), &self.variable()]).stdin(Stdio::piped());
        reaper.stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(unix)]
        {
            self.reaper = reaper.process_group(0).spawn().ok();
        }
    }

    pub async fn end(self) {
        #[cfg(target_os = "linux")]
        kill_marked(&self.variable());
        if let Some(mut reaper) = self.reaper {
            // Held until the reaper is dead: waiting for a child closes its stdin, which would wake this one.
            let _pipe = reaper.stdin.take();
            let _ = reaper.kill().await;
        }
    }
}

#[cfg(target_os = "linux")]
fn kill_marked(mark: &str) {
    use nix::sys::signal::{Signal, kill};
    for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        if let Some(pid) = entry.file_name().to_str().and_then(|name| name.parse().ok())
            && let Ok(environment) = std::fs::read(entry.path().join("environ"))
            && environment.split(|&byte| byte == 0).any(|variable| variable == mark.as_bytes())
        {
            let _ = kill(nix::unistd::Pid::from_raw(pid), Signal::SIGKILL);
        }
    }
}
