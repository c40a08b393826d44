//! Messages from a person to an agent. They wait in a file, so the window, the CLI and the agent server need no port.

mod http;

use std::path::PathBuf;

use indexmap::IndexMap;
use merak_base::{Failure, Home, Result, StoredFile};
use merak_capture::Store;
use merak_client::Connection;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::http::SteeringApi;

use crate::Visit;

/// Starts the note by which a capture records a delivery.
pub const NOTE_PREFIX: &str = "steering: ";
const HEADING: &str = "⚡ STEERING from human:";
const LONGEST_MESSAGE_BYTES: usize = 16 << 10;
const MOST_QUEUED: usize = 100;
const DELIVERED_KEPT: usize = 20;

#[derive(Debug, Clone)]
pub struct Steering(StoredFile<SteeringFile>);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct SteeringFile {
    sessions: IndexMap<String, AgentSession>,
}

/// Times are in milliseconds since the epoch.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentSession {
    pub session_id: String,
    pub server: String,
    /// The session lives for as long as this capture is being written.
    capture: PathBuf,
    pub created_at: i64,
    pub last_active: i64,
    pub queued: Vec<String>,
    delivered: Vec<Delivered>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Delivered {
    message: String,
    at: i64,
}

fn now() -> i64 {
    merak_capture::now() / 1000
}

impl Steering {
    pub fn new(home: &Home) -> Self {
        Self(StoredFile::new(home.path("steering.json"), 1))
    }

    pub fn path(&self) -> &std::path::Path {
        self.0.path()
    }

    /// The open sessions of all agents.
    pub fn sessions(&self) -> Result<Vec<AgentSession>> {
        Ok(self.0.read()?.sessions.into_values().filter(|session| Store::is_live(&session.capture)).collect())
    }

    fn change<R>(&self, edit: impl FnOnce(&mut IndexMap<String, AgentSession>) -> Result<R>) -> Result<R> {
        self.0.update(|file| {
            file.sessions.retain(|_, session| Store::is_live(&session.capture));
            edit(&mut file.sessions)
        })
    }

    pub fn register(&self, id: &str, visit: &Visit) -> Result<()> {
        let session = AgentSession {
            session_id: id.into(),
            server: visit.title.clone(),
            capture: visit.connection.capture().into(),
            created_at: now(),
            last_active: now(),
            queued: Vec::new(),
            delivered: Vec::new(),
        };
        self.change(|sessions| Ok(sessions.insert(id.into(), session))).map(drop)
    }

    /// Queues a message for a session, or for the last active one, and returns its id.
    pub fn push(&self, id: Option<&str>, message: &str) -> Result<String> {
        if message.trim().is_empty() || message.len() > LONGEST_MESSAGE_BYTES {
            return Err(Failure::usage(format!(
                "A message needs some text, and at most {} KiB",
                LONGEST_MESSAGE_BYTES >> 10
            )));
        }
        self.change(|sessions| {
            let session = match id {
                Some(id) => sessions.get_mut(id).ok_or_else(|| Failure::not_found(format!("Session not found: {id}"))),
                None => (sessions.values_mut().max_by_key(|session| session.last_active))
                    .ok_or_else(|| Failure::not_found("No agent has an open session")),
            }?;
            if session.queued.len() >= MOST_QUEUED {
                return Err(Failure::usage(format!("{MOST_QUEUED} messages are waiting for this session already")));
            }
            session.queued.push(message.trim().into());
            Ok(session.session_id.clone())
        })
    }

    /// Takes what waits for a session, as the text for the agent. If the file cannot be changed, it all stays queued.
    pub fn deliver(&self, id: &str, connection: &Connection) -> Option<String> {
        let taken = self.change(|sessions| {
            let Some(session) = sessions.get_mut(id) else { return Ok(Vec::new()) };
            let messages = std::mem::take(&mut session.queued);
            session.last_active = now();
            session
                .delivered
                .extend(messages.iter().map(|message| Delivered { message: connection.mask(message), at: now() }));
            session.delivered.drain(..session.delivered.len().saturating_sub(DELIVERED_KEPT));
            Ok(messages)
        });
        let messages = taken.ok().filter(|messages| !messages.is_empty())?;
        messages.iter().for_each(|message| connection.remark(format!("{NOTE_PREFIX}{message}")));
        Some(connection.mask(&format!("{HEADING}\n{}", messages.join("\n"))))
    }
}
