//! Masking a model's stream, which says a secret a few characters an event.

use std::collections::HashMap;
use std::ops::Range;

use super::layers::{Escaping, Hit};
use super::{Masker, lines, with_markers};
use crate::json::{Json, JsonKind};

/// So much of a text is remembered after its events have gone, since a plain secret is known by the name before it.
const CONTEXT_BYTES: usize = 128;

/// Holds events back for as long as the text that they spell may be in the middle of a known secret.
#[derive(Default)]
pub struct StreamMasker {
    held: Vec<Vec<u8>>,
    /// By their place in an event, such as `/choices/0delta/content`.
    texts: HashMap<String, StreamedText>,
}

#[derive(Default)]
struct StreamedText {
    joined: String,
    held_parts: Vec<Part>,
    may_end_within_secret: bool,
}

struct Part {
    /// Its place among the held events.
    event: usize,
    in_event: Range<usize>,
    in_joined: Range<usize>,
}

impl StreamMasker {
    /// Takes the next event, and gives those that can now be stored, oldest first.
    pub fn push(&mut self, masker: &Masker, event: Vec<u8>) -> Vec<Vec<u8>> {
        let text = str::from_utf8(&event).unwrap_or_default();
        let mut strings = Vec::new();
        for data in lines(text).filter_map(|(_, line)| Json::parse(line.strip_prefix("data:")?).ok()) {
            collect_strings(data, "", &mut strings);
        }
        for (place, string) in strings {
            let streamed = self.texts.entry(place).or_default();
            let in_event = string.offset_in(text) + 1..string.offset_in(text) + string.text().len() - 1;
            let start = streamed.joined.len();
            streamed.joined.push_str(&Escaping::Json.resolve(&text[in_event.clone()]));
            let in_joined = start..streamed.joined.len();
            streamed.held_parts.push(Part { event: self.held.len(), in_event, in_joined });
            streamed.may_end_within_secret = masker.0.read().may_end_within_one(&streamed.joined);
        }
        self.held.push(event);
        if self.texts.values().any(|text| text.may_end_within_secret) { Vec::new() } else { self.release(masker) }
    }

    /// Gives all the events that are held. Each part of a secret has become a marker.
    pub fn release(&mut self, masker: &Masker) -> Vec<Vec<u8>> {
        let mut hits_by_event: Vec<Vec<Hit>> = self.held.iter().map(|_| Vec::new()).collect();
        for text in self.texts.values_mut().filter(|text| !text.held_parts.is_empty()) {
            let parts = std::mem::take(&mut text.held_parts);
            for secret in masker.known_hits(&text.joined, false) {
                let first = parts.partition_point(|part| part.in_joined.end <= secret.range.start);
                for part in parts[first..].iter().take_while(|part| part.in_joined.start < secret.range.end) {
                    hits_by_event[part.event].extend(part.share_of(&secret, &self.held[part.event]));
                }
            }
            text.joined.drain(..text.joined.floor_char_boundary(text.joined.len().saturating_sub(CONTEXT_BYTES)));
        }
        self.held.drain(..).zip(hits_by_event).map(|(event, hits)| with_markers(&event, hits).0).collect()
    }
}

impl Part {
    /// Where this part's piece of a secret stands in its event.
    fn share_of(&self, secret: &Hit, event: &[u8]) -> Option<Hit> {
        let Range { start, end } = self.in_joined;
        let mut range = secret.range.start.max(start) - start..secret.range.end.min(end) - start;
        Escaping::Json.locate(str::from_utf8(&event[self.in_event.clone()]).ok()?, vec![&mut range]);
        let hit = Hit { range, name: secret.name.clone(), value: String::new(), depth: 0, is_number: false };
        (!hit.range.is_empty()).then(|| hit.moved(self.in_event.start))
    }
}

fn collect_strings<'a>(json: Json<'a>, place: &str, strings: &mut Vec<(String, Json<'a>)>) {
    match json.kind() {
        JsonKind::String => strings.push((place.into(), json)),
        JsonKind::Array => json.items().into_iter().for_each(|item| collect_strings(item, place, strings)),
        _ => {
            let members = json.members().0;
            // Parallel calls may take turns, and each API tells them apart by an index.
            let index: String =
                members.iter().filter(|(name, _)| name.ends_with("index")).map(|(_, index)| index.text()).collect();
            for (name, value) in members {
                collect_strings(value, &format!("{place}/{index}{name}"), strings);
            }
        }
    }
}
