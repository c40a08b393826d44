//! Moving bytes. A transport records what travels, hands messages to the [`Router`], and knows nothing of their meaning.

mod authorized;
mod event_stream;
mod http;
mod http_sse;
mod network;
pub(crate) mod pem;
mod stdio;
mod streamable;

use std::ffi::OsString;
use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

pub(crate) use self::http::{Client, Request, header_map, root_cause};
pub use self::network::NetworkOptions;
pub(crate) use self::network::{Routes, http_client};
pub(crate) use self::stdio::StderrTail;
use crate::Result;
use crate::profile::{Profile, TransportKind};
use crate::session::{Exchange, Router};

/// A transport's two ends: what it is to send, and where what arrives goes.
pub(crate) struct Port {
    pub router: Arc<Router>,
    pub outbox: mpsc::UnboundedReceiver<Outgoing>,
    /// Asks the transport to send what is queued, say goodbye and finish.
    pub stop: CancellationToken,
}

pub(crate) struct Outgoing {
    pub text: String,
    pub expects: Expects,
}

pub(crate) enum Expects {
    Reply(Arc<Exchange>),
    /// A notification or a reply, whose sender may want to know that it arrived.
    Delivery(oneshot::Sender<Result<()>>),
}

impl Expects {
    fn exchange(&self) -> Option<&Arc<Exchange>> {
        match self {
            Self::Reply(exchange) => Some(exchange),
            Self::Delivery(_) => None,
        }
    }

    fn recorded_as(&self, seq: u64) {
        if let Some(exchange) = self.exchange() {
            exchange.recorded_as(seq);
        }
    }

    fn conclude(self, router: &Router, sending: Result<()>) {
        match (self, sending) {
            (Self::Reply(exchange), Err(failure)) => router.settle(&exchange, Err(failure)),
            (Self::Reply(_), Ok(())) => {}
            (Self::Delivery(sender), sending) => drop(sender.send(sending)),
        }
    }
}

impl Port {
    /// The next thing to send, until the port is stopped and nothing is left.
    async fn next(&mut self) -> Option<Outgoing> {
        tokio::select! {
            biased;
            outgoing = self.outbox.recv() => outgoing,
            () = self.stop.cancelled() => None,
        }
    }
}

/// The task ends once the transport has let go of its process or its streams.
pub(crate) fn start(
    kind: TransportKind,
    profile: &Profile,
    path: Option<OsString>,
    port: Port,
) -> Result<JoinHandle<()>> {
    match kind {
        TransportKind::Stdio => stdio::start(profile, path, port),
        TransportKind::Http => streamable::start(profile, port),
        TransportKind::Sse => http_sse::start(profile, port),
    }
}
