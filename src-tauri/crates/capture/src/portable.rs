//! A capture as JSON Lines, to send to someone else: a heading, then a line a record. Secrets are masked already.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, BufRead, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chrono::{DateTime, SecondsFormat};
use merak_wire::mask::MaskedSpan;
use merak_wire::{Channel, Direction, Record, ServerId};
use serde::{Deserialize, Serialize};

use crate::writer::{BYTES_BESIDE_A_RECORD, Writer};
use crate::{Error, InFile, Meta, Reader, Result, Source, format, version1};

const VERSION: u32 = 2;
/// How much of an export is held before it is written.
const IMPORTED_BATCH_BYTES: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Heading {
    merak_capture: u32,
    /// The capture's title.
    server: String,
    source: Source,
    started: String,
    /// This and the name came with version 2.
    server_id: Option<ServerId>,
    server_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent_session: Option<String>,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    client: Option<u32>,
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
    let Record { seq, time, channel, direction, parent, client, ref raw, ref masked } = *record;
    let raw_base64 = str::from_utf8(raw).is_err().then(|| BASE64_STANDARD.encode(raw));
    let (time, raw, masked) = (timestamp(time), String::from_utf8_lossy(raw), masked.into());
    serde_json::to_string(&Line { seq, time, channel, direction, row, parent, client, raw, raw_base64, masked })
        .unwrap_or_default()
}

/// Writes the records of the rows that are wanted. `name` is what an error calls the destination.
pub fn export(reader: &Reader, wants_row: impl Fn(u64) -> bool, destination: impl Write, name: &Path) -> Result<()> {
    let meta = reader.meta();
    let heading = Heading {
        merak_capture: VERSION,
        server: meta.title(),
        source: meta.source,
        started: timestamp(meta.started),
        server_id: Some(meta.server_id.clone()),
        server_name: Some(meta.server_name.clone()),
        agent_session: meta.agent_session.clone(),
    };
    let mut output = io::BufWriter::new(destination);
    let mut written = writeln!(output, "{}", serde_json::to_string(&heading).in_file(name)?);
    reader.each_record(|row, record| {
        if wants_row(row) && written.is_ok() {
            written = writeln!(output, "{}", line(row, &record));
        }
        written.is_ok()
    })?;
    written.and_then(|()| output.flush()).map_err(|error| Error::Export(name.into(), error))
}

pub fn export_to(reader: &Reader, path: &Path) -> Result<()> {
    write_file(path, |file| export(reader, |_| true, file, path))
}

/// Replaces the file at `path` only once `write` has made an export whole, and never if it is a capture.
pub fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    if let Some(stream) = open_stream(path) {
        return write(&mut stream.map_err(|error| Error::Export(path.into(), error))?);
    }
    let path = std::fs::canonicalize(path).or_else(|_| std::path::absolute(path)).in_file(path)?;
    if crate::is_capture(&path) {
        return Err(io::Error::other("an export would overwrite it")).in_file(&path);
    }
    let unwritten = |error| Error::Export(path.clone(), error);
    let mut file = begin_file(&path).map_err(unwritten)?;
    write(&mut file)?;
    file.commit().map_err(unwritten)
}

/// A pipe, a device or an open file such as `/dev/stdout` is added to, and never replaced.
pub fn open_stream(path: &Path) -> Option<io::Result<std::fs::File>> {
    let is_open_file = ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|start| path.starts_with(start));
    (is_open_file || path.metadata().is_ok_and(|found| !found.is_file()))
        .then(|| std::fs::File::options().append(true).open(path))
}

/// An owner-only file that appears at `path` when it is committed. On Linux, even a kill leaves nothing else behind.
fn begin_file(path: &Path) -> io::Result<AtomicWriteFile> {
    let mut options = AtomicWriteFile::options();
    #[cfg(unix)]
    {
        use std::os::unix::fs::OpenOptionsExt;
        atomic_write_file::unix::OpenOptionsExt::preserve_mode(options.mode(0o600), false);
    }
    options.read(false).open(path)
}

pub(crate) fn is_export(path: &Path) -> bool {
    let start = std::fs::File::open(path).and_then(|file| Ok(io::BufReader::new(file).fill_buf()?.to_vec()));
    start
        .is_ok_and(|start| String::from_utf8_lossy(&start).trim_start_matches('\u{feff}').trim_start().starts_with('{'))
}

