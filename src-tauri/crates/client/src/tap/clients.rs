//! Telling apart the clients of one HTTP tap, each of which numbers its requests from the start.
//!
//! A client without a session has no number. Its replies are known by the exchange that they come in.

use std::collections::{HashMap, HashSet};

use hyper::HeaderMap;
use merak_wire::frame::{self, Body};
use url::{Position, Url};

const SESSION_HEADER: &str = "mcp-session-id";
/// No `initialize` is larger, so a larger body is not parsed to find out.
const LARGEST_GREETING_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Clients {
    last_number: u32,
    by_session: HashMap<Vec<u8>, u32>,
    /// By the path and query to which an HTTP+SSE server has told a client to POST.
    by_endpoint: HashMap<String, u32>,
    /// Those to which the server has sent its clients, by an endpoint event or a redirect.
    announced_paths: HashSet<String>,
}

impl Clients {
    /// The client that a request comes from. `body` is its start, at least.
    pub fn of_request(&mut self, url: &Url, headers: &HeaderMap, body: &[u8]) -> Option<u32> {
        if let Some(session) = headers.get(SESSION_HEADER) {
            let known = self.by_session.get(session.as_bytes()).copied();
            let client = known.unwrap_or_else(|| self.add());
            self.by_session.insert(session.as_bytes().into(), client);
            return Some(client);
        }
        let by_endpoint = self.by_endpoint.get(&url[Position::BeforePath..Position::AfterQuery]).copied();
        by_endpoint.or_else(|| is_greeting(body).then(|| self.add()))
    }

    /// Takes note of a session that a response gives to a client.
    pub fn take_response(&mut self, client: Option<u32>, headers: &HeaderMap) {
        if let Some((client, session)) = client.zip(headers.get(SESSION_HEADER)) {
            self.by_session.insert(session.as_bytes().into(), client);
        }
    }

    /// Gives the client whose stream has announced an endpoint.
    pub fn take_endpoint(&mut self, endpoint: &Url) -> u32 {
        let address = &endpoint[Position::BeforePath..Position::AfterQuery];
        let client = self.by_endpoint.get(address).copied().unwrap_or_else(|| self.add());
        self.by_endpoint.insert(address.into(), client);
        self.take_path(endpoint.path());
        client
    }

    pub fn take_path(&mut self, path: &str) {
        self.announced_paths.insert(path.into());
    }

    pub fn is_announced(&self, path: &str) -> bool {
        self.announced_paths.contains(path)
    }

    fn add(&mut self) -> u32 {
        self.last_number += 1;
        self.last_number
    }
}

fn is_greeting(body: &[u8]) -> bool {
    let asks = |frame: frame::Frame<'_>| matches!(frame.body, Body::Request { method, .. } if method == "initialize");
    body.len() <= LARGEST_GREETING_BYTES && frame::parse(body).frames.into_iter().flatten().any(asks)
}
