//! Opening a session: finding the server's era, then discovering or initializing.

use std::ffi::OsString;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use merak_analysis::findings::rules::KEEP_THE_SESSION;
use merak_base::{Failure, FailureCode, Result};
use merak_profiles::TransportKind;
use merak_wire::json::{JsonBuf, Object};
use merak_wire::{Json, Revision, RowStatus, Side};
use serde::Serialize;
use ts_rs::TS;

use super::Session;
use super::router::LISTS;
use super::time_limits::within;
use crate::exchange::{Control, Exchange, Reply, envelope, message};
use crate::faults;

/// Some legacy servers ignore what they do not know, so `initialize` follows the probe after this long.
const PROBE_WAIT: Duration = Duration::from_secs(2);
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
    /// The revisions that `server/discover` listed.
    #[serde(skip)]
    pub supported_versions: Vec<String>,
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
            supported_versions: result.members().items("supportedVersions").into_iter().map(Json::plain).collect(),
            instructions: result.get("instructions").and_then(Json::string),
            capabilities: result.get("capabilities").unwrap_or(Json::EMPTY_OBJECT).text().into(),
        }
    }

    pub fn declares(&self, path: &[&str]) -> bool {
        let found = Json::leading(&self.capabilities).and_then(|capabilities| capabilities.at(path));
        found.is_some_and(|value| !matches!(value.text(), "false" | "null"))
    }
}

/// How to connect, where that differs from the usual, as when Merak plays another client.
#[derive(Debug, Clone, Default)]
pub struct ConnectManner {
    /// Left out, it is 0.
    pub first_id: Option<u64>,
    /// Sent as they are, with no probe before them. Whichever revision the server answers with is taken.
    pub initialize_params: Option<JsonBuf>,
    /// Variables that the server does not inherit. Those of the profile still reach it.
    pub withheld_variables: Vec<OsString>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Approach {
    Probe,
    Speak(Revision),
}

pub enum Opened {
    Ready,
    /// This session is spoiled, but showed how a fresh one will work.
    StartOver(Approach),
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
        *self.transport.revision.lock() = revision;
    }

    async fn discover(&self, control: Arc<Control>) -> Result<Reply> {
        self.speak(Some(Revision::LATEST));
        self.exchange(self.compose("server/discover", Object::new(), control)).await
    }

    async fn probe(&self) -> Result<Opened> {
        let sign_in = self.transport.authorizer.as_ref().map(|authorizer| &authorizer.steps);
        let (control, must_sign_in) = (Arc::new(Control::default()), sign_in.is_some_and(|steps| steps.wants_fresh()));
        let (answer, early_reply) = self.await_probe(&control).await;
        let label = |seq: Option<u64>, why| seq.inspect(|&seq| self.journal.note(Some(seq), RowStatus::Probe, why));
        let Some(revision) = legacy_revision(&answer) else {
            label(self.opening.latest_seq(), "sent while server/discover had no answer yet, and not needed");
            if early_reply.is_some_and(|reply| reply.is_ok_and(|reply| !reply.is_error)) {
                return Ok(Opened::StartOver(Approach::Speak(Revision::LATEST)));
            }
            return self.adopt_modern(answer).await.map(|()| Opened::Ready);
        };
        let reply = match (answer, early_reply) {
            (Err(failure), _) if failure.code == FailureCode::Unreachable => return Err(failure),
            // Some legacy servers refuse whatever has no session with 401 or 403, and need no credentials at all.
            (Err(refusal), early_reply) if refusal.code == FailureCode::AuthRequired => {
                let mut exchange = self.initialize_request(revision);
                exchange.skips_sign_in = true;
                let reply = match early_reply {
                    _ if must_sign_in => return Err(refusal),
                    Some(reply) => reply,
                    None => self.exchange(exchange).await,
                };
                let reply = reply.ok().filter(|reply| !reply.is_error).ok_or(refusal)?;
                sign_in.inspect(|steps| steps.forget_failure());
                Ok(reply)
            }
            (_, Some(reply)) => reply,
            (_, None) => self.exchange(self.initialize_request(revision)).await,
        };
        label(control.latest_seq(), "not supported, so Merak starts with initialize");
        match self.adopt_legacy(revision, reply).await {
            Err(failure) if failure.code == FailureCode::Crashed => {
                let exit = self.transport.ending.get().and_then(|(_, seq)| *seq);
                label(exit, "perhaps over server/discover: starting again with initialize");
                Ok(Opened::StartOver(Approach::Speak(revision)))
            }
            adopted => adopted.map(|()| Opened::Ready),
        }
    }

