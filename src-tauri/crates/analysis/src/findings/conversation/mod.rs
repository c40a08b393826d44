//! Following a capture's records: which session each belongs to, what it answers, and what the server lists.

mod frames;

use std::collections::{BTreeMap, HashMap};

use merak_wire::{Channel, Direction, ProcessEvent, Record, Revision, RowStatus, sse};

use super::Setting;
use super::event::{Event, Spot, What};
use super::http::Exchange;
use super::lists::{Listed, Listing, Lists};
use super::session::Session;

/// Streams aside, an exchange is forgotten once this many later ones have begun.
const REMEMBERED_EXCHANGES: usize = 4096;

pub type Judge<'j> = dyn FnMut(&Event<'_>) + 'j;

#[derive(Default)]
pub struct Conversation {
    setting: Setting,
    /// Never empty. The last is the one for traffic that names no other.
    sessions: Vec<Session>,
    by_http_id: HashMap<String, usize>,
    exchanges: BTreeMap<u64, Exchange>,
    exchanges_begun: usize,
    lists: Lists,
    /// For each kind: the whole listing before the one that is arriving, and the session of the latest.
    earlier: [(Option<Listing>, usize); 4],
    /// For each kind: whether the server has announced a change since its last whole listing.
    announced: [bool; 4],
    are_lists_new: bool,
    /// The id that Merak starts each connection with, and whether the latest has been greeted or has failed.
    first_id: Option<String>,
    is_attempt_over: bool,
}

impl Conversation {
    pub fn new(setting: Setting) -> Self {
        let session = Session { is_shared: setting.is_tap, ..Session::default() };
        Self { setting, sessions: vec![session], ..Self::default() }
    }

    pub fn lists(&self) -> &Lists {
        &self.lists
    }

