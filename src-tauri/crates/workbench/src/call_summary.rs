//! What the calls among the timeline's matching rows come to, for each tool, resource and prompt.

use indexmap::IndexMap;
use merak_base::Result;
use merak_operations::call::ItemRef;
use merak_wire::RowStatus;
use serde::Serialize;
use ts_rs::TS;

use crate::sky::Traffic;

/// Counting reads each result, so the tokens are those of an item's latest calls.
const MOST_RESULTS_COUNTED: usize = 200;

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CallSummary {
    item: ItemRef,
    server_name: String,
    calls: usize,
    errors: usize,
    /// In milliseconds, over the calls that have ended by themselves.
    median: Option<f64>,
    p95: Option<f64>,
    slowest: Option<f64>,
    /// The tokens in the results that were counted, and how many those are.
    tokens: usize,
    counted: usize,
}

/// The most called first.
pub fn summarise(traffic: &Traffic, filter: &str) -> Result<Vec<CallSummary>> {
    let mut by_item = IndexMap::<_, Vec<_>>::new();
    for call in traffic.calls_among(filter, 0, usize::MAX)? {
        by_item.entry(call.item.clone()).or_default().push(call);
    }
    let mut summaries = Vec::new();
    for (item, calls) in by_item {
        let ended = calls.iter().filter(|call| !matches!(call.status, RowStatus::Pending | RowStatus::Cancelled));
        let mut latencies: Vec<_> = ended.clone().map(|call| call.millis).collect();
        latencies.sort_by(f64::total_cmp);
        let at_rank =
            |percent: usize| latencies.get((latencies.len() * percent).div_ceil(100).saturating_sub(1)).copied();
        let costs = ended.rev().take(MOST_RESULTS_COUNTED).filter_map(|call| traffic.row_cost(call.row).transpose());
        let costs = costs.collect::<Result<Vec<_>>>()?;
        summaries.push(CallSummary {
            item,
            server_name: calls[0].capture.meta().title(),
            calls: calls.len(),
            errors: calls.iter().filter(|call| call.status == RowStatus::Error).count(),
            median: at_rank(50),
            p95: at_rank(95),
            slowest: at_rank(100),
            tokens: costs.iter().sum(),
            counted: costs.len(),
        });
    }
    summaries.sort_by_key(|summary| std::cmp::Reverse(summary.calls));
    Ok(summaries)
}
