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

/// Its last lines of stderr since the request, under a heading. Nothing for a call that succeeded.
pub async fn stderr_of_failed_call(connection: &Connection, reply: &Reply) -> Vec<String> {
    if !reply.is_error && !reply.is_tool_error() {
        return Vec::new();
    }
    connection.flush().await;
    let (capture, reply_seq) = (connection.capture().to_owned(), reply.seq);
    // The reply matters more than a capture that cannot be read back.
    let lines = in_background(move || last_lines(&Reader::open(&capture)?, reply_seq)).await.unwrap_or_default();
    let heading = (!lines.is_empty()).then(|| "On stderr meanwhile:".to_owned());
    heading.into_iter().chain(lines).collect()
}

fn last_lines(reader: &Reader, reply_seq: u64) -> Result<VecDeque<String>> {
    let mut lines = VecDeque::new();
    reader.each_record_after(reader.row_of(reply_seq)?.unwrap_or(reply_seq), |_, record| {
        if record.channel == Channel::Stderr {
            lines.extend(Some(excerpt(&record.raw, LONGEST_LINE)).filter(|line| !line.is_empty()));
            lines.drain(..lines.len().saturating_sub(MOST_LINES));
        }
        true
    })?;
    Ok(lines)
}
