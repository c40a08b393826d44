//! The origin that each app has to itself, and the files that are served there.
//!
//! An app sits inside a guard frame on a second origin. No policy of its own stops a frame from navigating away, but
//! that of the frame around it does.

use std::sync::LazyLock;

use merak_base::loopback::{Response, StatusCode, whole_response};
use regex::Regex;

use super::call::AppInput;
use super::chatgpt;
use super::page::Page;

const PROBE_PATH: &str = "/.merak/probe.js";
/// In the order in which they run. They share one object, `probe`, which the app cannot see.
const PROBE_PARTS: [&str; 8] = [
    include_str!("probe/parent.js"),
    include_str!("probe/host.js"),
    include_str!("probe/console.js"),
    include_str!("probe/modals.js"),
    include_str!("probe/media.js"),
    include_str!("probe/locale.js"),
    include_str!("probe/appearance.js"),
    include_str!("probe/openai.js"),
];
const HTML: &str = "text/html; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";
const SANDBOX: &str = "allow-scripts allow-same-origin allow-forms";

/// The name under `localhost` that belongs to one app.
#[derive(Clone)]
pub struct Site(String);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Guard,
    App,
}

impl Site {
    pub fn unguessable() -> Self {
        Self(uuid::Uuid::new_v4().simple().to_string())
    }

    pub fn app_origin(&self, port: u16) -> String {
        format!("http://app-{}.localhost:{port}", self.0)
    }

    pub fn guard_origin(&self, port: u16) -> String {
        format!("http://guard-{}.localhost:{port}", self.0)
    }

    pub fn part_at(&self, host: &str) -> Option<Part> {
        match host.strip_suffix(".localhost")?.strip_suffix(&self.0)? {
            "guard-" => Some(Part::Guard),
            "app-" => Some(Part::App),
            _ => None,
        }
    }

    pub fn file(&self, part: Part, path: &str, page: &Page, input: &AppInput, port: u16) -> Option<Response> {
        let (content_type, policy, body) = match (part, path) {
            (Part::Guard, "/") => {
                let app = self.app_origin(port);
                let allow = if page.may_write_clipboard() { "clipboard-write" } else { "" };
                let inline = "script-src 'unsafe-inline'; style-src 'unsafe-inline'";
                let frame =
                    format!(r#"<iframe title="App" data-src="{app}" sandbox="{SANDBOX}" allow="{allow}"></iframe>"#);
                let body = include_str!("guard.html").replace("<!-- app -->", &frame);
                (HTML, format!("default-src 'none'; {inline}; frame-src {app}"), body)
            }
            (Part::App, "/") => (HTML, page.policy.header(), with_probe(&page.html)),
            (Part::App, PROBE_PATH) => (SCRIPT, page.policy.header(), probe(page, input)),
            _ => return None,
        };
        let mut response = whole_response(StatusCode::OK, content_type, body);
        for (name, value) in [
            ("content-security-policy", policy.as_str()),
            ("cache-control", "no-store"),
            ("referrer-policy", "no-referrer"),
            ("x-content-type-options", "nosniff"),
            ("x-dns-prefetch-control", "off"),
        ] {
            response.headers_mut().insert(name, value.parse().ok()?);
        }
        Some(response)
    }
}

fn probe(page: &Page, input: &AppInput) -> String {
    let call = if page.is_for_chatgpt { chatgpt::first_globals(input) } else { "null".into() };
    format!("((probe) => {{\n{}}})({{ chatGptCall: {call} }});", PROBE_PARTS.concat())
}

/// The probe runs before any of the app's code. It follows the doctype and adds no line, so that the page's mode and
/// the line numbers in its exceptions stay as they are.
fn with_probe(html: &str) -> String {
    static DOCTYPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?is)^\u{feff}?\s*(<!--.*?-->\s*)*<!doctype[^>]*>").expect("the pattern is valid")
    });
    let (start, rest) = html.split_at(DOCTYPE.find(html).map_or(0, |doctype| doctype.end()));
    format!("{start}<script src=\"{PROBE_PATH}\"></script>{rest}")
}
