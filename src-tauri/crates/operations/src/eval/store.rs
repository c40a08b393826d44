//! Each server's cases and their latest results, in the folder `evals`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use merak_base::{Failure, Home, Result, StoredFile};
use merak_compress::hash;
use merak_wire::ServerId;
use merak_wire::mask::Masker;
use serde::{Deserialize, Serialize};

use super::{CaseResult, EvalCase, file};
use crate::test_file::place_if_unchanged;

const MOST_RESULTS_OF_A_MODEL: usize = 1000;

/// A server's cases: in a file of the user's project if one is linked, and otherwise in one of the same format here.
pub struct CaseStore {
    server: ServerId,
    own_file: PathBuf,
    links: StoredFile<Links>,
}

#[derive(Default, Serialize, Deserialize)]
struct Links {
    servers: BTreeMap<ServerId, PathBuf>,
}

impl CaseStore {
    pub fn new(home: &Home, server: &ServerId) -> Self {
        let folder = home.path("evals");
        let (own_file, links) = (folder.join(format!("{server}.json")), StoredFile::new(folder.join("links.json"), 1));
        Self { server: server.clone(), own_file, links }
    }

    pub fn own_file(&self) -> &Path {
        &self.own_file
    }

    pub fn linked_file(&self) -> Result<Option<PathBuf>> {
        Ok(self.links.read()?.servers.remove(&self.server))
    }

    pub fn cases(&self) -> Result<Vec<EvalCase>> {
        self.read(self.linked_file()?.as_deref())
    }

    fn read(&self, linked: Option<&Path>) -> Result<Vec<EvalCase>> {
        match linked {
            Some(linked) => file::read_linked(linked),
            None if self.own_file.exists() => file::read(&self.own_file),
            None => Ok(Vec::new()),
        }
    }

    /// The links' lock is held meanwhile. A file that has not changed keeps the layout that a person gave it.
    fn edit(&self, edit: impl FnOnce(&mut Vec<EvalCase>) -> Result<()>) -> Result<()> {
        self.links.update(|links| {
            let linked = links.servers.get(&self.server).map(PathBuf::as_path);
            let before = self.read(linked)?;
            let mut cases = before.clone();
            edit(&mut cases)?;
            if cases == before {
                Ok(())
            } else {
                file::FORMAT.write(linked.unwrap_or(&self.own_file), &file::entries(&cases)?)
            }
        })
    }

    /// Adds a case, or replaces the one named `previous`.
    pub fn put(&self, case: EvalCase, previous: Option<&EvalCase>) -> Result<()> {
        let refused = |failure: Failure| Failure { message: format!("The case is not saved: {failure}"), ..failure };
        let case = case.checked().map_err(refused)?;
        self.edit(|cases| {
            let place = previous.map(|previous| place_if_unchanged(cases, previous, &previous.name)).transpose()?;
            if cases.iter().position(|known| known.name == case.name).is_some_and(|taken| Some(taken) != place) {
                return Err(Failure::usage(format!("This server already has a case named {:?}", case.name)));
            }
            match place {
                Some(place) => cases[place] = case,
                None => cases.push(case),
            }
            Ok(())
        })
    }

    /// Adds those that are new. One whose name is taken gets a number.
    pub fn add_all(&self, more: Vec<EvalCase>) -> Result<()> {
        if more.is_empty() {
            return Ok(());
        }
        self.edit(|cases| {
            join(cases, more);
            Ok(())
        })
    }

    pub fn remove(&self, case: &EvalCase) -> Result<()> {
        self.edit(|cases| {
            cases.remove(place_if_unchanged(cases, case, &case.name)?);
            Ok(())
        })
    }

    /// Moves the server's cases into a file, beside those that it holds already.
    pub fn link(&self, path: &Path) -> Result<()> {
        let path = std::path::absolute(path).map_err(|error| Failure::storage(path, error))?;
        self.links.update(|links| {
            let before = if path.exists() { Some(file::read(&path)?) } else { None };
            let mut cases = before.clone().unwrap_or_default();
            join(&mut cases, self.read(None)?);
            match before {
                None => file::FORMAT.create(&path, &file::entries(&cases)?)?,
                Some(before) if before != cases => file::FORMAT.write(&path, &file::entries(&cases)?)?,
                Some(_) => {}
            }
            links.servers.insert(self.server.clone(), path);
            Ok(())
        })?;
        file::FORMAT.write(&self.own_file, &[])
    }

    /// Keeps a copy of the file's cases, if it can be read. The file stays as it is.
    pub fn unlink(&self) -> Result<()> {
        if self.linked_file()?.is_none() {
            return Ok(());
        }
        let path = self.links.update(|links| Ok(links.servers.remove(&self.server)))?;
        self.add_all(path.and_then(|path| file::read(&path).ok()).unwrap_or_default())
    }
}

fn join(cases: &mut Vec<EvalCase>, more: Vec<EvalCase>) {
    for mut case in more {
        let wanted = case.name.clone();
        for number in 2.. {
            match cases.iter().find(|known| known.name == case.name) {
                Some(known) if *known == case => break,
                Some(_) => case.name = format!("{wanted} {number}"),
                None => {
                    cases.push(case);
                    break;
                }
            }
        }
    }
}

/// The latest runs of a server's cases, from the window and the command line alike.
pub struct ResultStore(StoredFile<Results>);

#[derive(Default, Serialize, Deserialize)]
struct Results {
    /// By the model's name, and then by the case's. A name that holds a secret is stored as its hash.
    models: IndexMap<String, IndexMap<String, CaseResult>>,
}

impl ResultStore {
    pub fn new(home: &Home, server: &ServerId) -> Self {
        Self(StoredFile::new(home.path("evals").join(format!("{server}.results.json")), 1))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// The results that `cases` have, by their names.
    pub fn of(&self, model: &str, cases: &[EvalCase]) -> Result<IndexMap<String, CaseResult>> {
        let mut kept = self.0.read()?.models.swap_remove(model).unwrap_or_default();
        Ok(cases.iter().filter_map(|case| Some((case.name.clone(), take_result(&mut kept, &case.name)?))).collect())
    }

    /// Each of `results` learns how its case did the last time that it was judged.
    pub fn keep(&self, model: &str, results: &mut IndexMap<String, CaseResult>, masker: &Masker) -> Result<()> {
        self.0.update(|file| {
            let kept = file.models.entry(model.into()).or_default();
            for (name, result) in results {
                let is_of_same_model = |last: &CaseResult| {
                    last.model_fingerprint.is_none() || last.model_fingerprint == result.model_fingerprint
                };
                let last = take_result(kept, name).filter(is_of_same_model);
                let last = last.filter(|last| last.case_fingerprint == result.case_fingerprint);
                result.before = last.and_then(|last| {
                    let score = last.score();
                    if score.runs > 0 { Some((score.passes, score.runs)) } else { last.before }
                });
                let key = if masker.mask_text(name) == *name { name.clone() } else { hash(name) };
                kept.insert(key, result.clone());
            }
            kept.drain(..kept.len().saturating_sub(MOST_RESULTS_OF_A_MODEL));
            Ok(())
        })
    }
}

fn take_result(kept: &mut IndexMap<String, CaseResult>, case_name: &str) -> Option<CaseResult> {
    kept.shift_remove(case_name).or_else(|| kept.shift_remove(&hash(case_name)))
}
