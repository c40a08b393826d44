//! Keeping secrets out of what is stored or passed on, and putting them back. [`crate::secrets`] says what one is.

mod issued;
mod known;
mod layers;
mod marker;
mod searcher;
mod stream;

use std::cell::RefCell;

use parking_lot::RwLock;

pub use self::issued::mask_issued;
use self::known::{KnownSecrets, MOST_FROM_CALLS, Origin};
use self::layers::{Hit, Piece, PieceKind};
pub use self::marker::markers;
pub use self::stream::StreamMasker;
pub use crate::record::MaskedSpan;
use crate::secrets::{self, Distinctness, Found, distinctness};
use crate::{Channel, Direction, mcp_headers};

/// The members of a client's message that hold what a person or a model has typed.
const TYPED_MEMBERS: [&str; 4] = ["arguments", "_meta", "content", "uri"];

/// The secrets of one server, by name.
#[derive(Default)]
pub struct Masker(RwLock<KnownSecrets>);

impl std::fmt::Debug for Masker {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Masker").finish_non_exhaustive()
    }
}

impl Masker {
    /// Learns secrets of the server's settings or sign-in. A name stands for its latest value; all stay masked.
    pub fn learn(&self, secrets: impl IntoIterator<Item = (String, String)>) {
        self.learn_with(secrets, Origin::Setting);
    }

    /// Learns secrets that were typed into calls, under the names that they were stored by.
    pub fn learn_typed(&self, secrets: impl IntoIterator<Item = (String, String)>) {
        self.learn_with(secrets, Origin::Typed);
    }

    fn learn_with(&self, secrets: impl IntoIterator<Item = (String, String)>, origin: Origin) {
        let (mut known, mut has_grown) = (self.0.write(), false);
        for (name, value) in secrets {
            let name = marker::safe_name(&name);
            if known.value(&name) != Some(&value) {
                known.add(&name, &value, origin);
                has_grown = true;
            }
        }
        if has_grown {
            known.rebuild();
        }
    }

    /// Learns the secrets in a call's arguments before they travel, since a header or a URI may repeat them.
    pub fn learn_from_arguments(&self, arguments: &str) {
        self.name_typed(&mut layers::search(arguments, &typed_secrets));
        self.note_passed_on(arguments);
    }

    /// The issued secrets within `text` travel again, so they are not forgotten for those that are issued later.
    pub fn note_passed_on(&self, text: &str) {
        if self.0.read().has_issued() {
            self.known_hits(text, false).iter().for_each(|hit| self.0.write().note_passed_on(&hit.name));
        }
    }

    /// Likewise for a model's call. What it `has_read` in an earlier result is from now on masked only in what is stored.
    pub fn learn_from_models_arguments(&self, arguments: &str, has_read: impl Fn(&str) -> bool) {
        let mut hits = layers::search(arguments, &typed_secrets);
        self.name_typed(&mut hits);
        hits.iter().filter(|hit| has_read(&hit.value)).for_each(|hit| self.0.write().note_handed_out(&hit.value));
    }

    /// Learns the secrets that a reply hands out, since they may travel again under any name.
    pub fn learn_issued(&self, frame: &str) {
        self.issued_in_frame(frame);
        let written = markers(frame).into_iter().map(|marker| marker.name);
        self.0.write().note_servers_markers(written);
    }

    /// From now on, masks the secrets that `other` knows too. It cannot fill them in.
    pub fn also_mask(&self, other: &Self) {
        let secrets = other.0.read().sought();
        self.0.write().also_seek(secrets);
    }

    /// Gives each value a name of its own, so that a frame is refilled with what it held.
    fn name_typed(&self, hits: &mut [Hit]) {
        self.name(hits, Origin::Typed);
        hits.iter().for_each(|hit| self.0.write().note_passed_on(&hit.name));
    }

