//! Replies grouped by their value. Calls that should each get their own answer, and share one, show a race.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use merak_client::replay::substance;
use merak_client::{Connection, Reply};
use merak_wire::Json;
use merak_wire::frame::describe_error;
use merak_wire::text::{clip, counted, excerpt};
use serde::Serialize;
use ts_rs::TS;

/// Of successes, and as many of errors. Replies with further values are only counted.
const MOST_GROUPS: usize = 10_000;
/// Of successes, and as many of errors.
const REPORTED_GROUPS: usize = 20;
const SHOWN_CHARACTERS: usize = 200;

merak_wire::named_enum! {
    ReplyKind {
        Ok = "ok",
        /// A result with `isError`.
        ToolError = "toolError",
        /// A JSON-RPC or HTTP error, a time-out, a crash, or a missed expectation.
        Failure = "failure",
    }
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct ReplyGroup {
    /// The tool, or the name of the saved call.
    pub call: String,
    pub kind: ReplyKind,
    /// Its start.
    pub value: String,
    #[ts(type = "number")]
    pub count: u64,
}

#[derive(Debug, Clone, Default, Serialize, TS)]
pub struct ReplyGroups {
    /// Errors first, and the largest first.
    pub groups: Vec<ReplyGroup>,
    pub distinct: usize,
    /// The groups of successes with more than one reply.
    pub repeated: usize,
    /// Replies that came once there was no room for another group.
    #[ts(type = "number")]
    pub ungrouped: u64,
    /// The same in words.
    pub summary: String,
}

#[derive(Default)]
pub struct Replies {
    hasher: RandomState,
    /// Successes, then errors. By the hash of the value, each with its place in the order of arrival.
    by_value: [HashMap<u64, (usize, ReplyGroup)>; 2],
    ungrouped: u64,
}

/// What a call came to: a reply, or a sentence on why it failed.
pub enum Value<'a> {
    Reply(&'a Reply),
    Reason(&'a str),
}

impl Replies {
    pub fn add(&mut self, call: &str, kind: ReplyKind, value: &Value<'_>, connection: &Connection) {
        let hash = match value {
            // A time stamp or a trace id there would make every reply differ.
            Value::Reply(reply) if reply.content().text().contains("\"_meta\"") => {
                self.hasher.hash_one((call, kind, substance(reply.frame.json()).json().text()))
            }
            Value::Reply(reply) => self.hasher.hash_one((call, kind, reply.content().text())),
            Value::Reason(reason) => self.hasher.hash_one((call, kind, reason)),
        };
        let groups = &mut self.by_value[usize::from(kind != ReplyKind::Ok)];
        if let Some((_, group)) = groups.get_mut(&hash) {
            group.count += 1;
        } else if groups.len() < MOST_GROUPS {
            // Masked before it is cut, so that no half of a secret gets through.
            let value = excerpt(connection.mask(&clip(&value.text(), 4000)).as_bytes(), SHOWN_CHARACTERS);
            groups.insert(hash, (groups.len(), ReplyGroup { call: call.into(), kind, value, count: 1 }));
        } else {
            self.ungrouped += 1;
        }
    }

    pub fn report(&self) -> ReplyGroups {
        let largest = |groups: &HashMap<u64, (usize, ReplyGroup)>| {
            let order = |(place, group): &&(usize, ReplyGroup)| (std::cmp::Reverse(group.count), *place);
            let mut groups: Vec<_> = groups.values().collect();
            if groups.len() > REPORTED_GROUPS {
                groups.select_nth_unstable_by_key(REPORTED_GROUPS, order);
                groups.truncate(REPORTED_GROUPS);
            }
            groups.sort_unstable_by_key(order);
            groups.into_iter().map(|(_, group)| group.clone()).collect::<Vec<_>>()
        };
        let repeated = self.by_value[0].values().filter(|(_, group)| group.count > 1).count();
        ReplyGroups {
            groups: self.by_value.iter().rev().flat_map(largest).collect(),
            distinct: self.by_value.iter().map(HashMap::len).sum(),
            repeated,
            ungrouped: self.ungrouped,
            summary: self.summary(repeated),
        }
    }

    fn summary(&self, repeated: usize) -> String {
        let successes = &self.by_value[0];
        let calls = counted(successes.values().map(|(_, group)| group.count as usize).sum(), "successful call");
        let summary = match (successes.len(), repeated) {
            (0, _) => "No call succeeded.".into(),
            (1, 0) => "One call succeeded.".into(),
            (1, _) => format!("All {calls} got the same reply."),
            (_, 0) => format!("Each of {calls} got a reply of its own."),
            (distinct, _) => {
                format!("{calls} got {distinct} distinct replies, and {repeated} of those came more than once.")
            }
        };
        match self.ungrouped {
            0 => summary,
            more => format!("{summary} Past {MOST_GROUPS} distinct replies, {more} further calls were not grouped."),
        }
    }
}

impl Value<'_> {
    fn text(&self) -> String {
        let reply = match self {
            Self::Reason(reason) => return (*reason).into(),
            Self::Reply(reply) if reply.is_error => return describe_error(reply.content()),
            Self::Reply(reply) => reply.content().members(),
        };
        let blocks = reply.items("content").into_iter().chain(reply.items("contents"));
        let texts: Vec<_> = blocks.filter_map(|block| block.get("text")?.string()).collect();
        match reply.get("structuredContent") {
            Some(structured) => structured.compact(),
            None if texts.is_empty() => reply.0.first().map(|(_, value)| Json::compact(*value)).unwrap_or_default(),
            None => texts.join(" "),
        }
    }
}
