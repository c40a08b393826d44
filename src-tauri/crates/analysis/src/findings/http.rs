//! An HTTP exchange, as far as its recorded heads tell.

use merak_wire::head;

#[derive(Debug, Default)]
pub struct Exchange {
    /// The record of the request's head.
    pub seq: u64,
    pub verb: String,
    pub url: String,
    pub request: Head,
    pub status: u16,
    pub response: Head,
    /// Which of the conversation's sessions it is part of.
    pub session: usize,
    /// It speaks MCP, and not OAuth or anything else on the side.
    pub is_mcp: bool,
    /// The method of the message that it posts, and whether that is a request.
    pub method: String,
    pub posts_request: bool,
}

#[derive(Debug, Default)]
pub struct Head(Vec<(String, String)>);

impl Exchange {
    pub fn of_request(seq: u64, raw: &[u8]) -> Self {
        let ((verb, url), request) = (head::start_line(raw), Head::read(raw));
        let is_mcp = request.accepts("text/event-stream") || request.header("mcp-session-id").is_some();
        Self { seq, verb, url, request, is_mcp, ..Self::default() }
    }

    pub fn take_response(&mut self, raw: &[u8]) {
        let (_, status) = head::start_line(raw);
        self.status = status.split(' ').next().and_then(|code| code.parse().ok()).unwrap_or_default();
        self.response = Head::read(raw);
    }

    /// "POST tools/list", or "GET".
    pub fn label(&self) -> String {
        format!("{} {}", self.verb, self.method).trim_end().into()
    }

    /// Any client may open with this request, and any server may fail to understand it.
    pub fn is_probe(&self) -> bool {
        self.method == "server/discover" && self.status != 200
    }
}

impl Head {
    fn read(raw: &[u8]) -> Self {
        let header = |line: &str| line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().into()));
        Self(String::from_utf8_lossy(raw).lines().skip(1).filter_map(header).collect())
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    pub fn accepts(&self, media_type: &str) -> bool {
        self.0.iter().any(|(name, value)| name == "accept" && value.to_lowercase().contains(media_type))
    }

    pub fn media_type(&self) -> String {
        self.header("content-type").unwrap_or_default().split(';').next().unwrap_or_default().trim().to_lowercase()
    }

    pub fn is_compressed(&self) -> bool {
        self.header("content-encoding").is_some_and(|encoding| encoding != "identity")
    }
}