/// Makes a capture at `capture` from an export, or from the output of `merak log --json`, which has no heading.
pub(crate) fn import(export: &Path, capture: &Path) -> Result<()> {
    let (mut heading, mut import) = (None, None);
    for (number, text) in (1..).zip(io::BufReader::new(std::fs::File::open(export).in_file(export)?).lines()) {
        let bad_line = |cause: &dyn std::fmt::Display| Error::BadLine(export.into(), number, cause.to_string());
        let text = text.map_err(|error| bad_line(&error))?;
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.is_empty() {
            continue;
        }
        if heading.is_none()
            && import.is_none()
            && let Ok(Versioned { merak_capture }) = serde_json::from_str(text)
        {
            if merak_capture > VERSION {
                return Err(Error::Newer(export.into(), merak_capture));
            }
            heading = Some(serde_json::from_str(text).map_err(|error| bad_line(&error))?);
            continue;
        }
        let record = read_record(text).map_err(|cause| bad_line(&cause))?;
        let import = match &mut import {
            Some(import) => import,
            none => none.insert(Import::begin(capture, &meta(heading.take(), export, record.time))?),
        };
        import.push(record).in_file(capture)?;
    }
    import.ok_or_else(|| Error::BadLine(export.into(), 1, "the file holds no record".into()))?.finish(capture)
}

/// A capture that is being made in a scratch file, so that an interruption leaves nothing in the folder.
struct Import {
    writer: Writer,
    scratch: tempfile::NamedTempFile,
    /// A filtered log skips numbers, and a capture does not.
    renumbered: HashMap<u64, u64>,
    last_seq: u64,
    batch: Vec<Record>,
    batch_bytes: usize,
}

impl Import {
    fn begin(capture: &Path, meta: &Meta) -> Result<Self> {
        let scratch = tempfile::NamedTempFile::new_in(capture.parent().unwrap_or(capture)).in_file(capture)?;
        let writer = Writer::scratch(scratch.path(), meta).in_file(capture)?;
        // It lives on through its two handles. Windows refuses this, and there it goes when they are closed.
        let _ = std::fs::remove_file(scratch.path());
        Ok(Self { writer, scratch, renumbered: HashMap::new(), last_seq: 0, batch: Vec::new(), batch_bytes: 0 })
    }

    fn push(&mut self, mut record: Record) -> rusqlite::Result<()> {
        version1::mark_gap(&mut record);
        if let Some(mut note) = record.note().filter(|note| note.under.is_some()) {
            let under = note.under.and_then(|call| self.renumbered.get(&call).copied());
            if std::mem::replace(&mut note.under, under) != under {
                record.raw = serde_json::to_vec(&note).unwrap_or_default();
            }
        }
        record.parent = record.parent.and_then(|parent| self.renumbered.get(&parent).copied());
        self.last_seq += 1;
        self.renumbered.insert(record.seq, self.last_seq);
        self.batch_bytes += record.raw.len() + BYTES_BESIDE_A_RECORD;
        self.batch.push(Record { seq: self.last_seq, ..record });
        if self.batch_bytes > IMPORTED_BATCH_BYTES {
            self.batch_bytes = 0;
            self.writer.write(&std::mem::take(&mut self.batch))?;
        }
        Ok(())
    }

    fn finish(mut self, capture: &Path) -> Result<()> {
        self.writer.write(&self.batch).in_file(capture)?;
        format::set_closed(&self.writer.db, true).in_file(capture)?;
        drop(self.writer);
        let mut file = begin_file(capture).in_file(capture)?;
        io::copy(self.scratch.as_file_mut(), file.as_file_mut()).and_then(|_| file.commit()).in_file(capture)
    }
}

fn meta(heading: Option<Heading>, export: &Path, first_time: i64) -> Meta {
    let Some(Heading { server, source, started, server_id, server_name, agent_session, .. }) = heading else {
        return version1::meta_of_title(
            &export.file_stem().unwrap_or_default().to_string_lossy(),
            Source::Cli,
            first_time,
        );
    };
    let meta = version1::meta_of_title(&server, source, micros(&started).unwrap_or(first_time));
    match server_id.zip(server_name) {
        Some((server_id, server_name)) => Meta { server_id, server_name, agent_session, ..meta },
        None => meta,
    }
}

fn read_record(text: &str) -> std::result::Result<Record, Box<dyn std::error::Error>> {
    let Line { seq, time, channel, direction, parent, client, raw, raw_base64, masked, .. } =
        serde_json::from_str(text)?;
    let raw = raw_base64.map_or_else(|| Ok(raw.into_owned().into()), |digits| BASE64_STANDARD.decode(digits))?;
    Ok(Record { seq, time: micros(&time)?, channel, direction, parent, client, raw, masked: masked.into() })
}

fn micros(timestamp: &str) -> std::result::Result<i64, String> {
    let time = DateTime::parse_from_rfc3339(timestamp).map_err(|_| format!("{timestamp:?} is not an RFC 3339 time"))?;
    Ok(time.timestamp_micros())
}
