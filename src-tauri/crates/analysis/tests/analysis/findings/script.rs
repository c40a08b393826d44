//! A conversation written out record by record.

use merak_analysis::findings::{Checker, Found, Report, Setting};
use merak_wire::Channel::{Body, Http, Process, Stdio};
use merak_wire::Direction::{In, Local, Out};
use merak_wire::{Channel, Direction, Pairing, Record};
use serde_json::{Value, json};

pub const LEGACY: &str = "2025-11-25";
pub const MODERN: &str = "2026-07-28";
/// 2026-03-01T12:00:00Z.
const START_MICROS: i64 = 1_772_366_400_000_000;
pub const HEADERS: &str = "accept: application/json, text/event-stream\r\ncontent-type: application/json\r\n";
pub const IN_SESSION: &str = "mcp-session-id: s1\r\nmcp-protocol-version: 2025-11-25\r\n";
pub const OK_JSON: &str = "200 OK\r\ncontent-type: application/json";

#[derive(Clone)]
pub struct Script {
    pub records: Vec<Record>,
    pub setting: Setting,
    pub revision: &'static str,
    time: i64,
    last_id: u64,
}

pub fn tool(name: &str) -> Value {
    json!({
        "name": name,
        "description": "Looks up a customer's orders.",
        "inputSchema": {"type": "object", "properties": {}},
        "annotations": {"readOnlyHint": true},
    })
}

pub fn with(mut object: Value, member: &str, value: Value) -> Value {
    object[member] = value;
    object
}

pub fn taking(name: &str, schema: Value) -> Value {
    with(tool("find"), "inputSchema", json!({"type": "object", "properties": {name: schema}}))
}