    fn name(&self, hits: &mut [Hit], origin: Origin) {
        if hits.is_empty() {
            return;
        }
        let (mut known, mut has_grown) = (self.0.write(), false);
        for hit in hits {
            let member = std::mem::take(&mut hit.name);
            hit.name = known.name_of(&hit.value).map(Into::into).unwrap_or_else(|| {
                let name = known.unused_name(&member);
                known.add(&name, &hit.value, origin);
                has_grown = true;
                name
            });
        }
        if has_grown {
            known.rebuild();
        }
    }

    /// A record's bytes without their secrets. What was JSON stays JSON.
    pub fn mask(&self, channel: Channel, direction: Direction, bytes: Vec<u8>) -> (Vec<u8>, Vec<MaskedSpan>) {
        let hits = match std::str::from_utf8(&bytes) {
            Ok(text) => self.hits_in_record(channel, direction, text),
            // With a question mark for each broken byte, JSON in another encoding can still be searched as JSON.
            Err(_) => {
                let mended =
                    |chunk: std::str::Utf8Chunk<'_>| chunk.valid().to_owned() + &"?".repeat(chunk.invalid().len());
                self.hits_in_record(channel, direction, &bytes.utf8_chunks().map(mended).collect::<String>())
            }
        };
        if hits.is_empty() { (bytes, Vec::new()) } else { with_markers(&bytes, hits) }
    }

    fn hits_in_record(&self, channel: Channel, direction: Direction, text: &str) -> Vec<Hit> {
        let mut hits = match (channel, direction) {
            (Channel::Sse, _) => return self.hits_in_event(text),
            (Channel::Http, _) => named_in_head(text).into_iter().chain(self.mirrored_in_head(text)).collect(),
            (Channel::Process, _) => layers::search(text, &named_in_command),
            (Channel::Stdio | Channel::Body, Direction::Out) => {
                self.note_passed_on(text);
                self.typed_in_frame(text, &TYPED_MEMBERS)
            }
            (Channel::App, _) => self.typed_in_frame(text, &["arguments"]),
            _ => Vec::new(),
        };
        let is_frame = matches!(channel, Channel::Stdio | Channel::Body | Channel::App);
        // First, since the same frame may repeat them in a sentence.
        let issued = if is_frame { self.issued_in_frame(text) } else { Vec::new() };
        hits.extend(self.known_hits(text, is_frame).into_iter().chain(issued));
        hits
    }

    /// These headers repeat an argument or a URI, under a name of their own and maybe in base64.
    fn mirrored_in_head(&self, head: &str) -> Vec<Hit> {
        let in_line = |(start, line): (usize, &str)| {
            let (header, value) = line.split_once(": ")?;
            let header = header.to_ascii_lowercase();
            let is_argument = header.starts_with("mcp-param-");
            let plain = (is_argument || header == "mcp-name").then(|| mcp_headers::decode(value))?;
            let whole = self.0.read().name_of(&plain).filter(|_| is_argument).map(str::to_owned);
            let within = || self.known_hits(&plain, false).pop().filter(|_| plain != value).map(|hit| hit.name);
            let range = start + line.len() - value.len()..start + line.len();
            Some(Hit { range, name: whole.or_else(within)?, value: String::new(), depth: 0, is_number: false })
        };
        lines(head).filter_map(in_line).collect()
    }

    fn typed_in_frame(&self, frame: &str, members: &[&str]) -> Vec<Hit> {
        let find = |piece: Piece<'_>| if piece.is_under(members) { typed_secrets(piece) } else { Vec::new() };
        let mut hits = layers::search(frame, &find);
        self.name_typed(&mut hits);
        hits
    }

    fn issued_in_frame(&self, frame: &str) -> Vec<Hit> {
        // A model may read what is issued, and so must not be given the user's own secret within it.
        let (mut learnt, wrapping): (Vec<_>, _) =
            issued::find(frame).into_iter().partition(|hit| self.mask_text_for_model(&hit.value) == hit.value);
        let first_count = learnt.len().min(MOST_FROM_CALLS);
        let (first, later) = learnt.split_at_mut(first_count);
        self.name(first, Origin::Issued);
        if !later.is_empty() {
            self.0.write().add_from_long_list(later);
        }
        for mut hit in wrapping {
            let mut known = self.0.write();
            hit.name = known.name_of(&hit.value).map(Into::into).unwrap_or_else(|| known.unused_name(&hit.name));
            learnt.push(hit);
        }
        learnt
    }

