//! Giving freed memory back to the system once the window is at rest. glibc would keep it for the next burst.

use std::sync::Arc;
use std::time::Duration;

use tauri::async_runtime;
use tokio::sync::Notify;

const REST: Duration = Duration::from_secs(1);

pub struct Tidier(Arc<Notify>);

impl Tidier {
    pub fn start() -> Self {
        let work = Arc::new(Notify::new());
        let tidier = Self(work.clone());
        async_runtime::spawn(async move {
            loop {
                work.notified().await;
                while tokio::time::timeout(REST, work.notified()).await.is_ok() {}
                async_runtime::spawn_blocking(give_back);
            }
        });
        tidier
    }

    pub fn note_work(&self) {
        self.0.notify_one();
    }
}

fn give_back() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        #[expect(unsafe_code, reason = "any thread may call it at any time")]
        unsafe extern "C" {
            safe fn malloc_trim(kept_bytes: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}