    pub fn take_listed(&mut self) -> Option<Listed<'_>> {
        let revision = self.sessions.iter().rev().find_map(|session| session.revision);
        std::mem::take(&mut self.are_lists_new).then(|| Listed {
            server: &self.setting.server,
            revision: revision.unwrap_or(Revision::LATEST_LEGACY),
            is_http: self.exchanges_begun > 0,
            lists: &self.lists,
            meanings: self.setting.meanings.as_deref(),
        })
    }

    pub fn push(&mut self, record: &Record, spot: Spot, judge: &mut Judge<'_>) {
        match record.channel {
            Channel::Stdio => self.push_payload(record, &record.raw, spot, judge),
            Channel::Body => self.push_body(record, spot, judge),
            Channel::Sse => self.push_event(record, spot, judge),
            Channel::Http if record.direction == Direction::Out => self.push_request(record),
            Channel::Http => self.push_response(record, judge),
            Channel::Process => self.push_process(record, judge),
            Channel::Note => self.push_note(record, spot, judge),
            _ => {}
        }
    }

    fn exchange(&self, record: &Record) -> Option<&Exchange> {
        self.exchanges.get(&record.parent?)
    }

    fn exchange_mut(&mut self, record: &Record) -> Option<&mut Exchange> {
        self.exchanges.get_mut(&record.parent?)
    }

    fn session_of(&self, record: &Record) -> usize {
        self.exchange(record).map_or(self.sessions.len() - 1, |exchange| exchange.session)
    }

    fn show(&self, record: &Record, what: What<'_>, judge: &mut Judge<'_>) {
        let (session, exchange) = (&self.sessions[self.session_of(record)], self.exchange(record));
        judge(&Event { what, record, session, exchange, lists: &self.lists, is_tap: self.setting.is_tap });
    }

    fn begin_session(&mut self, record: &Record, session: Session) {
        let place = self.sessions.len();
        self.sessions.push(session);
        self.exchange_mut(record).into_iter().for_each(|exchange| exchange.session = place);
    }

    fn restart(&mut self, record: &Record, judge: &mut Judge<'_>) {
        self.is_attempt_over = false;
        if self.setting.forgets_on_restart {
            self.lists = Lists::default();
            self.show(record, What::Restart, judge);
        }
    }

    fn push_process(&mut self, record: &Record, judge: &mut Judge<'_>) {
        match serde_json::from_slice(&record.raw) {
            Ok(ProcessEvent::Start { .. }) => {
                self.restart(record, judge);
                self.begin_session(record, Session { starting_since: Some(record.time), ..Session::fresh() });
            }
            Ok(exit) => self.show(record, What::Exit(&exit), judge),
            Err(_) => {}
        }
    }

    fn push_note(&mut self, record: &Record, spot: Spot, judge: &mut Judge<'_>) {
        let Some(note) = record.note() else { return };
        let is_error = note.status == Some(RowStatus::Error);
        self.is_attempt_over |= is_error && record.parent.is_none();
        let timed_out = is_error && note.message.starts_with("Timed out");
        if timed_out || (self.setting.is_tap && note.status == Some(RowStatus::Cancelled)) {
            let open = self.sessions.last_mut().into_iter().flat_map(|session| session.open.values_mut());
            let Some(asked) = open.into_iter().find(|asked| asked.spot.row == spot.row) else { return };
            asked.is_abandoned = true;
            let asked = asked.clone();
            self.show(record, What::Abandoned { asked: &asked, timed_out }, judge);
        }
    }

    fn push_request(&mut self, record: &Record) {
        let mut exchange = Exchange::of_request(record.seq, &record.raw);
        let posts_to = |session: &Session| session.endpoint.as_ref().is_some_and(|end| exchange.url.ends_with(end));
        let revision = exchange.request.header("mcp-protocol-version").and_then(|name| name.parse().ok());
        exchange.session = match exchange.request.header("mcp-session-id") {
            Some(id) => *self.by_http_id.entry(id.into()).or_insert_with(|| {
                self.sessions.push(Session { http_id: Some(id.into()), ..Session::default() });
                self.sessions.len() - 1
            }),
            // Behind a tap, the latest session may be that of a legacy client, which is none of this one's business.
            None if self.setting.is_tap && revision.is_some_and(Revision::is_modern) => 0,
            None => self.sessions.iter().rposition(posts_to).unwrap_or(self.sessions.len() - 1),
        };
        self.exchanges.insert(record.seq, exchange);
        self.exchanges_begun += 1;
        if self.exchanges_begun.is_multiple_of(REMEMBERED_EXCHANGES) {
            let oldest = self.exchanges.keys().nth_back(REMEMBERED_EXCHANGES).copied().unwrap_or_default();
            let open = self.sessions.iter().flat_map(|session| session.open.values());
            let awaited: std::collections::HashSet<_> = open.map(|asked| asked.spot.row).collect();
            self.exchanges.retain(|seq, exchange| *seq > oldest || exchange.verb == "GET" || awaited.contains(seq));
        }
    }

    fn push_response(&mut self, record: &Record, judge: &mut Judge<'_>) {
        let Some(exchange) = record.parent.and_then(|head| self.exchanges.get_mut(&head)) else { return };
        exchange.take_response(&record.raw);
        if let Some(id) = exchange.response.header("mcp-session-id").filter(|_| exchange.method == "initialize") {
            let session = &mut self.sessions[exchange.session];
            (session.http_id, session.is_shared) = (Some(id.into()), false);
            self.by_http_id.insert(id.into(), exchange.session);
            // The greeting was asked before it was known that this session is one client's own.
            session.open = session.open.drain().map(|((sender, _, id), asked)| ((sender, None, id), asked)).collect();
        }
        let session = &mut self.sessions[exchange.session];
        session.has_streamed |= exchange.verb == "GET" && exchange.status == 200;
        // A request that is redirected or challenged is sent again under its id.
        if matches!(exchange.status, 300..=399 | 401 | 403 | 429) {
            for ((sender, ..), asked) in session.open.extract_if(|_, asked| asked.spot.row == exchange.seq) {
                session.used_ids.remove(&(sender, asked.id));
            }
        }
        if let Some(exchange) = self.exchange(record).filter(|exchange| exchange.is_mcp && !exchange.is_probe()) {
            self.show(record, What::Response(exchange), judge);
        }
    }

    /// A tap records a response as it travelled, and Merak's own client as it decoded it.
    fn is_undecoded(&self, exchange: &Exchange) -> bool {
        self.setting.is_tap && exchange.response.is_compressed()
    }

    fn push_event(&mut self, record: &Record, spot: Spot, judge: &mut Judge<'_>) {
        if self.exchange(record).is_some_and(|exchange| self.is_undecoded(exchange)) {
            return;
        }
        let event = sse::Event::parse(&record.raw);
        if event.name == "endpoint" {
            let endpoint = event.data.trim().rsplit('/').next().map(Into::into);
            self.begin_session(record, Session { endpoint, ..Session::fresh() });
        } else if let Some(data) = event.message() {
            self.push_payload(record, data.as_bytes(), spot, judge);
        }
    }

    fn push_body(&mut self, record: &Record, spot: Spot, judge: &mut Judge<'_>) {
        let Some(exchange) = self.exchange(record) else { return };
        if (200..300).contains(&exchange.status)
            && !exchange.method.is_empty()
            && self.is_answer_to_notification(record, &record.raw)
        {
            return self.show(record, What::AnsweredNotification, judge);
        }
        let is_readable = if record.direction == Direction::Out {
            !exchange.request.is_compressed()
        } else {
            let start = record.raw.trim_ascii_start().first();
            let is_json = exchange.response.media_type() == "application/json" || matches!(start, Some(b'{' | b'['));
            // Over HTTP+SSE the replies come on the stream.
            let is_reply = self.sessions[exchange.session].endpoint.is_none() || exchange.status >= 400;
            exchange.is_mcp && exchange.posts_request && is_json && is_reply && !self.is_undecoded(exchange)
        };
        if is_readable {
            self.push_payload(record, &record.raw, spot, judge);
        }
    }
}
