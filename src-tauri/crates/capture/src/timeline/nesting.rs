//! Which row each row belongs under: a step under its call, stderr under the call during which it was written, and all
//! that starts a connection under the first row of that. It is worked out on reading, so every capture has it.

use std::collections::{HashMap, VecDeque};

use merak_wire::{Channel, Direction, RowKind, RowStatus, RowSummary};

use super::index::Index;

/// Stderr is a pipe of its own, so a traceback may arrive after the reply that it explains.
const STDERR_LAG_MICROS: i64 = 100_000;
/// A longer pause between two lines of stderr ends a block.
const BLOCK_PAUSE_MICROS: i64 = 100_000;
/// A longer pause after the handshake and the lists ends a start.
const START_PAUSE_MICROS: i64 = 1_000_000;
const REMEMBERED_REQUESTS: usize = 16;

merak_wire::named_enum! {
    /// What the rows under a row are.
    FoldKind {
        /// A call's steps and stderr.
        Call = "call",
        /// The rest of a connection's start.
        Start = "start",
        /// The further lines of a block of stderr.
        Stderr = "stderr",
    }
}

/// The part that a row can play.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    StartNote,
    ProcessStart,
    Handshake,
    /// A request that follows a handshake as a matter of course, such as a list.
    Preparation,
    /// A request or stream that stays open, so that its duration says nothing.
    Standing,
    /// A notification that comes with a start.
    Greeting,
    /// A note, a process's end, an exchange without a message, or stray output.
    Incident,
    Stderr,
    /// Any other request to the server or to a model.
    Call,
    Other,
}

impl Role {
    pub fn of(row: &RowSummary) -> Self {
        match (row.kind, row.method.as_str()) {
            _ if row.channel == Channel::App => Self::Other,
            (RowKind::Stderr, _) => Self::Stderr,
            (RowKind::Note, RowSummary::START_NOTE) => Self::StartNote,
            (RowKind::Process, "start") => Self::ProcessStart,
            (RowKind::Http, "GET") | (RowKind::Request, "subscriptions/listen") => Self::Standing,
            (RowKind::Note | RowKind::Process | RowKind::Http | RowKind::Stray, _) => Self::Incident,
            (RowKind::Request, "initialize" | "server/discover") => Self::Handshake,
            (RowKind::Request, method) if method.ends_with("/list") || method == "logging/setLevel" => {
                Self::Preparation
            }
            (RowKind::Request | RowKind::Model, _) if row.direction == Direction::Out => Self::Call,
            (RowKind::Notification, "notifications/initialized" | "notifications/subscriptions/acknowledged") => {
                Self::Greeting
            }
            (RowKind::Notification, method) if method.ends_with("/list_changed") => Self::Greeting,
            _ => Self::Other,
        }
    }
}

/// A row's parent always has a lower id than the row. Most rows have none, and take no room here.
#[derive(Debug, Default)]
pub struct Nesting {
    parents: HashMap<u32, u32>,
    groups: HashMap<u32, Group>,
    /// One for each capture.
    courses: Vec<Course>,
}

#[derive(Debug)]
pub struct Group {
    pub kind: FoldKind,
    /// In order.
    pub children: Vec<u32>,
}

/// What is going on in a capture, as of its latest row.
#[derive(Debug, Default)]
struct Course {
    start: Option<Start>,
    /// The latest calls, each with the row that its stderr goes under.
    calls: VecDeque<(u32, u32)>,
    /// The first line of the latest block of stderr, and the time of its last.
    block: Option<(u32, i64)>,
}

#[derive(Debug)]
struct Start {
    first_row: u32,
    handshakes: VecDeque<u32>,
    /// The latest, with the handshakes.
    requests: VecDeque<u32>,
}

impl Nesting {
    pub fn parent_of(&self, id: u32) -> Option<u32> {
        self.parents.get(&id).copied()
    }

    pub fn group_under(&self, id: u32) -> Option<&Group> {
        self.groups.get(&id)
    }

    pub fn groups(&self) -> impl Iterator<Item = (u32, &Group)> {
        self.groups.iter().map(|(id, group)| (*id, group))
    }

    /// No later row joins a start or a block that has begun by now.
    pub fn begin_anew(&mut self) {
        self.courses.iter_mut().for_each(|course| (course.start, course.block) = (None, None));
    }

    pub fn detach(&mut self, id: u32) {
        if let Some(group) = self.parents.remove(&id).and_then(|parent| self.groups.get_mut(&parent)) {
            group.children.retain(|&child| child != id);
        }
    }

