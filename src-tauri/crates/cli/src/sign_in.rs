//! `merak login` and `merak logout`, and how any command tells of a sign-in on the way.

use std::io::IsTerminal;
use std::sync::Arc;

use clap::Args;
use merak_base::{Result, open_in_browser};
use merak_client::auth::{Guide, SignInEvent, signed_in};
use merak_flags::{SignInManner, Target};
use merak_operations::Visit;
use merak_profiles::{Server, Vault};

use crate::exit::Exit;
use crate::output::{self, ACCENT, BOLD, DIM, PLAIN, styled};
use crate::{Context, session};

#[derive(Args)]
pub struct Account {
    #[command(flatten)]
    target: Target,
}

impl Account {
    pub fn log_in(mut self, context: &Context) -> Result<Exit> {
        self.target.access.sign_in.get_or_insert(SignInManner::Browser);
        let Server { name, profile, .. } = self.target.resolve(&context.home)?;
        let connect_afresh = async |visit: &Visit| {
            visit.connection.sign_in_afresh(&profile)?;
            visit.connect().await
        };
        session::visit_opened_by(context, &self.target, |_| {}, connect_afresh, async |_, _| Ok(()))?;
        let held = signed_in(&Vault::new(&context.home), &profile)?;
        if context.json {
            output::json(&serde_json::json!(held).to_string());
        } else if let Some(held) = held {
            output::line(&styled(PLAIN, &format!("Signed in to {name} through {}.", held.issuer)));
        }
        Ok(Exit::Done)
    }

    pub fn log_out(self, context: &Context) -> Result<Exit> {
        let Server { name, profile, .. } = self.target.resolve(&context.home)?;
        let sign_out = async |visit: &Visit, _| {
            Result::Ok((visit.connection.sign_out(profile).await?, visit.connection.sign_in_progress().failure))
        };
        let (was_signed_in, unrevoked) =
            session::visit_opened_by(context, &self.target, |_| {}, async |_| Ok(()), sign_out)?;
        if let Some(failure) = &unrevoked {
            output::warning(&format!("{failure}. The tokens are forgotten here, and last there until they expire."));
        }
        if context.json {
            output::json(&serde_json::json!({ "signedOut": was_signed_in }).to_string());
        } else {
            let said = if was_signed_in { "Signed out of" } else { "There was no sign-in to" };
            output::line(&styled(PLAIN, &format!("{said} {name}.")));
        }
        Ok(Exit::Done)
    }
}

/// Tells each step on stderr. A script is never left waiting for a browser unless it asks to be.
pub fn guide(manner: Option<SignInManner>) -> Guide {
    let has_terminal = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
    let manner = manner.unwrap_or(if has_terminal { SignInManner::Print } else { SignInManner::Never });
    let listener = move |event: SignInEvent<'_>| match event {
        SignInEvent::Began(stage) => output::remark(&format!("{} {stage}", styled(ACCENT, "sign-in:"))),
        SignInEvent::Said(text) => output::remark(&format!("  {}", styled(DIM, text))),
        SignInEvent::Warned(text) => output::warning(text),
        SignInEvent::Visit(address) => {
            output::remark(&format!("  {} {}", styled(BOLD, "Sign in at"), styled(PLAIN, address)));
            if manner == SignInManner::Browser {
                open_in_browser(address)
                    .unwrap_or_else(|failure| output::warning(&format!("{failure}. Open it by hand.")));
            }
        }
    };
    Guide { can_visit: manner != SignInManner::Never, listener: Some(Arc::new(listener)) }
}