    fn hits_in_event(&self, event: &str) -> Vec<Hit> {
        let in_line = |(start, line): (usize, &str)| {
            let data = line.strip_prefix("data:").unwrap_or(line);
            let start = start + line.len() - data.len();
            let issued = self.issued_in_frame(data);
            self.known_hits(data, true).into_iter().chain(issued).map(move |hit| hit.moved(start)).collect::<Vec<_>>()
        };
        if issued::may_be_in(event) || self.0.read().may_be_in(event) {
            lines(event).flat_map(in_line).collect()
        } else {
            Vec::new()
        }
    }

    fn known_hits(&self, text: &str, is_frame: bool) -> Vec<Hit> {
        let known = self.0.read();
        if known.may_be_in(text) { layers::search(text, &|piece| known.find(piece, is_frame)) } else { Vec::new() }
    }

    /// Any text, JSON or not, without the known secrets.
    pub fn mask_text(&self, text: &str) -> String {
        text_with_markers(text, self.known_hits(text, false))
    }

    /// The same, but for those that the server hands out. A model needs a page's token again in the next conversation.
    pub fn mask_text_for_model(&self, text: &str) -> String {
        let mut hits = self.known_hits(text, false);
        hits.retain(|hit| !self.0.read().is_handed_out(&hit.value));
        text_with_markers(text, hits)
    }

    /// Likewise with a made-up value for each of those, since no model may pass a marker on.
    pub fn mask_text_with_examples(&self, text: &str) -> String {
        let text = self.mask_text_for_model(text);
        let mut hits = self.known_hits(&text, false);
        hits.sort_by_key(|hit| hit.range.start);
        let (mut replaced, mut copied) = (String::new(), 0);
        for Hit { range, name, .. } in hits {
            if range.start >= copied {
                replaced.extend([&text[copied..range.start], "example-", &name]);
            }
            copied = copied.max(range.end);
        }
        replaced + &text[copied..]
    }

    /// A call's arguments, fit to be stored: refilled, they are what was typed. A secret of the server's settings goes
    /// by its name. Any other is given to `store` with a word for it, and goes by the name that `store` returns.
    pub fn hide<E>(
        &self,
        arguments: &str,
        mut store: impl FnMut(&str, &str) -> Result<String, E>,
    ) -> Result<String, E> {
        let find = |piece: Piece<'_>| [typed_secrets(piece), self.0.read().find(piece, false)].concat();
        let mut hits = layers::search(arguments, &find);
        for hit in &mut hits {
            let setting = self.0.read().name_of_unique_setting(&hit.value).map(str::to_owned);
            hit.name = match setting {
                Some(name) => name,
                None => {
                    let name = store(&marker::safe_name(&hit.name), &hit.value)?;
                    self.learn_typed([(name.clone(), hit.value.clone())]);
                    name
                }
            };
        }
        Ok(text_with_markers(arguments, hits))
    }

    /// How many markers of known secrets a text holds.
    pub fn count_secrets_to_fill(&self, text: &str) -> usize {
        let hits = layers::search(text, &markers_in);
        hits.iter().filter(|hit| self.0.read().filling(&hit.name).is_some()).count()
    }

