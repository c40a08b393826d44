//! Giving freed memory back to the system once the window is at rest. glibc would keep it for the next burst.

use std::sync::Arc;
use std::time::Duration;

use merak_workbench::Workbench;
use tauri::async_runtime;
use tokio::sync::Notify;

const SHORT_REST: Duration = Duration::from_secs(1);
const LONG_REST: Duration = Duration::from_secs(8);

pub struct MemoryTrimmer(Arc<Notify>);

impl MemoryTrimmer {
    pub fn start(workbench: Workbench) -> Self {
        allocator::map_large_blocks();
        let work = Arc::new(Notify::new());
        let trimmer = Self(work.clone());
        async_runtime::spawn(async move {
            let is_woken_within = async |rest| tokio::time::timeout(rest, work.notified()).await.is_ok();
            loop {
                while is_woken_within(SHORT_REST).await {}
                async_runtime::spawn_blocking(allocator::give_back);
                if !is_woken_within(LONG_REST).await {
                    workbench.rest();
                    async_runtime::spawn_blocking(allocator::give_back);
                    work.notified().await;
                }
            }
        });
        trimmer
    }

    pub fn note_work(&self) {
        self.0.notify_one();
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod allocator {
    use std::ffi::c_int;

    const M_MMAP_THRESHOLD: c_int = -3;

    #[expect(unsafe_code, reason = "any thread may call these at any time")]
    unsafe extern "C" {
        safe fn malloc_trim(kept_bytes: usize) -> c_int;
        safe fn mallopt(option: c_int, value: c_int) -> c_int;
    }

    /// Left alone, the threshold rises with the largest block freed, and a thread's heap then never shrinks.
    pub fn map_large_blocks() {
        mallopt(M_MMAP_THRESHOLD, 1 << 20);
    }

    pub fn give_back() {
        malloc_trim(0);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
mod allocator {
    pub fn map_large_blocks() {}

    pub fn give_back() {}
}
