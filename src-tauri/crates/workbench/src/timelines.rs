//! The timeline of this window's run, or that of the earlier captures which are on show in its place.

use std::path::Path;
use std::sync::Arc;

use merak_base::{Failure, Result};
use merak_capture::{Query, Reader, Recorder, Timeline};
use merak_operations::share::stderr_text;
use merak_wire::{RowKind, RowSummary};
use parking_lot::Mutex;

use crate::changes::Topic;
use crate::references::RecordRef;
use crate::shared::Shared;

pub struct Timelines {
    shared: Shared,
    live: Arc<Timeline>,
    past: Mutex<Option<Arc<Timeline>>>,
}

impl Timelines {
    pub fn new(shared: &Shared) -> Arc<Self> {
        Arc::new(Self { shared: shared.clone(), live: Arc::default(), past: Mutex::default() })
    }

    pub fn is_past(&self) -> bool {
        self.past.lock().is_some()
    }

    /// The one on show, as of its last refresh.
    pub fn shown(&self) -> Arc<Timeline> {
        self.past.lock().clone().unwrap_or_else(|| self.live.clone())
    }

    /// The one on show, with all that has been recorded by now.
    pub fn refreshed(&self) -> Arc<Timeline> {
        let timeline = self.shown();
        self.refresh(&timeline);
        timeline
    }

    /// What a server wrote to stderr during a call of this window, whichever timeline is on show.
    pub fn stderr_during(&self, call: &RecordRef) -> Result<Option<String>> {
        self.refresh(&self.live);
        let row = self.live.find(&self.shared.home.captures().find(&call.capture)?, call.seq)?;
        row.map_or(Ok(None), |row| stderr_text(&self.live, row))
    }

    pub fn set_open(&self, id: u32, is_open: bool) {
        self.shown().set_open(id, is_open);
        self.shared.changes.mark(Topic::Timeline);
    }

    /// Says whether there was anything new. One damaged capture does not stop the others.
    pub fn refresh(&self, timeline: &Timeline) -> bool {
        self.shared.notices.report(timeline.refresh().map_err(Failure::from)).unwrap_or(true)
    }

    /// The ids of the earlier captures on show, if any are.
    pub fn past_captures(&self) -> Option<Vec<String>> {
        let past = self.past.lock().clone()?;
        Some(past.readers().iter().map(|(reader, _)| self.shared.capture_id(reader.path())).collect())
    }

    /// The requests among `count` of those that match `filter`, from `offset` on.
    pub fn requests_among(&self, filter: &str, offset: usize, count: usize) -> Result<Vec<(Reader, RowSummary)>> {
        let (timeline, mut rows) = (self.refreshed(), Vec::new());
        for &id in timeline.matches(&Query::parse(filter)?)?.iter().skip(offset).take(count) {
            if timeline.with_facts(id, |_, facts| facts.kind == RowKind::Request) == Some(true) {
                rows.extend(timeline.reader(id).zip(timeline.row(id)?.map(|row| row.summary)));
            }
        }
        Ok(rows)
    }

    pub fn add_live(&self, capture: &Path) -> Result<()> {
        let added = self.live.add(capture);
        self.shared.changes.mark(Topic::Captures);
        self.shared.changes.mark(Topic::Timeline);
        Ok(added?)
    }

    /// Likewise for a capture that this window writes.
    pub fn add_own(&self, recorder: &Recorder) -> Result<()> {
        recorder.hand_rows_to(&self.live);
        self.add_live(recorder.path())
    }

    pub fn rename(&self, capture: &Path, server_name: &str) -> Result<()> {
        self.live.rename(capture, server_name)?;
        self.shared.changes.mark(Topic::Timeline);
        Ok(())
    }

    /// Takes a deleted capture off show. With the last of the earlier ones, the live timeline comes back.
    pub fn remove(&self, capture: &Path) {
        self.live.remove(capture);
        self.past.lock().take_if(|past| past.remove(capture) && past.readers().is_empty());
        self.shared.changes.mark(Topic::Timeline);
    }

    /// With none, the live timeline comes back.
    pub fn show(&self, captures: Option<Vec<String>>) -> Result<()> {
        let open = |names: Vec<String>| {
            let timeline = Timeline::default();
            for name in names {
                timeline.add(&self.shared.home.captures().find(&name)?)?;
            }
            timeline.refresh()?;
            Result::Ok(Arc::new(timeline))
        };
        let past = captures.map(open).transpose()?;
        *self.past.lock() = past;
        self.shared.changes.mark(Topic::Timeline);
        self.shared.changes.mark(Topic::Servers);
        Ok(())
    }

    pub fn clear(&self) {
        self.refreshed().clear();
        self.shared.changes.mark(Topic::Timeline);
    }
}
