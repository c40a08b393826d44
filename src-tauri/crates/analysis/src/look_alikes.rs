//! Tools that a model could take for one another.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use ts_rs::TS;

use crate::likeness::Likeness;
use crate::{Item, StarKind};

const CONFUSABLE: f32 = 0.7;
const MOST_LISTED: usize = 100;
/// Comparisons to spend in all. Catalogs of a few hundred tools have every pair compared.
const COMPARISONS: usize = 1_000_000;

#[derive(Debug, Clone, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct LookAlikes {
    /// Each tool with its closest double, the most alike first.
    pub pairs: Vec<LookAlike>,
    pub more_pairs: usize,
    pub equal_names: Vec<EqualName>,
    pub more_equal_names: usize,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct LookAlike {
    pub tools: [ToolName; 2],
    pub likeness: f32,
    pub words: Vec<String>,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct ToolName {
    pub server: String,
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct EqualName {
    pub name: String,
    pub servers: Vec<String>,
}

pub fn look_alikes(items: &[&Item]) -> LookAlikes {
    let mut tools: Vec<&Item> = items.iter().copied().filter(|item| item.kind == StarKind::Tool).collect();
    tools.sort_by_key(|tool| tool.identity());
    let likeness = Likeness::new(&tools);

    let mut closest = BTreeMap::new();
    for (a, candidates) in likeness.candidates((COMPARISONS / tools.len().max(1)).max(32)).enumerate() {
        let others = candidates.into_iter().filter(|&b| tools[a].key != tools[b].key);
        let best = others.map(|b| (b, likeness.between(a, b))).max_by(|x, y| x.1.total_cmp(&y.1));
        if let Some((b, score)) = best.filter(|(_, score)| *score >= CONFUSABLE) {
            closest.insert((a.min(b), a.max(b)), score);
        }
    }
    let mut closest: Vec<_> = closest.into_iter().collect();
    closest.sort_by(|x, y| y.1.total_cmp(&x.1));
    let name = |tool: usize| ToolName { server: tools[tool].server.clone(), name: tools[tool].key.clone() };
    let pair = |&((a, b), score): &((usize, usize), f32)| LookAlike {
        tools: [name(a), name(b)],
        likeness: score,
        words: likeness.shared_words(a, b),
    };

    let mut servers_by_name: BTreeMap<&str, BTreeSet<&String>> = BTreeMap::new();
    for tool in &tools {
        servers_by_name.entry(&tool.key).or_default().insert(&tool.server);
    }
    servers_by_name.retain(|_, servers| servers.len() > 1);

    LookAlikes {
        pairs: closest.iter().take(MOST_LISTED).map(pair).collect(),
        more_pairs: closest.len().saturating_sub(MOST_LISTED),
        more_equal_names: servers_by_name.len().saturating_sub(MOST_LISTED),
        equal_names: servers_by_name
            .into_iter()
            .take(MOST_LISTED)
            .map(|(name, servers)| EqualName { name: name.to_owned(), servers: servers.into_iter().cloned().collect() })
            .collect(),
    }
}