    /// The answer to the probe, and the reply to `initialize` if the probe was so slow that this was sent too.
    async fn await_probe(&self, control: &Arc<Control>) -> (Result<Reply>, Option<Result<Reply>>) {
        let (mut probe, wait) = (pin!(self.discover(control.clone())), PROBE_WAIT.min(self.profile.idle_timeout() / 2));
        tokio::select! {
            biased;
            answer = &mut probe => return (answer, None),
            () = control.elapse(wait) => {}
        }
        // A slow starter answers both, in order. The probe's answer counts however late it comes.
        let mut initialize = pin!(self.exchange(self.initialize_request(Revision::LATEST_LEGACY)));
        tokio::select! {
            biased;
            answer = &mut probe => match legacy_revision(&answer) {
                Some(_) => (answer, Some(initialize.await)),
                None => (answer, Some(within(wait, &self.opening, initialize).await)),
            },
            reply = &mut initialize => {
                let is_refused = reply.as_ref().is_ok_and(|reply| reply.is_error);
                (within(if is_refused { wait } else { Duration::ZERO }, control, probe).await, Some(reply))
            }
        }
    }

    async fn adopt_modern(&self, mut answer: Result<Reply>) -> Result<()> {
        self.speak(Some(Revision::LATEST));
        // The refusal lists what the server speaks. If that includes ours after all, it is asked once more.
        if answer.as_ref().is_ok_and(|reply| reply.is_error && supported(reply).contains(&Revision::LATEST)) {
            answer = self.discover(Arc::default()).await;
        }
        let reply = answer?;
        let result = reply.result()?;
        self.adopt(Revision::LATEST.as_str(), result);
        Ok(())
    }

    fn initialize_request(&self, wanted: Revision) -> Exchange {
        self.speak(None);
        let given = self.manner.initialize_params.as_ref().map(|params| Object::of(params.json()));
        self.compose("initialize", given.unwrap_or_else(|| self.initialize_params(wanted)), self.opening.clone())
    }

    async fn initialize(&self, wanted: Revision) -> Result<()> {
        self.adopt_legacy(wanted, self.exchange(self.initialize_request(wanted)).await).await
    }

    async fn adopt_legacy(&self, wanted: Revision, reply: Result<Reply>) -> Result<()> {
        let reply = reply?;
        let result = reply.result()?;
        let complain = |problem: &str| self.journal.report(Some(reply.seq), faults::handshake(problem));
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
        } else if self.profile.protocol.is_some() && self.manner.initialize_params.is_none() && revision != Some(wanted)
        {
            let message = format!("The protocol is pinned to {wanted}, but the server answered with {answered}");
            return Err(
                Failure::new(FailureCode::Protocol, message).fix(format!("Pin {answered}, or let Merak find it."))
            );
        }
        self.speak(revision.or(Some(wanted)));
        self.adopt(&answered, result);
        let delivered = self.deliver(message(envelope(), "notifications/initialized", &Object::new())).await;
        delivered.map_err(blame_for_a_new_session)?;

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
        *self.handshake.lock() = Some(Handshake { pinned, ..Handshake::read(revision, result, self.transport.kind) });
    }

    /// Marks a refused `initialize` as the way we learn that a URL speaks HTTP+SSE.
    pub fn label_transport_probe(&self) {
        self.journal.note(self.opening.latest_seq(), RowStatus::Probe, "POST declined: trying HTTP+SSE");
    }

    /// Starts a new HTTP session if the server has forgotten the last one.
    pub(super) async fn renew_if_expired(&self) -> Result<()> {
        let _turn = self.renewal.lock().await;
        if *self.transport.is_expired.borrow() {
            self.router.drop_server_requests();
            Box::pin(self.initialize(self.profile.protocol.unwrap_or(Revision::LATEST_LEGACY))).await?;
            self.transport.is_expired.send_replace(false);
            Box::pin(self.subscribe_again()).await;
            self.router.mark_changed(&LISTS);
        }
        Ok(())
    }
}

/// The revision to ask for in `initialize`, unless the answer to the probe shows a modern server.
fn legacy_revision(answer: &Result<Reply>) -> Option<Revision> {
    let Ok(reply) = answer else { return Some(Revision::LATEST_LEGACY) };
    match supported(reply).into_iter().max() {
        Some(revision) => Some(revision).filter(|revision| !revision.is_modern()),
        None if reply.error_code().is_some_and(|code| MODERN_ERRORS.contains(&code)) => None,
        None => Some(Revision::LATEST_LEGACY),
    }
}

/// The revisions that a discover result or a refusal of our version lists, as far as we know them.
fn supported(reply: &Reply) -> Vec<Revision> {
    let path: &[&str] = match reply.error_code() {
        Some(UNSUPPORTED_VERSION) => &["data", "supported"],
        _ => &["supportedVersions"],
    };
    let listed = reply.content().at(path).map(Json::items).unwrap_or_default();
    listed.into_iter().filter_map(|revision| revision.string()?.parse().ok()).collect()
}

/// The notification is as plain as can be, so a server that calls it a bad request has lost the handshake.
fn blame_for_a_new_session(failure: Failure) -> Failure {
    if failure.http_status != Some(400) || failure.side == Some(Side::Server) {
        return failure;
    }
    let message = format!("{failure} to notifications/initialized, just after it had accepted initialize");
    Failure { message, ..failure.side(Side::Server).fix(KEEP_THE_SESSION) }
}
