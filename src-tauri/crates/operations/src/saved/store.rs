//! Each server's saved calls, in `saved-calls.json` or in a file of the user's project that is linked to it.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use merak_base::{Failure, Home, Result, StoredFile};
use merak_wire::ServerId;
use merak_wire::text::free_name;
use serde::{Deserialize, Serialize};

use super::kept::escape_braces_that_name_nothing;
use super::{SavedCall, file};
use crate::test_file::place_if_unchanged;

#[derive(Debug, Clone)]
pub struct SavedCallStore(StoredFile<SavedCallsFile>);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct SavedCallsFile {
    /// By the server's id. Version 1 has its name.
    servers: IndexMap<String, Vec<SavedCall>>,
    /// By id, the names that version 1 had. They label the calls of a server that is not open.
    #[serde(default, rename = "formerNames", skip_serializing_if = "IndexMap::is_empty")]
    former_names: IndexMap<String, String>,
    /// The servers whose calls are in a file of their own.
    #[serde(default, rename = "linkedFiles", skip_serializing_if = "IndexMap::is_empty")]
    linked_files: IndexMap<ServerId, PathBuf>,
}

impl SavedCallStore {
    pub fn new(home: &Home) -> Self {
        Self(StoredFile::new(home.path("saved-calls.json"), 2).migrated_by(from_version_1))
    }

    /// Those that have calls or a linked file.
    pub fn servers(&self) -> Result<Vec<ServerId>> {
        let file = self.0.read()?;
        let stored = file
            .servers
            .into_keys()
            .map(|id| ServerId::try_from(id).map_err(|why| Failure::storage(self.0.path(), why)));
        stored.chain(file.linked_files.into_keys().map(Ok)).collect()
    }

    pub fn linked_file(&self, server: &ServerId) -> Result<Option<PathBuf>> {
        Ok(self.0.read()?.linked_files.shift_remove(server))
    }

    /// Moves the server's calls into a file, beside those that it holds already.
    pub fn link(&self, server: &ServerId, path: &Path) -> Result<()> {
        let path = std::path::absolute(path).map_err(|error| Failure::storage(path, error))?;
        self.0.update(|stored| {
            let own = stored.servers.shift_remove(server.as_str()).unwrap_or_default();
            if path.exists() {
                edit_file(&path, |calls| Ok(join(calls, own)))?;
            } else {
                file::FORMAT.create(&path, &file::entries(&own)?)?;
            }
            stored.linked_files.insert(server.clone(), path);
            Ok(())
        })
    }

    /// Keeps a copy of the file's calls, if it can be read. The file stays as it is.
    pub fn unlink(&self, server: &ServerId) -> Result<()> {
        let path = self.0.update(|stored| Ok(stored.linked_files.shift_remove(server)))?;
        self.add_all(server, path.and_then(|path| file::read_linked(&path).ok()).unwrap_or_default()).map(drop)
    }

    pub fn former_name(&self, server: &ServerId) -> Result<Option<String>> {
        Ok(self.0.read()?.former_names.shift_remove(server.as_str()))
    }

    pub fn of(&self, server: &ServerId) -> Result<Vec<SavedCall>> {
        let mut stored = self.0.read()?;
        match stored.linked_files.get(server) {
            Some(path) => file::read_linked(path),
            None => Ok(stored.servers.shift_remove(server.as_str()).unwrap_or_default()),
        }
    }

    pub fn get(&self, server: &ServerId, name: &str) -> Result<SavedCall> {
        let mut calls = self.of(server)?;
        Ok(calls.swap_remove(place_of(&calls, name)?))
    }

    /// Adds a call, or replaces `previous` if that is still as it was.
    pub fn put(&self, server: &ServerId, call: SavedCall, previous: Option<&SavedCall>) -> Result<()> {
        self.edit(server, |calls| {
            let place = previous.map(|previous| place_if_unchanged(calls, previous, &previous.name)).transpose()?;
            if calls.iter().position(|known| known.name == call.name).is_some_and(|taken| Some(taken) != place) {
                return Err(Failure::usage(format!("This server already has a saved call named {:?}", call.name)));
            }
            let were_braces_text = !keeps_any(calls);
            match place {
                Some(place) => calls[place] = call,
                None => calls.push(call),
            }
            if were_braces_text && keeps_any(calls) {
                escape_braces_that_name_nothing(calls);
            }
            Ok(())
        })
    }

    /// Adds those that are new, and counts them.
    pub fn add_all(&self, server: &ServerId, more: Vec<SavedCall>) -> Result<usize> {
        if more.is_empty() { Ok(0) } else { self.edit(server, |calls| Ok(join(calls, more))) }
    }

