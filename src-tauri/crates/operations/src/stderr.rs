//! What a server wrote to stderr while it was doing one thing, such as starting or answering a call.

use std::time::Duration;

use merak_base::Result;
use merak_capture::Reader;
use merak_client::Connection;
use merak_wire::Channel;

use crate::in_background;

/// Stderr is a pipe of its own, so a traceback may arrive after the reply that it explains.
const QUIET_TIME: Duration = Duration::from_millis(50);
const MOST_WAITS: usize = 10;
/// JavaScript names the error at the start of a trace, and Python at the end.
const FIRST_BYTES: usize = 2000;
const LAST_BYTES: usize = 6000;

/// The number of the newest record, after which something is about to be done.
pub async fn latest_record(connection: &Connection) -> Result<u64> {
    connection.flush().await;
    let capture = connection.capture().to_owned();
    in_background(move || Ok(Reader::open(&capture)?.count()?)).await
}

/// The stderr after the record `seq`, as one text, once the server has paused. A long one loses its middle.
pub async fn written_after(connection: &Connection, seq: u64) -> Result<Option<String>> {
    let mut latest = latest_record(connection).await?;
    for _ in 0..MOST_WAITS {
        tokio::time::sleep(QUIET_TIME).await;
        if std::mem::replace(&mut latest, latest_record(connection).await?) == latest {
            break;
        }
    }
    let capture = connection.capture().to_owned();
    in_background(move || {
        let (mut text, mut left_out) = (String::new(), 0);
        Reader::open(&capture)?.each_record_after(seq, |_, record| {
            if record.channel == Channel::Stderr {
                text.push_str(String::from_utf8_lossy(&record.raw).trim_end());
                text.push('\n');
                let middle = text.floor_char_boundary(FIRST_BYTES)
                    ..text.floor_char_boundary(text.len().saturating_sub(LAST_BYTES));
                if !middle.is_empty() {
                    left_out += text.drain(middle).as_str().len();
                }
            }
            record.seq < latest
        })?;
        if left_out > 0 {
            text.insert_str(text.floor_char_boundary(FIRST_BYTES), &format!("\n… {left_out} bytes left out\n"));
        }
        Ok(Some(text.trim_end().to_owned()).filter(|text| !text.is_empty()))
    })
    .await
}
