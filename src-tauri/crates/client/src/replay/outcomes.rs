//! What a recorded call came to, where its own reply only asked for input or named a task.

use std::collections::HashMap;

use merak_base::Result;
use merak_capture::Reader;
use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};

use super::{Recorded, Recording};

/// For each call's row, its steps in the order in which they were answered.
pub struct Outcomes<'a>(HashMap<u64, Vec<&'a Recorded>>);

pub struct FinalReply {
    /// A whole frame, as if the call had been answered at once.
    pub reply: JsonBuf,
    pub seq: u64,
}

impl<'a> Outcomes<'a> {
    pub fn of(recording: &'a Recording) -> Self {
        let mut steps: HashMap<_, Vec<_>> = HashMap::new();
        for exchange in &recording.exchanges {
            steps.entry(exchange.call_row).or_default().push(exchange);
        }
        Self(steps)
    }

    /// None if the call was given up, or the recording ends before it does.
    pub fn final_reply(&self, call: &Recorded) -> Option<FinalReply> {
        if !call.is_interim() {
            return Some(FinalReply { reply: call.reply.clone(), seq: call.reply_seq });
        }
        self.0.get(&call.call_row)?.iter().filter(|step| step.request_seq > call.request_seq).find_map(|step| {
            let is_last_round = step.method == call.method && step.is_later_round() && !step.is_interim();
            let reply = match step.method.as_str() {
                "tasks/get" => outcome_of_task(step.result()?)?,
                method if method == "tasks/result" || is_last_round => step.reply.clone(),
                _ => return None,
            };
            Some(FinalReply { reply, seq: step.reply_seq })
        })
    }
}

impl Recording {
    /// By the record of its request, the reply frame that each call came to whose own reply was not its last.
    pub fn outcomes_of_unfinished_calls(reader: &Reader) -> Result<HashMap<u64, JsonBuf>> {
        let mut recording = Self::default();
        recording.advance(reader, |method| !Self::describes_server(method))?;
        let outcomes = Outcomes::of(&recording);
        let unfinished = recording.exchanges.iter().filter(|call| call.is_interim());
        Ok(unfinished.filter_map(|call| Some((call.request_seq, outcomes.final_reply(call)?.reply))).collect())
    }
}

/// Under the tasks extension, the poll that finds a task finished holds its result or error.
fn outcome_of_task(task: Json<'_>) -> Option<JsonBuf> {
    let (member, outcome) = ["result", "error"].into_iter().find_map(|member| Some((member, task.get(member)?)))?;
    Some(Object::new().with_string("jsonrpc", "2.0").with(member, outcome).build())
}

impl Recorded {
    /// Whether the reply only asks for input or names a task.
    pub(super) fn is_interim(&self) -> bool {
        self.is_legacy_task() || matches!(self.result_type().as_deref(), Some("input_required" | "task"))
    }

    /// Whether the reply names a task as 2025-11-25 has them.
    pub(super) fn is_legacy_task(&self) -> bool {
        self.result().is_some_and(|result| result.at(&["task", "taskId"]).is_some())
    }

    pub(super) fn is_later_round(&self) -> bool {
        ["requestState", "inputResponses"].iter().any(|key| self.params.json().get(key).is_some())
    }

    fn result_type(&self) -> Option<String> {
        self.result()?.get("resultType")?.string()
    }
}
