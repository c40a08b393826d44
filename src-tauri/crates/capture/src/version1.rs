//! Captures and exports of version 1. They are read as they are, and upgraded only when a writer appends to one.

use merak_wire::{GapCause, Note, Record, ServerId};
use rusqlite::Connection;

use crate::{Meta, Source, format};

/// Version 1 keeps no list of gaps, so each note that stands alone is looked at.
pub const POSSIBLE_GAPS: &str = "SELECT DISTINCT seq, NULL FROM summaries WHERE kind = 'note' ORDER BY seq";

/// Version 1 stored only the title, and knew a server by its name.
pub fn meta_of_title(title: &str, source: Source, started: i64) -> Meta {
    let of_agent = title.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (agent "));
    let (name, agent_session) = match (source, of_agent) {
        (Source::Tap, _) => (title.strip_suffix(" (tap)").unwrap_or(title), None),
        (Source::Agent, Some((name, session))) => (name, Some(session.into())),
        _ => (title, None),
    };
    Meta { agent_session, program_started: started, started, ..Meta::new(ServerId::of_name(name), name, source) }
}

pub fn read_meta(db: &Connection) -> rusqlite::Result<Meta> {
    db.query_row("SELECT server, source, run, started, pinned FROM meta", [], |row| {
        let meta = meta_of_title(&row.get::<_, String>(0)?, format::named(row, 1)?, row.get(3)?);
        Ok(Meta { program_started: row.get(2)?, pinned: row.get(4)?, ..meta })
    })
}

/// Version 1 told of a gap in words alone.
pub fn mark_gap(record: &mut Record) {
    let tells_of_gap = |note: &Note| {
        note.message.ends_with("because the capture could not be written")
            || note.message.starts_with("The capture fell behind")
    };
    if let Some(note) = record.note().filter(|note| note.gap.is_none() && tells_of_gap(note)) {
        record.raw = serde_json::to_vec(&Note { gap: Some(GapCause::WriteFailed), ..note }).unwrap_or_default();
    }
}

pub fn upgrade(db: &mut Connection) -> rusqlite::Result<()> {
    let transaction = db.transaction()?;
    let meta = read_meta(&transaction)?;
    transaction.execute_batch(
        "DROP TABLE meta; ALTER TABLE records ADD client INTEGER; ALTER TABLE summaries ADD client INTEGER",
    )?;
    format::describe(&transaction, &meta)?;
    let mut notes = transaction.prepare("SELECT * FROM records WHERE channel = 'note' AND parent IS NULL")?;
    for mut record in notes.query_map([], format::read_record)?.collect::<rusqlite::Result<Vec<_>>>()? {
        mark_gap(&mut record);
        if record.note().is_some_and(|note| note.gap.is_some()) {
            transaction.execute("UPDATE records SET raw = ? WHERE seq = ?", (&record.raw, record.seq))?;
            transaction.execute("INSERT INTO gaps VALUES (?, NULL)", [record.seq])?;
        }
    }
    drop(notes);
    transaction.commit()
}
