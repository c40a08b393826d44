//! What is stored for a server besides its profile. All of it hangs on the server's id, and goes with the server.

use std::path::{Path, PathBuf};
use std::{fs, io};

use merak_base::{Failure, Home, Result, StoredFile};
use merak_client::auth::forget_unshared;
use merak_profiles::{Profiles, Saved, Server, TypedSecrets, Vault};
use merak_wire::ServerId;
use serde::{Deserialize, Serialize};

use crate::eval::{CaseStore, ResultStore};
use crate::muting::store_muted_rules;
use crate::saved::{SavedCall, SavedCallStore};

pub fn call_history_file(home: &Home, server: &ServerId) -> PathBuf {
    home.path("history").join(format!("{server}.json"))
}

/// What the server listed when it was last connected.
pub fn last_lists_file(home: &Home, server: &ServerId) -> PathBuf {
    home.path("last-lists").join(format!("{server}.json"))
}

/// Removes a saved server with its secrets, its sign-in and its data.
pub fn remove(home: &Home, name: &str) -> Result<()> {
    let profiles = Profiles::new(home);
    let (gone, mut others) = (profiles.get(name)?, profiles.list()?);
    others.shift_remove(name);
    // First, since the address may hold one of the profile's secrets.
    forget_unshared(&Vault::new(home), &gone.profile, others.values())?;
    // A keychain may refuse to delete a secret when the profile is gone already.
    let removal = profiles.remove(name, |server| has_tests(home, server));
    if profiles.server_with_id(&gone.id)?.is_none() {
        remove_data(home, &gone.id)?;
    }
    removal
}

/// What cannot be read counts too.
fn has_tests(home: &Home, server: &ServerId) -> bool {
    !(SavedCallStore::new(home).of(server).is_ok_and(|calls| calls.is_empty())
        && CaseStore::new(home, server).cases().is_ok_and(|cases| cases.is_empty()))
}

pub fn remove_data(home: &Home, server: &ServerId) -> Result<()> {
    migrate_last_lists(home)?;
    let (cases, results) = (CaseStore::new(home, server), ResultStore::new(home, server));
    cases.unlink()?;
    let eval_files = [cases.own_file().into(), results.path().into()];
    for file in [call_history_file(home, server), last_lists_file(home, server)].into_iter().chain(eval_files) {
        for path in [file.with_extension("lock"), file] {
            if_present(&path, fs::remove_file(&path))?;
        }
    }
    store_muted_rules(home, server, Vec::new())?;
    SavedCallStore::new(home).remove_all(server)?;
    TypedSecrets::new(&Vault::new(home), server).forget_all()
}

/// Removes the typed secrets that neither the server's history nor its saved calls need any more.
pub fn forget_unused_secrets(home: &Home, server: &ServerId) -> Result<()> {
    let (path, mut in_use) = (call_history_file(home, server), texts_of(&SavedCallStore::new(home).of(server)?));
    if_present(&path, fs::read_to_string(&path).map(|history| in_use += &history))?;
    TypedSecrets::new(&Vault::new(home), server).forget_unused(&in_use)
}

/// Adds calls that may have been another server's, with the secrets typed into them, and counts the new ones.
pub fn add_saved_calls(home: &Home, server: &ServerId, calls: Vec<SavedCall>) -> Result<usize> {
    TypedSecrets::new(&Vault::new(home), server).adopt(&texts_of(&calls))?;
    SavedCallStore::new(home).add_all(server, calls)
}

fn texts_of(calls: &[SavedCall]) -> String {
    calls
        .iter()
        .flat_map(|call| [&call.key, &call.arguments].into_iter().chain(&call.meta))
        .map(String::as_str)
        .collect()
}

/// Saves a copy with the same saved calls and cases, and gives its id.
pub fn duplicate(home: &Home, original: Server, name: String) -> Result<(ServerId, Saved)> {
    let (id, calls) = (ServerId::random(), SavedCallStore::new(home).of(&original.id)?);
    let cases = CaseStore::new(home, &original.id).cases()?;
    let keeping = Profiles::new(home).save(Server { id: id.clone(), name, profile: original.profile }, &[])?;
    add_saved_calls(home, &id, calls)?;
    CaseStore::new(home, &id).add_all(cases)?;
    Ok((id, keeping))
}

/// Version 1 kept the last lists in `offers/`, by the server's name.
pub fn migrate_last_lists(home: &Home) -> Result<()> {
    #[derive(Default, Serialize, Deserialize)]
    struct Named {
        server: String,
    }
    let folder = home.path("offers");
    let files = fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
    for path in files.filter(|path| path.extension().is_some_and(|extension| extension == "json")) {
        // One that cannot be read stays where it is.
        let Ok(Named { server }) = StoredFile::new(path.clone(), 1).read() else { continue };
        move_file(&path, &last_lists_file(home, &ServerId::of_name(&server)))?;
        let _ = fs::remove_file(path.with_extension("lock"));
    }
    let _ = fs::remove_dir(folder);
    Ok(())
}

/// Version 1 knew a server that was not saved by its name alone. The next such server of that name gets its data.
pub fn migrate_data_of_unsaved(home: &Home, server: &Server) -> Result<()> {
    let former = ServerId::of_name(&server.name);
    if Profiles::new(home).server_with_id(&former)?.is_some() {
        return Ok(());
    }
    for file in [call_history_file, last_lists_file] {
        move_file(&file(home, &former), &file(home, &server.id))?;
    }
    let store = SavedCallStore::new(home);
    store.add_all(&server.id, store.of(&former)?)?;
    store.remove_all(&former)
}

/// Replaces nothing.
fn move_file(from: &Path, to: &Path) -> Result<()> {
    if !from.exists() || to.exists() {
        return Ok(());
    }
    if_present(from, fs::create_dir_all(to.parent().unwrap_or(to)).and_then(|()| fs::rename(from, to)))
}

fn if_present(path: &Path, outcome: io::Result<()>) -> Result<()> {
    match outcome {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Failure::storage(path, error)),
        _ => Ok(()),
    }
}
