//! A model's row of the timeline in full, read from its capture. So a chat on the command line shows just the same.

use merak_base::{Failure, Home, Result};
use merak_capture::Reader;
use merak_operations::chat::StepReport;
use merak_wire::{Channel, Direction, Json, Record};
use serde::Serialize;
use ts_rs::TS;

use crate::references::{DocumentRef, Origin, RecordRef};

/// Merak's own records stand among the first and the last few of a row. Between them are the answer's pieces.
const RECORDS_AT_EACH_END: usize = 4;

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct StepDetail {
    /// Without its reply, which may be long. Absent for a list of models.
    report: Option<StepReport>,
    reply: Option<DocumentRef>,
    /// Why there is no answer.
    failure: Option<String>,
    request: DocumentRef,
    request_bytes: usize,
    /// The HTTP heads and the response's body, as they travelled.
    traffic: DocumentRef,
}

pub fn step_detail(home: &Home, RecordRef { capture, seq }: RecordRef) -> Result<StepDetail> {
    let reader = Reader::open(&home.captures().find(&capture)?)?;
    let mut seqs = reader.seqs_of_row(seq)?;
    if seqs.len() > 2 * RECORDS_AT_EACH_END {
        seqs.drain(RECORDS_AT_EACH_END..seqs.len() - RECORDS_AT_EACH_END);
    }
    let records =
        seqs.into_iter().filter_map(|seq| reader.record(seq).transpose()).collect::<merak_capture::Result<Vec<_>>>()?;
    let request =
        records.first().ok_or_else(|| Failure::not_found(format!("The capture {capture} has no record {seq}")))?;
    let reported =
        records.iter().rfind(|record| (record.channel, record.direction) == (Channel::Model, Direction::Local));
    let reply = reported.and_then(|record| {
        let text = str::from_utf8(&record.raw).ok()?;
        let reply = Json::parse(text).ok()?.get("reply").filter(|reply| reply.text().starts_with('"'))?;
        Some(DocumentRef {
            origin: Origin::Record { capture: capture.clone(), seq: record.seq },
            strings: vec![reply.offset_in(text)],
        })
    });
    let report = reported.and_then(|record| serde_json::from_slice::<StepReport>(&record.raw).ok());
    let ending = records.iter().rev().find_map(Record::note);
    Ok(StepDetail {
        report: report.map(|report| StepReport { reply: None, ..report }),
        reply,
        failure: ending.filter(|note| note.status == Some(merak_wire::RowStatus::Error)).map(|note| note.message),
        request: Origin::Record { capture: capture.clone(), seq }.into(),
        request_bytes: request.raw.len(),
        traffic: Origin::ModelTraffic { capture, seq }.into(),
    })
}