    /// Takes in the next row. `call` is the row that the traffic itself makes it a step of.
    pub fn place(&mut self, index: &Index, id: u32, call: Option<u32>) {
        let Some(entry) = index.get(id) else { return };
        let (class, capture) = (index.class_of(entry), index.capture_of(entry));
        if self.courses.len() <= capture {
            self.courses.resize_with(capture + 1, Course::default);
        }
        // What comes on a stream that stays open for hours belongs to its own moment.
        let call = call.filter(|&call| class.role == Role::Greeting || role_of(index, call) != Some(Role::Standing));
        let course = &mut self.courses[capture];
        if class.role == Role::Call && class.kind == RowKind::Request {
            let continued = call.filter(|&call| role_of(index, call) == Some(Role::Call));
            remember(&mut course.calls, (id, continued.unwrap_or(id)));
        }
        let parent = match call {
            Some(call) if class.role == Role::Call => {
                (course.start, course.block) = (None, None);
                // It shows that its parent, if that is a model's note, was no part of a start.
                if self.parent_of(call).is_some_and(|above| self.groups[&above].kind == FoldKind::Start)
                    && role_of(index, call) == Some(Role::Incident)
                {
                    self.detach(call);
                }
                Some((call, FoldKind::Call))
            }
            Some(call) => Some((call, FoldKind::Call)),
            None if class.role == Role::Stderr => course.place_stderr(index, id, entry.time),
            None => course.place_other(index, id, entry.time, class.role, class.status),
        };
        if let Some((parent, kind)) = parent.filter(|(parent, _)| *parent < id) {
            self.parents.insert(id, parent);
            let group = self.groups.entry(parent).or_insert(Group { kind, children: Vec::new() });
            // A handshake with steps of its own heads a start all the same.
            group.kind = group.kind.max(kind);
            if let Err(place) = group.children.binary_search(&id) {
                group.children.insert(place, id);
            }
        }
    }
}

impl Course {
    fn place_stderr(&mut self, index: &Index, id: u32, time: i64) -> Option<(u32, FoldKind)> {
        if let Some((first_line, last_time)) = &mut self.block
            && time.saturating_sub(*last_time) <= BLOCK_PAUSE_MICROS
        {
            *last_time = time;
            return Some((*first_line, FoldKind::Stderr));
        }
        self.block = Some((id, time));
        if let Some(start) = self.start.as_ref().filter(|start| start.goes_on(index, time)) {
            return Some((start.first_row, FoldKind::Start));
        }
        let open_until = |time| self.calls.iter().rev().find(|(call, _)| end_of(index, *call) >= time);
        let call = open_until(time).or_else(|| open_until(time.saturating_sub(STDERR_LAG_MICROS)));
        call.map(|(_, row)| (*row, FoldKind::Call))
    }

    fn place_other(
        &mut self,
        index: &Index,
        id: u32,
        time: i64,
        role: Role,
        status: RowStatus,
    ) -> Option<(u32, FoldKind)> {
        if matches!(role, Role::Call | Role::StartNote | Role::ProcessStart) {
            self.block = None;
        }
        self.start.take_if(|start| role == Role::Call || !start.goes_on(index, time));
        let is_greeted = self.start.as_ref().map(|start| start.is_greeted(index, time));
        let begins = match role {
            Role::StartNote => true,
            Role::ProcessStart => is_greeted != Some(false),
            Role::Handshake => is_greeted.is_none(),
            _ => false,
        };
        if begins {
            self.calls.clear();
            self.start = Some(Start { first_row: id, handshakes: VecDeque::new(), requests: VecDeque::new() });
        }
        let start = self.start.as_mut()?;
        if role == Role::Handshake {
            remember(&mut start.handshakes, id);
        }
        if matches!(role, Role::Handshake | Role::Preparation) {
            remember(&mut start.requests, id);
        }
        let joins = match role {
            Role::Incident => is_greeted == Some(false),
            Role::Other => false,
            _ => true,
        };
        let parent = (joins && !begins).then_some((start.first_row, FoldKind::Start));
        // Merak gives up a start with a note of why.
        let is_note = index.get(id).is_some_and(|entry| index.class_of(entry).kind == RowKind::Note);
        self.start.take_if(|start| is_note && status == RowStatus::Error && !start.handshakes.is_empty());
        parent
    }
}

impl Start {
    fn is_greeted(&self, index: &Index, time: i64) -> bool {
        let mut handshakes = self.handshakes.iter().filter_map(|&id| index.get(id));
        handshakes.any(|entry| {
            matches!(index.class_of(entry).status, RowStatus::Ok | RowStatus::Warning) && entry.end() <= time
        })
    }

    fn goes_on(&self, index: &Index, time: i64) -> bool {
        let is_recent = |&id: &u32| end_of(index, id).saturating_add(START_PAUSE_MICROS) >= time;
        !self.is_greeted(index, time) || self.requests.iter().any(is_recent)
    }
}

fn role_of(index: &Index, id: u32) -> Option<Role> {
    index.get(id).map(|entry| index.class_of(entry).role)
}

/// A request that is pending has no end yet.
fn end_of(index: &Index, id: u32) -> i64 {
    match index.get(id) {
        Some(entry) if index.class_of(entry).status == RowStatus::Pending => i64::MAX,
        Some(entry) => entry.end(),
        None => i64::MIN,
    }
}

fn remember<T>(latest: &mut VecDeque<T>, item: T) {
    if latest.len() == REMEMBERED_REQUESTS {
        latest.pop_front();
    }
    latest.push_back(item);
}
