//! `merak cost`.

use clap::Args;
use merak_analysis::cost::{DefinitionCost, TOKENIZER};
use merak_base::Result;
use merak_flags::Target;
use merak_operations::cost::{ToolCosts, tool_costs};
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
        let ToolCosts { tools, total } =
            session::visit(context, &self.target, async |visit, _| tool_costs(&visit.connection).await)?;

        if context.json {
            let entry = |(name, cost): &(String, DefinitionCost)| json!({"name": name, "tokens": cost.tokens, "description": cost.description, "schema": cost.schema});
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
fn print_table(tools: &[(String, DefinitionCost)], total: usize) {
    if let Some((_, most)) = tools.first() {
        let row = |(name, cost): &(String, DefinitionCost)| {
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
