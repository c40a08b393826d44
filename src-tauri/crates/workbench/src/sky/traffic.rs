//! The calls on the timeline, by item: how many, how they went, and what their results cost.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use merak_analysis::cost;
use merak_base::{Result, at_low_priority};
use merak_capture::{Query, Reader, Timeline, TimelineRow};
use merak_client::catalog::{Catalog, ItemKind};
use merak_operations::call::ItemRef;
use merak_wire::{Channel, Direction, Record, RowKind, RowStatus, RowSummary};
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

use crate::servers::Servers;
use crate::timelines::Timelines;

const LONGEST_TRACE: usize = 200;

/// A task may be polled for long, and its result comes last.
const MOST_STEPS_SEARCHED: usize = 10_000;

pub struct Traffic {
    pub(super) timelines: Arc<Timelines>,
    servers: Arc<Servers>,
    /// What has been read from disk about each request.
    requests: Mutex<HashMap<RowKey, Arc<Request>>>,
    /// By the reply's capture and record.
    tokens: Mutex<HashMap<(PathBuf, u64), Option<usize>>>,
}

/// A row's id with its time, since ids start afresh when another capture is shown.
type RowKey = (u32, i64);

/// What never changes about a row that uses an item.
struct Request {
    capture: Reader,
    /// The kind and key of the item, as it is listed.
    kind: ItemKind,
    key: String,
    /// It is what an app asked its host for, and not what the host then sent.
    is_on_bridge: bool,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ItemTraffic {
    item: ItemRef,
    calls: usize,
    pending: usize,
    /// Those that ran to their end. A cancelled one says nothing of how long it takes.
    ended: usize,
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

pub struct Call {
    pub row: u32,
    pub capture: Reader,
    pub item: ItemRef,
    pub status: RowStatus,
    pub millis: f64,
    bytes: u64,
}

impl Traffic {
    pub fn new(timelines: &Arc<Timelines>, servers: &Arc<Servers>) -> Self {
        Self {
            timelines: timelines.clone(),
            servers: servers.clone(),
            requests: Mutex::default(),
            tokens: Mutex::default(),
        }
    }

    pub fn by_item(&self) -> Result<Vec<ItemTraffic>> {
        let fuzzed = self.fuzzed_captures()?;
        let summarise = |(item, calls): (ItemRef, Vec<Call>)| {
            let has_ended = |call: &&Call| !matches!(call.status, RowStatus::Pending | RowStatus::Cancelled);
            let ended: Vec<&Call> = calls.iter().filter(has_ended).collect();
            // A tool is right to refuse what fuzzing sends it.
            let meant = || ended.iter().filter(|call| !fuzzed.contains(call.capture.path()));
            let divisor = ended.len().max(1);
            ItemTraffic {
                item,
                calls: calls.len(),
                pending: calls.iter().filter(|call| call.status == RowStatus::Pending).count(),
                ended: ended.len(),
                failures: meant().filter(|call| call.status == RowStatus::Error).count(),
                last_failed: meant().next_back().is_some_and(|call| call.status == RowStatus::Error),
                latency: ended.iter().map(|call| call.millis).sum::<f64>() / divisor as f64,
                bytes: ended.iter().map(|call| call.bytes).sum::<u64>() / divisor as u64,
            }
        };
        Ok(self.calls_by_item()?.into_iter().map(summarise).collect())
    }

    fn fuzzed_captures(&self) -> Result<HashSet<PathBuf>> {
        let notes = Query::parse(&format!("is:note method:{}", RowSummary::FUZZING_NOTE))?;
        let timeline = self.timelines.refreshed();
        Ok(timeline.matches(&notes)?.iter().filter_map(|&row| Some(timeline.reader(row)?.path().into())).collect())
    }

    pub fn trace(&self, filter: &str, offset: usize, count: usize) -> Result<Trace> {
        let calls = self.calls_among(filter, offset, count)?;
        let total = calls.len();
        let last = calls.into_iter().skip(total.saturating_sub(LONGEST_TRACE));
        let steps = last.map(|call| TraceStep { item: call.item, failed: call.status == RowStatus::Error });
        Ok(Trace { steps: steps.collect(), calls: total })
    }

    /// What the results of each charted server's run have handed to a model.
    pub fn results_cost(&self) -> Result<Vec<ResultsCost>> {
        let (charted, mut results) = (self.servers.charted(), Vec::new());
        for (item, mut calls) in self.calls_by_item()? {
            calls.retain(|call| charted.iter().any(|server| server.capture == call.capture.path()));
            let costs = calls.iter().filter_map(|call| self.row_cost(call.row).transpose());
            let costs = costs.collect::<Result<Vec<_>>>()?;
            if let Some(call) = calls.first().filter(|_| !costs.is_empty()) {
                let color = self.servers.color_of(&call.capture.meta().server_id);
                results.push(ResultsCost { item, color, calls: costs.len(), tokens: costs.iter().sum() });
            }
        }
        Ok(results)
    }

    /// The tokens that a row's result hands to a model. That of a task or of several rounds counts at its call.
    pub fn row_cost(&self, id: u32) -> Result<Option<usize>> {
        let timeline = self.timelines.shown();
        let Some((row, reader)) = timeline.row(id)?.zip(timeline.reader(id)) else { return Ok(None) };
        let is_step = timeline.with_facts(id, |_, facts| facts.is_step) == Some(true);
        if !self.reaches_model(&row.summary, is_step, &reader) {
            return Ok(None);
        }
        let own = self.reply_tokens(&reader, row.summary.reply)?;
        if own.is_some() || row.summary.steps == 0 {
            return Ok(own);
        }
        let replies = later_replies(&timeline, &row)?;
        replies.into_iter().take(3).find_map(|reply| self.reply_tokens(&reader, Some(reply)).transpose()).transpose()
    }

    /// An app's page goes to a frame, and so do the results of its calls and of the tools that only an app may call.
    fn reaches_model(&self, row: &RowSummary, is_step: bool, capture: &Reader) -> bool {
        let is_step = is_step && !row.method.ends_with("/list");
        let is_for_apps = || {
            let tool =
                ItemRef { server: self.servers.owner_of(capture), kind: ItemKind::Tool, key: row.target.clone() };
            self.servers.item(&tool).is_ok_and(|tool| !cost::is_visible_to_model(tool.raw.json().text()))
        };
        !(row.channel == Channel::App
            || is_step
            || row.target.starts_with("ui://")
            || (row.method == "tools/call" && is_for_apps()))
    }

    fn reply_tokens(&self, capture: &Reader, reply: Option<u64>) -> Result<Option<usize>> {
        let Some(seq) = reply else { return Ok(None) };
        let key = (capture.path().to_owned(), seq);
        if let Some(&known) = self.tokens.lock().get(&key) {
            return Ok(known);
        }
        let count = |record: Record| cost::reply_tokens(&String::from_utf8_lossy(&record.payload()?));
        let tokens = at_low_priority(|| Result::Ok(capture.record(seq)?.and_then(count)))?;
        self.tokens.lock().insert(key, tokens);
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

    /// The calls among `count` of the rows that match `filter`, from `offset` on. Each counts once: an app's as the
    /// host sent it, and one of several rounds by its first.
    pub fn calls_among(&self, filter: &str, offset: usize, count: usize) -> Result<Vec<Call>> {
        let (query, timeline) = (Query::parse(filter)?, self.timelines.refreshed());
        let (mut calls, mut asked_by_apps) = (Vec::new(), HashMap::<ItemRef, usize>::new());
        for &row in timeline.matches(&query)?.iter().skip(offset).take(count) {
            let facts = timeline.with_facts(row, |time, facts| {
                let is_used =
                    |kind: &&ItemKind| facts.kind == RowKind::Request && kind.words().use_method == facts.method;
                Some((
                    time,
                    *ItemKind::ALL.iter().find(is_used)?,
                    facts.is_step,
                    facts.status,
                    facts.millis,
                    facts.bytes,
                ))
            });
            let Some((time, kind, is_step, status, millis, bytes)) = facts.flatten() else { continue };
            let Some(request) = self.request(&timeline, (row, time), kind)? else { continue };
            let item = ItemRef {
                server: self.servers.owner_of(&request.capture),
                kind: request.kind,
                key: request.key.clone(),
            };
            let asked = asked_by_apps.entry(item.clone()).or_default();
            if request.is_on_bridge {
                *asked += 1;
            } else if !is_step || *asked > 0 {
                *asked -= usize::from(is_step);
                calls.push(Call {
                    row,
                    capture: request.capture.clone(),
                    item,
                    status,
                    millis: millis.unwrap_or(0.0),
                    bytes,
                });
            }
        }
        Ok(calls)
    }

    fn request(&self, timeline: &Timeline, row_key @ (row, _): RowKey, kind: ItemKind) -> Result<Option<Arc<Request>>> {
        if let Some(known) = self.requests.lock().get(&row_key) {
            return Ok(Some(known.clone()));
        }
        let Some((row, capture)) = timeline.row(row)?.zip(timeline.reader(row)) else { return Ok(None) };
        let (catalog, _) = self.servers.lists(&self.servers.owner_of(&capture)).unwrap_or_default();
        let (kind, key) = listed_as(&catalog, kind, row.summary.target);
        let request = Arc::new(Request { capture, kind, key, is_on_bridge: row.summary.channel == Channel::App });
        self.requests.lock().insert(row_key, request.clone());
        Ok(Some(request))
    }
}

/// The replies to the further rounds of a call and to the polls of its task, the last one first.
pub(super) fn later_replies(timeline: &Timeline, call: &TimelineRow) -> Result<Vec<u64>> {
    let goes_on = |step: &&RowSummary| {
        let is_round = (&step.method, &step.target) == (&call.summary.method, &call.summary.target);
        step.channel != Channel::App
            && step.direction == Direction::Out
            && (is_round || step.method.starts_with("tasks/"))
    };
    let steps = timeline.group(call, MOST_STEPS_SEARCHED)?;
    Ok(steps.iter().skip(1).map(|step| &step.summary).filter(goes_on).filter_map(|step| step.reply).rev().collect())
}

/// A read of a URI that is not listed belongs to the most specific template that it fits.
fn listed_as(catalog: &Catalog, kind: ItemKind, key: String) -> (ItemKind, String) {
    if kind != ItemKind::Resource || catalog.find(kind, &key).is_some() {
        return (kind, key);
    }
    let templates = catalog.listing(ItemKind::Template).items.iter().map(|template| &template.summary.key);
    match templates.filter(|template| fits(template, &key)).max_by_key(|template| template.len()) {
        Some(template) => (ItemKind::Template, template.clone()),
        None => (kind, key),
    }
}

/// Whether a URI holds a template's literal parts, in order and from its start.
fn fits(template: &str, uri: &str) -> bool {
    let mut literals = template.split(['{', '}']).step_by(2);
    let rest = uri.strip_prefix(literals.next().unwrap_or_default());
    rest.and_then(|rest| literals.try_fold(rest, |rest, literal| Some(rest.split_once(literal)?.1))).is_some()
}
