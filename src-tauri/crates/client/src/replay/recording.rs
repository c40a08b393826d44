//! A capture read as a conversation: the client's requests, each with the server's answer.

use std::collections::{BTreeSet, HashMap, HashSet};

use merak_base::Result;
use merak_capture::Reader;
use merak_profiles::TransportKind;
use merak_wire::frame::{self, Body, Id};
use merak_wire::json::{JsonBuf, Object};
use merak_wire::{Channel, Direction, Json, Record, Revision, RowKind, RowStatus, RowSummary};

use crate::catalog::ItemKind;
use crate::session::Handshake;

const CLIENT_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";

#[derive(Debug, Default)]
pub struct Recording {
    /// In the order in which they were answered.
    pub exchanges: Vec<Recorded>,
    /// Why the server is gone, if it crashed or never started and has not been started since.
    pub crash: Option<String>,
    /// The labels of the calls, reads and prompts that got no reply, neither then nor when they were sent again.
    pub(super) unanswered: Vec<String>,
    /// Whether the conversation was held over HTTP.
    is_remote: bool,
    last_summary: u32,
    /// The requests of `exchanges`. A row is summarised again whenever it is remarked on.
    known_requests: HashSet<u64>,
}

#[derive(Debug, Clone)]
pub struct Recorded {
    pub method: String,
    /// Without `_meta` and `task`, which say who asked and how, but not what.
    pub params: JsonBuf,
    pub own_meta: Option<JsonBuf>,
    /// The client's capabilities, where the request names them.
    declared: Option<JsonBuf>,
    /// A capture of a tap may hold requests of both eras.
    pub(super) is_modern: bool,
    pub(super) progress_token: Option<Id>,
    /// The whole reply frame.
    pub reply: JsonBuf,
    pub request_seq: u64,
    pub reply_seq: u64,
    pub(super) client: Option<u32>,
    /// The row of the call that this is, or is a round or a poll of.
    pub(super) call_row: u64,
}

impl Recording {
    pub fn read(reader: &Reader) -> Result<Self> {
        let mut recording = Self::default();
        recording.advance(reader, |_| true)?;
        recording.unanswered = recording.find_unanswered(reader)?;
        Ok(recording)
    }

    fn find_unanswered(&self, reader: &Reader) -> Result<Vec<String>> {
        let mut requests = BTreeSet::new();
        reader.each_summary(0, |_, row| {
            let is_use = ItemKind::ALL.iter().any(|kind| kind.words().use_method == row.method);
            match row.message.filter(|_| is_use && is_to_server(&row) && row.under.is_none()) {
                Some(seq) if row.status != RowStatus::Probe => requests.insert(seq),
                seq => seq.is_some_and(|seq| requests.remove(&seq)),
            };
        })?;
        self.exchanges.iter().for_each(|exchange| _ = requests.remove(&exchange.request_seq));
        let asked = |method: &str, params: &JsonBuf| format!("{method} {}", params.json().compact());
        let mut last_answered = HashMap::new();
        for exchange in self.exchanges.iter().filter(|_| !requests.is_empty()) {
            last_answered.insert(asked(&exchange.method, &exchange.params), exchange.reply_seq);
        }
        let mut labels = Vec::new();
        for seq in requests {
            let request =
                reader.record(seq)?.and_then(|record| Some(record.payload()?.into_owned())).unwrap_or_default();
            for frame in frame::parse(&request).frames.into_iter().flatten() {
                if let Body::Request { method, params, .. } = frame.body
                    && last_answered.get(&asked(&method, &essence(params))).is_none_or(|answered| *answered < seq)
                {
                    labels.push(label(&method, params));
                }
            }
        }
        Ok(labels)
    }

    /// Takes in the exchanges of the wanted methods that have been answered since the last call.
    pub fn advance(&mut self, reader: &Reader, wants: impl Fn(&str) -> bool) -> Result<()> {
        let mut answered = Vec::new();
        reader.each_summary(self.last_summary, |id, row| {
            self.last_summary = id;
            match (row.kind, row.status) {
                (RowKind::Process, RowStatus::Error) => self.crash = Some(format!("The server ended {}", row.label)),
                (RowKind::Note, RowStatus::Error) if self.known_requests.is_empty() && answered.is_empty() => {
                    self.crash.get_or_insert_with(|| row.label.clone());
                }
                (RowKind::Process, _) | (RowKind::Request, RowStatus::Ok) => self.crash = None,
                _ => {}
            }
            if is_to_server(&row) && row.status != RowStatus::Probe && row.reply.is_some() && wants(&row.method) {
                self.is_remote = row.channel == Channel::Http;
                answered.push(row);
            }
        })?;
        for row in answered.iter().filter(|row| row.message.is_some_and(|seq| self.known_requests.insert(seq))) {
            self.exchanges.extend(Recorded::load(reader, row)?);
        }
        Ok(())
    }

