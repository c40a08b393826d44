//! The calls on the timeline, by item: how many, how they went, and what their results cost.

use std::collections::HashMap;

use indexmap::IndexMap;
use merak_analysis::cost::{self, TokenBreakdown};
use merak_capture::{Query, Reader, Timeline};
use merak_engine::Result;
use merak_engine::catalog::ItemKind;
use merak_wire::{Record, RowKind, RowStatus};
use serde::Serialize;
use ts_rs::TS;

use crate::Workbench;
use crate::documents::DocumentRef;
use crate::priority::giving_way;
use crate::servers::ItemRef;

const LONGEST_TRACE: usize = 200;

/// A row's id with its time, since ids start afresh when another capture is shown.
type RowKey = (u32, i64);

/// What has been read from disk about each row.
#[derive(Default)]
pub struct Ledger {
    items: HashMap<RowKey, ItemRef>,
    tokens: HashMap<RowKey, Option<usize>>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ItemTraffic {
    item: ItemRef,
    calls: usize,
    pending: usize,
    failures: usize,
    last_failed: bool,
    /// Means over the calls that have ended.
    latency: f64,
    bytes: u64,
}

#[derive(Debug, Serialize, TS)]
pub struct Trace {
    /// The last of the calls, in order.
    steps: Vec<TraceStep>,
    calls: usize,
}

#[derive(Debug, Serialize, TS)]
pub struct TraceStep {
    item: ItemRef,
    failed: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct ResultsCost {
    item: ItemRef,
    color: usize,
    calls: usize,
    tokens: usize,
}

struct Call {
    row: u32,
    item: ItemRef,
    status: RowStatus,
    millis: f64,
    bytes: u64,
}

impl Workbench {
    pub(super) fn sky_traffic(&self) -> Result<Vec<ItemTraffic>> {
        let summarise = |(item, calls): (ItemRef, Vec<Call>)| {
            let ended: Vec<&Call> = calls.iter().filter(|call| call.status != RowStatus::Pending).collect();
            let divisor = ended.len().max(1);
            ItemTraffic {
                item,
                calls: calls.len(),
                pending: calls.len() - ended.len(),
                failures: ended.iter().filter(|call| call.status == RowStatus::Error).count(),
                last_failed: ended.last().is_some_and(|call| call.status == RowStatus::Error),
                latency: ended.iter().map(|call| call.millis).sum::<f64>() / divisor as f64,
                bytes: ended.iter().map(|call| call.bytes).sum::<u64>() / divisor as u64,
            }
        };
        Ok(self.calls_by_item()?.into_iter().map(summarise).collect())
    }

    pub(super) fn sky_trace(&self, filter: String, offset: usize, count: usize) -> Result<Trace> {
        let calls = self.calls_among(&filter, offset, count)?;
        let total = calls.len();
        let last = calls.into_iter().skip(total.saturating_sub(LONGEST_TRACE));
        let steps = last.map(|call| TraceStep { item: call.item, failed: call.status == RowStatus::Error });
        Ok(Trace { steps: steps.collect(), calls: total })
    }

    pub(super) fn results_cost(&self) -> Result<Vec<ResultsCost>> {
        let mut results = Vec::new();
        for (item, calls) in self.calls_by_item()? {
            let costs = calls.iter().filter_map(|call| self.row_cost(call.row).transpose());
            let costs = costs.collect::<Result<Vec<_>>>()?;
            if !costs.is_empty() {
                let color = self.color_of(&item.server);
                results.push(ResultsCost { item, color, calls: costs.len(), tokens: costs.iter().sum() });
            }
        }
        Ok(results)
    }

    pub(super) fn result_cost(&self, document: DocumentRef) -> Result<Option<TokenBreakdown>> {
        let text = &self.document(&document)?.text;
        Ok(giving_way(|| cost::breakdown(text)))
    }

