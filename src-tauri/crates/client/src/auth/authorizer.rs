//! A session's access to its token. Requests that are refused together share one flow.

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use merak_base::{Failure, Result, parse_url};
use merak_profiles::Profile;
use rmcp::transport::auth::WWWAuthenticateParams;
use url::Url;

use super::SignInSteps;
use super::flow::Flow;
use super::grants::Grant;
use super::requests::SignInRequests;

pub struct Authorizer {
    pub steps: Arc<SignInSteps>,
    profile: Profile,
    server: Url,
    /// Held over a flow, and holds how the last one failed.
    turn: tokio::sync::Mutex<Option<Failure>>,
    finished_flows: AtomicU64,
    /// The last token that the capture was taught to mask.
    known_token: parking_lot::Mutex<String>,
}

/// A response that asks for a token, or for a better one.
pub(crate) struct Challenge {
    pub header: String,
    pub params: WWWAuthenticateParams,
    pub refusal: Failure,
    /// What the request carried.
    pub token: Option<String>,
    pub peer: Option<IpAddr>,
    pub seq: u64,
}

/// What has been done for one request, so that nothing is done twice.
pub(crate) struct SignInAttempts {
    /// Whether the request is worth a person's attention.
    pub(super) may_ask: bool,
    pub(super) has_refreshed: bool,
    /// The scopes of each authorization.
    pub(super) asked: Vec<Vec<String>>,
    has_run: bool,
    finished_flows: u64,
}

impl Challenge {
    pub(super) fn wants_scope(&self) -> bool {
        self.refusal.http_status == Some(403) && self.params.is_insufficient_scope()
    }

    pub(super) fn describe(&self) -> String {
        match self.refusal.http_status.unwrap_or_default() {
            status @ (401 | 403) if self.header.is_empty() => format!("HTTP {status} without WWW-Authenticate"),
            status @ (401 | 403) => format!("HTTP {status} with {}", self.header),
            status => format!("HTTP {status}: the server does not ask for a sign-in"),
        }
    }
}

impl Authorizer {
    pub fn new(steps: &Arc<SignInSteps>, profile: &Profile) -> Option<Self> {
        let server = parse_url(profile.url.as_deref().filter(|_| profile.uses_oauth())?).ok()?;
        steps.forget_failure();
        Some(Self {
            steps: steps.clone(),
            profile: profile.clone(),
            server,
            turn: None.into(),
            finished_flows: 0.into(),
            known_token: String::new().into(),
        })
    }

    pub fn attempts(&self, may_ask: bool) -> SignInAttempts {
        let finished_flows = self.finished_flows.load(Ordering::Relaxed);
        SignInAttempts { may_ask, has_refreshed: false, asked: Vec::new(), has_run: false, finished_flows }
    }

    /// A store that cannot be read must not stop a server that needs no sign-in. A flow reports it.
    fn grant(&self) -> Option<Grant> {
        let mut grant = self.steps.grants.get(&self.server).ok()??;
        let mut known = self.known_token.lock();
        if *known != grant.tokens.access_token {
            known.clone_from(&grant.tokens.access_token);
            self.steps.journal.learn_secrets(grant.secrets().map(|(name, value)| (name.into(), value.clone())));
        }
        (grant.serves(&self.profile.oauth) && !self.steps.wants_fresh()).then_some(grant)
    }

    pub fn token(&self) -> Option<String> {
        self.grant().map(|grant| grant.tokens.access_token)
    }

    /// Waits until a flow has brought a token other than `refused`.
    pub async fn next_token(&self, refused: Option<String>) {
        let mut busy = self.steps.busy.subscribe();
        while self.token().is_none_or(|token| Some(token) == refused) && busy.changed().await.is_ok() {}
    }

    /// The token, renewed first if its time is up. If that fails, the server's answer to the old one decides.
    pub async fn fresh_token(&self) -> Option<String> {
        let is_due = |grant: &Grant| grant.is_due() && grant.renews_unattended();
        let grant = self.grant()?;
        if !is_due(&grant) {
            return Some(grant.tokens.access_token);
        }
        let _turn = self.turn.lock().await;
        if let Some(grant) = self.grant().filter(is_due) {
            let refresh = async {
                SignInRequests::new(&self.steps, &self.profile, grant.peer, None)?.refresh(&self.server, &grant).await
            };
            let _ = self.steps.run_flow(false, Box::pin(refresh)).await;
        }
        self.token()
    }

    /// Whether a response with this status and `WWW-Authenticate` calls for [`Self::answer_challenge`].
    pub fn is_challenged(&self, status: u16, params: &WWWAuthenticateParams, attempts: &SignInAttempts) -> bool {
        let is_unattended = || status == 401 && self.grant().is_some_and(|grant| grant.renews_unattended());
        let is_demanded = status == 401 || (status == 403 && params.is_insufficient_scope());
        if attempts.may_ask { is_demanded || self.steps.wants_fresh() } else { is_unattended() }
    }

    /// Returns once the request is worth sending again.
    pub async fn answer_challenge(&self, challenge: &Challenge, attempts: &mut SignInAttempts) -> Result<()> {
        let mut last_failure = self.turn.lock().await;
        let finished = self.finished_flows.load(Ordering::Relaxed);
        let has_waited = std::mem::replace(&mut attempts.finished_flows, finished) != finished;
        if self.token().is_some_and(|token| Some(token) != challenge.token) {
            return Ok(());
        }
        if let Some(failure) = last_failure.as_ref().filter(|_| has_waited) {
            return Err(failure.clone());
        }
        self.steps.want_fresh(false);
        let continues = std::mem::replace(&mut attempts.has_run, true);
        let flow = async {
            let requests = SignInRequests::new(&self.steps, &self.profile, challenge.peer, Some(challenge.seq))?;
            Flow { requests, server: &self.server, challenge }.run(attempts).await
        };
        let outcome = self.steps.run_flow(continues, Box::pin(flow)).await;
        *last_failure = outcome.clone().err().filter(|_| attempts.may_ask);
        attempts.finished_flows = self.finished_flows.fetch_add(1, Ordering::Relaxed) + 1;
        outcome
    }
}

impl SignInSteps {
    /// Forgets the tokens and the registration, then revokes the tokens. False means that there were none.
    pub async fn sign_out(self: &Arc<Self>, profile: &Profile) -> Result<bool> {
        let no_url = || Failure::usage("Only a server with a URL has a sign-in");
        let server = parse_url(profile.url.as_deref().ok_or_else(no_url)?)?;
        let turn = self.grants.take_turn().await?;
        let grant = self.grants.get(&server)?;
        self.grants.forget(&server)?;
        drop(turn);
        let Some(mut grant) = grant else { return Ok(false) };
        self.journal.learn_secrets(grant.secrets().map(|(name, value)| (name.into(), value.clone())));
        // A failure is among the steps. The user is signed out here all the same.
        let revoke = async { SignInRequests::new(self, profile, grant.peer, None)?.revoke(&grant).await };
        let _ = self.run_flow(false, Box::pin(revoke)).await;
        Ok(true)
    }
}
