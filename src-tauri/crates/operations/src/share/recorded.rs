//! What goes with a recorded row: its stderr, and the command that makes its call again.

use std::collections::HashSet;

use merak_base::{Failure, Home, Result};
use merak_capture::{Meta, Reader, Timeline};
use merak_client::CallOptions;
use merak_client::catalog::{Item, ItemKind};
use merak_client::replay::own_meta;
use merak_profiles::hosts::variable_name;
use merak_profiles::{Profile, Profiles, Server, Vault};
use merak_wire::mask::{Masker, markers};
use merak_wire::text::free_name;
use merak_wire::{Channel, Direction, Json, ProcessEvent, RowKind, RowSummary, head};

use crate::copying::{CallText, CopiedCall};

/// JavaScript names the error at the start of a trace, and Python at the end.
const FIRST_LINES: usize = 100;
const LAST_LINES: usize = 400;
const LONGEST_LINE: usize = 4000;

/// The stderr of [`Timeline::stderr_of`] as one text. A long one loses its middle.
pub fn stderr_text(timeline: &Timeline, id: u32) -> Result<Option<String>> {
    masked_stderr_text(timeline, id, &Masker::default())
}

/// A line is masked before it is cut, so that no half of a secret gets through.
pub(super) fn masked_stderr_text(timeline: &Timeline, id: u32, masker: &Masker) -> Result<Option<String>> {
    let (rows, Some(capture)) = (timeline.stderr_of(id), timeline.reader(id)) else { return Ok(None) };
    let left_out = FIRST_LINES..rows.len().saturating_sub(LAST_LINES);
    let mut lines = Vec::new();
    for (place, &row) in rows.iter().enumerate() {
        if !left_out.contains(&place) {
            let record = timeline.row(row)?.map(|row| capture.record(row.summary.seq)).transpose()?.flatten();
            let line = record.map(|record| masker.mask_text(String::from_utf8_lossy(&record.raw).trim_end()));
            lines.extend(line.map(|line| merak_wire::text::clip(&line, LONGEST_LINE).into_owned()));
        } else if place == left_out.start {
            lines.push(format!("… {} lines left out", left_out.len()));
        }
    }
    Ok(Some(lines.join("\n")).filter(|text| !text.trim().is_empty()))
}

/// Who is to run a command.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// The user, who has the saved profiles.
    Owner,
    Anyone,
}

/// The `merak` command that makes a recorded call of a tool, a resource or a prompt again.
pub fn repeat_command(home: &Home, capture: &Reader, row: &RowSummary, audience: Audience) -> Result<CallText> {
    let no_call = || Failure::usage("Only a call of a tool, a resource or a prompt can be given as a command");
    let is_sent = row.kind == RowKind::Request && row.direction == Direction::Out && row.channel != Channel::App;
    let kind = ItemKind::ALL.iter().copied().find(|kind| is_sent && kind.words().use_method == row.method);
    let (kind, seq) = kind.zip(row.message).ok_or_else(no_call)?;
    let request = capture.record(seq)?.and_then(|record| String::from_utf8(record.payload()?.into()).ok());
    let params = request.as_deref().and_then(|request| Json::parse(request).ok()?.get("params")).ok_or_else(no_call)?;
    let key = params.get(kind.words().key_member).and_then(Json::string).ok_or_else(no_call)?;

    let saved = saved_server(home, capture.meta());
    let is_saved = saved.is_some() && audience == Audience::Owner;
    let (name, profile) = match saved {
        Some(Server { name, profile, .. }) => (name, profile),
        None => (capture.meta().server_name.clone(), with_blanks_for_markers(recorded_profile(capture, row)?)),
    };
    let call = CopiedCall {
        server: &name,
        profile: &profile,
        item: &Item::named(kind, &key),
        arguments: params.get("arguments").filter(|given| given.is_object()).unwrap_or(Json::EMPTY_OBJECT),
        options: CallOptions { meta: own_meta(params), as_task: params.get("task").is_some() },
    };
    call.as_merak(is_saved, &Vault::new(home))
}

pub(super) fn saved_server(home: &Home, meta: &Meta) -> Option<Server> {
    Profiles::new(home).servers().ok()?.into_iter().find(|server| server.id == meta.server_id)
}

/// The URL that a row was sent to, and the command that was last started before it. A capture may hold several runs.
fn recorded_profile(capture: &Reader, row: &RowSummary) -> Result<Profile> {
    let head = capture.record(row.seq)?.filter(|record| record.channel == Channel::Http);
    let mut profile = Profile { url: head.map(|head| head::start_line(&head.raw).1), ..Profile::default() };
    for record in capture.process_records_before(row.seq)? {
        match serde_json::from_slice(&record.raw) {
            Ok(ProcessEvent::Start { command, .. }) => {
                let mut words = command.into_iter();
                (profile.command, profile.args) = (words.next(), words.collect());
                break;
            }
            // Once its process has ended, a URL is somebody else's.
            _ if profile.url.is_some() => break,
            _ => {}
        }
    }
    profile.validate().map_err(|_| Failure::usage("The capture does not say how to reach its server"))?;
    Ok(profile)
}

/// Two markers of one name may stand for different secrets, so each gets a variable of its own.
fn with_blanks_for_markers(mut profile: Profile) -> Profile {
    let mut taken = HashSet::new();
    for text in profile.url.iter_mut().chain(&mut profile.args) {
        while let Some(marker) = markers(text).into_iter().next() {
            let name = variable_name(&format!("server_{}", marker.name));
            let name = free_name(&name, "_", |name| taken.insert(name.to_owned()));
            text.replace_range(marker.range, &format!("${{blank:{name}}}"));
        }
    }
    profile
}
