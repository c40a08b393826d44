//! The findings that each call on a connection draws.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use merak_analysis::findings::rules::NOT_CHECKED;
use merak_base::Result;
use merak_capture::Reader;
use merak_client::{Connection, Control, Reply};
use merak_wire::{Direction, Finding, Side};
use parking_lot::Mutex;

use super::{Examination, Span};
use crate::in_background;

pub struct CallFindings {
    connection: Arc<Connection>,
    muted_rules: Vec<String>,
    /// Kept from call to call, so that the capture is read once.
    examination: Arc<Mutex<Option<Examination>>>,
}

impl CallFindings {
    pub fn new(connection: Arc<Connection>, muted_rules: Vec<String>) -> Self {
        Self { connection, muted_rules, examination: Arc::default() }
    }

    /// Those on the call, on its steps, and on whatever the server sent by itself meanwhile.
    pub async fn of(&self, control: &Control, reply: &Reply) -> Result<Vec<Finding>> {
        let (first, last) = (control.seq().unwrap_or(reply.seq), reply.seq);
        self.on_rows(first..=last, move |reader| {
            let call = reader.row_of(first)?.unwrap_or(first);
            let mut rows = rows_begun_by_server(reader, first, last)?;
            rows.extend(reader.steps_of(call, u32::MAX as usize)?.into_iter().chain([call]));
            Ok(rows)
        })
        .await
    }

    /// Those on what the server sent by itself after the record `first`, up to `last`.
    pub async fn between(&self, first: u64, last: u64) -> Result<Vec<Finding>> {
        self.on_rows(first + 1..=last, move |reader| rows_begun_by_server(reader, first, last)).await
    }

    async fn on_rows(
        &self,
        records: RangeInclusive<u64>,
        rows: impl FnOnce(&Reader) -> Result<BTreeSet<u64>> + Send + 'static,
    ) -> Result<Vec<Finding>> {
        self.connection.flush().await;
        let (capture, muted, kept) =
            (self.connection.capture().to_owned(), self.muted_rules.clone(), self.examination.clone());
        in_background(move || {
            let reader = Reader::open(&capture)?;
            let rows = rows(&reader)?;
            let mut kept = kept.lock();
            let examination = kept.take().map_or_else(|| Examination::open(&capture, Span::Whole, None), Ok)?;
            let checker = kept.insert(examination).catch_up()?;
            let mut findings: Vec<_> = rows.into_iter().flat_map(|row| checker.on_row(row, &muted)).collect();
            let gap = reader.gaps()?.into_iter().find(|gap| gap.has_swallowed(&records));
            let unchecked = gap.map(|gap| NOT_CHECKED.finding(gap.message).blaming(Side::Merak));
            findings.extend(unchecked.filter(|finding| !muted.contains(&finding.rule)));
            Ok(findings)
        })
        .await
    }
}

fn rows_begun_by_server(reader: &Reader, first: u64, last: u64) -> Result<BTreeSet<u64>> {
    let mut rows = BTreeSet::new();
    reader.each_record_after(first, |row, record| {
        if row == record.seq && record.direction == Direction::In && record.seq <= last {
            rows.insert(row);
        }
        record.seq < last
    })?;
    Ok(rows)
}
