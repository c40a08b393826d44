//! How far a run of one server's saved calls has come.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use merak_operations::saved::{KeptValues, SavedCall};
use serde::Serialize;
use ts_rs::TS;

#[derive(Default)]
pub struct Progress {
    /// By the call's name.
    pub verdicts: HashMap<String, SavedVerdict>,
    /// What each verdict is on, since a linked file may be edited meanwhile.
    pub judged: HashMap<String, SavedCall>,
    pub kept: Arc<KeptValues>,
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
    pub fn drop_queue(&mut self) {
        self.queue.clear();
        self.verdicts.retain(|_, verdict| verdict.state != SavedState::Queued);
    }

    /// False if the run has to stop. A call without a name is named by its place, so names count only while none has moved.
    pub fn follow_edits(&mut self, earlier: &[SavedCall], calls: &[SavedCall]) -> bool {
        self.kept.declare(calls);
        let waiting: HashSet<_> = self.queue.iter().map(|call| call.name.clone()).collect();
        let has_stayed =
            |(old, new): (&SavedCall, &SavedCall)| old == new || (old.name == new.name && waiting.contains(&old.name));
        if earlier.len() == calls.len() && earlier.iter().zip(calls).all(has_stayed) {
            let by_name: HashMap<_, _> = calls.iter().map(|call| (&call.name, call)).collect();
            for queued in &mut self.queue {
                by_name.get(&queued.name).into_iter().for_each(|call| queued.clone_from(call));
                self.judged.insert(queued.name.clone(), queued.clone());
            }
            return true;
        }
        let sent = |call: &'_ SavedCall| (call.key.clone(), call.arguments.clone(), call.meta.clone());
        let in_file: HashSet<_> = calls.iter().map(sent).collect();
        let are_all_there = self.queue.iter().all(|queued| in_file.contains(&sent(queued)));
        if !are_all_there {
            self.drop_queue();
        }
        are_all_there
    }
}

impl SavedVerdict {
    pub fn new(state: SavedState, call: Option<u32>) -> Self {
        Self { state, call, problems: Vec::new() }
    }
}
