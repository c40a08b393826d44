//! The layout of a capture file, version 1.

use std::path::Path;
use std::str::FromStr;

use merak_wire::{Record, RowSummary};
use rusqlite::types::Type;
use rusqlite::{Connection, ErrorCode, Row, Statement, params};

use crate::{Error, InFile, Result};

pub const VERSION: u32 = 1;
/// "MRAK", which tells a capture from any other SQLite file.
const APPLICATION_ID: i32 = 0x4d52_414b;

// `records` is the truth. `summaries` is derived from it while writing, so that opening a capture parses nothing.
// Both only grow: a row that changes gets a further summary, and a follower reads whatever is past its last id.
const SCHEMA: &str = "
    CREATE TABLE meta (server TEXT NOT NULL, source TEXT NOT NULL, run INTEGER NOT NULL, started INTEGER NOT NULL,
        pinned INTEGER NOT NULL);
    CREATE TABLE records (seq INTEGER PRIMARY KEY, time INTEGER NOT NULL, channel TEXT NOT NULL,
        direction TEXT NOT NULL, parent INTEGER, row_seq INTEGER NOT NULL, masked TEXT, raw BLOB NOT NULL);
    CREATE INDEX records_by_row ON records (row_seq) WHERE row_seq != seq;
    CREATE TABLE summaries (id INTEGER PRIMARY KEY, seq INTEGER NOT NULL, time INTEGER NOT NULL, kind TEXT NOT NULL,
        channel TEXT NOT NULL, direction TEXT NOT NULL, status TEXT NOT NULL, method TEXT NOT NULL,
        target TEXT NOT NULL, label TEXT NOT NULL, outcome TEXT NOT NULL, duration INTEGER, bytes INTEGER NOT NULL,
        message INTEGER, reply INTEGER, under INTEGER, steps INTEGER NOT NULL);
    CREATE INDEX summaries_by_call ON summaries (under, seq) WHERE under IS NOT NULL;";

merak_wire::named_enum! {
    /// The program that made a capture.
    Source {
        Window = "window",
        Cli = "cli",
        Tap = "tap",
        /// A session of `merak serve inspector`.
        Agent = "agent",
    }
}

impl Source {
    /// Whether an open window lists the server of such a capture beside its own.
    pub fn is_watched(self) -> bool {
        matches!(self, Self::Tap | Self::Agent)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Meta {
    pub server: String,
    pub source: Source,
    /// When the program that made it was started, in microseconds. That groups the captures of one window.
    pub run: i64,
    pub started: i64,
    pub pinned: bool,
}

/// Whether the database holds a capture. An empty one does not; anything else is refused.
pub fn check(db: &Connection, path: &Path) -> Result<bool> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
        FROM pragma_application_id, pragma_user_version";
    match db.query_row(query, [], |row| <(i32, u32, u32)>::try_from(row)) {
        Ok((APPLICATION_ID, VERSION, _)) => Ok(true),
        Ok((APPLICATION_ID, version, _)) if version > VERSION => Err(Error::Newer(path.into(), version)),
        Ok((0, 0, 0)) => Ok(false),
        Err(error) if error.sqlite_error_code() != Some(ErrorCode::NotADatabase) => Err(error).in_file(path),
        _ => Err(Error::Foreign(path.into())),
    }
}

pub fn create(db: &mut Connection, meta: &Meta) -> rusqlite::Result<()> {
    let transaction = db.transaction()?;
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", VERSION)?;
    transaction.execute_batch(SCHEMA)?;
    let values = params![meta.server, meta.source.as_str(), meta.run, meta.started, meta.pinned];
    transaction.execute("INSERT INTO meta VALUES (?, ?, ?, ?, ?)", values)?;
    transaction.commit()
}

pub fn read_meta(db: &Connection) -> rusqlite::Result<Meta> {
    db.query_row("SELECT * FROM meta", [], |row| {
        let (server, source) = (row.get(0)?, named(row, 1)?);
        Ok(Meta { server, source, run: row.get(2)?, started: row.get(3)?, pinned: row.get(4)? })
    })
}

pub fn last_seq(db: &Connection) -> rusqlite::Result<u64> {
    db.query_row("SELECT coalesce(max(seq), 0) FROM records", [], |row| row.get(0))
}

pub const INSERT_RECORD: &str = "INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?)";

pub fn write_record(insert: &mut Statement<'_>, record: &Record, row: u64) -> rusqlite::Result<usize> {
    let Record { seq, time, channel, direction, parent, raw, masked } = record;
    let masked = (!masked.is_empty()).then(|| serde_json::json!(masked).to_string());
    insert.execute(params![seq, time, channel.as_str(), direction.as_str(), parent, row, masked, raw])
}

pub fn read_record(row: &Row<'_>) -> rusqlite::Result<Record> {
    let masked = row.get::<_, Option<String>>(6)?.and_then(|spans| serde_json::from_str(&spans).ok());
    Ok(Record {
        seq: row.get(0)?,
        time: row.get(1)?,
        channel: named(row, 2)?,
        direction: named(row, 3)?,
        parent: row.get(4)?,
        masked: masked.unwrap_or_default(),
        raw: row.get(7)?,
    })
}

pub const INSERT_SUMMARY: &str = "INSERT INTO summaries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";

pub fn write_summary(insert: &mut Statement<'_>, row: &RowSummary) -> rusqlite::Result<usize> {
    insert.execute(params![
        row.seq,
        row.time,
        row.kind.as_str(),
        row.channel.as_str(),
        row.direction.as_str(),
        row.status.as_str(),
        row.method,
        row.target,
        row.label,
        row.outcome,
        row.duration,
        row.bytes,
        row.message,
        row.reply,
        row.under,
        row.steps,
    ])
}

pub fn read_summary(row: &Row<'_>) -> rusqlite::Result<RowSummary> {
    Ok(RowSummary {
        seq: row.get(1)?,
        time: row.get(2)?,
        kind: named(row, 3)?,
        channel: named(row, 4)?,
        direction: named(row, 5)?,
        status: named(row, 6)?,
        method: row.get(7)?,
        target: row.get(8)?,
        label: row.get(9)?,
        outcome: row.get(10)?,
        duration: row.get(11)?,
        bytes: row.get(12)?,
        message: row.get(13)?,
        reply: row.get(14)?,
        under: row.get(15)?,
        steps: row.get(16)?,
    })
}

fn named<T: FromStr<Err = String>>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    let unknown = |why: String| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, why.into());
    row.get_ref(column)?.as_str()?.parse().map_err(unknown)
}
