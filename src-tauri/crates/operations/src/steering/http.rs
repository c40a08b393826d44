//! Steering over HTTP, for scripts. It can queue a message and list sessions, and nothing else.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use merak_base::loopback::{self, Listener, Request, Response, StatusCode};
use merak_base::{Failure, Home, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Steering;

const LARGEST_BODY_BYTES: usize = 64 << 10;

pub struct SteeringApi {
    listener: Listener,
    steering: Steering,
    token_file: PathBuf,
    token: String,
}

#[derive(Deserialize)]
struct Steer {
    message: String,
    session_id: Option<String>,
}

impl SteeringApi {
    pub async fn bind(home: &Home, port: u16) -> Result<Self> {
        let token_file = home.path("steer-token");
        let token = own_token(&token_file).map_err(|error| Failure::storage(&token_file, error))?;
        Ok(Self { listener: Listener::bind(port).await?, steering: Steering::new(home), token_file, token })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.listener.port())
    }

    pub fn token_file(&self) -> &Path {
        &self.token_file
    }

    pub async fn serve(self) {
        let api = Arc::new(self);
        let served = api.clone();
        let answer = move |request| {
            let api = served.clone();
            async move { api.answer(request).await }
        };
        api.listener.serve(answer).await;
    }

    async fn answer(&self, request: Request) -> Response {
        let (status, body) = match self.route(request).await {
            Ok(body) => (StatusCode::OK, body),
            Err((status, error)) => (status, json!({ "error": error })),
        };
        loopback::whole_response(status, "application/json", body.to_string())
    }

    async fn route(&self, request: Request) -> std::result::Result<Value, (StatusCode, String)> {
        // Every browser sends one of these, and no script needs to.
        let is_browser = ["origin", "sec-fetch-site"].iter().any(|name| request.headers().contains_key(*name));
        if is_browser || !loopback::names_port(&request, self.listener.port()) {
            return Err((StatusCode::FORBIDDEN, "Browsers and other hosts are refused".into()));
        }
        let offered =
            request.headers().get("authorization").and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
        if !offered.is_some_and(|offered| subtle::ConstantTimeEq::ct_eq(offered, self.token.as_bytes()).into()) {
            let message = format!("Send the content of {} as a bearer token", self.token_file.display());
            return Err((StatusCode::UNAUTHORIZED, message));
        }
        let bad = |error: String| (StatusCode::BAD_REQUEST, error);
        match (request.method().as_str(), request.uri().path()) {
            ("GET", "/api/sessions") => {
                let sessions = self.steering.sessions().map_err(|failure| bad(failure.message))?;
                Ok(json!({ "count": sessions.len(), "sessions": sessions }))
            }
            ("POST", "/api/steer") => {
                let body = loopback::read_body(request.into_body(), LARGEST_BODY_BYTES).await?;
                let Steer { message, session_id } =
                    serde_json::from_slice(&body).map_err(|error| bad(error.to_string()))?;
                let id = self.steering.push(session_id.as_deref(), &message).map_err(|failure| bad(failure.message))?;
                Ok(json!({ "success": true, "session_id": id, "message": message }))
            }
            _ => Err((StatusCode::NOT_FOUND, "The routes are POST /api/steer and GET /api/sessions".into())),
        }
    }
}

/// Made once, in a file that only its owner can read, and shared by every inspector of this user.
fn own_token(path: &Path) -> std::io::Result<String> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let fresh = tempfile::NamedTempFile::new_in(folder)?;
    std::fs::write(&fresh, format!("{}\n", uuid::Uuid::new_v4().simple()))?;
    // It fails when a token exists, which is then the one to use.
    let _ = fresh.persist_noclobber(path);
    let token = std::fs::read_to_string(path)?.trim().to_owned();
    if token.is_empty() { Err(std::io::Error::other("it is empty; remove it to get a new token")) } else { Ok(token) }
}
