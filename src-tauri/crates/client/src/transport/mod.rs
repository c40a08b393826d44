//! Moving bytes. A transport records what travels, hands messages to an [`Inbox`], and knows nothing of their meaning.

mod aside;
mod backoff;
mod crash;
mod diversion;
mod event_stream;
mod http;
mod http_process;
mod http_sse;
mod state;
pub mod stdio;
mod streamable;
mod unrecorded;

use std::sync::Arc;

use merak_base::Result;
use merak_base::process::Program;
use merak_profiles::{Profile, TransportKind};
use merak_wire::Channel;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

pub use self::aside::{HttpAnswer, HttpAside};
pub use self::backoff::{Backoff, may_pass};
pub use self::diversion::{Arrival, Diversion, FIRST_DIVERTED_ID, Received};
pub use self::http::HttpTransport;
pub use self::http_process::{Address, HttpProcess};
pub use self::state::{GetStream, TransportState};
use crate::exchange::Exchange;

/// Takes what a server sent. `asked` is the request whose own HTTP response carried the bytes.
pub trait Inbox: Send + Sync {
    fn receive(self: Arc<Self>, bytes: &[u8], channel: Channel, seq: u64, asked: Option<&Arc<Exchange>>);

    /// Takes the start of a message that is past the limit.
    fn receive_oversized(&self, start: &[u8], seq: u64, asked: Option<&Arc<Exchange>>);
}

/// All that a transport has of its session.
pub struct SessionEnd {
    pub state: Arc<TransportState>,
    pub inbox: Arc<dyn Inbox>,
    pub outbox: mpsc::UnboundedReceiver<Outgoing>,
    /// Asks the transport to send what is queued, say goodbye and finish.
    pub stop: CancellationToken,
}

impl SessionEnd {
    /// The next thing to send, until the transport is stopped and nothing is left.
    async fn next(&mut self) -> Option<Outgoing> {
        tokio::select! {
            biased;
            outgoing = self.outbox.recv() => outgoing,
            () = self.stop.cancelled() => None,
        }
    }
}

pub enum Outgoing {
    Request(Arc<Exchange>),
    /// A notification or a reply, whose sender may want to know that it arrived.
    Message(String, oneshot::Sender<Result<()>>),
    /// Whole lines of a load test, on stdio.
    Unrecorded(String),
}

impl Outgoing {
    fn text(&self) -> &str {
        match self {
            Self::Request(exchange) => &exchange.text,
            Self::Message(text, _) | Self::Unrecorded(text) => text,
        }
    }

    fn exchange(&self) -> Option<&Arc<Exchange>> {
        if let Self::Request(exchange) = self { Some(exchange) } else { None }
    }

    fn conclude(self, sending: Result<()>) {
        match (self, sending) {
            (Self::Request(exchange), Err(failure)) => drop(exchange.settle(Err(failure))),
            (Self::Request(_), Ok(())) | (Self::Unrecorded(_), _) => {}
            (Self::Message(_, sender), sending) => drop(sender.send(sending)),
        }
    }
}

pub struct RunningTransport {
    /// Ends once the transport has let go of its process or its streams.
    pub task: JoinHandle<()>,
    pub http: Option<Arc<HttpTransport>>,
    pub process_id: Option<u32>,
}

pub fn start(profile: &Profile, program: &Program, session: SessionEnd) -> Result<RunningTransport> {
    match session.state.kind {
        TransportKind::Stdio => stdio::start(program, session),
        TransportKind::Http | TransportKind::Sse => HttpTransport::start(profile, session),
    }
}
