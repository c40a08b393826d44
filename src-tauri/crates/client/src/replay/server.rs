//! An MCP server that answers from a recording, in either era, and says so when it has no answer.

use std::collections::HashMap;
use std::io::{self, BufRead, Write};
use std::time::Duration;

use merak_base::{Failure, FailureCode, Result};
use merak_capture::Reader;
use merak_wire::frame::{self, Body, Id};
use merak_wire::json::{JsonBuf, Object};
use merak_wire::text::clip;
use merak_wire::{Channel, Direction, Json, RowKind};
use serde_json::json;

use super::compare::differences;
use super::eras::{Greeting, is_modern_request, modern_reply};
use super::matching::Matcher;
use super::outcomes::{FinalReply, Outcomes};
use super::recording::{Recorded, Recording, essence, label};

/// The TypeScript SDK drops progress that it reads in one piece with the reply.
const PAUSE_AFTER_PROGRESS: Duration = Duration::from_millis(30);
const NO_ANSWER: i64 = -32000;
const METHOD_NOT_FOUND: i64 = -32601;

/// Serves until `input` ends or `output` is closed.
pub fn serve(reader: &Reader, input: impl BufRead, mut output: impl Write) -> Result<()> {
    let recording = Recording::read(reader)?;
    let mut player = Player::new(reader, &recording)?;
    for line in input.split(b'\n').map_while(io::Result::ok).filter(|line| !line.trim_ascii().is_empty()) {
        for frame in frame::parse(&line).frames {
            let messages = match frame.map(|frame| frame.body) {
                Ok(Body::Request { id, method, params }) => player.answer(&id, &method, params)?,
                Ok(_) => Vec::new(),
                Err(why) => vec![error(JsonBuf::from(json!(null)).json(), -32700, &format!("That line {why}"))],
            };
            match send(&messages, &mut output) {
                Ok(()) => {}
                Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => return Ok(()),
                Err(cause) => {
                    return Err(Failure::new(FailureCode::Storage, format!("The output cannot be written: {cause}")));
                }
            }
        }
    }
    Ok(())
}

/// The reply is the last message.
fn send(messages: &[JsonBuf], output: &mut impl Write) -> io::Result<()> {
    let has_progress = messages.iter().any(|message| message.json().at(&["params", "progressToken"]).is_some());
    for (number, message) in (1..).zip(messages) {
        if has_progress && number == messages.len() {
            output.flush()?;
            std::thread::sleep(PAUSE_AFTER_PROGRESS);
        }
        writeln!(output, "{}", one_line(message.json()))?;
    }
    output.flush()
}

struct Player<'a> {
    reader: &'a Reader,
    greeting: Greeting<'a>,
    matcher: Matcher<'a>,
    outcomes: Outcomes<'a>,
    latest_by_label: HashMap<String, &'a Recorded>,
    /// The records of the server's notifications, in order.
    notifications: HashMap<Audience, Vec<u64>>,
}

/// Whom a notification was for.
#[derive(PartialEq, Eq, Hash)]
enum Audience {
    /// The call with this row.
    Call(u64),
    /// Whichever calls this client had open.
    Client(Option<u32>),
}

impl<'a> Player<'a> {
    fn new(reader: &'a Reader, recording: &'a Recording) -> Result<Self> {
        let (mut notifications, mut last_seq): (HashMap<_, Vec<_>>, _) = (HashMap::new(), 0);
        reader.each_summary(0, |_, row| {
            let is_servers = row.direction == Direction::In && row.channel != Channel::App;
            // A row that is remarked on comes again.
            if row.kind == RowKind::Notification && is_servers && row.seq > last_seq {
                last_seq = row.seq;
                let audience = row.under.map_or(Audience::Client(row.client), Audience::Call);
                notifications.entry(audience).or_default().push(row.seq);
            }
        })?;
        Ok(Self {
            reader,
            greeting: Greeting::new(recording, &reader.meta().server_name),
            matcher: Matcher::new(&recording.exchanges),
            outcomes: Outcomes::of(recording),
            latest_by_label: recording.exchanges.iter().map(|exchange| (exchange.label(), exchange)).collect(),
            notifications,
        })
    }

    fn answer(&mut self, id: &Id, method: &str, params: Json<'_>) -> Result<Vec<JsonBuf>> {
        let done = |result: Json<'_>| vec![envelope(id.json()).with("result", result).build()];
        Ok(match method {
            "server/discover" => done(self.greeting.for_modern_client().json()),
            "initialize" => done(self.greeting.for_legacy_client(params).json()),
            "ping" | "logging/setLevel" | "resources/subscribe" | "resources/unsubscribe" => done(Json::EMPTY_OBJECT),
            // A recording never changes, so the subscription is accepted and stays silent.
            "subscriptions/listen" => vec![acknowledgement(id, params)],
            _ => return self.replay(id, method, params),
        })
    }

