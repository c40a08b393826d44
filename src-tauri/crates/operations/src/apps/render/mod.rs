//! Calling a tool and drawing its app as a picture, with no window.
//!
//! The app is hosted here, on the caller's connection. `merak-desktop draw` only lends its webview: the page in it
//! runs the same bridge as the window's, and its commands come here through a pipe.

mod drawer;

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use merak_analysis::findings::{rule_named, rules};
use merak_base::{Failure, FailureCode, Result};
use merak_client::Control;
use merak_client::catalog::ItemKind;
use merak_wire::text::clip;
use merak_wire::{Finding, Json};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use self::drawer::Drawer;
pub use self::drawer::desktop_program;
use super::load::AppStep;
use super::{AppCall, AppHost, AppLoad, BridgeMessage, ConsoleLine, diagnosis, page};
use crate::Visit;
use crate::call::{Call, ItemRef, may_write, whole_list};
use crate::late_ending::is_ending;

const WIDTHS: std::ops::RangeInclusive<u64> = 200..=4000;
/// For the webview to start and the app to settle.
const TIME_LIMIT: Duration = Duration::from_secs(45);
/// For the app's own requests, once it has otherwise settled.
const LONGEST_WAIT_FOR_REPLIES: Duration = Duration::from_secs(10);
/// For the app to draw a late reply, and for the probe to measure that.
const AFTER_LATE_REPLY: Duration = Duration::from_secs(2);
const GLANCE: Duration = Duration::from_millis(50);

merak_wire::named_enum! {
    Theme {
        Light = "light",
        Dark = "dark",
    }
}

