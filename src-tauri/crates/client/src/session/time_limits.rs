//! When a request has waited long enough, and what to suspect then.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use merak_base::{Failure, FailureCode};
use merak_profiles::TransportKind;

use super::Session;
use crate::exchange::{Control, Exchange};

impl Session {
    /// A person in the browser takes longer than any time limit allows.
    pub(super) async fn hold_during_sign_ins(&self, control: &Arc<Control>) -> Infallible {
        if let Some(mut busy) = self.transport.authorizer.as_ref().map(|authorizer| authorizer.steps.busy.subscribe()) {
            while busy.wait_for(|is_busy| *is_busy).await.is_ok() {
                let _hold = control.hold();
                let _ = busy.wait_for(|is_busy| !*is_busy).await;
            }
        }
        std::future::pending().await
    }

    /// Resolves when the request has been silent for too long, or has taken too long in spite of progress.
    pub(super) async fn time_out(&self, exchange: &Exchange) -> Failure {
        let at_start = self.profile.start_timeout_secs.filter(|_| self.handshake().is_none());
        let own = exchange.control.time_limit.or(at_start.map(Duration::from_secs_f64));
        let (idle, total) = (own.unwrap_or(self.profile.idle_timeout()), own.unwrap_or(self.profile.total_timeout()));
        let mut deadline = std::pin::pin!(exchange.control.elapse(total));
        let mut progress = exchange.control.progress.subscribe();
        let (what, limit) = loop {
            tokio::select! {
                biased;
                () = &mut deadline => break ("reached the total limit of", total),
                Ok(()) = progress.changed() => {}
                () = exchange.control.elapse(idle), if !exchange.may_be_silent => break ("had no answer or progress for", idle),
            }
        };
        self.explain_silence(format!("Timed out: {} {what} {}", exchange.label, seconds(limit)))
    }

    pub(super) fn explain_silence(&self, message: String) -> Failure {
        let about_stream = self.transport.streams.lock().iter().find_map(|stream| stream.advice_on_silence);
        let fix = about_stream.unwrap_or(match (self.transport.kind, self.handshake()) {
            (TransportKind::Stdio, None) => {
                "The server may not flush stdout, may wait for a Content-Length header (MCP has none: a message is one \
                line), may listen on HTTP instead, or may need a longer time-out to start."
            }
            (TransportKind::Stdio, _) => {
                "Check that the server flushes stdout. For slow work, send progress or raise the time-out."
            }
            _ => "For slow work, send progress or raise the time-out.",
        });
        let listed = self
            .waiting()
            .into_iter()
            .map(|it| format!("{}: {}", if it.stream { "open" } else { "pending" }, it.label));
        let stderr = self.transport.stderr.lock().clone().into_iter().map(|line| format!("stderr: {line}"));
        Failure::new(FailureCode::TimedOut, message).fix(fix).detail(listed).detail(stderr)
    }
}

/// Awaits a request that `control` holds, and cancels it once it has taken `limit`.
pub(super) async fn within<T>(limit: Duration, control: &Control, request: impl Future<Output = T>) -> T {
    let mut request = std::pin::pin!(request);
    if let Ok(outcome) = tokio::time::timeout(limit, &mut request).await {
        return outcome;
    }
    control.cancel();
    request.await
}

pub(super) fn seconds(limit: Duration) -> String {
    format!("{} s", limit.as_secs_f64())
}
