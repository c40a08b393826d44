//! The list of earlier captures, grouped by the run of the window that made them.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use merak_capture::{CaptureInfo, Reader, Source, Store, portable};
use merak_engine::Result;
use serde::Serialize;
use ts_rs::TS;

use crate::{Topic, Workbench, millis};

/// What is known of finished captures, so that listing thousands opens each only once.
pub type Inspected = HashMap<PathBuf, CaptureInfo>;

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CaptureGroup {
    source: Source,
    started_at: f64,
    /// Made by this window.
    current: bool,
    records: u64,
    captures: Vec<CaptureView>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CaptureView {
    id: String,
    path: String,
    server: String,
    started_at: f64,
    records: u64,
    bytes: u64,
    live: bool,
    pinned: bool,
    /// Why it cannot be opened.
    problem: Option<String>,
}

impl Workbench {
    /// Newest first. Command-line calls form one group, and so does each file that cannot be read.
    pub(crate) fn captures(&self) -> Result<Vec<CaptureGroup>> {
        let store = self.home.captures();
        let mut groups = BTreeMap::new();
        for path in store.paths().into_iter().rev() {
            let info = self.inspect(&path);
            let meta = info.content.as_ref().ok().map(|(meta, _)| meta);
            let view = view(store.id_of(&path), &path, &info);
            let (source, run) =
                meta.map_or((Source::Window, (view.started_at * 1000.0) as i64), |meta| (meta.source, meta.run));
            let group =
                groups.entry((source, (source != Source::Cli).then_some(run))).or_insert_with(|| CaptureGroup {
                    source,
                    started_at: millis(run),
                    current: run == self.run,
                    records: 0,
                    captures: Vec::new(),
                });
            group.records += view.records;
            group.captures.push(view);
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_by(|a, b| b.started_at.total_cmp(&a.started_at));
        Ok(groups)
    }

    fn inspect(&self, path: &Path) -> CaptureInfo {
        let known = self.inspected.lock().get(path).cloned();
        known.unwrap_or_else(|| {
            let info = Store::inspect(path);
            if !info.is_live && info.content.is_ok() {
                self.inspected.lock().insert(path.into(), info.clone());
            }
            info
        })
    }

    pub(crate) fn capture_pin(&self, id: String, pinned: bool) -> Result<()> {
        let path = self.home.captures().find(&id)?;
        Store::pin(&path, pinned)?;
        self.inspected.lock().remove(&path);
        self.changes.mark(Topic::Captures);
        Ok(())
    }

    pub(crate) fn capture_export(&self, id: String, path: String) -> Result<()> {
        Ok(portable::export_to(&Reader::open(&self.home.captures().find(&id)?)?, Path::new(&path))?)
    }

    pub(crate) fn capture_remove(&self, id: String) -> Result<()> {
        let store = self.home.captures();
        store.remove(&store.find(&id)?)?;
        self.changes.mark(Topic::Captures);
        Ok(())
    }

    pub(crate) fn prune_captures(&self) {
        self.home.prune_captures().unwrap_or_else(|failure| self.notify_of(&failure));
        self.changes.mark(Topic::Captures);
    }
}

fn view(id: String, path: &Path, info: &CaptureInfo) -> CaptureView {
    let modified =
        || Some(path.metadata().ok()?.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_secs_f64());
    let (server, started_at, records, pinned) = match &info.content {
        Ok((meta, records)) => (meta.server.clone(), millis(meta.started), *records, meta.pinned),
        Err(_) => (id.clone(), modified().unwrap_or(0.0) * 1000.0, 0, false),
    };
    let (path, problem) = (path.display().to_string(), info.content.clone().err());
    CaptureView { id, path, server, started_at, records, bytes: info.bytes, live: info.is_live, pinned, problem }
}
