//! One loading of an app, and the tool call that it shows.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use merak_engine::catalog::{Item, ItemKind};
use merak_engine::{Capability, Connection, Control, Reply, Result};
use merak_wire::json::JsonBuf;
use merak_wire::{Finding, Json};
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

use super::bridge::Requests;
use super::diagnosis;
use super::page::{self, Page};
use super::sandbox::Site;
use super::told::Told;
use crate::servers::ItemRef;

/// The rest are on the timeline as the messages that would have caused them.
const FINDINGS_PER_RULE: usize = 12;

/// Numbers calls and runs alike, in the order in which they begin.
fn next_id() -> u32 {
    static LAST: AtomicU32 = AtomicU32::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

pub struct ToolCall {
    id: u32,
    pub item: ItemRef,
    /// The only server that the app can reach, whichever takes its name later.
    pub connection: Arc<Connection>,
    pub tool: Item,
    pub uri: String,
    pub arguments: JsonBuf,
    pub view_state: Mutex<Option<String>>,
    control: Arc<Control>,
    outcome: OnceLock<AppOutcome>,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum AppOutcome {
    Result(String),
    /// The reason why no result will come.
    Cancelled(String),
}

/// What the host hands to an app, as JSON texts.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AppInput {
    tool: String,
    arguments: String,
    outcome: Option<AppOutcome>,
    view_state: Option<String>,
}

impl ToolCall {
    /// Nothing unless the item is a tool with an app.
    pub fn of(connection: &Arc<Connection>, item: &ItemRef, given: Json<'_>, control: &Arc<Control>) -> Option<Self> {
        let may_open = item.kind == ItemKind::Tool && connection.offers(Capability::Apps);
        let tool = connection.catalog().find(item.kind, &item.key).filter(|_| may_open)?.clone();
        Some(Self {
            uri: tool.summary.app_uri.clone()?,
            id: next_id(),
            item: item.clone(),
            connection: connection.clone(),
            tool,
            arguments: given.to_buf(),
            view_state: Mutex::default(),
            control: control.clone(),
            outcome: OnceLock::new(),
        })
    }

    pub fn settle(&self, outcome: &Result<Reply>) {
        let result = outcome.as_ref().map_err(Clone::clone).and_then(Reply::result);
        self.outcome.get_or_init(|| match result {
            Ok(result) => AppOutcome::Result(result.text().into()),
            Err(failure) => AppOutcome::Cancelled(failure.message),
        });
    }

    /// The record of the call, under which its app's messages stand.
    pub fn seq(&self) -> Option<u64> {
        self.control.seq()
    }

    pub fn input(&self) -> AppInput {
        AppInput {
            tool: self.tool.raw.json().text().into(),
            arguments: self.arguments.json().text().into(),
            outcome: self.outcome.get().cloned(),
            view_state: self.view_state.lock().clone(),
        }
    }
}

merak_wire::named_enum! {
    /// What an app's start is waiting for.
    AppStep {
        Resource = "resource",
        Frame = "frame",
        Initialize = "initialize",
        Initialized = "initialized",
        Result = "result",
        Done = "done",
    }
}

pub struct Run {
    pub id: u32,
    pub call: Arc<ToolCall>,
    pub site: Site,
    pub state: Mutex<RunState>,
}

pub struct RunState {
    /// Absent while it loads, and when it is broken or stopped.
    page: Option<Arc<Page>>,
    is_halted: bool,
    is_replaced: bool,
    findings: Vec<Finding>,
    pub step: AppStep,
    pub requests: Requests,
    pub told: Told,
}

impl RunState {
    pub fn stop_waiting(&mut self) {
        self.findings.retain(|finding| !diagnosis::is_about_waiting(finding));
    }
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AppView {
    id: u32,
    /// Stays the same across reloads, and grows with each new call.
    call: u32,
    item: ItemRef,
    uri: String,
    step: AppStep,
    /// It could not be loaded, or was stopped.
    halted: bool,
    /// The call has its result, or never will.
    settled: bool,
    frame: Option<AppFrame>,
    findings: Vec<Finding>,
    told: Told,
}

#[derive(Debug, Serialize, TS)]
pub struct AppFrame {
    url: String,
    origin: String,
    policy: String,
    /// The resource's `_meta.ui`, and what of it is granted, as JSON.
    meta: String,
    granted: String,
}

impl Run {
    /// Takes the place of `earlier` and keeps its origin, so that the app finds its storage again.
    pub fn new(call: Arc<ToolCall>, earlier: Option<&Self>) -> Self {
        if let Some(earlier) = earlier {
            earlier.state.lock().is_replaced = true;
        }
        let (page, is_halted, is_replaced, findings, requests, told) = Default::default();
        let state = RunState { page, is_halted, is_replaced, findings, step: AppStep::Resource, requests, told };
        let site = earlier.map_or_else(Site::unguessable, |earlier| earlier.site.clone());
        Self { id: next_id(), call, site, state: Mutex::new(state) }
    }

    pub async fn load(&self) {
        match page::read(&self.call).await {
            Ok((page, remarks)) => {
                remarks.into_iter().for_each(|remark| self.report(None, remark));
                self.state.lock().page = Some(Arc::new(page));
                self.reach(AppStep::Frame);
            }
            Err(finding) => self.stop(finding),
        }
    }

    pub fn page(&self) -> Option<Arc<Page>> {
        self.state.lock().page.clone()
    }

    pub fn is_replaced(&self) -> bool {
        self.state.lock().is_replaced
    }

    pub fn reach(&self, step: AppStep) {
        let mut state = self.state.lock();
        if step > state.step {
            state.step = step;
            state.stop_waiting();
        }
    }

    pub fn stop(&self, why: Finding) {
        self.report(None, why);
        let mut state = self.state.lock();
        (state.page, state.is_halted) = (None, true);
        state.requests = Requests::default();
    }

    pub fn report(&self, about: Option<u64>, mut finding: Finding) {
        finding.message = self.call.connection.mask(&finding.message);
        let findings = &mut self.state.lock().findings;
        let of_rule = findings.iter().filter(|known| known.rule == finding.rule).count();
        if of_rule < FINDINGS_PER_RULE && !findings.contains(&finding) {
            findings.push(finding.clone());
            self.call.connection.report(about, finding);
        }
    }

    pub fn view(&self, port: Option<u16>) -> AppView {
        let state = self.state.lock();
        let frame = state.page.as_ref().zip(port).map(|(page, port)| AppFrame {
            url: self.site.guard_origin(port),
            origin: self.site.app_origin(port),
            policy: page.policy.header(),
            meta: page.meta.json().text().into(),
            granted: page.granted().to_string(),
        });
        AppView {
            id: self.id,
            call: self.call.id,
            item: self.call.item.clone(),
            uri: self.call.uri.clone(),
            step: state.step,
            halted: state.is_halted,
            settled: self.call.outcome.get().is_some(),
            frame,
            findings: state.findings.clone(),
            told: state.told.clone(),
        }
    }
}
