//! What an experiment could change, worked out before any policy runs.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::edit::Script;
use crate::Result;
use crate::pattern::Pattern;
use crate::project;
use crate::rewrite::{self, Edit, Guard};
use crate::tree::Tree;

/// Each match costs a run of the policy.
const MAX_MATCHES: usize = 1000;

pub struct Plan {
    pub files: Vec<Candidate>,
    pub skipped: Vec<(PathBuf, String)>,
}

/// A file with at least one match.
pub struct Candidate {
    pub path: PathBuf,
    pub source: Vec<u8>,
    pub sites: Vec<Site>,
}

/// One match, with what the edit does there or why it does not fit.
pub struct Site {
    pub line: usize,
    pub edits: Result<Vec<Edit>>,
}

impl Plan {
    pub fn new(lookup: PathBuf, search: &str, edit: &str) -> Result<Self> {
        let pattern = Pattern::parse(search)?;
        let script = Script::parse(edit, pattern.captures)?;
        let listing = project::ruby_files(&[lookup]);
        let read: Vec<_> = listing.files.par_iter().map(|path| Candidate::read(path, &pattern, &script)).collect();
        let mut plan = Self { files: Vec::new(), skipped: listing.failures };
        for (path, outcome) in listing.files.into_iter().zip(read) {
            match outcome {
                Ok(file) => plan.files.extend(file),
                Err(reason) => plan.skipped.push((path, reason)),
            }
        }
        match plan.files.iter().map(|file| file.sites.len()).sum() {
            ..=MAX_MATCHES => Ok(plan),
            count => {
                Err(format!("The search has {count} matches, over the limit of {MAX_MATCHES}. Narrow the lookup."))
            }
        }
    }
}

impl Candidate {
    fn read(path: &Path, pattern: &Pattern, script: &Script) -> Result<Option<Self>> {
        let source = project::read(path).map_err(|error| error.to_string())?;
        let tree = Tree::parse(&source)?;
        let matches = pattern.all(&tree);
        let guard = Guard::new(&tree);
        let sites = matches.iter().map(|found| Site {
            line: tree.line_of(found.node.span.start),
            edits: script.edits(found, &tree.encoding).and_then(|edits| guard.admit(found, edits)),
        });
        let sites: Vec<_> = sites.collect();
        Ok((!sites.is_empty()).then(|| Self { path: path.into(), source, sites }))
    }

    /// The source with the edits at these sites, if that parses.
    pub fn edited(&self, sites: &[usize]) -> Result<Vec<u8>> {
        let edits = sites.iter().map(|&site| self.sites[site].edits.as_ref()).collect::<Result<Vec<_>, _>>()?;
        rewrite::apply(&Tree::parse(&self.source)?, edits.into_iter().flatten())
    }
}
