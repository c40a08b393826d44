//! How long originals are kept and how many, with the options that every command which stores them takes.

use std::time::Duration;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::Args)]
pub struct Limits {
    /// How long an original can be retrieved, such as 90s, 30m or 2h
    #[arg(long = "ttl", value_name = "TIME", value_parser = duration, default_value = "30m")]
    pub time_to_live: Duration,
    /// The size of the store of originals, past which the least recently used go
    #[arg(long = "store-mib", value_name = "MIB", value_parser = mebibytes, default_value = "256")]
    pub bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time_to_live: Duration::from_secs(30 * 60), bytes: 256 << 20 }
    }
}

/// A bare number is seconds, as in `--timeout`.
fn duration(text: &str) -> Result<Duration, &'static str> {
    let units = [("s", 1.0), ("m", 60.0), ("h", 3600.0), ("d", 86_400.0), ("", 1.0)];
    let seconds =
        units.iter().find_map(|(unit, seconds)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * seconds));
    let duration = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("give a time above zero, such as 90s, 30m, 2h or 1d")
}

fn mebibytes(text: &str) -> Result<usize, &'static str> {
    let bytes = text.parse::<u32>().ok().and_then(|mib| usize::try_from(u64::from(mib) << 20).ok());
    bytes.filter(|&bytes| bytes > 0).ok_or("give a whole number of MiB above zero")
}
