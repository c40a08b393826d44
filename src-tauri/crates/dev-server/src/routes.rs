//! `POST /rpc` runs a command, and `POST /changes` waits until a topic has changed.

use std::collections::BTreeMap;
use std::sync::Arc;

use hyper::Method;
use hyper::header::{ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_ORIGIN, ACCESS_CONTROL_MAX_AGE};
use merak_base::Failure;
use merak_base::loopback::{Refusal, Request, Response, StatusCode, read_body, whole_response};
use merak_workbench::{Topic, Workbench};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::sync::watch;

use crate::access::Access;

const JSON: &str = "application/json";
const BODY_LIMIT: usize = 128 << 20;

/// How often each topic has changed. A page sends the counts that it has seen, so no tab or reload misses a change.
type ChangeCounts = BTreeMap<Topic, u64>;

#[derive(Deserialize)]
struct Rpc {
    command: String,
    input: serde_json::Value,
}

pub struct Routes {
    access: Access,
    workbench: Workbench,
    counts: watch::Receiver<ChangeCounts>,
}

impl Routes {
    pub fn start(access: Access, workbench: Workbench) -> Self {
        let (counter, counts) = watch::channel(Topic::ALL.iter().map(|topic| (*topic, 0)).collect::<ChangeCounts>());
        let source = workbench.clone();
        tokio::spawn(async move {
            loop {
                for topic in source.next_changes().await {
                    counter.send_modify(|counts| *counts.entry(topic).or_default() += 1);
                }
            }
        });
        Self { access, workbench, counts }
    }

    pub async fn answer(self: Arc<Self>, request: Request) -> Response {
        if let Err(refusal) = self.access.check_sender(&request) {
            return refused(refusal);
        }
        let mut response = self.route(request).await.unwrap_or_else(refused);
        let cors = [
            (ACCESS_CONTROL_ALLOW_ORIGIN, self.access.page_origin.as_str()),
            (ACCESS_CONTROL_ALLOW_HEADERS, "authorization"),
            (ACCESS_CONTROL_MAX_AGE, "600"),
        ];
        response.headers_mut().extend(cors.into_iter().filter_map(|(name, value)| Some((name, value.parse().ok()?))));
        response
    }

    async fn route(&self, request: Request) -> Result<Response, Refusal> {
        // A browser sends no token with its preflight.
        if request.method() == Method::OPTIONS {
            return Ok(whole_response(StatusCode::NO_CONTENT, JSON, ""));
        }
        self.access.check_token(&request)?;
        let answer = match (request.method(), request.uri().path()) {
            (&Method::POST, "/rpc") => self.run(read_json(request).await?).await,
            (&Method::POST, "/changes") => self.next_counts(read_json(request).await?).await,
            _ => return Err((StatusCode::NOT_FOUND, "Only POST /rpc and POST /changes are served".into())),
        };
        Ok(whole_response(StatusCode::OK, JSON, answer))
    }

    /// A failure is an answer like any other, and no error of HTTP that a browser would log.
    async fn run(&self, Rpc { command, input }: Rpc) -> String {
        let workbench = self.workbench.clone();
        let outcome = tokio::task::spawn_blocking(move || workbench.run(&command, input)).await;
        match outcome.unwrap_or_else(|panic| Err(Failure::internal(panic.to_string()))) {
            Ok(output) => format!(r#"{{"output":{output}}}"#),
            Err(failure) => json!({ "failure": failure }).to_string(),
        }
    }

    async fn next_counts(&self, seen: ChangeCounts) -> String {
        let mut counts = self.counts.clone();
        let newer = counts.wait_for(|counts| *counts != seen).await.map(|counts| counts.clone());
        json!({ "output": newer.unwrap_or(seen) }).to_string()
    }
}

async fn read_json<T: DeserializeOwned>(request: Request) -> Result<T, Refusal> {
    let body = read_body(request.into_body(), BODY_LIMIT).await?;
    serde_json::from_slice(&body)
        .map_err(|error| (StatusCode::BAD_REQUEST, format!("The body is not as expected: {error}")))
}

fn refused((status, reason): Refusal) -> Response {
    whole_response(status, JSON, json!({ "failure": Failure::usage(reason) }).to_string())
}
