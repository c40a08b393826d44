//! `merak watch`: a resource now, and again whenever the server says that it changed.

use std::sync::Arc;

use clap::Args;
use merak_base::{Failure, FailureCode, Result};
use merak_client::catalog::ItemKind;
use merak_client::{Control, Event};
use merak_flags::Target;
use merak_operations::check::CallFindings;
use merak_wire::Json;
use tokio::sync::Notify;

use crate::call::print_result;
use crate::exit::Exit;
use crate::output::{self, DIM, styled};
use crate::{Context, session};

#[derive(Args)]
pub struct Watch {
    uri: String,
    /// Stops after this many updates [default: at Ctrl-C]
    #[arg(long, value_name = "N")]
    count: Option<u32>,
    #[command(flatten)]
    target: Target,
}

impl Watch {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let changed = Arc::new(Notify::new());
        let bell = changed.clone();
        let listen = move |event: &Event<'_>| {
            if matches!(event, Event::Changed) {
                bell.notify_one();
            }
        };
        session::visit_listening(context, &self.target, listen, async |visit, control| {
            visit.connection.subscribe(&self.uri).await?;
            let findings = CallFindings::new(visit.connection.clone(), visit.server.profile.muted_rules.clone());
            let (mut seen, mut updated, mut printed_before_break) = (0, None, None);
            loop {
                let read = visit.connection.invoke(ItemKind::Resource, &self.uri, Json::EMPTY_OBJECT, control.clone());
                let reply = read.await?;
                if printed_before_break.as_deref() != Some(reply.content().text()) {
                    printed_before_break.iter().for_each(|_| output::remark(&styled(DIM, "changed during a break")));
                    // The result matters more than a capture that cannot be read back.
                    findings.of(&Control::default(), &reply).await.unwrap_or_default().iter().for_each(output::finding);
                    print_result(context, &reply, Vec::new())?;
                }
                if output::has_no_reader() || self.count.is_some_and(|count| seen >= count) {
                    return visit.connection.unsubscribe(&self.uri).await.map(|()| Exit::Done);
                }
                let latest = loop {
                    let status = visit.connection.status();
                    let ended = || Failure::new(FailureCode::Closed, "The server ended the subscription");
                    match status.failure.map_or(status.subscriptions.first().ok_or_else(ended), Err)? {
                        latest if latest.updates > seen || latest.updated != updated => break latest.clone(),
                        _ => changed.notified().await,
                    }
                };
                if latest.updates > seen {
                    output::remark(&styled(DIM, &format!("update {}", latest.updates)));
                }
                printed_before_break = (latest.updates == seen).then(|| reply.content().text().to_owned());
                (seen, updated) = (latest.updates, latest.updated);
            }
        })
    }
}
