//! `merak rank`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Args;
use merak_analysis::meaning::LikenessMethod;
use merak_analysis::ranking::{RankedTool, Ranking};
use merak_base::Result;
use merak_embeddings::Embedder;
use merak_flags::Target;
use merak_operations::rank::rank_tools;
use serde_json::json;

use crate::exit::Exit;
use crate::output::{self, ACCENT, DIM, PLAIN, WARNING, styled};
use crate::{Context, session};

const SHOWN: usize = 10;
const LONGEST_BAR: f32 = 24.0;
/// Fewer new texts than this are read before a remark would be.
const WORTH_A_REMARK: usize = 500;

#[derive(Args)]
pub struct Rank {
    /// What a user would say
    request: String,
    /// Prints every tool, and not only the first ten
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    target: Target,
}

/// Tells the thread that embeds to stop when it is dropped, or Ctrl-C would wait for thousands of tools.
struct Wanted(Arc<AtomicBool>);

impl Drop for Wanted {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Relaxed);
    }
}

impl Rank {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let embedder = Embedder::new(&context.home, || {});
        if embedder.is_installed() {
            // The model loads while the server starts. A failure shows again when it is used.
            let embedder = embedder.clone();
            std::thread::spawn(move || embedder.wake());
        }
        let ranking = session::visit(context, &self.target, async |visit, _| {
            let wanted = Wanted(Arc::new(AtomicBool::new(true)));
            let is_wanted = wanted.0.clone();
            let on_progress = move |done, total| {
                if done == 0 && total >= WORTH_A_REMARK {
                    output::remark(&styled(DIM, &format!("Reading {total} new texts, which is done once…")));
                }
                is_wanted.load(Ordering::Relaxed)
            };
            rank_tools(&visit.connection, embedder, self.request.clone(), on_progress).await
        })?;

        if context.json {
            let entry = |tool: &RankedTool| {
                let score = (f64::from(tool.score) * 1e4).round() / 1e4;
                json!({"name": tool.name, "score": score, "closeCall": tool.is_close_call})
            };
            let tools: Vec<_> = ranking.tools.iter().map(entry).collect();
            output::json(&json!({"tools": tools, "method": ranking.method}).to_string());
        } else {
            self.print(&ranking);
        }
        Ok(Exit::Done)
    }

    fn print(&self, Ranking { method, tools, is_faint }: &Ranking) {
        let shown = tools.iter().enumerate().filter(|(place, tool)| self.all || (*place < SHOWN && tool.score > 0.0));
        let row = |(_, tool): (usize, &RankedTool)| {
            let bar = "■".repeat((tool.score * LONGEST_BAR).round() as usize);
            let remark = if tool.is_close_call { "close call" } else { "" };
            [(ACCENT, tool.name.clone()), (PLAIN, format!("{:.2}", tool.score)), (DIM, bar), (WARNING, remark.into())]
        };
        let rows: Vec<_> = shown.map(row).collect();
        if !rows.is_empty() {
            output::table(["TOOL", "SCORE", "", ""], rows);
        }
        if *is_faint {
            output::line(if tools.is_empty() {
                "The server offers a model no tool."
            } else {
                "No tool is much like this request."
            });
        }
        output::line(&styled(
            DIM,
            &format!("This is likeness by {method}, and no model's choice. `merak chat` asks a model."),
        ));
        if *method == LikenessMethod::Words {
            output::line(&styled(DIM, "`merak embeddings install` would let it rank by meaning."));
        }
    }
}
