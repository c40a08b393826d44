//! Starting Ruby with our program (`worker/`), and keeping the end of what it prints.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use merak_base::process::{Pipes, Process, Program};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::task::JoinHandle;

use crate::reply::{Fault, Result, Stream};

/// Piped in, so that nothing is written into the app or left behind.
pub const PROGRAM: &str = concat!(
    include_str!("../worker/support.rb"),
    include_str!("../worker/startup.rb"),
    include_str!("../worker/spy.rb"),
    include_str!("../worker/boot_inputs.rb"),
    include_str!("../worker/boot_files.rb"),
    include_str!("../worker/boot_queries.rb"),
    include_str!("../worker/fork_obstacles.rb"),
    include_str!("../worker/preload.rb"),
    include_str!("../worker/database.rb"),
    include_str!("../worker/database_guard.rb"),
    include_str!("../worker/schema.rb"),
    include_str!("../worker/look_up.rb"),
    include_str!("../worker/routes.rb"),
    include_str!("../worker/model.rb"),
    include_str!("../worker/controller.rb"),
    include_str!("../worker/forked_run.rb"),
    include_str!("../worker/run.rb"),
    include_str!("../worker/minitest_run.rb"),
    include_str!("../worker/rspec_run.rb"),
    include_str!("../worker/worker.rb"),
    "\0",
);
const READ_PROGRAM: &str = r#"eval(STDIN.gets("\0", chomp: true), binding, "merak")"#;
/// A daemon that a test left behind may hold a stream open for ever.
const LAST_OUTPUT: Duration = Duration::from_secs(1);

/// Ruby waits for [`PROGRAM`] on its stdin, then calls `method` with `arguments`.
pub fn start(root: &Path, method: &str, arguments: &[&str], variables: &[(&str, &str)]) -> Result<(Process, Pipes)> {
    let script = format!("{READ_PROGRAM}; MerakWorker::{method}(*ARGV.slice!(0..))");
    let mut ruby = Program::new("ruby", &[&["-Eutf-8", "-e", &script], arguments].concat());
    ruby.cwd = Some(root.display().to_string());
    // Rails' parallel tests would make databases of their own, outside our locks. Spring would take the boot over.
    let usual = [("RAILS_ENV", "test"), ("PARALLEL_WORKERS", "1"), ("DISABLE_SPRING", "1")];
    ruby.env.extend(usual.iter().chain(variables).map(|&(name, value)| (name.into(), value.into())));
    ruby.executable().map_err(|_| {
        Fault::new("ruby_not_found", "There is no ruby on this server's PATH. Install Ruby, or set PATH for it.")
    })?;
    Process::spawn(&ruby).map_err(|failure| Fault::new("boot_failed", failure.message))
}

/// The end of a stream, read while it is written so that a chatty process never blocks.
pub struct Tail {
    kept: Arc<Mutex<Kept>>,
    reader: JoinHandle<()>,
}

#[derive(Default)]
struct Kept {
    bytes: Vec<u8>,
    is_truncated: bool,
}

impl Tail {
    pub fn follow(mut stream: impl AsyncRead + Unpin + Send + 'static, limit: usize) -> Self {
        let kept = Arc::<Mutex<Kept>>::default();
        let shared = kept.clone();
        let reader = tokio::spawn(async move {
            let mut chunk = vec![0; 64 << 10];
            while let Ok(count @ 1..) = stream.read(&mut chunk).await {
                let mut kept = shared.lock();
                kept.bytes.extend_from_slice(&chunk[..count]);
                let excess = kept.bytes.len().saturating_sub(limit);
                kept.bytes.drain(..excess);
                kept.is_truncated |= excess > 0;
            }
        });
        Self { kept, reader }
    }

    pub fn clear(&self) {
        *self.kept.lock() = Kept::default();
    }

    pub fn so_far(&self) -> Stream {
        let kept = self.kept.lock();
        Stream { text: String::from_utf8_lossy(&kept.bytes).into(), truncated: kept.is_truncated }
    }

    /// For a process that has ended.
    pub async fn finish(&mut self) -> Stream {
        if !self.reader.is_finished() {
            let _ = tokio::time::timeout(LAST_OUTPUT, &mut self.reader).await;
        }
        self.so_far()
    }
}
