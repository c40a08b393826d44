//! One loading of an app, in one frame.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use merak_wire::{Finding, Json, Note};
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

use super::bridge::Requests;
use super::call::{AppCall, AppInput, FedState, next_id};
use super::console::{Console, ConsoleLevel, ConsoleLine, ConsoleTally};
use super::findings::AppFindings;
use super::model_input::ModelInput;
use super::page::{Page, Reading};
use super::sandbox::Site;
use super::shared_replies::SharedReplies;
use crate::call::ItemRef;

const MOST_COPIES: usize = 3;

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

pub struct AppLoad {
    pub id: u32,
    /// The id of the open app, which all its loads share.
    pub app: u32,
    pub call: Arc<AppCall>,
    pub fed: Option<FedState>,
    copy: Option<CopyLabel>,
    pub(super) site: Site,
    pub(super) shared: Arc<SharedWithCopies>,
    pub(super) state: Mutex<LoadState>,
}

/// Marks a load that stands beside another, to show the same call in another theme or size.
struct CopyLabel {
    name: String,
    /// A note, under which its messages stand. Under the call, their ids would clash with the original's.
    seq: u64,
}

pub struct SharedWithCopies {
    pub findings: Arc<AppFindings>,
    pub replies: SharedReplies,
    console: Mutex<Console>,
}

pub struct LoadState {
    /// Absent while it loads, and when it is broken or stopped.
    page: Option<Arc<Page>>,
    is_halted: bool,
    is_replaced: bool,
    has_been_framed: bool,
    copies: Vec<Arc<AppLoad>>,
    pub step: AppStep,
    pub requests: Requests,
    pub model_input: ModelInput,
    pub has_told_size: bool,
    /// It has had its time to start, and has been judged.
    pub is_judged: bool,
    /// The user's last click or key in it.
    pub touched_at: Option<Instant>,
    /// The user has not opened it, so it may write only after a click in it.
    pub is_unasked: bool,
    /// What the user has let it call without that click.
    pub allowed_tools: HashSet<String>,
}

impl LoadState {
    fn of(page: Option<Arc<Page>>) -> Mutex<Self> {
        Mutex::new(Self {
            step: if page.is_some() { AppStep::Frame } else { AppStep::Resource },
            page,
            is_halted: false,
            is_replaced: false,
            has_been_framed: false,
            copies: Vec::new(),
            requests: Requests::default(),
            model_input: ModelInput::default(),
            has_told_size: false,
            is_judged: false,
            touched_at: None,
            is_unasked: false,
            allowed_tools: HashSet::new(),
        })
    }
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AppView {
    id: u32,
    /// Another with each reload.
    load: u32,
    /// Stays the same across reloads, and grows with each new call.
    call: u32,
    is_in_chat: bool,
    /// Its call was made by a save or a model.
    is_unasked: bool,
    item: ItemRef,
    uri: String,
    step: AppStep,
    /// It could not be loaded, or was stopped.
    halted: bool,
    /// The call has its result, or never will.
    settled: bool,
    /// The name of the state that it was given in place of its call's.
    fed: Option<String>,
    frame: Option<AppFrame>,
    copies: Vec<AppCopy>,
    findings: Vec<Finding>,
    console: ConsoleTally,
    model_input: ModelInput,
}

#[derive(Debug, Serialize, TS)]
pub struct AppCopy {
    name: String,
    load: u32,
    step: AppStep,
    frame: AppFrame,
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

impl AppLoad {
    /// Takes the place of `earlier` and keeps its origin, so that the app finds its storage again.
    pub fn new(call: Arc<AppCall>, fed: Option<FedState>, earlier: Option<&Self>) -> Self {
        if let Some(earlier) = earlier {
            earlier.state.lock().is_replaced = true;
            // What has not been mended is found again.
            earlier.shared.findings.retract_all();
        }
        let findings = Arc::new(AppFindings::new(&call));
        let shared = SharedWithCopies { findings, replies: SharedReplies::default(), console: Mutex::default() };
        Self {
            app: earlier.map_or_else(next_id, |earlier| earlier.app),
            id: next_id(),
            call,
            fed,
            copy: None,
            site: earlier.map_or_else(Site::unguessable, |earlier| earlier.site.clone()),
            shared: Arc::new(shared),
            state: LoadState::of(None),
        }
    }

