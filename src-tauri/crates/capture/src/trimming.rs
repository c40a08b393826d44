//! Taking the oldest records out of a live capture that has filled its room. One note stands in their place.
//!
//! The opening stays, since the handshake and the lists are what makes the rest readable.

use merak_wire::{GapCause, Note};
use rusqlite::{Connection, OptionalExtension};

use crate::budget::Room;
use crate::writer::BYTES_BESIDE_A_RECORD;
use crate::{format, portable};

const LARGEST_OPENING_BYTES: u64 = 16 << 20;

#[derive(Default)]
pub struct Trimmer {
    gap: Option<Removed>,
}

#[derive(Clone, Copy)]
struct Removed {
    first_seq: u64,
    first_time: i64,
    /// The last record that went. The note has its number.
    last_seq: u64,
    note_summary: i64,
    /// No summary before this one is left to remove.
    next_summary: i64,
}

impl Trimmer {
    pub fn has_trimmed(&self) -> bool {
        self.gap.is_some()
    }

    /// Says whether anything was removed.
    pub fn trim(&mut self, db: &mut Connection, room: &Room) -> rusqlite::Result<bool> {
        let mut has_removed = false;
        while used_bytes(db)? > room.bytes && self.remove_step(db, room)? {
            has_removed = true;
        }
        // Freed pages are used again, so the file must shrink only when its room has.
        let excess = file_bytes(db)?.saturating_sub(room.bytes + room.step_bytes);
        if excess > 0 {
            let page_bytes: u64 = db.pragma_query_value(None, "page_size", |row| row.get(0))?;
            db.pragma(None, "incremental_vacuum", excess.div_ceil(page_bytes), |_| Ok(()))?;
        }
        Ok(has_removed)
    }

    fn remove_step(&mut self, db: &mut Connection, room: &Room) -> rusqlite::Result<bool> {
        let transaction = db.transaction()?;
        let earlier = match self.gap {
            Some(gap) => gap,
            None => {
                let opening_bytes = (room.bytes / 4).min(LARGEST_OPENING_BYTES);
                let Some((first_seq, first_time)) = reach(&transaction, FORWARD, 0, opening_bytes)? else {
                    return Ok(false);
                };
                Removed { first_seq, first_time, last_seq: first_seq - 1, note_summary: 0, next_summary: 0 }
            }
        };
        // The latest records stay whatever their size, since somebody is about to read them.
        let latest = reach(&transaction, BACKWARD, i64::MAX as u64, room.step_bytes)?.map_or(0, |(seq, _)| seq);
        let step = reach(&transaction, FORWARD, earlier.last_seq, room.step_bytes)?;
        let Some((last_seq, last_time)) = step.filter(|(seq, _)| *seq < latest) else { return Ok(false) };

        let range = (earlier.first_seq, last_seq);
        transaction.execute("DELETE FROM records WHERE seq BETWEEN ? AND ?", range)?;
        transaction.execute("DELETE FROM gaps WHERE seq BETWEEN ? AND ?", range)?;
        let message = format!(
            "{} records, from {} to {}, were removed to keep within the disk budget of {}",
            last_seq - earlier.first_seq + 1,
            portable::timestamp(earlier.first_time),
            portable::timestamp(last_time),
            room.budget(),
        );
        let note = format::note_record(last_seq, last_time, &Note::of_gap(GapCause::OverBudget, message));
        format::write_records(&transaction, &[(&note, last_seq)])?;
        transaction.execute("INSERT INTO gaps VALUES (?2, ?1)", range)?;
        // Added before any is deleted, so that no id is given twice.
        format::write_summaries(&transaction, format::summary_of(&note).as_ref().as_slice())?;
        let note_summary = transaction.last_insert_rowid();

        // A row that went on after the gap has a later summary too, and keeps that.
        let first_later = "SELECT id FROM summaries WHERE id >= ? AND seq > ? ORDER BY id LIMIT 1";
        let next_summary = transaction.query_row(first_later, (earlier.next_summary, last_seq), |row| row.get(0));
        let next_summary = next_summary.optional()?.unwrap_or(note_summary);
        let summaries = (earlier.next_summary, next_summary, earlier.first_seq);
        transaction.execute("DELETE FROM summaries WHERE id >= ? AND id < ? AND seq >= ?", summaries)?;
        transaction.execute("DELETE FROM summaries WHERE id = ?", [earlier.note_summary])?;
        transaction.commit()?;
        self.gap = Some(Removed { last_seq, note_summary, next_summary, ..earlier });
        Ok(true)
    }
}

const FORWARD: &str = "SELECT seq, time, length(raw) FROM records WHERE seq > ? ORDER BY seq";
const BACKWARD: &str = "SELECT seq, time, length(raw) FROM records WHERE seq < ? ORDER BY seq DESC";

/// The number and time of the record with which those beyond `from` come to `bytes` on disk.
fn reach(db: &Connection, way: &str, from: u64, bytes: u64) -> rusqlite::Result<Option<(u64, i64)>> {
    let mut total = 0;
    for record in db.prepare_cached(way)?.query_map([from], |row| <(u64, i64, u64)>::try_from(row))? {
        let (seq, time, length) = record?;
        total += length + BYTES_BESIDE_A_RECORD as u64;
        if total >= bytes {
            return Ok(Some((seq, time)));
        }
    }
    Ok(None)
}

fn file_bytes(db: &Connection) -> rusqlite::Result<u64> {
    db.query_row("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", [], |row| row.get(0))
}

fn used_bytes(db: &Connection) -> rusqlite::Result<u64> {
    let free = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size";
    Ok(file_bytes(db)? - db.query_row(free, [], |row| row.get::<_, u64>(0))?)
}
