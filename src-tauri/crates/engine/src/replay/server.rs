//! An MCP server that answers from a recording, in either era, and says so when it has no answer.

use std::io::{BufRead, Write};

use merak_capture::Reader;
use merak_wire::frame::{self, Body, Id};
use merak_wire::json::{JsonBuf, Object};
use merak_wire::text::clip;
use merak_wire::{Channel, Direction, Json, Revision};
use serde_json::json;

use super::compare::differences;
use super::recording::{Recorded, Recording, essence, label};
use crate::Result;

const NO_ANSWER: i64 = -32000;
const METHOD_NOT_FOUND: i64 = -32601;
const SERVER_INFO: [&str; 2] = ["_meta", "io.modelcontextprotocol/serverInfo"];

/// Serves until `input` ends or `output` is closed.
pub fn serve(reader: &Reader, input: impl BufRead, mut output: impl Write) -> Result<()> {
    let recording = Recording::read(reader)?;
    let mut player = Player { reader, played: vec![false; recording.exchanges.len()], recording: &recording };
    for line in input.split(b'\n').map_while(std::io::Result::ok).filter(|line| !line.trim_ascii().is_empty()) {
        for frame in frame::parse(&line).frames {
            let messages = match frame.map(|frame| frame.body) {
                Ok(Body::Request { id, method, params }) => player.answer(&id, &method, params)?,
                Ok(_) => Vec::new(),
                Err(why) => vec![error(JsonBuf::from(json!(null)).json(), -32700, &format!("That line {why}"))],
            };
            let written = messages.iter().try_for_each(|message| writeln!(output, "{}", one_line(message.json())));
            if written.and_then(|()| output.flush()).is_err() {
                return Ok(());
            }
        }
    }
    Ok(())
}

struct Player<'a> {
    reader: &'a Reader,
    recording: &'a Recording,
    played: Vec<bool>,
}

impl Player<'_> {
    fn answer(&mut self, id: &Id, method: &str, params: Json<'_>) -> Result<Vec<JsonBuf>> {
        let done = |result: Json<'_>| vec![envelope(id.json()).with("result", result).build()];
        let greeting = self.recording.greeting();
        let is_modern = greeting.is_some_and(|greeting| greeting.get("supportedVersions").is_some());
        Ok(match (method, greeting) {
            ("server/discover", Some(greeting)) if is_modern => done(greeting),
            ("server/discover", _) => vec![error(id.json(), METHOD_NOT_FOUND, "The recording begins with initialize")],
            ("initialize", Some(greeting)) if !is_modern => done(greeting),
            ("initialize", _) => done(self.legacy_greeting(greeting, params).json()),
            ("ping" | "logging/setLevel" | "resources/subscribe" | "resources/unsubscribe", _) => {
                done(Json::EMPTY_OBJECT)
            }
            // A recording never changes, so the subscription is accepted and stays silent.
            ("subscriptions/listen", _) => vec![acknowledgement(id, params)],
            _ => return self.replay(id, method, params),
        })
    }

    /// For a legacy client, when the recorded server was modern or its handshake was not recorded.
    fn legacy_greeting(&self, discovered: Option<Json<'_>>, params: Json<'_>) -> JsonBuf {
        let asked = params.get("protocolVersion").and_then(|revision| revision.plain().parse::<Revision>().ok());
        let revision = asked.filter(|revision| !revision.is_modern()).unwrap_or(Revision::LATEST_LEGACY);
        let assumed = JsonBuf::from(json!({
            "capabilities": { "tools": {}, "resources": {}, "prompts": {} },
            "serverInfo": { "name": self.reader.meta().server, "version": "recorded" },
        }));
        let recorded = discovered.into_iter().flat_map(|found| {
            [
                ("capabilities", found.get("capabilities")),
                ("serverInfo", found.at(&SERVER_INFO)),
                ("instructions", found.get("instructions")),
            ]
        });
        let greeting = Object::of(assumed.json()).with_string("protocolVersion", revision.as_str());
        recorded
            .filter_map(|(key, value)| Some((key, value?)))
            .fold(greeting, |all, (key, value)| all.with(key, value))
            .build()
    }

    /// Equal requests get their answers in the recorded order, and then the last one again.
    fn replay(&mut self, id: &Id, method: &str, params: Json<'_>) -> Result<Vec<JsonBuf>> {
        let (asked, exchanges) = (essence(params), &self.recording.exchanges);
        let fits = |&index: &usize| {
            exchanges[index].method == method && differences(exchanges[index].params.json(), asked.json()).is_empty()
        };
        let fitting: Vec<_> = (0..exchanges.len()).filter(fits).collect();
        let Some(&index) = fitting.iter().find(|&&index| !self.played[index]).or(fitting.last()) else {
            return Ok(vec![self.no_answer(id, method, asked.json())]);
        };
        self.played[index] = true;
        let mut messages = self.along_the_way(&exchanges[index], params.at(&["_meta", "progressToken"]))?;
        messages.push(Object::of(exchanges[index].reply.json()).with("id", id.json()).build());
        Ok(messages)
    }

    /// The notifications that came while the request was open, its progress under the new token.
    fn along_the_way(&self, exchange: &Recorded, token: Option<Json<'_>>) -> Result<Vec<JsonBuf>> {
        let mut messages = Vec::new();
        for seq in exchange.request_seq..exchange.reply_seq {
            let record = self
                .reader
                .record(seq)?
                .filter(|record| record.direction == Direction::In && record.channel != Channel::App);
            let payload = record.as_ref().and_then(|record| record.payload()).unwrap_or_default();
            for frame in frame::parse(&payload).frames.into_iter().flatten() {
                let Body::Notification { params, .. } = frame.body else { continue };
                match (params.get("progressToken").map(Id::of), token) {
                    (None, _) => messages.push(frame.text.to_buf()),
                    (recorded, Some(token)) if recorded == exchange.progress_token => {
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
        let mut near = self.recording.exchanges.iter().filter(|exchange| exchange.label() == wanted);
        let message = match near.next_back() {
            Some(near) => {
                let recorded = near.params.json().get("arguments").unwrap_or(Json::EMPTY_OBJECT);
                format!(
                    "The recording has no answer to {wanted} with these arguments. It has one for {}",
                    clip(recorded.text(), 400)
                )
            }
            None => format!("The recording has no answer to {wanted}"),
        };
        let knows_method = self.recording.exchanges.iter().any(|exchange| exchange.method == method);
        error(id.json(), if knows_method { NO_ANSWER } else { METHOD_NOT_FOUND }, &message)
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