merak_wire::named_enum! {
    /// The keys of `ui/src/widgets/app/hosts.json`.
    EmulatedHost {
        Merak = "merak",
        Claude = "claude",
        ChatGpt = "chatgpt",
        VsCode = "vscode",
        Specification = "specification",
    }
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct RenderOptions {
    pub theme: Theme,
    /// In CSS pixels. Without one, the host's own.
    pub width: Option<u64>,
    pub host: EmulatedHost,
    /// The app may call tools that write, although its own tool only reads.
    #[serde(skip)]
    pub has_consent: bool,
}

impl RenderOptions {
    pub fn checked(self) -> Result<Self> {
        match self.width.filter(|width| !WIDTHS.contains(width)) {
            Some(_) => Err(Failure::usage(format!("The width must be {} to {} px", WIDTHS.start(), WIDTHS.end()))),
            None => Ok(self),
        }
    }
}

pub struct Rendering {
    /// None if the app could not be loaded, or froze. A finding then says so.
    pub picture: Option<Picture>,
    /// The worst first, and without those that the server's profile mutes.
    pub findings: Vec<Finding>,
    pub console: Vec<ConsoleLine>,
    pub is_tool_error: bool,
}

pub struct Picture {
    pub png: Vec<u8>,
    pub width: u32,
    pub height: u32,
}

/// What the drawer asks. The commands that start with `app_` are the window's own.
#[derive(Deserialize)]
#[serde(tag = "command", content = "input", rename_all = "snake_case")]
enum Command {
    AppRecord { messages: Vec<BridgeMessage> },
    AppAsk { request: String },
    AppKeepState { state: String },
    MayFrame { url: String },
    RenderJob {},
    RenderSettled {},
    RenderFailed { message: String },
    RenderPicture { png: String, width: u32, height: u32 },
}

/// The tool is called only once it is known to have an app, and this machine to have the means of drawing.
pub async fn render(visit: &Visit, call: &Call, options: RenderOptions, control: Arc<Control>) -> Result<Rendering> {
    let (options, app_call) = (options.checked()?, app_call(visit, call, options, &control).await?);
    let host = AppHost::new(|| {});
    let (frame_source, serving) = host.clone().listen().await?;
    let _serving = AbortOnDropHandle::new(tokio::spawn(serving));
    let mut drawer = Drawer::start(&frame_source).await?;
    let rendering = async {
        let reply = call.make(&visit.connection, control).await?;
        app_call.settle_with_result(reply.result()?.text().into());
        host.open(app_call, None).await;
        let load = host.current().pop().ok_or_else(|| Failure::internal("The app did not open"))?;
        let picture = if load.page().is_some() { draw(&mut drawer, &host, &load, options).await? } else { None };
        let mut findings = load.shared.findings.list();
        if let Some(ending) = visit.connection.failure_if_leaving().await.filter(is_ending) {
            let message = visit.connection.mask(&format!("The server ended while its app ran. {ending}"));
            findings.extend(rule_named("server-crash").map(|rule| rule.finding(message)));
        }
        findings.retain(|finding| !visit.server.profile.muted_rules.contains(&finding.rule));
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        Ok(Rendering { picture, findings, console: load.console(), is_tool_error: reply.is_tool_error() })
    };
    let rendering = rendering.await;
    drawer.end().await;
    rendering
}

async fn app_call(visit: &Visit, call: &Call, options: RenderOptions, control: &Arc<Control>) -> Result<Arc<AppCall>> {
    let mut with_apps = whole_list(&visit.connection, ItemKind::Tool).await?;
    with_apps.retain(|tool| page::uri_of(tool).is_some());
    let Some(tool) = with_apps.iter().find(|tool| tool.summary.key == call.key) else {
        let names = with_apps.iter().map(|tool| tool.summary.key.as_str()).collect::<Vec<_>>().join(", ");
        let fix = match names.as_str() {
            "" => "None of its tools names one in _meta.ui.resourceUri.".into(),
            names => format!("These have one: {}.", clip(names, 500)),
        };
        return Err(Failure::not_found(format!("The server lists no tool {:?} with an app", call.key)).fix(fix));
    };
    // Whoever names a tool that may write has agreed to writing.
    let is_unasked = !options.has_consent && !may_write(tool);
    // A resource may declare its origins in the list, and not with its contents.
    visit.connection.list(ItemKind::Resource).await?;
    let item = ItemRef { server: visit.server.id.clone(), kind: ItemKind::Tool, key: call.key.clone() };
    let app_call = AppCall::of(&visit.connection, &item, call.filled(&visit.connection)?.0.json(), control);
    app_call.map(|app_call| Arc::new(app_call.unasked_if(is_unasked))).ok_or_else(|| {
        Failure::usage("This connection does not declare that it can show apps").fix("Leave out --without apps.")
    })
}

async fn draw(
    drawer: &mut Drawer,
    host: &Arc<AppHost>,
    load: &Arc<AppLoad>,
    options: RenderOptions,
) -> Result<Option<Picture>> {
    let answering = async {
        loop {
            let (id, command) = drawer.next_command().await?;
            match command {
                Ok(Command::RenderPicture { png, width, height }) => {
                    return Ok(Picture { png: BASE64_STANDARD.decode(png).map_err(Failure::internal)?, width, height });
                }
                Ok(Command::RenderFailed { message }) => return Err(Failure::internal(message)),
                Ok(command) => drawer.answer(id, answer(command, host.clone(), load.clone(), options)),
                Err(failure) => drawer.answer(id, async { Err(failure) }),
            }
        }
    };
    if let Ok(picture) = timeout(TIME_LIMIT, answering).await {
        return picture.map(Some);
    }
    let seconds = TIME_LIMIT.as_secs();
    if load.state.lock().step <= AppStep::Frame {
        return Err(Failure::new(FailureCode::TimedOut, format!("The webview did not load the app in {seconds} s")));
    }
    let message = format!("The app kept its page too busy to be drawn in {seconds} s");
    load.stop(diagnosis::finding(&rules::APP_FROZE, message, "Look for a loop that never ends."));
    Ok(None)
}

async fn answer(command: Command, host: Arc<AppHost>, load: Arc<AppLoad>, options: RenderOptions) -> Result<Value> {
    match command {
        Command::AppAsk { request } => return Ok(ask_server(&load, &request).await?.into()),
        Command::MayFrame { url } => return Ok(Url::parse(&url).is_ok_and(|url| host.may_frame(&url)).into()),
        Command::RenderJob {} => {
            return Ok(json!({ "app": host.views().pop(), "input": load.input(), "options": options }));
        }
        Command::AppRecord { messages } => load.record(messages),
        Command::AppKeepState { state } => load.keep_state(state),
        Command::RenderSettled {} => until_settled(&load).await,
        Command::RenderFailed { .. } | Command::RenderPicture { .. } => {}
    }
    Ok(Value::Null)
}

/// Nobody is there to allow a call, so the finding says what the app went without.
async fn ask_server(load: &AppLoad, request: &str) -> Result<String> {
    let answer = load.ask_server(request).await?;
    if let Some(tool) = Json::leading(&answer).and_then(|answer| answer.at(&["needsConsent", "tool"])) {
        let message = format!("The app called {}, which may write, so the call was refused", clip(tool.text(), 100));
        let fix = "Declare readOnlyHint on that tool if it only reads, or allow it with `merak render --yes`.";
        load.report(None, diagnosis::finding(&rules::APP_UNASKED_WRITE, message, fix));
    }
    Ok(answer)
}

async fn until_settled(load: &AppLoad) {
    // An app that has navigated away or broken its probe is never judged, and is drawn as it is.
    let _ = timeout(TIME_LIMIT / 3, until(|| load.state.lock().is_judged)).await;
    // An app that polls has a new request open at any time.
    let waiting_at_first = load.state.lock().requests.records();
    let has_all_replies = || load.state.lock().requests.is_empty();
    if !has_all_replies() {
        let _ = timeout(LONGEST_WAIT_FOR_REPLIES, until(has_all_replies)).await;
        sleep(AFTER_LATE_REPLY).await;
    }
    let unanswered = load.state.lock().requests.labels_among(&waiting_at_first);
    if !unanswered.is_empty() {
        let message = format!("The picture was taken while {} had no answer", clip(&unanswered.join(", "), 200));
        let fix = "Have the server answer sooner, unless the app waits for news this way.";
        load.report(None, rules::APP_STILL_WAITING.finding(message).with_fix(fix));
    }
}

async fn until(holds: impl Fn() -> bool) {
    while !holds() {
        sleep(GLANCE).await;
    }
}