    pub(super) fn row_cost(&self, id: u32) -> Result<Option<usize>> {
        let mut timelines = self.timelines.lock();
        let timeline = timelines.shown();
        let Some(((time, _), reader)) = timeline.facts(id).zip(timeline.reader(id)) else { return Ok(None) };
        if let Some(&known) = self.sky.ledger.lock().tokens.get(&(id, time)) {
            return Ok(known);
        }
        // An app's page goes to a frame, and never to the model.
        let row = timeline.row(id)?.filter(|row| !row.summary.target.starts_with("ui://"));
        let Some(seq) = row.and_then(|row| row.summary.reply) else { return Ok(None) };
        let capture = reader.path().to_owned();
        // Reading and counting a large reply takes long, and the timeline must not wait for it.
        drop(timelines);
        let count = |record: Record| cost::reply_tokens(&String::from_utf8_lossy(&record.payload()?));
        let tokens = giving_way(|| Result::Ok(Reader::open(&capture)?.record(seq)?.and_then(count)))?;
        self.sky.ledger.lock().tokens.insert((id, time), tokens);
        Ok(tokens)
    }

    fn calls_by_item(&self) -> Result<IndexMap<ItemRef, Vec<Call>>> {
        let methods: Vec<&str> = ItemKind::ALL.iter().map(|kind| kind.words().use_method).collect();
        let mut by_item: IndexMap<ItemRef, Vec<Call>> = IndexMap::new();
        for call in self.calls_among(&format!("method:{}", methods.join(",")), 0, usize::MAX)? {
            by_item.entry(call.item.clone()).or_default().push(call);
        }
        Ok(by_item)
    }

    /// The calls among `count` of the rows that match `filter`, from `offset` on.
    fn calls_among(&self, filter: &str, offset: usize, count: usize) -> Result<Vec<Call>> {
        let query = Query::parse(filter)?;
        let mut timelines = self.timelines.lock();
        let timeline = timelines.shown();
        self.catch_up(timeline);
        let rows: Vec<u32> = timeline.matches(&query)?.iter().skip(offset).take(count).copied().collect();
        rows.into_iter().filter_map(|row| self.call_at(timeline, row).transpose()).collect()
    }

    fn call_at(&self, timeline: &Timeline, row: u32) -> Result<Option<Call>> {
        let Some(((time, facts), reader)) = timeline.facts(row).zip(timeline.reader(row)) else { return Ok(None) };
        let kind =
            ItemKind::ALL.iter().find(|kind| facts.kind == RowKind::Request && kind.words().use_method == facts.method);
        let Some(&kind) = kind else { return Ok(None) };
        let known = self.sky.ledger.lock().items.get(&(row, time)).cloned();
        let item = match known {
            Some(item) => item,
            None => {
                let key = timeline.row(row)?.map(|row| row.summary.target).unwrap_or_default();
                let item = self.listed_as(ItemRef { server: reader.meta().server.clone(), kind, key });
                self.sky.ledger.lock().items.insert((row, time), item.clone());
                item
            }
        };
        Ok(Some(Call { row, item, status: facts.status, millis: facts.millis.unwrap_or(0.0), bytes: facts.bytes }))
    }

    /// A read of a URI that is not listed belongs to the most specific template that it fits.
    fn listed_as(&self, item: ItemRef) -> ItemRef {
        let (catalog, _) = self.offering(&item.server).unwrap_or_default();
        if item.kind != ItemKind::Resource || catalog.find(item.kind, &item.key).is_some() {
            return item;
        }
        let templates = catalog.listing(ItemKind::Template).items.iter().map(|template| &template.summary.key);
        match templates.filter(|template| fits(template, &item.key)).max_by_key(|template| template.len()) {
            Some(template) => ItemRef { kind: ItemKind::Template, key: template.clone(), ..item },
            None => item,
        }
    }
}

/// Whether a URI holds a template's literal parts, in order and from its start.
fn fits(template: &str, uri: &str) -> bool {
    let mut literals = template.split(['{', '}']).step_by(2);
    let rest = uri.strip_prefix(literals.next().unwrap_or_default());
    rest.and_then(|rest| literals.try_fold(rest, |rest, literal| Some(rest.split_once(literal)?.1))).is_some()
}
