//! A capture as JSON Lines, to send to someone else: a heading, then a line a record. Secrets are masked already.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, BufRead, Write};
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chrono::{DateTime, SecondsFormat};
use merak_wire::mask::MaskedSpan;
use merak_wire::{Channel, Direction, Record};
use serde::{Deserialize, Serialize};

use crate::{Error, InFile, Meta, Reader, Recorder, Result, Source};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Heading {
    merak_capture: u32,
    server: String,
    source: Source,
    started: String,
}

/// All that can be relied on in the heading of a later format.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Versioned {
    merak_capture: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    seq: u64,
    time: String,
    channel: Channel,
    direction: Direction,
    /// The first record of its timeline row. It is worked out again on reading.
    #[serde(default)]
    row: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<u64>,
    raw: Cow<'a, str>,
    /// The exact bytes, when they are not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    raw_base64: Option<String>,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    masked: Cow<'a, [MaskedSpan]>,
}

pub fn timestamp(micros: i64) -> String {
    DateTime::from_timestamp_micros(micros).unwrap_or_default().to_rfc3339_opts(SecondsFormat::Micros, true)
}

pub fn line(row: u64, record: &Record) -> String {
    let Record { seq, time, channel, direction, parent, ref raw, ref masked } = *record;
    let raw_base64 = str::from_utf8(raw).is_err().then(|| BASE64_STANDARD.encode(raw));
    let (time, raw, masked) = (timestamp(time), String::from_utf8_lossy(raw), masked.into());
    serde_json::to_string(&Line { seq, time, channel, direction, row, parent, raw, raw_base64, masked })
        .unwrap_or_default()
}

/// `name` is what an error calls the destination.
pub fn export(reader: &Reader, destination: impl Write, name: &Path) -> Result<()> {
    let Meta { server, source, started, .. } = reader.meta().clone();
    let heading = Heading { merak_capture: VERSION, server, source, started: timestamp(started) };
    let mut output = io::BufWriter::new(destination);
    let mut written = writeln!(output, "{}", serde_json::to_string(&heading).in_file(name)?);
    reader.each_record(|row, record| {
        written = std::mem::replace(&mut written, Ok(())).and_then(|()| writeln!(output, "{}", line(row, &record)));
        written.is_ok()
    })?;
    written.and_then(|()| output.flush()).in_file(name)
}

/// Replaces the file at `path` only once the export is whole.
pub fn export_to(reader: &Reader, path: &Path) -> Result<()> {
    let path = std::path::absolute(path).in_file(path)?;
    if Reader::open(&path).is_ok() {
        return Err(io::Error::other("an export would overwrite it")).in_file(&path);
    }
    let file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path)).in_file(&path)?;
    export(reader, file.as_file(), &path)?;
    file.persist(&path).map(drop).in_file(&path)
}

pub(crate) fn is_export(path: &Path) -> bool {
    let start = std::fs::File::open(path).and_then(|file| Ok(io::BufReader::new(file).fill_buf()?.to_vec()));
    start
        .is_ok_and(|start| String::from_utf8_lossy(&start).trim_start_matches('\u{feff}').trim_start().starts_with('{'))
}

/// Makes a capture at `capture` from an export, or from the output of `merak log --json`, which has no heading.
pub(crate) fn import(export: &Path, capture: &Path) -> Result<()> {
    let (failures, failed) = std::sync::mpsc::channel();
    let (mut heading, mut recorder, mut renumbered) = (None, None, HashMap::new());
    for (number, text) in (1..).zip(io::BufReader::new(std::fs::File::open(export).in_file(export)?).lines()) {
        let bad_line = |cause: &dyn std::fmt::Display| Error::BadLine(export.into(), number, cause.to_string());
        let text = text.map_err(|error| bad_line(&error))?;
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.is_empty() {
            continue;
        }
        if heading.is_none()
            && recorder.is_none()
            && let Ok(Versioned { merak_capture }) = serde_json::from_str(text)
        {
            if merak_capture > VERSION {
                return Err(Error::Newer(export.into(), merak_capture));
            }
            heading = Some(serde_json::from_str(text).map_err(|error| bad_line(&error))?);
            continue;
        }
        let mut record = read_record(text).map_err(|cause| bad_line(&cause))?;
        let recorder = match &mut recorder {
            Some(recorder) => recorder,
            empty => {
                let failures = failures.clone();
                let report = move |progress| drop(failures.send(progress));
                empty.insert(Recorder::open(capture, &meta(heading.take(), export, record.time), report)?)
            }
        };
        // A filtered log has gaps, and a capture has none.
        record.parent = record.parent.and_then(|parent| renumbered.get(&parent).copied());
        renumbered.insert(record.seq, recorder.append(record));
        while recorder.is_behind() {
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
    }
    recorder.ok_or_else(|| Error::BadLine(export.into(), 1, "the file holds no record".into()))?.close();
    failed
        .try_iter()
        .try_for_each(|progress| if let crate::Progress::Failed(error) = progress { Err(error) } else { Ok(()) })
}

fn meta(heading: Option<Heading>, export: &Path, first_time: i64) -> Meta {
    let stem = || export.file_stem().unwrap_or_default().to_string_lossy().into();
    let started = heading.as_ref().and_then(|heading| micros(&heading.started).ok()).unwrap_or(first_time);
    let (server, source) = heading.map_or_else(|| (stem(), Source::Cli), |heading| (heading.server, heading.source));
    Meta { server, source, run: started, started, pinned: false }
}

fn read_record(text: &str) -> std::result::Result<Record, Box<dyn std::error::Error>> {
    let Line { seq, time, channel, direction, parent, raw, raw_base64, masked, .. } = serde_json::from_str(text)?;
    let raw = raw_base64.map_or_else(|| Ok(raw.into_owned().into()), |digits| BASE64_STANDARD.decode(digits))?;
    Ok(Record { seq, time: micros(&time)?, channel, direction, parent, raw, masked: masked.into() })
}

fn micros(timestamp: &str) -> std::result::Result<i64, String> {
    let time = DateTime::parse_from_rfc3339(timestamp).map_err(|_| format!("{timestamp:?} is not an RFC 3339 time"))?;
    Ok(time.timestamp_micros())
}
