//! Why a running app is blank or broken, and how to mend it.

use merak_analysis::findings::{Rule, rules};
use merak_wire::text::clip;
use merak_wire::{Finding, Json, Side};
use url::Url;

use super::load::AppStep;
use super::policy::{self, Policy, Source};

pub const NO_EVAL: &str = "No declaration allows it: an app that needs it must use a build that generates no code.";
const METHOD_NOT_FOUND: &str = "-32601";

pub fn finding(rule: &Rule, message: impl Into<String>, fix: &str) -> Finding {
    rule.finding(message).with_fix(fix).blaming(Side::App)
}

/// Such a finding no longer holds once the app has taken its next step.
pub fn is_about_waiting(finding: &Finding) -> bool {
    [rules::APP_NO_FRAME.id, rules::APP_NO_HANDSHAKE.id].contains(&finding.rule.as_str())
}

/// The verdict on an app that has had its time to start.
pub fn of_silence(step: AppStep) -> Option<Finding> {
    match step {
        AppStep::Initialize => Some(finding(
            &rules::APP_NO_HANDSHAKE,
            "The page loaded, but completed no ui/initialize, so it gets no input and no result",
            "Call connect() on the SDK's App, or post ui/initialize to window.parent. Only ChatGPT has window.openai.",
        )),
        AppStep::Initialized => Some(finding(
            &rules::APP_NO_HANDSHAKE,
            "ui/initialize was answered, but the app sent no ui/notifications/initialized",
            "Send it once the answer has come. Hosts hold the tool's input and result back until then.",
        )),
        _ => None,
    }
}

/// What the probe, the guard frame or the host has observed.
pub fn of_report(method: &str, report: Json<'_>, policy: &Policy) -> Option<Finding> {
    let reported = |key| report.get(key).map(|value| clip(value.plain().trim(), 300).into_owned()).unwrap_or_default();
    Some(match method {
        // Zod, and so the official SDK, only tries eval and falls back. Where code does not, its error is the finding.
        "app/violation" if is_about_eval(report) => return None,
        "app/violation" => of_violation(&reported("directive"), &reported("blocked")),
        "app/exception" => {
            let line = Some(reported("line")).filter(|line| !["", "0"].contains(&line.as_str()));
            let place = line.map(|line| format!(" (line {line})")).unwrap_or_default();
            if is_refusal_of_eval(&reported("message")) {
                return Some(finding(&rules::APP_EVAL, format!("The app stopped at eval or its like{place}"), NO_EVAL));
            }
            finding(&rules::APP_EXCEPTION, format!("{}{place}", reported("message")), "The console holds its stack.")
        }
        "app/load-error" if reported("own") == "true" => finding(
            &rules::APP_NOT_BUNDLED,
            format!("The page asks for {}, but a host serves only the HTML", Url::parse(&reported("url")).ok()?.path()),
            "Inline the file into the HTML, or serve it from an origin in _meta.ui.csp.resourceDomains.",
        ),
        // What the policy blocked has a finding already.
        "app/load-error" if Url::parse(&reported("url")).is_ok_and(|url| policy.allows_resource(&url)) => finding(
            &rules::APP_LOAD_FAILED,
            format!("{} did not load, though its origin is declared", reported("url")),
            "Check the address, and that its server is running and reachable.",
        ),
        "app/no-frame" => {
            let message = "The webview has not fetched the page from Merak's loopback port";
            let fix = if cfg!(target_os = "macos") {
                "Apps need macOS 26 or later, which resolves *.localhost. There, exempt that from your proxy."
            } else {
                "Exempt *.localhost from your proxy, and let your firewall pass 127.0.0.1."
            };
            Finding { side: Side::Setup, ..finding(&rules::APP_NO_FRAME, message, fix) }
        }
        "app/resize-loop" => finding(
            &rules::APP_RESIZE_LOOP,
            "The app asks for another height each time its frame is resized, so Merak holds the height",
            "Do not size the content by the frame: look for 100vh or 100% with a margin or padding added.",
        ),
        _ => return None,
    })
}

