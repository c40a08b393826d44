//! Keeping the processor for what the user waits to see.

/// Runs work that only adds to what is shown, such as counting tokens, on a thread that gives way to the others.
pub fn at_low_priority<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    // A thread cannot take its priority back, so this one ends with the work.
    let outcome = std::thread::scope(|scope| {
        let lowered = || {
            // Elsewhere this would lower the whole process.
            #[cfg(target_os = "linux")]
            let _ = rustix::process::nice(10);
            work()
        };
        scope.spawn(lowered).join()
    });
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
