//! What a server's tools cost a model's context.

use merak_analysis::cost::{DefinitionCost, tool_cost};
use merak_base::Result;
use merak_client::Connection;
use merak_client::catalog::ItemKind;

use crate::call::whole_list;

pub struct ToolCosts {
    /// By name, the costliest first.
    pub tools: Vec<(String, DefinitionCost)>,
    pub total: usize,
}

/// A list that broke off fails, since its total would pass a limit that the whole list fails.
pub async fn tool_costs(connection: &Connection) -> Result<ToolCosts> {
    let listed = whole_list(connection, ItemKind::Tool).await?;
    let mut tools: Vec<_> =
        listed.iter().map(|tool| (tool.summary.key.clone(), tool_cost(tool.raw.json().text()))).collect();
    tools.sort_by_key(|(_, cost)| std::cmp::Reverse(cost.tokens));
    Ok(ToolCosts { total: tools.iter().map(|(_, cost)| cost.tokens).sum(), tools })
}
