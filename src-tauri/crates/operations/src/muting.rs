//! The rules that the user has muted for a server.

use std::collections::BTreeMap;

use merak_base::{Home, Result, StoredFile};
use merak_profiles::Profiles;
use merak_wire::ServerId;
use serde::{Deserialize, Serialize};

/// The muted rules of the servers that have no saved profile to keep them in.
#[derive(Default, Serialize, Deserialize)]
struct MutedRulesFile {
    servers: BTreeMap<ServerId, Vec<String>>,
}

fn muted_rules_file(home: &Home) -> StoredFile<MutedRulesFile> {
    StoredFile::new(home.path("muted-rules.json"), 1)
}

pub fn muted_rules(home: &Home, server: &ServerId) -> Result<Vec<String>> {
    let in_profile = Profiles::new(home).server_with_id(server)?.map(|saved| saved.profile.muted_rules);
    Ok(in_profile.into_iter().chain(muted_rules_file(home).read()?.servers.remove(server)).flatten().collect())
}

pub fn mute_rule(home: &Home, server: &ServerId, rule: &str, is_muted: bool) -> Result<()> {
    let mut rules = muted_rules(home, server)?;
    rules.retain(|known| known != rule);
    rules.extend(is_muted.then(|| rule.to_owned()));
    if let Some(mut saved) = Profiles::new(home).server_with_id(server)? {
        saved.profile.muted_rules = std::mem::take(&mut rules);
        Profiles::new(home).save(saved, &[])?;
    }
    store_muted_rules(home, server, rules)
}

pub(crate) fn store_muted_rules(home: &Home, server: &ServerId, rules: Vec<String>) -> Result<()> {
    let file = muted_rules_file(home);
    if !rules.is_empty() {
        file.update(|file| Ok(file.servers.insert(server.clone(), rules)))?;
    } else if file.read()?.servers.contains_key(server) {
        file.update(|file| Ok(file.servers.remove(server)))?;
    }
    Ok(())
}