    /// The result of the latest `initialize` or `server/discover` that worked.
    pub fn greeting(&self) -> Option<Json<'_>> {
        self.exchanges.iter().rev().filter(|exchange| is_greeting(&exchange.method)).find_map(Recorded::result)
    }

    /// The capabilities of the client that listed the tools last, or else asked last. A server may offer each client other tools.
    pub fn client_capabilities(&self) -> Option<Json<'_>> {
        let is_listing = |exchange: &&Recorded| exchange.method == ItemKind::Tool.words().list_method;
        let listing = self.exchanges.iter().rfind(is_listing).or(self.exchanges.last())?;
        let is_earlier =
            |exchange: &&Recorded| exchange.request_seq <= listing.request_seq && exchange.client == listing.client;
        self.exchanges
            .iter()
            .rev()
            .filter(is_earlier)
            .find_map(|exchange| exchange.declared.as_ref())
            .map(JsonBuf::json)
    }

    pub fn handshake(&self) -> Option<Handshake> {
        let result = self.greeting()?;
        let revision = result.get("protocolVersion").map_or_else(|| Revision::LATEST.to_string(), Json::plain);
        Some(Handshake::read(
            &revision,
            result,
            if self.is_remote { TransportKind::Http } else { TransportKind::Stdio },
        ))
    }

    /// Whether the answers to a method say what a server is and offers.
    pub fn describes_server(method: &str) -> bool {
        is_greeting(method) || ItemKind::ALL.iter().any(|kind| kind.words().list_method == method)
    }
}

fn is_to_server(row: &RowSummary) -> bool {
    row.kind == RowKind::Request && row.direction == Direction::Out && row.channel != Channel::App
}

pub(super) fn is_greeting(method: &str) -> bool {
    matches!(method, "initialize" | "server/discover")
}

impl Recorded {
    fn load(reader: &Reader, row: &RowSummary) -> Result<Option<Self>> {
        let (Some(request_seq), Some(reply_seq)) = (row.message, row.reply) else { return Ok(None) };
        // Version 1 could put the body of one client's response on another's row.
        let is_of_row = |record: &Record| record.channel != Channel::Body || record.parent == Some(row.seq);
        let payload = |seq| {
            Result::Ok(reader.record(seq)?.filter(is_of_row).and_then(|record| Some(record.payload()?.into_owned())))
        };
        let Some((request, reply)) = payload(request_seq)?.zip(payload(reply_seq)?) else { return Ok(None) };
        let Some(Ok(frame::Frame { body: Body::Request { id, method, params }, .. })) =
            frame::parse(&request).frames.into_iter().next()
        else {
            return Ok(None);
        };
        let answers = |frame: &frame::Frame<'_>| match &frame.body {
            Body::Result { id: answered, .. } | Body::Error { id: Some(answered), .. } => {
                answered.loose() == id.loose()
            }
            // Over HTTP, that is the transport's refusal, such as of a session that has expired.
            Body::Error { id: None, .. } => row.channel != Channel::Http,
            _ => false,
        };
        Ok(frame::parse(&reply).frames.into_iter().flatten().find(answers).map(|reply| Self {
            method,
            params: essence(params),
            own_meta: own_meta(params),
            declared: params.get("capabilities").or(params.at(&["_meta", CLIENT_CAPABILITIES])).map(Json::to_buf),
            is_modern: super::eras::is_modern_request(params),
            progress_token: params.at(&["_meta", "progressToken"]).map(Id::of),
            reply: reply.text.to_buf(),
            request_seq,
            reply_seq,
            client: row.client,
            call_row: row.under.unwrap_or(row.seq),
        }))
    }

    pub fn result(&self) -> Option<Json<'_>> {
        self.reply.json().get("result")
    }

    /// "tools/call read_file".
    pub fn label(&self) -> String {
        label(&self.method, self.params.json())
    }
}

pub(super) fn label(method: &str, params: Json<'_>) -> String {
    let target = params.get("name").or(params.get("uri")).map(|target| format!(" {}", target.plain()));
    format!("{method}{}", target.unwrap_or_default())
}

/// The `_meta` of a recorded request, without what a client adds to every request by itself.
pub fn own_meta(params: Json<'_>) -> Option<JsonBuf> {
    let is_own = |key: &str| key != "progressToken" && !key.starts_with("io.modelcontextprotocol/");
    let members = params.get("_meta")?.members().0.into_iter().filter(|(key, _)| is_own(key));
    let meta = members.fold(Object::new(), |meta, (key, value)| meta.with(&key, value));
    (!meta.is_empty()).then(|| meta.build())
}

/// What a request asks, apart from how its client happens to put it.
pub(super) fn essence(params: Json<'_>) -> JsonBuf {
    let is_empty_arguments =
        |key: &str, value: Json<'_>| key == "arguments" && matches!(value.compact().as_str(), "{}" | "null");
    let kept = params
        .members()
        .0
        .into_iter()
        .filter(|(key, value)| !matches!(key.as_str(), "_meta" | "task") && !is_empty_arguments(key, *value));
    kept.fold(Object::new(), |object, (key, value)| object.with(&key, value)).build()
}