    /// Keeps or makes a copy of each name, and ends the others. Each has an origin of its own, as on another device.
    pub(super) fn set_copies(&self, names: &[String]) {
        let Some(page) = self.page().filter(|_| !self.is_copy()) else { return };
        let make = |name: &String| {
            let message = format!("The app of {} side by side: {name}", self.call.item.key);
            let seq = self.call.connection.note(None, Note { message, ..Note::default() });
            Arc::new(Self {
                id: next_id(),
                app: self.app,
                call: self.call.clone(),
                fed: self.fed.clone(),
                copy: Some(CopyLabel { name: name.clone(), seq }),
                site: Site::unguessable(),
                shared: self.shared.clone(),
                state: LoadState::of(Some(page.clone())),
            })
        };
        let copies = &mut self.state.lock().copies;
        let kept = |name: &String| copies.iter().find(|copy| copy.copy_name() == Some(name)).cloned();
        *copies = names.iter().take(MOST_COPIES).map(|name| kept(name).unwrap_or_else(|| make(name))).collect();
    }

    pub(super) fn with_copies(self: &Arc<Self>) -> Vec<Arc<Self>> {
        std::iter::once(self).chain(&self.state.lock().copies).cloned().collect()
    }

    fn copy_name(&self) -> Option<&String> {
        self.copy.as_ref().map(|copy| &copy.name)
    }

    pub(super) fn is_copy(&self) -> bool {
        self.copy.is_some()
    }

    /// The record under which its messages stand.
    pub(super) fn parent_record(&self) -> Option<u64> {
        self.copy.as_ref().map(|copy| copy.seq).or(self.call.seq())
    }

    pub fn input(&self) -> AppInput {
        self.fed.iter().fold(self.call.input(), |real, fed| fed.replacing(real))
    }

    /// A copy's state, or that of a made-up result, would overwrite what the real app has kept.
    pub fn keep_state(&self, state: String) {
        if !self.is_copy() && self.fed.is_none() {
            *self.call.view_state.lock() = Some(state);
        }
    }

    pub(super) fn take_page(&self, reading: Reading) {
        match reading {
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

    /// A second frame means that the window's page was loaded again. The app then starts anew, and nobody asked it to.
    pub(super) fn note_frame(&self) {
        let mut state = self.state.lock();
        if std::mem::replace(&mut state.has_been_framed, true) {
            (state.is_unasked, state.touched_at) = (true, None);
            state.allowed_tools.clear();
        }
    }

    pub fn is_replaced(&self) -> bool {
        self.state.lock().is_replaced
    }

    pub(super) fn could_not_load(&self) -> bool {
        let state = self.state.lock();
        state.is_halted && state.step == AppStep::Resource
    }

    pub fn reach(&self, step: AppStep) {
        let mut state = self.state.lock();
        if step > state.step {
            (state.step, state.is_judged) = (step, false);
            self.shared.findings.stop_waiting_for(self.id);
        }
    }

    pub fn stop(&self, why: Finding) {
        self.report(None, why);
        let mut state = self.state.lock();
        (state.page, state.is_halted) = (None, true);
        state.requests = Requests::default();
        state.copies.clear();
    }

    pub fn report(&self, about: Option<u64>, finding: Finding) {
        self.shared.findings.add(self.id, about, finding);
    }

    /// Copies would mostly repeat the original, so only their errors are kept.
    pub(super) fn note_on_console(&self, method: &str, params: Json<'_>) {
        let line = ConsoleLine::of(method, params, self.copy_name(), &|text| self.call.connection.mask(text));
        if let Some(line) = line.filter(|line| !self.is_copy() || line.level == ConsoleLevel::Error) {
            self.shared.console.lock().push(line);
        }
    }

    pub fn console(&self) -> Vec<ConsoleLine> {
        self.shared.console.lock().lines()
    }

    fn frame(&self, port: Option<u16>) -> Option<AppFrame> {
        self.page().zip(port).map(|(page, port)| AppFrame {
            url: self.site.guard_origin(port),
            origin: self.site.app_origin(port),
            policy: page.policy.header(),
            meta: page.meta.json().text().into(),
            granted: page.granted().to_string(),
        })
    }

    pub fn view(&self, port: Option<u16>) -> AppView {
        let view_of_copy = |copy: &Arc<Self>| {
            let step = copy.state.lock().step;
            Some(AppCopy { name: copy.copy_name()?.clone(), load: copy.id, step, frame: copy.frame(port)? })
        };
        let frame = self.frame(port);
        let state = self.state.lock();
        AppView {
            id: self.app,
            load: self.id,
            call: self.call.id,
            is_unasked: self.call.is_unasked,
            is_in_chat: self.call.is_in_chat(),
            item: self.call.item.clone(),
            uri: self.call.uri.clone(),
            step: state.step,
            halted: state.is_halted,
            settled: self.call.is_settled(),
            fed: self.fed.as_ref().map(|fed| fed.name.clone()),
            frame,
            copies: state.copies.iter().filter_map(view_of_copy).collect(),
            findings: self.shared.findings.list(),
            console: self.shared.console.lock().tally,
            model_input: state.model_input.clone(),
        }
    }
}
