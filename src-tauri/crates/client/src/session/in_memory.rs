//! A session whose server the test plays, over pipes in memory. With tokio's clock paused, time limits take no time.

use std::sync::Arc;

use merak_capture::{Meta, Reader, Source};
use merak_profiles::{Profile, TransportKind};
use merak_wire::{RowStatus, RowSummary};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream, Lines, duplex};
use tokio::sync::mpsc;

use super::{Approach, ConnectManner, Question, Session};
use crate::journal::Journal;
use crate::transport::{RunningTransport, SessionEnd, TransportState, stdio};

pub struct Server {
    stdin: Lines<BufReader<DuplexStream>>,
    stdout: DuplexStream,
    /// The questions that were put to the person.
    pub questions: mpsc::UnboundedReceiver<Arc<Question>>,
    _folder: tempfile::TempDir,
}

/// Nothing has been said yet.
pub fn unopened(manner: &ConnectManner) -> (Arc<Session>, Server) {
    let folder = tempfile::tempdir().unwrap();
    let meta = Meta::new(merak_wire::ServerId::random(), "test", Source::Cli);
    let journal = Arc::new(Journal::open(&folder.path().join("test.merak"), &meta, Arc::new(|_| {})).unwrap());
    let ((to_server, stdin), (stdout, from_server)) = (duplex(1 << 16), duplex(1 << 16));
    let start_transport = |session: SessionEnd| {
        tokio::spawn(stdio::read_stdout(from_server, session.state.clone(), session.inbox.clone()));
        Ok(RunningTransport {
            task: tokio::spawn(stdio::write_stdin(to_server, session)),
            http: None,
            process_id: None,
        })
    };
    let (asking, questions) = mpsc::unbounded_channel();
    let answerer = Arc::new(move |question| asking.send(question).unwrap());
    let state = TransportState::new(TransportKind::Stdio, journal, None);
    let session = Session::start(state, &Profile::default(), manner, Some(answerer), start_transport).unwrap();
    (Arc::new(session), Server { stdin: BufReader::new(stdin).lines(), stdout, questions, _folder: folder })
}

pub async fn legacy() -> (Arc<Session>, Server) {
    let (session, mut server) = unopened(&ConnectManner::default());
    let serving = async {
        server.answer("initialize", initialize_result()).await;
        server.expect("notifications/initialized").await;
    };
    tokio::join!(session.open(Approach::Speak(merak_wire::Revision::LATEST_LEGACY)), serving).0.unwrap();
    (session, server)
}

pub async fn modern() -> (Arc<Session>, Server) {
    let (session, mut server) = unopened(&ConnectManner::default());
    tokio::join!(session.open(Approach::Probe), server.answer("server/discover", discover_result())).0.unwrap();
    (session, server)
}

pub fn initialize_result() -> Value {
    json!({ "protocolVersion": "2025-11-25", "capabilities": { "tools": {} }, "serverInfo": { "name": "test" } })
}

pub fn discover_result() -> Value {
    json!({ "supportedVersions": ["2026-07-28", "2025-11-25"], "capabilities": { "tools": { "listChanged": true } } })
}

impl Server {
    pub async fn read(&mut self) -> Value {
        let line = tokio::time::timeout(std::time::Duration::from_secs(86_400), self.stdin.next_line()).await;
        serde_json::from_str(&line.expect("the client sends nothing").unwrap().unwrap()).unwrap()
    }

    pub async fn expect(&mut self, method: &str) -> Value {
        let message = self.read().await;
        assert_eq!(message["method"], method);
        message
    }

    pub async fn write(&mut self, bytes: &[u8]) {
        self.stdout.write_all(bytes).await.unwrap();
    }

    pub async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.write(format!("{message}\n").as_bytes()).await;
    }

    pub async fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params })).await;
    }

    pub async fn reply(&mut self, request: &Value, result: Value) {
        self.send(json!({ "id": request["id"], "result": result })).await;
    }

    pub async fn refuse(&mut self, request: &Value, code: i64) {
        self.send(json!({ "id": request["id"], "error": { "code": code, "message": "No" } })).await;
    }

    /// Gives the request that it has answered.
    pub async fn answer(&mut self, method: &str, result: Value) -> Value {
        let request = self.expect(method).await;
        self.reply(&request, result).await;
        request
    }
}

impl Session {
    pub fn rules_broken(&self) -> Vec<String> {
        self.journal.findings().into_iter().map(|finding| finding.rule).collect()
    }

    /// The status of the latest row of that method on the timeline.
    pub fn row_status(&self, method: &str) -> Option<RowStatus> {
        self.journal.recorder.flush();
        let (reader, mut status) = (Reader::open(self.journal.recorder.path()).unwrap(), None);
        let visit = |_, row: RowSummary| status = Some(row.status).filter(|_| row.method == method).or(status);
        reader.each_summary(0, visit).unwrap();
        status
    }
}
