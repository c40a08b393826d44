//! How far a run of one server's saved calls has come.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use merak_operations::saved::file::name_by_place;
use merak_operations::saved::{KeptValues, SavedCall};
use serde::Serialize;
use ts_rs::TS;

use crate::references::RecordRef;

#[derive(Default)]
pub struct Progress {
    /// By the call's name.
    pub verdicts: HashMap<String, SavedVerdict>,
    /// What each verdict is on, since a linked file may be edited meanwhile.
    pub judged: HashMap<String, SavedCall>,
    pub kept: Arc<KeptValues>,
    /// The server's calls, as they were when the names here were given.
    listed: Vec<SavedCall>,
    /// The name of the call that is being made.
    pub running: Option<String>,
    /// Its id among the window's calls, by which it can be stopped whatever becomes of its name.
    pub running_id: Option<u32>,
    pub queue: VecDeque<SavedCall>,
    pub is_working: bool,
    pub is_reconnecting: bool,
}

#[derive(Debug, Clone, Serialize, TS)]
pub struct SavedVerdict {
    pub state: SavedState,
    /// The id of the call, once it is made.
    pub call: Option<u32>,
    pub problems: Vec<String>,
    /// These outlast the window's memory of the call.
    pub request: Option<RecordRef>,
    pub duration: Option<f64>,
}

merak_wire::named_enum! {
    SavedState {
        Queued = "queued",
        Running = "running",
        Passed = "passed",
        Failed = "failed",
    }
}

impl Progress {
    /// Only the worker outlasts a start of the server.
    pub fn reset(&mut self) {
        *self = Self { is_working: self.is_working, ..Self::default() };
    }

    pub fn drop_queue(&mut self) {
        self.queue.clear();
        self.verdicts.retain(|_, verdict| verdict.state != SavedState::Queued);
    }

    pub fn enqueue(&mut self, call: SavedCall) {
        self.verdicts.insert(call.name.clone(), SavedVerdict::new(SavedState::Queued, None));
        self.judged.insert(call.name.clone(), call.clone());
        self.queue.push_back(call);
    }

    pub fn start_next(&mut self) -> Option<SavedCall> {
        let next = self.queue.pop_front();
        self.running_id = None;
        (self.is_working, self.running) = (next.is_some(), next.as_ref().map(|call| call.name.clone()));
        next
    }

    pub fn judge_running(&mut self, verdict: SavedVerdict) {
        let goes_on = verdict.state == SavedState::Running;
        self.running_id = verdict.call.filter(|_| goes_on);
        let name = if goes_on { self.running.clone() } else { self.running.take() };
        self.verdicts.extend(name.map(|name| (name, verdict)));
    }

    /// The window has stored `call` in place of `previous`. One that waits for its turn is made as it is now.
    pub fn follow_replacement(&mut self, previous: &str, call: &SavedCall) {
        self.listed.iter_mut().filter(|listed| listed.name == previous).for_each(|listed| listed.clone_from(call));
        self.queue.iter_mut().filter(|queued| queued.name == previous).for_each(|queued| queued.clone_from(call));
        let name = || call.name.clone();
        self.running.iter_mut().filter(|running| *running == previous).for_each(|running| *running = name());
        let (verdict, judged) = (self.verdicts.remove(previous), self.judged.remove(previous));
        self.verdicts.extend(verdict.map(|verdict| (name(), verdict)));
        self.judged.extend(judged.map(|judged| (name(), SavedCall { name: name(), ..judged })));
    }

    pub fn follow_removal(&mut self, name: &str) {
        self.verdicts.remove(name);
        self.listed.retain(|call| call.name != name);
        self.queue.retain(|call| call.name != name);
    }

    /// Carries the run over to the `calls` as they are listed now. It ends if one that waited is gone, and gives its name.
    pub fn follow_edits(&mut self, calls: Vec<SavedCall>) -> Option<String> {
        self.kept.declare(&calls);
        let waiting = self.queue.iter().map(|call| call.name.as_str()).collect();
        let successors = successors(&self.listed, &calls, &waiting);
        let gone = self.queue.iter().map(|call| &call.name).find(|name| !successors.contains_key(*name)).cloned();
        let still_waiting: HashSet<_> =
            self.queue.iter().filter_map(|call| Some(&successors.get(&call.name)?.name)).collect();
        // Single calls stay in the order in which they were asked for.
        let as_asked = (calls == self.listed).then(|| Vec::from(self.queue.clone()));
        self.drop_queue();
        let name_now = |name: &String| successors.get(name).map(|call| call.name.clone());
        let renamed = |(name, call)| name_now(&name).map(|name| (name.clone(), SavedCall { name, ..call }));
        self.judged = self.judged.drain().filter_map(renamed).collect();
        self.verdicts = self.verdicts.drain().filter_map(|(name, verdict)| Some((name_now(&name)?, verdict))).collect();
        self.running = self.running.as_ref().and_then(name_now);
        let queue = as_asked
            .as_ref()
            .unwrap_or(&calls)
            .iter()
            .filter(|call| gone.is_none() && still_waiting.contains(&call.name));
        queue.for_each(|call| self.enqueue(call.clone()));
        self.listed = calls;
        gone
    }
}

/// What has become of the `earlier` calls, by their names then.
///
/// A call without a name is named by its place. Once any has moved, such a call is known only by what it sends.
fn successors<'a>(
    earlier: &[SavedCall],
    calls: &'a [SavedCall],
    waiting: &HashSet<&str>,
) -> HashMap<String, &'a SavedCall> {
    let has_stayed =
        |(old, new): (&SavedCall, &SavedCall)| old == new || (old.name == new.name && waiting.contains(&*old.name));
    let have_all_stayed = earlier.len() == calls.len() && earlier.iter().zip(calls).all(has_stayed);
    let by_name: HashMap<_, _> = calls.iter().map(|call| (&call.name, call)).collect();
    let named =
        earlier.iter().zip(1..).filter(|(old, place)| have_all_stayed || old.name != name_by_place(&old.key, *place));
    let mut found: HashMap<_, _> =
        named.filter_map(|(old, _)| Some((old.name.clone(), *by_name.get(&old.name)?))).collect();

    let mut claimed: HashSet<_> = found.values().map(|call| &call.name).collect();
    // Of two that send the same, the one that also expects the same comes first.
    for has_same_expectations in [true, false] {
        let identity = |call: &SavedCall| {
            let expected = has_same_expectations.then(|| format!("{:?}", (&call.expect, &call.keep)));
            (call.kind, call.key.clone(), call.arguments.clone(), call.meta.clone(), expected)
        };
        let mut unclaimed = HashMap::<_, VecDeque<_>>::new();
        for call in calls.iter().filter(|call| !claimed.contains(&call.name)) {
            unclaimed.entry(identity(call)).or_default().push_back(call);
        }
        for old in earlier {
            if let Entry::Vacant(place) = found.entry(old.name.clone())
                && let Some(call) = unclaimed.get_mut(&identity(old)).and_then(VecDeque::pop_front)
            {
                claimed.insert(&place.insert(call).name);
            }
        }
    }
    found
}

impl SavedVerdict {
    pub fn new(state: SavedState, call: Option<u32>) -> Self {
        Self { state, call, problems: Vec::new(), request: None, duration: None }
    }
}
