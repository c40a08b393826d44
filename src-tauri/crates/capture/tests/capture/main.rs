mod budget;
mod files;
mod gaps;
mod outline;
mod timeline;

use std::path::Path;

use merak_capture::{Meta, Reader, Recorder, Source};
use merak_wire::{Channel, Direction, Record, ServerId};

fn meta(server: &str) -> Meta {
    Meta::new(ServerId::of_name(server), server, Source::Cli)
}

fn recorder(path: &Path, server: &str) -> Recorder {
    Recorder::open(path, &meta(server), drop).unwrap()
}

fn log(recorder: &Recorder, line: &str) {
    recorder.record(Channel::Stderr, Direction::In, None, line.into());
}

fn records(path: &Path) -> Vec<Record> {
    let mut records = Vec::new();
    let keep = |_, record| {
        records.push(record);
        true
    };
    Reader::open(path).unwrap().each_record(keep).unwrap();
    records
}

/// Each record's text, or its message if it is a note.
fn texts(path: &Path) -> Vec<String> {
    let text = |record: Record| record.note().map_or(String::from_utf8(record.raw).unwrap(), |note| note.message);
    records(path).into_iter().map(text).collect()
}
