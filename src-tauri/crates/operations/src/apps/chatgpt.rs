//! Apps that are declared in ChatGPT's own way, from before the standard. `probe/openai.js` is their side of the bridge.

use std::time::Duration;

use merak_analysis::findings::rules;
use merak_client::catalog::Item;
use merak_wire::json::{Object, quote};
use merak_wire::text::clip;
use merak_wire::{Finding, Json};

use super::call::{AppCall, AppInput, AppOutcome};

pub const TEMPLATE_KEY: &str = "openai/outputTemplate";
pub const MIME_TYPE: &str = "text/html+skybridge";

const ORIGIN_LISTS: [(&str, &str); 3] =
    [("connect_domains", "connectDomains"), ("resource_domains", "resourceDomains"), ("frame_domains", "frameDomains")];

pub fn template_of(tool: &Item) -> Option<String> {
    tool.raw.json().at(&["_meta", TEMPLATE_KEY])?.string()
}

/// What a resource's `_meta` says in ChatGPT's keys, as the standard's `_meta.ui`.
pub fn standard_meta(meta: Option<Json<'_>>) -> Object {
    let meta = meta.unwrap_or(Json::EMPTY_OBJECT);
    let mut standard = Object::new();
    if let Some(theirs) = meta.get("openai/widgetCSP") {
        let lists = ORIGIN_LISTS.iter().filter_map(|(their_name, name)| Some((name, theirs.get(their_name)?)));
        let csp = lists.fold(Object::new(), |csp, (name, origins)| csp.with(name, origins));
        standard = standard.with("csp", csp.build().json());
    }
    meta.get("openai/widgetPrefersBorder").into_iter().fold(standard, |all, border| all.with("prefersBorder", border))
}

pub fn advice(uri: &str) -> Finding {
    let message =
        format!("{} is named only in {TEMPLATE_KEY}, so hosts other than ChatGPT show no app", clip(uri, 200));
    rules::APP_CHATGPT_ONLY.finding(message).with_fix(
        "Name it in the tool's _meta.ui.resourceUri, serve it as text/html;profile=mcp-app, and move openai/widgetCSP \
         to the resource's _meta.ui.csp. In the page, use App of @modelcontextprotocol/ext-apps for window.openai: \
         ontoolresult for toolOutput, callServerTool for callTool, sendMessage for sendFollowUpMessage. ChatGPT runs \
         that too.",
    )
}

/// Such an app may read its result on its first line, so a quick call gets to finish before the page loads.
pub async fn give_call_a_moment(call: &AppCall) {
    const PAUSE: Duration = Duration::from_millis(20);
    const PAUSES: usize = 50;
    for _ in (0..PAUSES).take_while(|_| !call.is_settled()) {
        tokio::time::sleep(PAUSE).await;
    }
}

/// A JavaScript expression for what `window.openai` holds before the handshake.
pub fn first_globals(AppInput { arguments, outcome, view_state, .. }: &AppInput) -> String {
    let result = match outcome {
        Some(AppOutcome::Result(result)) => result.as_str(),
        _ => "null",
    };
    let parsed = |text: &str| format!("JSON.parse({})", quote(text));
    let state = parsed(view_state.as_deref().unwrap_or("null"));
    format!("{{ input: {}, result: {}, state: {state} }}", parsed(arguments), parsed(result))
}
