//! The layout of a capture file, version 2.

use std::path::Path;
use std::str::FromStr;

use merak_wire::{Channel, Direction, GapCause, Note, Pairing, Record, RowSummary};
use rusqlite::types::Type;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Row, ToSql, params};

use crate::{Error, InFile, Meta, Result};

pub const VERSION: u32 = 2;
/// "MRAK", which tells a capture from any other SQLite file.
const APPLICATION_ID: i32 = 0x4d52_414b;
/// With more, their values no longer fit into the memory that SQLite keeps ready.
const ROWS_A_STATEMENT: usize = 8;

// `records` is the truth. `summaries` and `gaps` are derived from it while writing, so that opening parses nothing.
// A row that changes gets a further summary, and a follower reads whatever is past its last id.
const TRAFFIC_TABLES: &str = "
    CREATE TABLE records (seq INTEGER PRIMARY KEY, time INTEGER NOT NULL, channel TEXT NOT NULL,
        direction TEXT NOT NULL, parent INTEGER, row_seq INTEGER NOT NULL, masked TEXT, raw BLOB NOT NULL,
        client INTEGER);
    CREATE INDEX records_by_row ON records (row_seq) WHERE row_seq != seq;
    CREATE TABLE summaries (id INTEGER PRIMARY KEY, seq INTEGER NOT NULL, time INTEGER NOT NULL, kind TEXT NOT NULL,
        channel TEXT NOT NULL, direction TEXT NOT NULL, status TEXT NOT NULL, method TEXT NOT NULL,
        target TEXT NOT NULL, label TEXT NOT NULL, outcome TEXT NOT NULL, duration INTEGER, bytes INTEGER NOT NULL,
        message INTEGER, reply INTEGER, under INTEGER, steps INTEGER NOT NULL, client INTEGER);
    CREATE INDEX summaries_by_call ON summaries (under, seq) WHERE under IS NOT NULL;";

// A gap's `seq` is its note. Where records were removed, they are those from `first_removed` up to that note.
const DESCRIBING_TABLES: &str = "
    CREATE TABLE meta (server_id TEXT NOT NULL, server TEXT NOT NULL, source TEXT NOT NULL, agent_session TEXT,
        program_started INTEGER NOT NULL, started INTEGER NOT NULL, pinned INTEGER NOT NULL, closed INTEGER NOT NULL);
    CREATE TABLE gaps (seq INTEGER PRIMARY KEY, first_removed INTEGER);";

/// The version of the capture that the database holds. An empty one holds none; anything else is refused.
pub fn version(db: &Connection, path: &Path) -> Result<Option<u32>> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
        FROM pragma_application_id, pragma_user_version";
    match db.query_row(query, [], |row| <(i32, u32, u32)>::try_from(row)) {
        Ok((APPLICATION_ID, version @ 1..=VERSION, _)) => Ok(Some(version)),
        Ok((APPLICATION_ID, version, _)) if version > VERSION => Err(Error::Newer(path.into(), version)),
        Ok((0, 0, 0)) => Ok(None),
        Err(error) if error.sqlite_error_code() != Some(ErrorCode::NotADatabase) => Err(error).in_file(path),
        _ => Err(Error::Foreign(path.into())),
    }
}

pub fn create(db: &mut Connection, meta: &Meta) -> rusqlite::Result<()> {
    let transaction = db.transaction()?;
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.execute_batch(TRAFFIC_TABLES)?;
    describe(&transaction, meta)?;
    transaction.commit()
}

/// Adds all but the tables of traffic.
pub fn describe(db: &Connection, meta: &Meta) -> rusqlite::Result<()> {
    db.pragma_update(None, "user_version", VERSION)?;
    db.execute_batch(DESCRIBING_TABLES)?;
    let Meta { server_id, server_name, source, agent_session, program_started, started, pinned } = meta;
    let values =
        params![server_id.as_str(), server_name, source.as_str(), agent_session, program_started, started, pinned];
    db.execute("INSERT INTO meta VALUES (?, ?, ?, ?, ?, ?, ?, FALSE)", values).map(drop)
}

pub fn read_meta(db: &Connection) -> rusqlite::Result<Meta> {
    db.query_row("SELECT * FROM meta", [], |row| {
        Ok(Meta {
            server_id: row.get::<_, String>(0)?.try_into().map_err(|why| unreadable(0, why))?,
            server_name: row.get(1)?,
            source: named(row, 2)?,
            agent_session: row.get(3)?,
            program_started: row.get(4)?,
            started: row.get(5)?,
            pinned: row.get(6)?,
        })
    })
}

pub fn is_closed(db: &Connection) -> rusqlite::Result<bool> {
    db.prepare_cached("SELECT closed FROM meta")?.query_row([], |row| row.get(0))
}

pub fn set_closed(db: &Connection, is_closed: bool) -> rusqlite::Result<()> {
    db.execute("UPDATE meta SET closed = ?", [is_closed]).map(drop)
}

