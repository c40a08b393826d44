//! The loopback server that gives each app an origin of its own. It hands out pages and can start nothing.
//!
//! An app sits inside a guard frame on a second origin. No policy of its own stops a frame from navigating away, but
//! that of the frame around it does.

use std::sync::LazyLock;

use merak_engine::Result;
use merak_engine::loopback::{Listener, Request, Response, StatusCode, whole_response};
use regex::Regex;

use super::run::AppStep;
use crate::{Topic, Workbench};

const PROBE_PATH: &str = "/.merak/probe.js";
const HTML: &str = "text/html; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";
const SANDBOX: &str = "allow-scripts allow-same-origin allow-forms";

/// The name under `localhost` that belongs to one app.
#[derive(Clone)]
pub struct Site(String);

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
}

impl Workbench {
    /// Starts serving apps, and gives the CSP source that covers their origins.
    pub fn serve_apps(&self) -> Result<String> {
        let listener = self.runtime.block_on(Listener::bind(0))?;
        let port = *self.apps.port.get_or_init(|| listener.port());
        self.spawn(async move |workbench| {
            let not_found = || whole_response(StatusCode::NOT_FOUND, "text/plain", "");
            let answer =
                move |request| std::future::ready(workbench.app_file(&request, port).unwrap_or_else(not_found));
            listener.serve(answer).await;
        });
        Ok(format!("http://*.localhost:{port}"))
    }

    fn app_file(&self, request: &Request, port: u16) -> Option<Response> {
        let host = request.headers().get("host").filter(|_| request.method() == "GET")?;
        let host = host.to_str().ok()?.strip_suffix(&format!(":{port}"))?;
        let (part, run) = self.apps.current().into_iter().find_map(|run| Some((run.site.part_at(host)?, run)))?;
        let page = run.page()?;
        let (content_type, policy, body) = match (part, request.uri().path()) {
            (Part::Guard, "/") => {
                let app = run.site.app_origin(port);
                let allow = if page.may_write_clipboard() { "clipboard-write" } else { "" };
                let inline = "script-src 'unsafe-inline'; style-src 'unsafe-inline'";
                let frame = format!(r#"<iframe title="App" src="{app}" sandbox="{SANDBOX}" allow="{allow}"></iframe>"#);
                let body = [include_str!("guard.html"), &frame].concat();
                (HTML, format!("default-src 'none'; {inline}; frame-src {app}"), body)
            }
            (Part::App, "/") => {
                run.reach(AppStep::Initialize);
                self.changes.mark(Topic::Apps);
                (HTML, page.policy.header(), with_probe(&page.html))
            }
            (Part::App, PROBE_PATH) => (SCRIPT, page.policy.header(), include_str!("probe.js").into()),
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

/// The probe runs before any of the app's code. It follows the doctype and adds no line, so that the page's mode and
/// the line numbers in its exceptions stay as they are.
fn with_probe(html: &str) -> String {
    static DOCTYPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?is)^\u{feff}?\s*(<!--.*?-->\s*)*<!doctype[^>]*>").expect("the pattern is valid")
    });
    let (start, rest) = html.split_at(DOCTYPE.find(html).map_or(0, |doctype| doctype.end()));
    format!("{start}<script src=\"{PROBE_PATH}\"></script>{rest}")
}
