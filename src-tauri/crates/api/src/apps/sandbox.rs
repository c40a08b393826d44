//! The loopback server that gives each app an origin of its own. It hands out pages and can start nothing.
//!
//! An app sits inside a guard frame on a second origin. No policy of its own stops a frame from navigating away, but
//! that of the frame around it does.

use std::io;
use std::net::Ipv4Addr;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use super::run::AppStep;
use crate::{Topic, Workbench};

const PROBE_PATH: &str = "/.merak/probe.js";
const LONGEST_HEAD: u64 = 32 << 10;
const PATIENCE: Duration = Duration::from_secs(60);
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

struct Response {
    status: &'static str,
    content_type: &'static str,
    policy: String,
    body: String,
}

impl Workbench {
    /// Starts serving apps, and gives the CSP source that covers their origins.
    pub fn serve_apps(&self) -> io::Result<String> {
        let listener = self.runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
        let port = listener.local_addr()?.port();
        self.apps.port.get_or_init(|| port);
        self.spawn(async move |workbench| {
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => workbench.spawn(async move |workbench| {
                        let _ = tokio::time::timeout(PATIENCE, workbench.answer_frame(stream, port)).await;
                    }),
                    // Out of file descriptors, which passes.
                    Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
                }
            }
        });
        Ok(format!("http://*.localhost:{port}"))
    }

    async fn answer_frame(&self, mut stream: TcpStream, port: u16) -> io::Result<()> {
        let found = read_get(&mut stream).await?.and_then(|(host, path)| self.app_file(&host, &path, port));
        let Response { status, content_type, policy, body } = found.unwrap_or_else(|| Response {
            status: "404 Not Found",
            content_type: "text/plain",
            policy: "default-src 'none'".into(),
            body: String::new(),
        });
        let head = format!(
            "HTTP/1.1 {status}\r\nContent-Type: {content_type}; charset=utf-8\r\nContent-Length: {}\r\n\
             Content-Security-Policy: {policy}\r\nCache-Control: no-store\r\nReferrer-Policy: no-referrer\r\n\
             X-Content-Type-Options: nosniff\r\nX-DNS-Prefetch-Control: off\r\nConnection: close\r\n\r\n",
            body.len()
        );
        stream.write_all((head + &body).as_bytes()).await?;
        stream.shutdown().await
    }

    fn app_file(&self, host: &str, path: &str, port: u16) -> Option<Response> {
        let host = host.strip_suffix(&format!(":{port}"))?;
        let (part, run) = self.apps.current().into_iter().find_map(|run| Some((run.site.part_at(host)?, run)))?;
        let page = run.page()?;
        let (content_type, policy, body) = match (part, path.split('?').next()?) {
            (Part::Guard, "/") => {
                let app = run.site.app_origin(port);
                let allow = if page.may_write_clipboard() { "clipboard-write" } else { "" };
                let inline = "script-src 'unsafe-inline'; style-src 'unsafe-inline'";
                let frame = format!(r#"<iframe title="App" src="{app}" sandbox="{SANDBOX}" allow="{allow}"></iframe>"#);
                let body = [include_str!("guard.html"), &frame].concat();
                ("text/html", format!("default-src 'none'; {inline}; frame-src {app}"), body)
            }
            (Part::App, "/") => {
                run.reach(AppStep::Initialize);
                self.changes.mark(Topic::Apps);
                ("text/html", page.policy.header(), with_probe(&page.html))
            }
            (Part::App, PROBE_PATH) => ("text/javascript", page.policy.header(), include_str!("probe.js").into()),
            _ => return None,
        };
        Some(Response { status: "200 OK", content_type, policy, body })
    }
}

/// The `Host` and the path of a GET, and nothing for any other request.
async fn read_get(stream: &mut TcpStream) -> io::Result<Option<(String, String)>> {
    let (mut head, mut stream) = (Vec::new(), stream.take(LONGEST_HEAD));
    while stream.read_buf(&mut head).await? > 0 {
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut request = httparse::Request::new(&mut headers);
        if request.parse(&head).map_err(io::Error::other)?.is_complete() {
            let host = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case("host"));
            let host = host.filter(|_| request.method == Some("GET")).map(|host| String::from_utf8_lossy(host.value));
            return Ok(host.map(Into::into).zip(request.path.map(Into::into)));
        }
    }
    Ok(None)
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
