//! `merak snapshot` and `merak diff`.

use std::path::PathBuf;

use clap::Args;
use merak_analysis::diff::{CatalogDiff, Change, ChangeKind, diff};
use merak_base::{Failure, Result};
use merak_flags::Target;
use merak_operations::snapshot::{read_snapshot, write_snapshot};
use merak_wire::text::{counted, excerpt};

use crate::exit::Exit;
use crate::output::{self, ACCENT, BOLD, DIM, FAULT, PLAIN, styled};
use crate::{Context, session};

#[derive(Args)]
pub struct Snapshot {
    /// Writes to this file instead of stdout
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    target: Target,
}

#[derive(Args)]
pub struct Diff {
    /// The earlier snapshot
    old: PathBuf,
    /// The later snapshot; name a target instead to compare with the server as it is now
    #[arg(conflicts_with_all = ["server", "url", "command"])]
    new: Option<PathBuf>,
    #[command(flatten)]
    target: Target,
}

impl Snapshot {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let snapshot = session::visit(context, &self.target, async |visit, _| visit.snapshot().await)?;
        match &self.output {
            Some(path) => {
                write_snapshot(path, &snapshot)?;
                output::remark(&styled(
                    DIM,
                    &format!("Wrote {} to {}", counted(snapshot.len(), "item"), path.display()),
                ));
            }
            None => drop(output::json(&snapshot.to_text())),
        }
        Ok(Exit::Done)
    }
}

impl Diff {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let old = read_snapshot(&self.old)?;
        let new = match &self.new {
            Some(path) => read_snapshot(path)?,
            None if self.target.is_given() => {
                session::visit(context, &self.target, async |visit, _| visit.snapshot().await)?
            }
            None => {
                return Err(
                    Failure::usage("There is nothing to compare with").fix("Add a second snapshot, or a target.")
                );
            }
        };
        if !(old.tells_every_list() && new.tells_every_list()) {
            let lists: Vec<_> = old.lists_shared_with(&new).into_iter().map(|(_, member)| member).collect();
            if lists.is_empty() {
                return Err(Failure::usage("The two files list different kinds of item, so nothing can be compared")
                    .fix("Write both with `merak snapshot --output FILE`."));
            }
            output::remark(&styled(DIM, &format!("Only {} are compared: a file lists no more.", lists.join(" and "))));
        }
        let found = diff(&old, &new);
        if context.json {
            output::json(&serde_json::json!(found).to_string());
        } else {
            print(&found);
        }
        Ok(if found.breaking == 0 { Exit::Done } else { Exit::CheckFailed })
    }
}

pub fn print(found: &CatalogDiff) {
    if found.changes.is_empty() {
        output::line("No changes.");
        return;
    }
    found.changes.iter().for_each(print_change);
    let changes = counted(found.changes.len(), "change");
    output::line(&styled(BOLD, &format!("\n{changes}, {} breaking, {:+} tokens", found.breaking, found.tokens)));
}

fn print_change(change: &Change) {
    let one_line = |text: &str| excerpt(text.as_bytes(), 400);
    let sign = match change.change {
        ChangeKind::Added => '+',
        ChangeKind::Removed => '-',
        ChangeKind::Changed => '~',
    };
    let class = if change.breaking { styled(FAULT, "breaking  ") } else { styled(DIM, "compatible") };
    let (name, tokens) = (styled(ACCENT, &one_line(&change.name)), styled(DIM, &format!("{:+} tokens", change.tokens)));
    output::line(&format!("{class} {sign} {} {name} {}  {tokens}", change.kind, change.change));
    for detail in &change.details {
        let style = if detail.breaking { FAULT } else { PLAIN };
        output::line(&format!("{:13}{} {}", "", one_line(&detail.path), styled(style, &one_line(&detail.message))));
        for (sign, side) in [('-', &detail.before), ('+', &detail.after)] {
            if let Some(text) = side {
                output::line(&styled(DIM, &format!("{:15}{sign} {text}", "")));
            }
        }
    }
}