pub fn is_about_eval(violation: Json<'_>) -> bool {
    violation.members().string("blocked").is_some_and(|blocked| ["eval", "wasm-eval"].contains(&blocked.as_str()))
}

/// Every engine names the missing source in its error.
pub fn is_refusal_of_eval(error: &str) -> bool {
    error.contains("unsafe-eval")
}

fn of_violation(directive: &str, blocked: &str) -> Finding {
    let origin = Url::parse(blocked).ok().map(|url| url.origin()).filter(url::Origin::is_tuple);
    let origin = origin.map(|origin| origin.ascii_serialization());
    let what = origin.as_deref().unwrap_or_else(|| blocked.split(':').next().unwrap_or_default());
    if directive == "navigation" {
        let fix = "An app stays in its frame. Ask the host to open the address with ui/open-link.";
        return finding(&rules::APP_NAVIGATION, format!("The app tried to navigate to {what}, which was blocked"), fix);
    }
    let fix = match policy::list_for(directive).filter(|_| origin.is_some() && Source::parse(what).is_ok()) {
        Some(list) => {
            format!("Declare it on the resource: \"_meta\": {{\"ui\": {{\"csp\": {{\"{list}\": [\"{what}\"]}}}}}}")
        }
        None => "No declaration allows this.".into(),
    };
    let what = if origin.is_some() { what.into() } else { format!("a {what}: address") };
    finding(&rules::APP_BLOCKED_ORIGIN, format!("{directive} blocked {what}"), &fix)
}

/// The host itself has answered a request with an error.
pub fn of_refusal(method: &str, refusal: Json<'_>) -> Option<Finding> {
    let method = clip(method, 100);
    if refusal.get("code")?.text() == METHOD_NOT_FOUND {
        let fix = "Check the method's name, and look at hostCapabilities in the answer to ui/initialize first.";
        let message = format!("The app sent {method}, which this host does not offer");
        return Some(finding(&rules::APP_CAPABILITY, message, fix));
    }
    let why = refusal.get("message")?.plain();
    let message = format!("The host refused {method}: {}", clip(&why, 300));
    method
        .starts_with("ui/")
        .then(|| finding(&rules::APP_BAD_REQUEST, message, "Send the params that the specification lists."))
}

pub fn not_json_rpc() -> Finding {
    let fix = "Post an object with jsonrpc: \"2.0\", not a string and not another protocol's message.";
    finding(&rules::APP_NOT_JSON_RPC, "The app posted a message that is not JSON-RPC", fix)
}

pub fn too_large(limit: usize) -> Finding {
    let message = format!("A bridge message was larger than the limit of {} MiB", limit >> 20);
    finding(&rules::APP_TOO_LARGE, message, "Send it in parts.")
}

pub fn too_early(method: &str) -> Finding {
    let message = format!("The app sent {} before its handshake", clip(method, 100));
    finding(&rules::APP_TOO_EARLY, message, "Wait for the answer to ui/initialize first.")
}

pub fn unlisted_tool(name: &str) -> Finding {
    let message = format!("The app may not call {}: its own server does not list that tool", clip(name, 200));
    finding(&rules::APP_TOOL_REFUSED, message, "An app reaches only its own server. Check the name.")
}

pub fn hidden_tool(name: &str) -> Finding {
    let message = format!("The app may not call {}: the tool's visibility leaves out \"app\"", clip(name, 200));
    finding(
        &rules::APP_TOOL_REFUSED,
        message,
        "Add \"app\" to the tool's _meta.ui.visibility if the app is meant to call it.",
    )
}

/// Apps share the page's process, so nothing tells which of several it was.
pub fn froze(running: usize) -> Finding {
    let who = if running > 1 { format!("One of the {running} open apps") } else { "The app".into() };
    let fix = "Look for a loop that never ends. The app stays stopped until you reload it.";
    finding(&rules::APP_FROZE, format!("{who} froze the window, and Merak stopped it"), fix)
}
