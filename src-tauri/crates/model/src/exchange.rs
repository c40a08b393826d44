//! One HTTP exchange with a model's API, as a row of a capture.

use std::time::Duration;

use merak_base::{Failure, FailureCode, Result};
use merak_capture::{PartialRecord, Recorder};
use merak_client::{root_cause, unreachable};
use merak_wire::framing::{Piece, Splitter};
use merak_wire::limits::MESSAGE_BYTES;
use merak_wire::mask::StreamMasker;
use merak_wire::{Channel, Direction, Note, RowStatus, Side, head};
use reqwest::header::HeaderMap;
use reqwest::{Request, Response};

/// A model on a small machine may read a long conversation for minutes before it says anything.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);
const SECRET_HEADERS: [&str; 3] = ["authorization", "x-api-key", "set-cookie"];

/// Dropped before [`Self::end`], it marks its row as stopped.
pub struct Exchange<'a> {
    recorder: &'a Recorder,
    host: String,
    /// The row's first record.
    pub seq: u64,
    has_ended: bool,
}

/// A response's body, read as events or as one piece.
pub struct Body<'a> {
    recording: Recording<'a>,
    response: Response,
    /// Gone at the end of the body.
    splitter: Option<Splitter>,
    received_bytes: usize,
    pub is_event_stream: bool,
}

/// The way of a body into the capture. What it holds back is recorded when it is dropped.
struct Recording<'a> {
    recorder: &'a Recorder,
    row: u64,
    masker: StreamMasker,
    /// When each piece that is held back arrived.
    held: Vec<(i64, PartialRecord)>,
}

impl Recording<'_> {
    fn push(&mut self, piece: &[u8]) {
        self.held.push((merak_capture::now(), self.recorder.begin_partial_record()));
        let released = self.masker.push(self.recorder.masker(), piece.into());
        self.record(released);
    }

    fn record(&mut self, released: Vec<Vec<u8>>) {
        for ((time, _partial), piece) in self.held.drain(..released.len()).zip(released) {
            self.recorder.record_at(time, Channel::Model, Direction::In, Some(self.row), piece);
        }
    }
}

impl Drop for Recording<'_> {
    fn drop(&mut self) {
        let released = self.masker.release(self.recorder.masker());
        self.record(released);
    }
}

impl<'a> Exchange<'a> {
    pub fn begin(recorder: &'a Recorder, host: String, request: &Request) -> Self {
        let body = request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default();
        let seq = recorder.record(Channel::Model, Direction::Out, None, body.into());
        let exchange = Self { recorder, host, seq, has_ended: false };
        exchange.record_head(Direction::Out, &format!("{} {}", request.method(), request.url()), request.headers());
        exchange
    }

    fn record_head(&self, direction: Direction, start_line: &str, headers: &HeaderMap) {
        let lines = headers.iter().map(|(name, value)| {
            let is_secret = SECRET_HEADERS.contains(&name.as_str());
            (name.as_str(), if is_secret { b"[masked:model_key]" } else { value.as_bytes() })
        });
        self.recorder.record(Channel::Model, direction, Some(self.seq), head::write(start_line, lines));
    }

    pub async fn send(&self, http: &reqwest::Client, request: Request) -> Result<(u16, HeaderMap, Body<'a>)> {
        let response = self.unless_silent(http.execute(request)).await?.map_err(|error| {
            let fix = "Check that the model's server is running, and its address.";
            Failure { side: Some(Side::Network), ..unreachable(&self.host, error).fix(fix) }
        })?;
        let (status, headers) = (response.status(), response.headers().clone());
        self.record_head(Direction::In, &format!("{:?} {status}", response.version()), &headers);
        let content_type = headers.get("content-type").map(|value| value.as_bytes()).unwrap_or_default();
        let is_event_stream = status.is_success() && content_type.starts_with(b"text/event-stream");
        let splitter = if is_event_stream { Splitter::events(MESSAGE_BYTES) } else { Splitter::whole(MESSAGE_BYTES) };
        let recording =
            Recording { recorder: self.recorder, row: self.seq, masker: StreamMasker::default(), held: Vec::new() };
        let body = Body { recording, response, splitter: Some(splitter), received_bytes: 0, is_event_stream };
        Ok((status.as_u16(), headers, body))
    }

    /// The next events, or the whole of a body that is no stream. Nothing once it has ended.
    pub async fn read(&self, body: &mut Body<'_>) -> Result<Option<Vec<Vec<u8>>>> {
        while self.recorder.is_behind() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        let Some(splitter) = &mut body.splitter else { return Ok(None) };
        let chunk = self.unless_silent(body.response.chunk()).await?;
        let Ok(Some(chunk)) = chunk else {
            let rest = body.splitter.take().and_then(Splitter::finish);
            rest.iter().for_each(|rest| body.recording.push(rest));
            chunk.map_err(|error| self.cut_off(&root_cause(&error.without_url())))?;
            return Ok(Some(rest.into_iter().collect()));
        };
        body.received_bytes += chunk.len();
        if body.received_bytes > MESSAGE_BYTES {
            let message = format!("The answer of {} is past the limit of {} MiB", self.host, MESSAGE_BYTES >> 20);
            return Err(Failure::new(FailureCode::TooLarge, message));
        }
        let whole = |piece| if let Piece::Whole(bytes) = piece { Some(bytes) } else { None };
        let pieces: Vec<_> = splitter.push(&chunk).into_iter().filter_map(whole).collect();
        pieces.iter().for_each(|piece| body.recording.push(piece));
        Ok(Some(pieces))
    }

    pub async fn read_to_end(&self, body: &mut Body<'_>) -> Result<String> {
        let mut bytes = Vec::new();
        while let Some(pieces) = self.read(body).await? {
            bytes.extend(pieces.concat());
        }
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    pub fn cut_off(&self, cause: &str) -> Failure {
        Failure::new(FailureCode::Closed, format!("The answer of {} was cut off: {cause}", self.host))
            .side(Side::Network)
            .fix("Try again. No tool was run for the part that came.")
    }

    async fn unless_silent<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        tokio::time::timeout(LONGEST_SILENCE, work).await.map_err(|_| {
            let message = format!("{} has sent nothing for {} minutes", self.host, LONGEST_SILENCE.as_secs() / 60);
            Failure::new(FailureCode::TimedOut, message)
                .side(Side::Network)
                .fix("Check the model's server, and try again.")
        })
    }

    pub fn end(&mut self, status: RowStatus, message: String) {
        self.has_ended = true;
        let note = serde_json::to_vec(&Note { message, status: Some(status), ..Note::default() });
        self.recorder.record(Channel::Note, Direction::Local, Some(self.seq), note.unwrap_or_default());
    }
}

impl Drop for Exchange<'_> {
    fn drop(&mut self) {
        if !self.has_ended {
            self.end(RowStatus::Cancelled, "stopped".into());
        }
    }
}
