//! Opening a session: finding the server's era, then discovering or initializing.

use std::sync::Arc;
use std::time::Duration;

use merak_wire::json::{JsonBuf, Object};
use merak_wire::{Json, Revision, RowStatus};
use serde::Serialize;
use ts_rs::TS;

use super::exchange::{envelope, message};
use super::{Control, Reply, Session, faults};
use crate::profile::TransportKind;
use crate::{Failure, FailureCode, Result};

/// Some legacy servers ignore what they do not know, so `initialize` follows the probe after this long.
const PROBE_PATIENCE: Duration = Duration::from_secs(2);
const UNSUPPORTED_VERSION: i64 = -32022;
const MODERN_ERRORS: [i64; 3] = [-32020, -32021, UNSUPPORTED_VERSION];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Handshake {
    pub revision: String,
    pub pinned: bool,
    pub transport: TransportKind,
    pub name: Option<String>,
    pub version: Option<String>,
    pub instructions: Option<String>,
    /// JSON text.
    pub capabilities: String,
    #[serde(skip)]
    pub server_info: Option<JsonBuf>,
}

impl Handshake {
    /// From the result of `initialize` or of `server/discover`.
    pub(crate) fn read(revision: &str, result: Json<'_>, transport: TransportKind) -> Self {
        let server = result.get("serverInfo").or(result.at(&["_meta", "io.modelcontextprotocol/serverInfo"]));
        let said = |key| server?.get(key).map(Json::plain);
        Self {
            revision: revision.into(),
            pinned: false,
            transport,
            name: said("name"),
            version: said("version"),
            server_info: server.map(Json::to_buf),
            instructions: result.get("instructions").and_then(Json::string),
            capabilities: result.get("capabilities").unwrap_or(Json::EMPTY_OBJECT).text().into(),
        }
    }

