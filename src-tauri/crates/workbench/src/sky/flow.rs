//! The sky as a flow of data, by the definitions and by the calls on the timeline.

use merak_analysis::handovers::{MadeCall, handovers};
use merak_analysis::sky::{SeenFeed, Sky, flow_sky};
use merak_analysis::{Item, StarKind};
use merak_base::Result;
use merak_operations::call::{ItemRef, star_kind};
use merak_wire::{Json, RowStatus};

use super::traffic::{Call, Traffic, later_replies};

const MOST_CALLS: usize = 200;

pub fn flow(items: &[&Item], traffic: &Traffic) -> Result<Sky> {
    let mut calls = traffic.calls_among("method:tools/call,resources/read,prompts/get", 0, usize::MAX)?;
    calls.drain(..calls.len().saturating_sub(MOST_CALLS));
    let timeline = traffic.timelines.shown();
    let made = |call: &Call| {
        // A capture that has been trimmed or deleted since has nothing to tell.
        let part = |seq: Option<u64>, path: &[&str]| {
            let record = call.capture.record(seq?).ok()??;
            Some(Json::leading(&String::from_utf8_lossy(&record.payload()?))?.at(path)?.text().to_owned())
        };
        let row = timeline.row(call.row).ok().flatten();
        let with_steps = row.as_ref().filter(|row| row.summary.steps > 0);
        let last_reply = with_steps.and_then(|row| later_replies(&timeline, row).ok()?.first().copied());
        let row = row.map(|row| row.summary);
        let reply = last_reply.or_else(|| row.as_ref()?.reply).filter(|_| call.status != RowStatus::Error);
        MadeCall {
            arguments: part(row.map(|row| row.seq), &["params", "arguments"]).unwrap_or_default(),
            result: part(reply, &["result"]).unwrap_or_default(),
        }
    };
    let handovers = handovers(calls.iter().map(made));
    let seen = handovers.iter().map(|handover| SeenFeed {
        from: identity(&calls[handover.from].item),
        to: identity(&calls[handover.to].item),
        argument: &handover.argument,
    });
    Ok(flow_sky(items, &seen.collect::<Vec<_>>()))
}

fn identity(item: &ItemRef) -> (&str, StarKind, &str) {
    (item.server.as_str(), star_kind(item.kind), &item.key)
}
