mod files;
mod timeline;

use std::path::Path;

use merak_capture::{Meta, Recorder, Source};

fn recorder(path: &Path, server: &str) -> Recorder {
    let meta = Meta { server: server.into(), source: Source::Cli, run: 1, started: 1, pinned: false };
    Recorder::open(path, &meta, drop).unwrap()
}