    pub fn declares(&self, path: &[&str]) -> bool {
        let found = Json::leading(&self.capabilities).and_then(|capabilities| capabilities.at(path));
        found.is_some_and(|value| !matches!(value.text(), "false" | "null"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Approach {
    Probe,
    Speak(Revision),
}

pub(crate) enum Opened {
    Ready,
    /// This session is spoiled, but showed how a fresh one will work.
    StartOver(Approach),
}

/// What the answer to the probe says about the server.
enum Verdict {
    Modern(Result<Reply>),
    Legacy(Revision),
    Hopeless(Failure),
}

impl Session {
    pub async fn open(&self, approach: Approach) -> Result<Opened> {
        match approach {
            Approach::Probe => return self.probe().await,
            Approach::Speak(revision) if revision.is_modern() => {
                self.adopt_modern(self.discover(Arc::default()).await).await?
            }
            Approach::Speak(revision) => self.initialize(revision).await?,
        }
        Ok(Opened::Ready)
    }

    pub fn handshake(&self) -> Option<Handshake> {
        self.handshake.lock().clone()
    }

    fn speak(&self, revision: Option<Revision>) {
        self.router.state.lock().revision = revision;
    }

    async fn discover(&self, control: Arc<Control>) -> Result<Reply> {
        self.speak(Some(Revision::LATEST));
        self.exchange(self.compose("server/discover", Object::new(), control)).await
    }

    async fn probe(&self) -> Result<Opened> {
        let control = Arc::new(Control::default());
        let mut probe = std::pin::pin!(self.discover(control.clone()));
        let patience = PROBE_PATIENCE.min(self.profile.idle_timeout() / 2);
        let prompt_answer = tokio::select! {
            biased;
            answer = &mut probe => Some(answer),
            () = control.elapse(patience) => None,
        };
        let (verdict, initialized) = match prompt_answer.map(judge) {
            Some(Verdict::Legacy(revision)) => (Verdict::Legacy(revision), Some(self.initialize(revision).await)),
            Some(verdict) => (verdict, None),
            // A slow starter answers both, in order. The probe's answer counts however late it comes.
            None => {
                let fallback = async {
                    let initialized = self.initialize(Revision::LATEST_LEGACY).await;
                    if initialized.as_ref().is_err_and(|failure| failure.code == FailureCode::Rpc) {
                        tokio::time::sleep(patience).await;
                    }
                    control.cancel();
                    initialized
                };
                let (answer, initialized) = tokio::join!(probe, fallback);
                (judge(answer), Some(initialized))
            }
        };
        match (verdict, initialized) {
            (Verdict::Modern(_), Some(Ok(()))) => Ok(Opened::StartOver(Approach::Speak(Revision::LATEST))),
            (Verdict::Modern(answer), _) => self.adopt_modern(answer).await.map(|()| Opened::Ready),
            (Verdict::Hopeless(failure), _) => Err(failure),
            (Verdict::Legacy(revision), initialized) => self.conclude_legacy(&control, revision, initialized),
        }
    }

    fn conclude_legacy(&self, probe: &Control, revision: Revision, initialized: Option<Result<()>>) -> Result<Opened> {
        let label = |seq: Option<u64>, message| {
            seq.inspect(|&seq| self.router.journal.note(Some(seq), RowStatus::Probe, message))
        };
        label(probe.latest_seq(), "era probe declined: trying the legacy handshake");
        match initialized {
            Some(Err(failure)) if failure.code == FailureCode::Crashed => {
                let exit = self.router.state.lock().ending.as_ref().and_then(|(_, seq)| *seq);
                label(exit, "perhaps over the era probe: starting again without it");
                Ok(Opened::StartOver(Approach::Speak(revision)))
            }
            initialized => initialized.transpose().map(|_| Opened::Ready),
        }
    }

    async fn adopt_modern(&self, mut answer: Result<Reply>) -> Result<()> {
        self.speak(Some(Revision::LATEST));
        // The refusal lists what the server speaks. If that includes ours after all, it is asked once more.
        if answer.as_ref().is_ok_and(|reply| reply.is_error && offered(reply).contains(&Revision::LATEST)) {
            answer = self.discover(Arc::default()).await;
        }
        let reply = answer?;
        let result = reply.result()?;
        self.adopt(Revision::LATEST.as_str(), result);
        Ok(())
    }

    async fn initialize(&self, wanted: Revision) -> Result<()> {
        self.speak(None);
        let reply =
            self.exchange(self.compose("initialize", self.initialize_params(wanted), self.opening.clone())).await?;
        let result = reply.result()?;
        let complain = |problem: &str| self.router.journal.report(Some(reply.seq), faults::handshake(problem));
        for member in ["protocolVersion", "capabilities", "serverInfo"].into_iter().filter(|m| result.get(m).is_none())
        {
            complain(&format!("has no {member}"));
        }
        let answered = result.get("protocolVersion").map_or_else(|| wanted.to_string(), Json::plain);
        let revision = answered.parse().ok().filter(|revision: &Revision| !revision.is_modern());
        if revision.is_none() {
            complain(&format!(
                "names {answered:?}, which is no revision with a handshake; Merak goes on with {wanted}"
            ));
        } else if self.profile.protocol.is_some() && revision != Some(wanted) {
            let message = format!("The protocol is pinned to {wanted}, but the server answered with {answered}");
            return Err(
                Failure::new(FailureCode::Protocol, message).fix(format!("Pin {answered}, or let Merak find it."))
            );
        }
        self.speak(revision.or(Some(wanted)));
        self.adopt(&answered, result);
        self.deliver(message(envelope(), "notifications/initialized", &Object::new())).await?;

        let level = self.log_level.lock().clone().filter(|_| self.declares(&["logging"]));
        if let Some(level) = level {
            // A refusal is on the timeline, and no reason to give up the connection.
            let params = Object::new().with_string("level", &level);
            let _ = self.exchange(self.compose("logging/setLevel", params, Arc::default())).await;
        }
        Ok(())
    }

    fn adopt(&self, revision: &str, result: Json<'_>) {
        let pinned = self.profile.protocol.is_some();
        *self.handshake.lock() = Some(Handshake { pinned, ..Handshake::read(revision, result, self.router.transport) });
    }

    /// Marks a refused `initialize` as the way we learn that a URL speaks HTTP+SSE.
    pub fn label_transport_probe(&self) {
        self.router.journal.note(self.opening.latest_seq(), RowStatus::Probe, "POST declined: trying HTTP+SSE");
    }

    pub fn is_expired(&self) -> bool {
        self.router.state.lock().is_expired
    }

    /// Starts a new HTTP session if the server has forgotten the last one.
    pub async fn renew_if_expired(&self) -> Result<()> {
        let _turn = self.renewal.lock().await;
        if self.is_expired() {
            self.initialize(self.profile.protocol.unwrap_or(Revision::LATEST_LEGACY)).await?;
            self.router.state.lock().is_expired = false;
            self.subscribe_again().await;
        }
        Ok(())
    }
}

fn judge(answer: Result<Reply>) -> Verdict {
    let reply = match answer {
        Ok(reply) => reply,
        Err(failure) if matches!(failure.code, FailureCode::Unreachable | FailureCode::AuthRequired) => {
            return Verdict::Hopeless(failure);
        }
        Err(_) => return Verdict::Legacy(Revision::LATEST_LEGACY),
    };
    match offered(&reply).into_iter().max() {
        Some(revision) if !revision.is_modern() => Verdict::Legacy(revision),
        Some(_) => Verdict::Modern(Ok(reply)),
        None if reply.error_code().is_some_and(|code| MODERN_ERRORS.contains(&code)) => Verdict::Modern(Ok(reply)),
        None => Verdict::Legacy(Revision::LATEST_LEGACY),
    }
}

/// The revisions that a discover result or a refusal of our version lists, as far as we know them.
fn offered(reply: &Reply) -> Vec<Revision> {
    let path: &[&str] = match reply.error_code() {
        Some(UNSUPPORTED_VERSION) => &["data", "supported"],
        _ => &["supportedVersions"],
    };
    let listed = reply.content().at(path).map(Json::items).unwrap_or_default();
    listed.into_iter().filter_map(|revision| revision.string()?.parse().ok()).collect()
}