    /// Adds every one of them, since the same call twice may be meant. Their braces are escaped.
    pub fn append(&self, server: &ServerId, mut more: Vec<SavedCall>) -> Result<()> {
        self.edit(server, |calls| {
            match (keeps_any(calls), keeps_any(&more)) {
                (false, false) => more.iter_mut().for_each(SavedCall::unescape_braces),
                (false, true) => calls.iter_mut().for_each(SavedCall::escape_braces),
                (true, _) => {}
            }
            for mut call in more {
                call.name = free_name(&call.name, " ", |name| calls.iter().all(|known| known.name != name));
                calls.push(call);
            }
            Ok(())
        })
    }

    pub fn move_by(&self, server: &ServerId, name: &str, places: isize) -> Result<()> {
        self.edit(server, |calls| {
            let place = place_of(calls, name)?;
            let call = calls.remove(place);
            calls.insert(place.saturating_add_signed(places).min(calls.len()), call);
            Ok(())
        })
    }

    pub fn remove(&self, server: &ServerId, call: &SavedCall) -> Result<()> {
        self.edit(server, |calls| Ok(calls.remove(place_if_unchanged(calls, call, &call.name)?))).map(drop)
    }

    /// A linked file stays as it is.
    pub fn remove_all(&self, server: &ServerId) -> Result<()> {
        if !self.servers()?.contains(server) {
            return Ok(());
        }
        self.0.update(|stored| {
            stored.linked_files.shift_remove(server);
            stored.former_names.shift_remove(server.as_str());
            stored.servers.shift_remove(server.as_str());
            Ok(())
        })
    }

    fn edit<R>(&self, server: &ServerId, edit: impl FnOnce(&mut Vec<SavedCall>) -> Result<R>) -> Result<R> {
        let edit = |calls: &mut Vec<SavedCall>| {
            let were_braces_escaped = keeps_any(calls);
            let outcome = edit(calls)?;
            if were_braces_escaped && !keeps_any(calls) {
                // It would be sent as text from now on, and could pass.
                if let Some((call, name)) = calls.iter().find_map(|call| Some((call, call.used_names().next()?))) {
                    let message = format!("{:?} still uses {{{{{name}}}}}, and no call would keep it", call.name);
                    return Err(Failure::usage(message).fix("Change or remove that call first."));
                }
                calls.iter_mut().for_each(SavedCall::unescape_braces);
            }
            Ok(outcome)
        };
        self.0.update(|file| {
            if let Some(path) = file.linked_files.get(server) {
                return edit_file(path, edit);
            }
            let outcome = edit(file.servers.entry(server.to_string()).or_default());
            file.servers.retain(|_, calls| !calls.is_empty());
            file.former_names.retain(|id, _| file.servers.contains_key(id));
            outcome
        })
    }
}

/// A file that has not changed is not written, so that it keeps the layout that a person gave it.
fn edit_file<R>(path: &Path, edit: impl FnOnce(&mut Vec<SavedCall>) -> Result<R>) -> Result<R> {
    let before = file::read_linked(path)?;
    let mut calls = before.clone();
    let outcome = edit(&mut calls)?;
    if calls != before {
        file::FORMAT.write(path, &file::entries(&calls)?)?;
    }
    Ok(outcome)
}

fn from_version_1(file: SavedCallsFile) -> SavedCallsFile {
    let id_of = |name: &String| ServerId::of_name(name).to_string();
    SavedCallsFile {
        linked_files: IndexMap::new(),
        former_names: file.servers.keys().map(|name| (id_of(name), name.clone())).collect(),
        servers: file.servers.into_iter().map(|(name, calls)| (id_of(&name), calls)).collect(),
    }
}

fn keeps_any(calls: &[SavedCall]) -> bool {
    calls.iter().any(|call| !call.keep.is_empty())
}

fn place_of(calls: &[SavedCall], name: &str) -> Result<usize> {
    let place = calls.iter().position(|call| call.name == name);
    place.ok_or_else(|| Failure::not_found(format!("There is no saved call named {name:?}")))
}

/// Adds the calls that are new, and counts them. One whose name is taken gets a number, so that none is replaced.
fn join(calls: &mut Vec<SavedCall>, mut more: Vec<SavedCall>) -> usize {
    // Braces are text in a list that keeps nothing, and must stay so beside one that does.
    match (keeps_any(calls), keeps_any(&more)) {
        (true, false) => more.iter_mut().for_each(SavedCall::escape_braces),
        (false, true) => calls.iter_mut().for_each(SavedCall::escape_braces),
        _ => {}
    }
    let before = calls.len();
    for mut call in more {
        let wanted = call.name.clone();
        for number in 2.. {
            match calls.iter().find(|known| known.name == call.name) {
                Some(known) if *known == call => break,
                Some(_) => call.name = format!("{wanted} {number}"),
                None => {
                    calls.push(call);
                    break;
                }
            }
        }
    }
    calls.len() - before
}