    /// Puts the secrets back into a frame or into arguments. The error is the name of one that is not known.
    pub fn refill(&self, json: &str) -> Result<String, String> {
        if !json.contains(marker::OPENING) {
            return Ok(json.into());
        }
        let whole_members = RefCell::new(Vec::new());
        let find = |piece: Piece<'_>| {
            let found = markers_in(piece);
            let whole = found.iter().filter(|marker| marker.range.len() == piece.text.len());
            whole_members.borrow_mut().extend(whole.map(|marker| (marker.name.clone(), piece.member().to_owned())));
            found
        };
        let (hits, mut known) = (layers::search(json, &find), self.0.write());
        let (mut filled, mut copied) = (String::new(), 0);
        // What a server has handed out goes back to it as it came.
        for hit in hits.iter().filter(|hit| known.filling(&hit.name).is_some() || !known.is_servers_marker(&hit.name)) {
            let value = known.filling(&hit.name).ok_or(&hit.name)?;
            let (mut before, mut end) = (&json[copied..hit.range.start], hit.range.end);
            let quote = marker::escaped("\"", hit.depth.saturating_sub(1));
            let is_number = marker::is_for_number(&hit.value) && value.parse::<serde_json::Number>().is_ok();
            if is_number && before.ends_with(&quote) && json[end..].starts_with(&quote) {
                (before, end) = (&before[..before.len() - quote.len()], end + quote.len());
            }
            // A frame that is broken on purpose still has its markers within strings.
            filled.extend([before, &marker::escaped(value, hit.depth.max(1))]);
            copied = end;
        }
        // Even a common word is now known to be the secret where its marker stood.
        for (name, member) in whole_members.into_inner() {
            let value = known.value(&name).filter(|value| distinctness(value) != Distinctness::Unique);
            if let Some(value) = value.map(str::to_owned) {
                known.add_label(&value, &member);
            }
        }
        Ok(filled + &json[copied..])
    }
}

fn markers_in(piece: Piece<'_>) -> Vec<Found> {
    if piece.kind == PieceKind::Json { Vec::new() } else { markers(piece.text) }
}

fn typed_secrets(piece: Piece<'_>) -> Vec<Found> {
    let mut found = match piece.kind {
        PieceKind::Key => Vec::new(),
        PieceKind::Json if !secrets::is_secret_name(piece.member()) => Vec::new(),
        _ => secrets::in_argument(piece.member(), piece.text),
    };
    found.retain(|secret| piece.kind == PieceKind::Text || secret.range.len() == piece.text.len());
    found
}

fn named_in_command(piece: Piece<'_>) -> Vec<Found> {
    let is_word = piece.members == ["command"] && piece.depth == 1;
    if is_word { secrets::in_command_word(piece.previous, piece.text) } else { Vec::new() }
}

fn named_in_head(head: &str) -> Vec<Hit> {
    let in_line = |(start, line): (usize, &str)| {
        let (name, value) = line.split_once(": ").filter(|_| start > 0).unwrap_or(("", line));
        let start = start + line.len() - value.len();
        let hit = |Found { range, name }| Hit { range, name, value: String::new(), depth: 0, is_number: false };
        secrets::in_setting(name, value).into_iter().map(|found| hit(found).moved(start)).collect::<Vec<_>>()
    };
    lines(head).flat_map(in_line).collect()
}

fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    secrets::runs(text, |character| character != '\r' && character != '\n')
}

fn text_with_markers(text: &str, hits: Vec<Hit>) -> String {
    String::from_utf8_lossy(&with_markers(text.as_bytes(), hits).0).into_owned()
}

/// Of hits that overlap, the first gives the name.
fn with_markers(bytes: &[u8], mut hits: Vec<Hit>) -> (Vec<u8>, Vec<MaskedSpan>) {
    hits.sort_by_key(|hit| hit.range.start);
    let (mut masked, mut spans, mut copied) = (Vec::with_capacity(bytes.len()), Vec::new(), 0);
    for mut hit in hits {
        let end = hit.range.end;
        if hit.range.start >= copied {
            masked.extend_from_slice(&bytes[copied..hit.range.start]);
            let start = masked.len();
            hit.name = marker::safe_name(&hit.name);
            masked.extend_from_slice(marker::for_hit(&hit).as_bytes());
            spans.push(MaskedSpan { start, end: masked.len(), name: hit.name });
        }
        copied = copied.max(end);
    }
    masked.extend_from_slice(&bytes[copied..]);
    (masked, spans)
}