/// The last record of a capture that was cut short. Readers make it up, until a later writer adds it for good.
pub fn cut_short_note(db: &Connection, meta: &Meta) -> rusqlite::Result<Record> {
    let last = "SELECT seq, time FROM records ORDER BY seq DESC LIMIT 1";
    let (seq, time) =
        db.query_row(last, [], |row| <(u64, i64)>::try_from(row)).optional()?.unwrap_or((0, meta.started));
    let message =
        "The last records may be missing: the program that made this capture ended before it had written them";
    Ok(note_record(seq + 1, time, &Note::of_gap(GapCause::CutShort, message)))
}

pub fn note_record(seq: u64, time: i64, note: &Note) -> Record {
    let (channel, direction, raw) = (Channel::Note, Direction::Local, serde_json::to_vec(note).unwrap_or_default());
    Record { seq, time, channel, direction, parent: None, client: None, raw, masked: Vec::new() }
}

/// The row of a record that stands alone.
pub fn summary_of(record: &Record) -> Option<RowSummary> {
    let mut pairing = Pairing::default();
    pairing.push(record);
    pairing.take_changed().pop().cloned()
}

pub fn last_summary(db: &Connection) -> rusqlite::Result<u32> {
    db.prepare_cached("SELECT coalesce(max(id), 0) FROM summaries")?.query_row([], |row| row.get(0))
}

pub fn last_seq(db: &Connection) -> rusqlite::Result<u64> {
    db.prepare_cached("SELECT coalesce(max(seq), 0) FROM records")?.query_row([], |row| row.get(0))
}

/// Each record comes with the row that it belongs to.
pub fn write_records(db: &Connection, records: &[(&Record, u64)]) -> rusqlite::Result<()> {
    const COLUMNS: [&str; 9] = ["seq", "time", "channel", "direction", "parent", "row_seq", "masked", "raw", "client"];
    // Where the numbers simply count on, they are left to SQLite.
    let counts_on = records.iter().zip(last_seq(db)? + 1..).all(|((record, _), next)| record.seq == next);
    let first_column = usize::from(counts_on);
    insert(db, "records", &COLUMNS[first_column..], records, |(record, row), bind| {
        let Record { seq, time, channel, direction, parent, client, raw, masked } = record;
        let masked = (!masked.is_empty()).then(|| serde_json::json!(masked).to_string());
        bind(
            &params![seq, time, channel.as_str(), direction.as_str(), parent, row, masked, raw, client][first_column..],
        )
    })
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
        client: client(row, 8),
    })
}

pub fn write_summaries(db: &Connection, rows: &[&RowSummary]) -> rusqlite::Result<()> {
    const COLUMNS: [&str; 17] = [
        "seq",
        "time",
        "kind",
        "channel",
        "direction",
        "status",
        "method",
        "target",
        "label",
        "outcome",
        "duration",
        "bytes",
        "message",
        "reply",
        "under",
        "steps",
        "client",
    ];
    insert(db, "summaries", &COLUMNS, rows, |row, bind| {
        bind(params![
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
            row.client,
        ])
    })
}

type Bind<'a> = &'a mut dyn FnMut(&[&dyn ToSql]) -> rusqlite::Result<()>;

/// Starting a statement costs as much as a row, so each takes several. `bind_row` fills the `columns` of one.
fn insert<T>(
    db: &Connection,
    table: &str,
    columns: &[&str],
    rows: &[T],
    bind_row: impl Fn(&T, Bind<'_>) -> rusqlite::Result<()>,
) -> rusqlite::Result<()> {
    let (names, places) = (columns.join(", "), format!("({})", vec!["?"; columns.len()].join(", ")));
    let (many, rest) = rows.split_at(rows.len() - rows.len() % ROWS_A_STATEMENT);
    for (rows, count) in [(many, ROWS_A_STATEMENT), (rest, 1)].into_iter().filter(|(rows, _)| !rows.is_empty()) {
        // With OR FAIL, and unless it names the key, a statement keeps no journal of its own. It needs none, since the
        // caller gives up its whole transaction on a failure.
        let sql = format!("INSERT OR FAIL INTO {table} ({names}) VALUES {}", vec![&*places; count].join(", "));
        let mut statement = db.prepare_cached(&sql)?;
        for rows in rows.chunks(count) {
            let mut numbers = 1_usize..;
            let mut bind = |values: &[&dyn ToSql]| {
                values
                    .iter()
                    .zip(&mut numbers)
                    .try_for_each(|(value, number)| statement.raw_bind_parameter(number, *value))
            };
            rows.iter().try_for_each(|row| bind_row(row, &mut bind))?;
            statement.raw_execute()?;
        }
    }
    Ok(())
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
        client: client(row, 17),
    })
}

/// Version 1 has no such column.
fn client(row: &Row<'_>, column: usize) -> Option<u32> {
    row.get(column).ok().flatten()
}

fn unreadable(column: usize, why: String) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(column, Type::Text, why.into())
}

pub fn named<T: FromStr<Err = String>>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    row.get_ref(column)?.as_str()?.parse().map_err(|why| unreadable(column, why))
}
