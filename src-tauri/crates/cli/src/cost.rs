//! `merak cost`.

use clap::Args;
use merak_api::Target;
use merak_api::analysis::cost::{DefinitionCost, TOKENIZER, tool_cost};
use merak_api::engine::Result;
use merak_api::engine::catalog::ItemKind;
use serde_json::json;

use crate::exit::Exit;
use crate::output::{self, ACCENT, BOLD, DIM, FAULT, PLAIN, styled};
use crate::{Context, session};

const LONGEST_BAR: usize = 24;

#[derive(Args)]
pub struct Cost {
    /// Exit with 6 if the tools cost more than this in all
    #[arg(long, value_name = "N")]
    max_tokens: Option<usize>,
    #[command(flatten)]
    target: Target,
}

impl Cost {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let listing =
            session::visit(context, &self.target, async |visit, _| visit.connection.list(ItemKind::Tool).await)?;
        // The total of half a list would pass a limit that the whole list fails.
        listing.failure.clone().map_or(Ok(()), Err)?;
        let mut tools: Vec<_> =
            listing.items.iter().map(|tool| (&*tool.summary.key, tool_cost(tool.raw.json().text()))).collect();
        tools.sort_by_key(|(_, cost)| std::cmp::Reverse(cost.tokens));
        let total: usize = tools.iter().map(|(_, cost)| cost.tokens).sum();

        if context.json {
            let entry = |(name, cost): &(&str, DefinitionCost)| json!({"name": name, "tokens": cost.tokens, "description": cost.description, "schema": cost.schema});
            let tools: Vec<_> = tools.iter().map(entry).collect();
            output::json(&json!({"total": total, "tokenizer": TOKENIZER, "tools": tools}).to_string());
        } else {
            print_table(&tools, total);
        }
        let Some(limit) = self.max_tokens.filter(|&limit| total > limit) else { return Ok(Exit::Done) };
        let excess = total - limit;
        output::remark(&format!("{} {total} tokens is {excess} over the limit of {limit}", styled(FAULT, "error:")));
        Ok(Exit::CheckFailed)
    }
}

/// `tools` are the costliest first.
fn print_table(tools: &[(&str, DefinitionCost)], total: usize) {
    if let Some((_, most)) = tools.first() {
        let row = |&(name, cost): &(&str, DefinitionCost)| {
            let bar = "■".repeat((cost.tokens * LONGEST_BAR).div_ceil(most.tokens.max(1)));
            let [tokens, description, schema] = [cost.tokens, cost.description, cost.schema].map(|n| n.to_string());
            [(ACCENT, name.to_owned()), (PLAIN, tokens), (DIM, description), (DIM, schema), (DIM, bar)]
        };
        output::table(["TOOL", "TOKENS", "DESCRIPTION", "SCHEMA", ""], tools.iter().map(row));
    }
    let count = if tools.len() == 1 { "1 tool".to_owned() } else { format!("{} tools", tools.len()) };
    let caveat = styled(DIM, &format!("({TOKENIZER}; other models count differently)"));
    output::line(&format!("{} in {count} {caveat}", styled(BOLD, &format!("{total} tokens"))));
}
