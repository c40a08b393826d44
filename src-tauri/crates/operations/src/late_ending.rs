//! Noticing that a call has ended its server just after it was answered.

use std::sync::Arc;
use std::time::Duration;

use merak_base::{Failure, FailureCode};
use merak_client::{Connection, Control};
use merak_wire::{Json, Revision};
use tokio_util::sync::CancellationToken;

use crate::call::until_stopped;

/// A server that throws after it has answered is gone within this time.
const AFTERMATH: Duration = Duration::from_millis(100);
const PING_TIME: Duration = Duration::from_secs(1);

/// Waits a moment, and gives the failure of a server that has ended since its last answer.
pub async fn late_ending(connection: &Connection, stop: &CancellationToken) -> Option<Failure> {
    tokio::time::sleep(AFTERMATH).await;
    // On a busy machine a moment is not enough. A request is answered only after what the server had to do first.
    let revision = connection.status().handshake.and_then(|handshake| handshake.revision.parse().ok());
    let method = if revision.is_some_and(Revision::is_modern) { "server/discover" } else { "ping" };
    let control = Arc::new(Control::with_time_limit(PING_TIME));
    let asking = connection.request(method, Json::EMPTY_OBJECT, control.clone());
    match until_stopped(asking, &control, stop).await.err()? {
        silence if silence.code == FailureCode::TimedOut => connection.failure_if_leaving().await,
        failure => Some(failure),
    }
    .filter(is_ending)
}

/// Likewise for work that goes on for longer after the answer.
pub async fn ending_within(connection: &Connection, delay: Duration, stop: &CancellationToken) -> Option<Failure> {
    stop.run_until_cancelled(tokio::time::sleep(delay)).await;
    connection.status().failure.filter(is_ending).or(late_ending(connection, stop).await)
}

pub fn is_ending(failure: &Failure) -> bool {
    matches!(failure.code, FailureCode::Crashed | FailureCode::Closed | FailureCode::Unreachable)
}