    fn replay(&mut self, id: &Id, method: &str, params: Json<'_>) -> Result<Vec<JsonBuf>> {
        let asked = essence(params);
        let Some(exchange) = self.matcher.play(method, asked.json()) else {
            return Ok(vec![self.no_answer(id, method, asked.json())]);
        };
        // A client that cannot follow the recorded rounds or task gets what they came to.
        let is_modern = is_modern_request(params);
        let can_follow = if exchange.is_legacy_task() { !is_modern && params.get("task").is_some() } else { is_modern };
        let as_recorded = can_follow.then(|| FinalReply { reply: exchange.reply.clone(), seq: exchange.reply_seq });
        let Some(FinalReply { reply, seq }) = as_recorded.or_else(|| self.outcomes.final_reply(exchange)) else {
            let message = format!("The recording lacks the final answer to {}", exchange.label());
            return Ok(vec![error(id.json(), NO_ANSWER, &message)]);
        };
        let is_translated = is_modern && !exchange.is_modern;
        let reply = if is_translated { modern_reply(method, reply.json()) } else { reply };
        let mut messages = self.along_the_way(exchange, seq, params, is_translated)?;
        messages.push(Object::of(reply.json()).with("id", id.json()).build());
        Ok(messages)
    }

    /// The notifications that came while a request was open, its progress under the token in the new `params`.
    fn along_the_way(
        &self,
        exchange: &Recorded,
        reply_seq: u64,
        params: Json<'_>,
        is_translated: bool,
    ) -> Result<Vec<JsonBuf>> {
        let within = |audience| {
            let seqs = self.notifications.get(&audience).map_or(&[][..], Vec::as_slice);
            let [start, end] = [exchange.request_seq, reply_seq].map(|bound| seqs.partition_point(|&seq| seq < bound));
            &seqs[start..end.max(start)]
        };
        let mut seqs = [within(Audience::Call(exchange.call_row)), within(Audience::Client(exchange.client))].concat();
        seqs.sort_unstable();
        let token = params.at(&["_meta", "progressToken"]);
        let wants_logs = params.at(&["_meta", "io.modelcontextprotocol/logLevel"]).is_some();
        let mut messages = Vec::new();
        for seq in seqs {
            let record = self.reader.record(seq)?;
            let payload = record.as_ref().and_then(|record| record.payload()).unwrap_or_default();
            for frame in frame::parse(&payload).frames.into_iter().flatten() {
                let Body::Notification { method, params } = frame.body else { continue };
                // A modern client gets nothing that it has not asked for.
                let is_wanted = !is_translated || (wants_logs && method == "notifications/message");
                match (params.get("progressToken").map(Id::of), token) {
                    (None, _) if is_wanted => messages.push(frame.text.to_buf()),
                    (recorded @ Some(_), Some(token)) if recorded == exchange.progress_token => {
                        let params = Object::of(params).with("progressToken", token).build();
                        messages.push(Object::of(frame.text).with("params", params.json()).build());
                    }
                    _ => {}
                }
            }
        }
        Ok(messages)
    }

    fn no_answer(&self, id: &Id, method: &str, asked: Json<'_>) -> JsonBuf {
        let wanted = label(method, asked);
        let message = match self.latest_by_label.get(&wanted) {
            Some(near) => {
                let [recorded, given] =
                    [near.params.json(), asked].map(|params| params.get("arguments").unwrap_or(Json::EMPTY_OBJECT));
                let responses =
                    near.params.json().get("inputResponses").filter(|_| differences(recorded, given).is_empty());
                let (what, known) =
                    responses.map_or(("arguments", recorded), |responses| ("input responses", responses));
                format!(
                    "The recording has no answer to {wanted} with these {what}. It has one for {}",
                    clip(known.text(), 400)
                )
            }
            None => format!("The recording has no answer to {wanted}"),
        };
        error(id.json(), if self.matcher.knows_method(method) { NO_ANSWER } else { METHOD_NOT_FOUND }, &message)
    }
}

fn envelope(id: Json<'_>) -> Object {
    Object::new().with_string("jsonrpc", "2.0").with("id", id)
}

fn error(id: Json<'_>, code: i64, message: &str) -> JsonBuf {
    envelope(id).with("error", JsonBuf::from(json!({ "code": code, "message": message })).json()).build()
}

fn acknowledgement(id: &Id, params: Json<'_>) -> JsonBuf {
    let meta = Object::new().with("io.modelcontextprotocol/subscriptionId", id.json()).build();
    let params = Object::new().with("notifications", params.get("notifications").unwrap_or(Json::EMPTY_OBJECT));
    let notification =
        Object::new().with_string("jsonrpc", "2.0").with_string("method", "notifications/subscriptions/acknowledged");
    notification.with("params", params.with("_meta", meta.json()).build().json()).build()
}

/// What was recorded over HTTP may be spread over lines.
fn one_line(message: Json<'_>) -> String {
    if message.text().contains('\n') { message.compact() } else { message.text().into() }
}
