//! Hiding a server's secrets and putting them back, and pointing to the variables that it was not given.

use merak_analysis::findings::rules::WITHHELD_VARIABLE;
use merak_base::{Failure, FailureCode, Result};
use merak_wire::json::JsonBuf;
use merak_wire::{Finding, Json, Side};

use super::Connection;
use crate::catalog::arguments;
use crate::exchange::Reply;

/// What a server says when its backend does not let it in.
const SIGNS_OF_MISSING_CREDENTIALS: [&str; 14] = [
    "401",
    "403",
    "access denied",
    "api key",
    "api_key",
    "apikey",
    "authenticat",
    "authoriz",
    "credential",
    "environment variable",
    "forbidden",
    "logged in",
    "password",
    "token",
];
const PASS_ON_FIX: &str = "If the server needs one, pass it on in the Server tab, or with --pass-env NAME.";

impl Connection {
    /// `text` with the connection's known secrets masked.
    pub fn mask(&self, text: &str) -> String {
        self.journal.mask(text)
    }

    /// Its message and its detail may both quote the server.
    pub fn mask_failure(&self, failure: Failure) -> Failure {
        let detail = failure.detail.iter().map(|line| self.mask(line)).collect();
        Failure { message: self.mask(&failure.message), detail, ..failure }
    }

    /// `text` as a model may read it.
    pub fn mask_for_model(&self, text: &str) -> String {
        self.journal.recorder.masker().mask_text_for_model(text)
    }

    /// A call's arguments or `_meta` with a marker for each secret, fit to be stored. [`Self::refill`] undoes it.
    pub fn hide(&self, json: &str) -> Result<String> {
        self.typed_secrets.hide(self.journal.recorder.masker(), json)
    }

    /// Recorded or stored arguments with this server's secrets in place of their markers.
    pub fn refill(&self, recorded: Json<'_>) -> Result<JsonBuf> {
        self.recall_typed_secrets(recorded.text())?;
        Ok(arguments::parse(&self.journal.refill(recorded.text())?)?.to_buf())
    }

    /// How many secrets [`Self::refill`] would put into a text.
    pub fn count_secrets_to_fill(&self, text: &str) -> Result<usize> {
        self.recall_typed_secrets(text).map(|()| self.journal.recorder.masker().count_secrets_to_fill(text))
    }

    pub(super) fn recall_typed_secrets(&self, text: &str) -> Result<()> {
        self.typed_secrets.recall(self.journal.recorder.masker(), text)
    }

    /// A server that lacks a variable mostly exits or refuses the handshake, in any words or none.
    pub(super) fn with_withheld_variables(&self, failure: Failure) -> Failure {
        let has_started = !matches!(failure.code, FailureCode::Spawn | FailureCode::Usage | FailureCode::Cancelled);
        let withheld = self.state.lock().withheld_variables.clone();
        if withheld.is_empty() || !has_started {
            return failure;
        }
        let hint = format!("{}. {PASS_ON_FIX}", not_passed_on(&withheld));
        let fix = failure.fix.iter().chain([&hint]).map(String::as_str).collect::<Vec<_>>().join(" ");
        failure.fix(fix)
    }

    pub(super) fn report_missing_credentials(&self, reply: &Reply) {
        let withheld = self.state.lock().withheld_variables.clone();
        if withheld.is_empty() || !(reply.is_error || reply.is_tool_error()) {
            return;
        }
        let complaint = merak_wire::text::clip(reply.content().text(), 4000).to_lowercase();
        let names = withheld.iter().map(|name| name.to_lowercase());
        if SIGNS_OF_MISSING_CREDENTIALS.map(String::from).into_iter().chain(names).any(|sign| complaint.contains(&sign))
        {
            let message = format!("A call failed as if for want of credentials. {}", not_passed_on(&withheld));
            let finding = WITHHELD_VARIABLE.finding(message);
            self.journal.report(None, Finding { side: Side::Setup, fix: PASS_ON_FIX.into(), ..finding });
        }
    }
}

fn not_passed_on(withheld: &[String]) -> String {
    format!("Merak withheld these variables, since they hold secrets: {}", withheld.join(", "))
}
