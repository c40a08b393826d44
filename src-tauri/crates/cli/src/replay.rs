//! `merak replay`.

use std::io;

use clap::Args;
use merak_base::{Failure, Result};
use merak_capture::Reader;
use merak_client::catalog::ItemKind;
use merak_client::replay::{self, Comparison, Recording, Verdict};
use merak_flags::Target;
use merak_operations::Visit;
use merak_wire::text::{counted, excerpt};

use crate::exit::Exit;
use crate::output::{self, BOLD, DIM, FAULT, PLAIN, WARNING, styled};
use crate::{Context, session};

#[derive(Args)]
pub struct Replay {
    /// A path, an id or "last"
    #[arg(id = "recorded", value_name = "CAPTURE")]
    recorded: String,
    /// Sends the recorded requests to the target instead, and compares the answers
    #[arg(long)]
    against: bool,
    /// Makes the recorded tool calls without asking first
    #[arg(long, requires = "against")]
    yes: bool,
    #[command(flatten)]
    target: Target,
}

impl Replay {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let reader = Reader::open(&context.home.captures().find(&self.recorded)?)?;
        output::warn_of_gaps(&reader)?;
        match (self.against, self.target.is_given()) {
            (true, _) => self.compare(context, &Recording::read(&reader)?, reader.gaps()?.is_empty()),
            (false, true) => {
                Err(Failure::usage("A target is given without --against")
                    .fix("Add --against to send the requests to it."))
            }
            (false, false) => replay::serve(&reader, io::stdin().lock(), io::stdout().lock()).map(|()| Exit::Done),
        }
    }

    fn compare(&self, context: &Context, recording: &Recording, is_whole: bool) -> Result<Exit> {
        let server = self.target.resolve(&context.home)?;
        if !self.yes {
            confirm(recording, &server.name)?;
        }
        let mut comparisons = Vec::new();
        let connect = async |visit: &Visit| {
            let mut profile = visit.server.profile.clone();
            recording
                .client_capabilities()
                .into_iter()
                .for_each(|declared| profile.client.declare_no_more_than(declared));
            visit.connection.connect(profile, async { None }).await
        };
        session::visit_opened_by(
            context,
            &self.target,
            |_| {},
            connect,
            async |visit, control| {
                let report = |comparison| {
                    if !context.json {
                        print(&comparison);
                    }
                    comparisons.push(comparison);
                };
                let given_meta = visit.server.profile.client.meta().build();
                recording.compare_with(&visit.connection, given_meta.json(), &control, report).await
            },
        )?;
        if comparisons.is_empty() {
            return Err(Failure::usage("The recording holds no list, call, read or prompt to compare"));
        }
        let differing = comparisons.iter().filter(|comparison| comparison.verdict != Verdict::Same).count();
        if context.json {
            output::json(&serde_json::json!({ "requests": comparisons }).to_string());
        } else {
            let has_failure = comparisons.iter().any(|comparison| comparison.verdict == Verdict::Failed);
            let (all, or) =
                (counted(comparisons.len(), "answer"), if has_failure { " or could not be compared" } else { "" });
            output::line(&styled(BOLD, &format!("{differing} of {all} differ{or}")));
        }
        // The recorded roots are not given unasked: they could let a server out of the folder that its command names.
        let had_roots = recording.client_capabilities().is_some_and(|declared| declared.get("roots").is_some());
        if differing > 0 && had_roots && server.profile.client.roots.is_empty() {
            output::warning("The recorded client offered roots, and Merak offered none. Give them with --root");
        }
        // What the recording lacks was not compared, so it cannot pass.
        Ok(if differing == 0 && is_whole { Exit::Done } else { Exit::CheckFailed })
    }
}

/// A tool may change things, so its calls are listed before they are made again.
fn confirm(recording: &Recording, server: &str) -> Result<()> {
    let calls: Vec<_> = recording.uses().filter(|(kind, _)| *kind == ItemKind::Tool).map(|(_, call)| call).collect();
    if calls.is_empty() {
        return Ok(());
    }
    for call in &calls {
        let arguments = call.params.json().get("arguments").map(|given| excerpt(given.text().as_bytes(), 200));
        output::remark(&format!("  {} {}", styled(BOLD, &call.label()), styled(DIM, &arguments.unwrap_or_default())));
    }
    output::remark(&styled(PLAIN, &format!("Make {} on {server}? [y/N]", counted(calls.len(), "tool call"))));
    let answer = io::stdin().lines().next().and_then(io::Result::ok).unwrap_or_default();
    let is_yes = matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
    is_yes.then_some(()).ok_or_else(|| Failure::usage("Nothing was sent").fix("Answer yes, or add --yes."))
}

fn print(comparison: &Comparison) {
    let style = match comparison.verdict {
        Verdict::Same => DIM,
        Verdict::Changed => WARNING,
        Verdict::Failed => FAULT,
    };
    output::line(&format!(
        "{} {}",
        styled(style, &format!("{:7}", comparison.verdict)),
        styled(PLAIN, &comparison.request)
    ));
    if let Some(failure) = &comparison.failure {
        output::line(&format!("  {}", styled(PLAIN, failure)));
    }
    for difference in &comparison.differences {
        output::line(&format!("  {}", styled(DIM, &difference.path)));
        for (sign, side) in [("-", &difference.recorded), ("+", &difference.live)] {
            if let Some(text) = side {
                output::line(&format!("    {sign} {}", styled(PLAIN, text)));
            }
        }
    }
}