pub fn text(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

pub fn hello(revision: &str, capabilities: Value) -> Value {
    json!({"protocolVersion": revision, "capabilities": capabilities, "clientInfo": {"name": "c", "version": "1"}})
}

pub fn welcome(revision: &str, capabilities: Value) -> Value {
    json!({"protocolVersion": revision, "capabilities": capabilities, "serverInfo": {"name": "s", "version": "1"}})
}

pub fn frame(members: Value) -> String {
    with(members, "jsonrpc", json!("2.0")).to_string()
}

impl Script {
    pub fn empty() -> Self {
        let setting = Setting { server: "shop".into(), is_tap: true, ..Setting::default() };
        Self { records: Vec::new(), setting, revision: LEGACY, time: START_MICROS, last_id: 0 }
    }

    pub fn started() -> Self {
        Self::empty().process(json!({"event": "start", "pid": 1, "command": []}))
    }

    /// A tapped stdio session whose handshake is over, with nearly everything declared.
    pub fn ready() -> Self {
        Self::speaking(LEGACY)
    }

    pub fn speaking(revision: &'static str) -> Self {
        let changing = json!({"listChanged": true, "subscribe": true});
        let server =
            json!({"tools": changing, "prompts": changing, "resources": changing, "logging": {}, "completions": {}});
        let script = Self { revision, ..Self::started() };
        if revision == MODERN {
            return script.ask(
                "server/discover",
                json!({}),
                json!({"supportedVersions": [MODERN], "capabilities": server}),
            );
        }
        script.greet(client_capabilities(), server)
    }

    pub fn greet(self, client: Value, server: Value) -> Self {
        let revision = self.revision;
        self.ask("initialize", hello(revision, client), welcome(revision, server)).notify(
            Out,
            "notifications/initialized",
            json!({}),
        )
    }

    /// A tapped Streamable HTTP session whose handshake is over.
    pub fn over_http() -> Self {
        let greeting = frame(json!({"id": 0, "method": "initialize", "params": hello(LEGACY, json!({}))}));
        let answer = frame(json!({"id": 0, "result": welcome(LEGACY, json!({"tools": {}}))}));
        let initialized = frame(json!({"method": "notifications/initialized"}));
        let greeted = Self::empty().http("POST", "", &greeting, &format!("{OK_JSON}\r\nmcp-session-id: s1"), &answer);
        greeted.http("POST", IN_SESSION, &initialized, "202 Accepted", "")
    }

    pub fn record(
        mut self,
        channel: Channel,
        direction: Direction,
        parent: Option<u64>,
        raw: impl Into<Vec<u8>>,
    ) -> Self {
        let (seq, time) = (self.seq() + 1, self.time);
        self.records.push(Record {
            seq,
            time,
            channel,
            direction,
            parent,
            client: None,
            raw: raw.into(),
            masked: Vec::new(),
        });
        self
    }

    pub fn seq(&self) -> u64 {
        self.records.len() as u64
    }

    pub fn process(self, event: Value) -> Self {
        self.record(Process, Local, None, event.to_string())
    }

    pub fn exit(self, code: i32) -> Self {
        self.process(json!({"event": "exit", "code": code, "stoppedByMerak": false, "lastStderr": "KeyError"}))
    }

    /// A note about the last record.
    pub fn note(self, note: Value) -> Self {
        let about = self.seq();
        self.record(Channel::Note, Local, Some(about), note.to_string())
    }

    pub fn wait(self, seconds: i64) -> Self {
        Self { time: self.time + seconds * 1_000_000, ..self }
    }

    pub fn line(self, direction: Direction, line: &str) -> Self {
        self.record(Stdio, direction, None, format!("{line}\n"))
    }

    pub fn send(self, direction: Direction, members: Value) -> Self {
        self.line(direction, &frame(members))
    }

    pub fn notify(self, direction: Direction, method: &str, params: Value) -> Self {
        self.send(direction, json!({"method": method, "params": params}))
    }

    pub fn request(mut self, method: &str, mut params: Value) -> Self {
        if self.revision == MODERN {
            params["_meta"] = terms();
        }
        self.last_id += 1;
        let id = self.last_id;
        self.send(Out, json!({"id": id, "method": method, "params": params}))
    }

    /// Answers the last request, with `result` or `error`.
    pub fn reply(self, member: &str, value: Value) -> Self {
        let id = self.last_id;
        self.send(In, json!({"id": id, member: value}))
    }

    pub fn ask(self, method: &str, params: Value, mut result: Value) -> Self {
        if self.revision == MODERN {
            for (member, value) in
                [("resultType", json!("complete")), ("ttlMs", json!(0)), ("cacheScope", json!("public"))]
            {
                result.as_object_mut().unwrap().entry(member).or_insert(value);
            }
        }
        self.request(method, params).reply("result", result)
    }

    pub fn list(self, tools: impl Into<Vec<Value>>) -> Self {
        self.ask("tools/list", json!({}), json!({"tools": tools.into()}))
    }

    pub fn call(self, arguments: Value, result: Value) -> Self {
        self.ask("tools/call", json!({"name": "find", "arguments": arguments}), result)
    }

    pub fn http(self, verb: &str, headers: &str, body: &str, response: &str, answer: &str) -> Self {
        let mut script = self.record(Http, Out, None, format!("{verb} http://127.0.0.1/mcp\r\n{HEADERS}{headers}"));
        let head = Some(script.seq());
        let response = format!("HTTP/1.1 {response}\r\n");
        for (channel, direction, raw) in [(Body, Out, body), (Http, In, response.as_str()), (Body, In, answer)] {
            if !raw.is_empty() {
                script = script.record(channel, direction, head, raw);
            }
        }
        script
    }

    /// Posts a ping in the session, and has it answered with this status line and headers.
    pub fn ping(self, headers: &str, response: &str) -> Self {
        let id = self.seq();
        let answer = if response.starts_with("200") { frame(json!({"id": id, "result": {}})) } else { String::new() };
        self.http("POST", headers, &frame(json!({"id": id, "method": "ping"})), response, &answer)
    }

    pub fn checker(&self) -> Checker {
        let (mut checker, mut pairing) = (Checker::new(self.setting.clone()), Pairing::default());
        self.records.iter().for_each(|record| checker.push(record, pairing.push(record)));
        checker.settle();
        checker
    }

    pub fn report(&self) -> Report {
        self.checker().report(&[])
    }

    /// The Rust SDK refuses much that another rule reports too, so its finding counts only where it is alone.
    pub fn findings(&self) -> Vec<Found> {
        let mut findings = self.report().findings;
        if findings.len() > 1 {
            findings.retain(|found| found.finding.rule != "rust-sdk-models");
        }
        findings
    }

    pub fn rules(&self) -> Vec<String> {
        self.findings().into_iter().map(|found| found.finding.rule).collect()
    }
}

fn client_capabilities() -> Value {
    json!({"roots": {"listChanged": true}, "sampling": {"tools": {}}, "elicitation": {"form": {}, "url": {}}})
}

pub fn terms() -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": MODERN,
        "io.modelcontextprotocol/clientCapabilities": client_capabilities(),
    })
}
