//! The list of earlier captures, grouped by the run of the window that made them.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use merak_base::{Result, Settings};
use merak_capture::{CaptureInfo, Reader, Source, Store, describe_gaps, portable};
use merak_client::catalog::ItemKind;
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

use crate::changes::Topic;
use crate::shared::{Shared, millis};
use crate::timelines::Timelines;

pub struct Captures {
    shared: Shared,
    timelines: Arc<Timelines>,
    /// What is known of finished captures, so that listing thousands opens each only once.
    inspected: Mutex<HashMap<PathBuf, CaptureInfo>>,
    gists: Mutex<HashMap<PathBuf, CaptureGist>>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CaptureGroup {
    source: Source,
    started_at: f64,
    /// Made by this window.
    current: bool,
    /// A copy of an export.
    imported: bool,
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
    /// What it lacks.
    gaps: Option<String>,
}

/// What tells a capture from others of its server. Finding it reads every row, so the list does without.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CaptureGist {
    /// As in "tools/call search".
    first_call: Option<String>,
    errors: u64,
}

impl Captures {
    pub fn new(shared: &Shared, timelines: &Arc<Timelines>) -> Arc<Self> {
        let (shared, timelines) = (shared.clone(), timelines.clone());
        Arc::new(Self { shared, timelines, inspected: Mutex::default(), gists: Mutex::default() })
    }

    /// Newest first. Command-line calls form one group, and so does each import and each file that cannot be read.
    pub fn list(&self) -> Vec<CaptureGroup> {
        let store = self.shared.home.captures();
        let mut groups = BTreeMap::new();
        for path in store.paths().into_iter().rev() {
            let info = self.inspect(&path);
            let meta = info.content.as_ref().ok().map(|(meta, _)| meta);
            let view = view(store.id_of(&path), &path, &info);
            let (source, started) = meta.map_or((Source::Window, (view.started_at * 1000.0) as i64), |meta| {
                (meta.source, meta.program_started)
            });
            let imported = Store::is_import(&path);
            let key = (source, (source != Source::Cli).then_some(started), imported.then(|| view.id.clone()));
            let group = groups.entry(key).or_insert_with(|| CaptureGroup {
                source,
                started_at: millis(started),
                current: started == self.shared.started,
                imported,
                records: 0,
                captures: Vec::new(),
            });
            group.records += view.records;
            group.captures.push(view);
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_by(|a, b| b.started_at.total_cmp(&a.started_at));
        groups
    }

    /// By the id of each capture that can be read.
    pub fn gists(&self) -> BTreeMap<String, CaptureGist> {
        let store = self.shared.home.captures();
        store.paths().iter().filter_map(|path| Some((store.id_of(path), self.gist(path).ok()?))).collect()
    }

    fn gist(&self, path: &Path) -> Result<CaptureGist> {
        if let Some(known) = self.gists.lock().get(path) {
            return Ok(known.clone());
        }
        let (is_live, reader) = (Store::is_live(path), Reader::open(path)?);
        let calls: Vec<_> = ItemKind::ALL.iter().map(|kind| kind.words().use_method).collect();
        let lists: Vec<_> = ItemKind::ALL.iter().map(|kind| kind.words().list_method).collect();
        let first =
            reader.first_request(&calls)?.map_or_else(|| reader.first_request(&lists), |call| Ok(Some(call)))?;
        let first_call = first.map(|row| format!("{} {}", row.method, row.target).trim_end().into());
        let gist = CaptureGist { first_call, errors: reader.error_count()? };
        self.gists.lock().extend((!is_live).then(|| (path.into(), gist.clone())));
        Ok(gist)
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

    pub fn pin(&self, id: &str, pinned: bool) -> Result<()> {
        let path = self.shared.home.captures().find(id)?;
        Store::pin(&path, pinned)?;
        self.inspected.lock().remove(&path);
        self.shared.changes.mark(Topic::Captures);
        Ok(())
    }

    pub fn export(&self, id: &str, path: String) -> Result<()> {
        Ok(portable::export_to(&Reader::open(&self.shared.home.captures().find(id)?)?, Path::new(&path))?)
    }

    pub fn remove(&self, id: &str) -> Result<()> {
        let store = self.shared.home.captures();
        let path = store.find(id)?;
        store.remove(&path)?;
        self.timelines.remove(&path);
        self.shared.changes.mark(Topic::Captures);
        Ok(())
    }

    pub fn set_settings(&self, settings: Settings) -> Result<()> {
        self.shared.home.settings().update(|stored| Ok(std::mem::replace(stored, settings)))?;
        self.prune();
        Ok(())
    }

    pub fn prune(&self) {
        self.shared.notices.report(self.shared.home.prune_captures());
        self.shared.changes.mark(Topic::Captures);
    }
}

fn view(id: String, path: &Path, info: &CaptureInfo) -> CaptureView {
    let modified =
        || Some(path.metadata().ok()?.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_secs_f64());
    let (server, started_at, records, pinned) = match &info.content {
        Ok((meta, records)) => (meta.title(), millis(meta.started), *records, meta.pinned),
        Err(_) => (id.clone(), modified().unwrap_or(0.0) * 1000.0, 0, false),
    };
    let (path, problem) = (path.display().to_string(), info.content.clone().err());
    let gaps = describe_gaps(&info.gaps);
    CaptureView { id, path, server, started_at, records, bytes: info.bytes, live: info.is_live, pinned, problem, gaps }
}
