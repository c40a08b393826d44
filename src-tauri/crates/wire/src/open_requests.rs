//! The requests that await a reply. An id alone does not name one, since every client and app counts from the start.

use std::collections::HashMap;

use crate::frame::Id;
use crate::{Channel, Direction, Record};

#[derive(Debug, Default)]
pub struct OpenRequests {
    /// The rows of the requests under each id, oldest first. Only HTTP can tell several apart.
    rows: HashMap<Key, Vec<u64>>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Key {
    client: Option<u32>,
    /// An app is known by the call that opened it.
    app: Option<u64>,
    asked_in: Direction,
    id: String,
}

impl Key {
    fn new(record: &Record, asked_in: Direction, id: &Id) -> Self {
        let app = (record.channel == Channel::App).then_some(record.parent.unwrap_or(0));
        Self { client: record.client, app, asked_in, id: id.loose().into() }
    }
}

impl OpenRequests {
    pub fn len(&self) -> usize {
        self.rows.values().map(Vec::len).sum()
    }

    pub fn rows(&self) -> impl Iterator<Item = u64> {
        self.rows.values().flatten().copied()
    }

    pub fn insert(&mut self, request: &Record, id: &Id, row: u64) {
        let rows = self.rows.entry(Key::new(request, request.direction, id)).or_default();
        if request.channel != Channel::Body {
            rows.clear();
        }
        rows.push(row);
    }

    /// The request that `record` means by an id: the one in whose HTTP response it came, or else the latest.
    pub fn find(&self, record: &Record, asked_in: Direction, id: &Id, carrier: Option<u64>) -> Option<u64> {
        let rows = self.rows.get(&Key::new(record, asked_in, id))?;
        Some(rows[place(rows, carrier)])
    }

    pub fn remove(&mut self, reply: &Record, id: &Id, carrier: Option<u64>) -> Option<u64> {
        let key = Key::new(reply, reply.direction.opposite(), id);
        let rows = self.rows.get_mut(&key)?;
        let row = rows.remove(place(rows, carrier));
        if rows.is_empty() {
            self.rows.remove(&key);
        }
        Some(row)
    }
}

fn place(rows: &[u64], carrier: Option<u64>) -> usize {
    carrier.and_then(|carrier| rows.binary_search(&carrier).ok()).unwrap_or(rows.len() - 1)
}
