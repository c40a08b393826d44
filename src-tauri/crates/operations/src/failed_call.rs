//! What a server wrote while a call failed. Many SDKs keep an exception out of the reply, and only log it.

use std::collections::VecDeque;

use merak_base::Result;
use merak_capture::Reader;
use merak_client::{Connection, Reply};
use merak_wire::Channel;
use merak_wire::text::excerpt;

use crate::in_background;

const MOST_LINES: usize = 20;
const LONGEST_LINE: usize = 400;

/// The most telling lines of stderr since the request, under a heading. Nothing for a call that succeeded.
pub async fn stderr_of_failed_call(connection: &Connection, reply: &Reply) -> Vec<String> {
    if !reply.is_error && !reply.is_tool_error() {
        return Vec::new();
    }
    connection.flush().await;
    let (capture, reply_seq) = (connection.capture().to_owned(), reply.seq);
    // The reply matters more than a capture that cannot be read back.
    in_background(move || telling_lines(&Reader::open(&capture)?, reply_seq)).await.unwrap_or_default()
}

fn telling_lines(reader: &Reader, reply_seq: u64) -> Result<Vec<String>> {
    let (mut last, mut exceptions, mut count) = (VecDeque::new(), Vec::new(), 0);
    reader.each_record_after(reader.row_of(reply_seq)?.unwrap_or(reply_seq), |_, record| {
        if record.channel == Channel::Stderr && !record.raw.trim_ascii().is_empty() {
            let line = excerpt(&record.raw, LONGEST_LINE);
            if exceptions.len() < MOST_LINES && names_an_exception(&line) {
                exceptions.push(line.trim().to_owned());
            }
            last.push_back(line);
            last.drain(..last.len().saturating_sub(MOST_LINES));
            count += 1;
        }
        true
    })?;
    // A long trace has its cause at neither end.
    let lines = if count > MOST_LINES && !exceptions.is_empty() { exceptions } else { last.into() };
    let heading = match count {
        0 => return Ok(lines),
        1..=MOST_LINES => "On stderr meanwhile:".into(),
        _ => format!("Of {count} lines on stderr meanwhile, which the capture has in full:"),
    };
    Ok([vec![heading], lines].concat())
}

fn names_an_exception(line: &str) -> bool {
    line.split_whitespace().any(|word| word.ends_with("Error:") || word.ends_with("Exception:"))
}
