//! Finding the smallest arguments that still show a fault.
//!
//! It proposes one candidate at a time and is told how that fared, so it knows nothing of calls.

use std::collections::VecDeque;

use serde_json::Value;

use super::cases::{place_below, put};

pub struct Shrinker {
    smallest: Value,
    tasks: VecDeque<Task>,
}

enum Task {
    Remove(String),
    /// Looks at what is at a place by now, and plans the tasks for it.
    Enter(String),
    /// Bisects a size. Every size below `least` is known not to show the fault, and `most` is known to.
    Reduce {
        place: String,
        end: End,
        original: Value,
        least: u64,
        most: u64,
    },
}

/// Which end of a string or a list is kept.
#[derive(Clone, Copy, PartialEq)]
enum End {
    Start,
    Finish,
}

impl Shrinker {
    pub fn new(arguments: Value) -> Self {
        Self { smallest: arguments, tasks: [Task::Enter(String::new())].into() }
    }

    pub fn smallest(&self) -> &Value {
        &self.smallest
    }

    /// The same one until [`Self::judge`] has been told of it.
    pub fn candidate(&mut self) -> Option<Value> {
        loop {
            let (place, value) = match self.tasks.front()? {
                Task::Remove(place) => (place, None),
                Task::Reduce { place, end, original, least, most } if least < most => {
                    (place, Some(resized(original, *end, middle(*least, *most))))
                }
                Task::Reduce { .. } | Task::Enter(_) => {
                    self.plan_next();
                    continue;
                }
            };
            let mut candidate = self.smallest.clone();
            put(&mut candidate, place, value);
            return Some(candidate);
        }
    }

    pub fn judge(&mut self, candidate: Value, shows_the_fault: bool) {
        match self.tasks.front_mut() {
            Some(Task::Reduce { least, most, .. }) if shows_the_fault => *most = middle(*least, *most),
            Some(Task::Reduce { least, most, .. }) => *least = middle(*least, *most) + 1,
            _ => _ = self.tasks.pop_front(),
        }
        if shows_the_fault {
            self.smallest = candidate;
        }
    }

    fn plan_next(&mut self) {
        let (place, end) = match self.tasks.pop_front() {
            Some(Task::Enter(place)) => (place, Some(End::Start)),
            Some(Task::Reduce { place, end, .. }) => (place, (end == End::Start).then_some(End::Finish)),
            _ => return,
        };
        let Some(value) = self.smallest.pointer(&place) else { return };
        match (value, end, size(value)) {
            (Value::Object(object), ..) => {
                let places: Vec<_> = object.keys().map(|key| place_below(&place, key)).collect();
                self.tasks.extend(places.iter().cloned().map(Task::Remove));
                self.tasks.extend(places.into_iter().map(Task::Enter));
            }
            (Value::Array(items), None, _) => {
                self.tasks.extend((0..items.len()).map(|index| Task::Enter(format!("{place}/{index}"))));
            }
            (Value::Number(_), Some(End::Finish), _) => {}
            (_, Some(end), Some(most)) => {
                // The first pass has tried an empty one.
                let least = u64::from(end == End::Finish);
                self.tasks.push_front(Task::Reduce { place, end, original: value.clone(), least, most });
            }
            _ => {}
        }
    }
}

/// Zero first, and then by orders of magnitude, so that a huge size takes few steps.
fn middle(least: u64, most: u64) -> u64 {
    match least {
        0 | 1 => least,
        _ if most / 4 > least => least.isqrt().max(1).saturating_mul(most.isqrt()).clamp(least, most - 1),
        _ => least.midpoint(most),
    }
}

fn size(value: &Value) -> Option<u64> {
    match value {
        Value::String(text) => Some(text.chars().count() as u64),
        Value::Array(items) => Some(items.len() as u64),
        other => other.as_i64().map(i64::unsigned_abs),
    }
}

fn resized(value: &Value, end: End, to: u64) -> Value {
    let (skipped, kept) = (if end == End::Finish { size(value).unwrap_or(0) - to } else { 0 } as usize, to as usize);
    match value {
        Value::String(text) => text.chars().skip(skipped).take(kept).collect::<String>().into(),
        Value::Array(items) => items.iter().skip(skipped).take(kept).cloned().collect(),
        other => (other.as_i64().unwrap_or(0).signum() * to as i64).into(),
    }
}
