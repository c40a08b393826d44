//! Telling a person's saves from what the server writes itself, which would otherwise restart it without end.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use merak_base::Result;
use merak_operations::in_background;
use merak_operations::sources::{Scan, Sources};
use sha2::{Digest, Sha256};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::time::{Instant, timeout};

use super::write_meter::{SAMPLE_PAUSE, WriteMeter, Writer};

/// An editor's save, or a formatter's after it, is several events.
const QUIET: Duration = Duration::from_millis(120);
const LONGEST_BURST: Duration = Duration::from_secs(1);
/// Code that may be the server's output restarts it this many times in a row. A person does save during a start.
const MOST_RESTARTS_BY_KNOWN_CODE: usize = 10;
/// The same for code that has only just appeared, and for other files where the writer is unknown.
const MOST_RESTARTS_BY_OTHER_FILES: usize = 2;

pub struct Saves {
    sources: Sources,
    scan: Scan,
    ring: UnboundedSender<()>,
    rung: UnboundedReceiver<()>,
    meter: WriteMeter,
    /// Those that were there when restart on save began.
    first_files: HashSet<PathBuf>,
    /// What code files held when they last changed.
    digests: HashMap<PathBuf, Vec<u8>>,
    saved_by_person: HashSet<PathBuf>,
    /// How often in a row each file has changed while the server may have been its writer.
    doubtful_changes: HashMap<PathBuf, usize>,
}

/// What the server is doing at one moment.
pub struct Activity {
    /// It is starting or answering, or has only just finished.
    pub is_working: bool,
    /// It has done neither for so long that a change of code is hardly its echo.
    pub has_long_rested: bool,
    /// It is a command that does not run.
    pub is_stopped: bool,
    pub process: Option<u32>,
}

/// The files of one burst of changes, relative to the folder.
#[derive(Default)]
pub struct Save {
    /// Those that call for a restart.
    pub files: Vec<String>,
    /// Those that are taken for the server's own output.
    pub ignored: Vec<String>,
    /// Otherwise the server may have written them all, and a call that writes would only have it do so again.
    pub is_by_person: bool,
}

impl Saves {
    pub fn new(sources: Sources) -> Result<Self> {
        let (ring, rung) = mpsc::unbounded_channel();
        let scan = sources.scan(&ring)?;
        Ok(Self {
            first_files: scan.files().cloned().collect(),
            scan,
            sources,
            ring,
            rung,
            meter: WriteMeter::default(),
            digests: HashMap::new(),
            saved_by_person: HashSet::new(),
            doubtful_changes: HashMap::new(),
        })
    }

    /// Waits until files have changed, other than the server's `test_files`.
    pub async fn next(
        &mut self,
        activity: impl Fn() -> Activity,
        test_files: impl Fn() -> Vec<PathBuf>,
    ) -> Result<Save> {
        loop {
            while timeout(SAMPLE_PAUSE, self.rung.recv()).await.is_err() {
                self.meter.sample(activity().process);
            }
            let (at_first, deadline) = (activity(), Instant::now() + LONGEST_BURST);
            while Instant::now() < deadline && timeout(QUIET, self.rung.recv()).await.is_ok() {}
            let writer = match self.meter.writer(activity().process) {
                _ if at_first.is_working => Writer::LikelyServer,
                Writer::Unknown if at_first.is_stopped => Writer::Person,
                writer => writer,
            };
            let (sources, ring) = (self.sources.clone(), self.ring.clone());
            let scan = in_background(move || sources.scan(&ring)).await?;
            let (mut changed, test_files) = (scan.changed_since(&self.scan), test_files());
            changed.retain(|file| !test_files.contains(file));
            self.scan = scan;
            if !changed.is_empty() {
                return Ok(self.judge(changed, writer, at_first.has_long_rested));
            }
        }
    }

    fn judge(&mut self, changed: Vec<PathBuf>, writer: Writer, has_long_rested: bool) -> Save {
        let mut save = Save::default();
        for file in changed {
            let name = file.strip_prefix(&self.sources.folder).unwrap_or(&file).display().to_string();
            let is_code = self.sources.is_code(&file) || name == ".env";
            let is_new_code = is_code && self.has_new_content(&file);
            if writer == Writer::Person || (writer == Writer::Unknown && is_new_code && has_long_rested) {
                self.doubtful_changes.clear();
                self.saved_by_person.insert(file);
                save.is_by_person = true;
                save.files.push(name);
                continue;
            }
            // A start script that builds first writes the same code each time.
            if is_code && !is_new_code {
                continue;
            }
            let is_known = is_code && (self.saved_by_person.contains(&file) || self.first_files.contains(&file));
            let most = match (is_known, is_code || writer == Writer::Unknown) {
                (true, _) => MOST_RESTARTS_BY_KNOWN_CODE,
                (false, true) => MOST_RESTARTS_BY_OTHER_FILES,
                (false, false) => 0,
            };
            let is_persons_code = is_code && writer != Writer::Unknown && self.saved_by_person.contains(&file);
            // A server does not rewrite the script that it runs.
            save.is_by_person |= self.sources.is_entry(&file) || is_persons_code;
            let changes = self.doubtful_changes.entry(file).or_default();
            *changes += 1;
            if *changes <= most { &mut save.files } else { &mut save.ignored }.push(name);
        }
        save
    }

    fn has_new_content(&mut self, file: &Path) -> bool {
        let digest = Sha256::digest(std::fs::read(file).unwrap_or_default()).to_vec();
        self.digests.insert(file.into(), digest.clone()) != Some(digest)
    }
}
