//! Whether a server's processes have just written anything. If not, a file that has changed is none of their doing.

use std::collections::VecDeque;
use std::time::Duration;

pub const SAMPLE_PAUSE: Duration = Duration::from_millis(150);
const KEPT_SAMPLES: usize = 8;

/// Who has changed a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Writer {
    Person,
    LikelyServer,
    /// The server is at a URL, it writes without pause, or the system keeps no count.
    Unknown,
}

/// The bytes that the server had written at each of the last samples, to files and pipes alike.
#[derive(Default)]
pub struct WriteMeter(VecDeque<Option<u64>>);

impl WriteMeter {
    pub fn sample(&mut self, process: Option<u32>) {
        self.0.push_front(process.and_then(bytes_written));
        self.0.truncate(KEPT_SAMPLES);
    }

    /// For a change that was heard of since the last sample. The news may have been under way then already.
    pub fn writer(&self, process: Option<u32>) -> Writer {
        let busy_spans = self.0.iter().zip(self.0.iter().skip(1)).filter(|(later, earlier)| later != earlier).count();
        match (self.0.get(1).copied().flatten(), process.and_then(bytes_written)) {
            (None, None) => Writer::Unknown,
            (before, now) if before == now => Writer::Person,
            _ if busy_spans > KEPT_SAMPLES / 2 => Writer::Unknown,
            _ => Writer::LikelyServer,
        }
    }
}

/// By a process and its descendants. Only Linux has these files.
fn bytes_written(process: u32) -> Option<u64> {
    let counts = std::fs::read_to_string(format!("/proc/{process}/io")).ok()?;
    let own: u64 = counts.lines().find_map(|line| line.strip_prefix("wchar: "))?.parse().ok()?;
    let threads = std::fs::read_dir(format!("/proc/{process}/task")).ok()?.flatten();
    let children: Vec<_> =
        threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok()).collect();
    let children = children.iter().flat_map(|list| list.split_whitespace()).filter_map(|child| child.parse().ok());
    Some(own + children.filter_map(bytes_written).sum::<u64>())
}
