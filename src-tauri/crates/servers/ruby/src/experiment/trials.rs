//! Finding the edits to one file that pass the policy together.

use std::cmp::Reverse;
use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;

use super::Strategy;
use super::plan::Candidate;
use super::policy::{Policy, Verdict};
use crate::Result;
use crate::threads::ParserThreads;

/// Up to this many survivors every set of them is tried, which takes at most 26 runs.
const EXHAUSTIVE: usize = 5;

pub struct Trials<'e> {
    pub policy: Policy,
    pub strategy: Strategy,
    pub threads: &'e ParserThreads,
    pub request: &'e RequestContext<RoleServer>,
    pub runs: u32,
}

#[derive(Default)]
pub struct Outcome {
    /// The sites to edit. Exactly this set has passed.
    pub kept: Vec<usize>,
    /// The file with those edits.
    pub content: Option<Vec<u8>>,
    /// The other sites, each with the reason.
    pub rejected: Vec<(usize, String)>,
    /// The end of what the policy printed when it last failed.
    pub last_output: String,
}

impl Trials<'_> {
    pub async fn run(&mut self, file: &Arc<Candidate>, name: &str) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        let mut survivors = Vec::new();
        for site in 0..file.sites.len() {
            match self.attempt(file, name, &[site], &mut outcome).await? {
                None => survivors.push(site),
                Some(reason) => outcome.rejected.push((site, reason)),
            }
        }
        if survivors.len() > 1 && self.attempt(file, name, &survivors, &mut outcome).await?.is_some() {
            self.narrow(file, name, &survivors, &mut outcome).await?;
        }
        let clashing = survivors.into_iter().filter(|site| !outcome.kept.contains(site));
        outcome.rejected.extend(clashing.map(|site| (site, "it passes alone, but not with the edits kept".into())));
        outcome.rejected.sort();
        Ok(outcome)
    }

    /// The survivors fail together, so some must go.
    async fn narrow(&mut self, file: &Arc<Candidate>, name: &str, all: &[usize], outcome: &mut Outcome) -> Result<()> {
        if self.strategy == Strategy::ApplyIndividualSurvivors {
            return self.grow(file, name, all.iter(), outcome).await;
        }
        if all.len() > EXHAUSTIVE {
            // From both ends, since an edit that clashes with many spoils the set that starts with it.
            self.grow(file, name, all.iter(), outcome).await?;
            return self.grow(file, name, all.iter().rev(), outcome).await;
        }
        for set in smaller_sets(all) {
            if self.attempt(file, name, &set, outcome).await?.is_none() {
                break;
            }
        }
        Ok(())
    }

    /// Adds survivors one by one, each if the set still passes with it.
    async fn grow(
        &mut self,
        file: &Arc<Candidate>,
        name: &str,
        survivors: impl Iterator<Item = &usize>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let mut set = Vec::new();
        for &site in survivors {
            let mut grown = [&set[..], &[site]].concat();
            grown.sort_unstable();
            if set.is_empty() || self.attempt(file, name, &grown, outcome).await?.is_none() {
                set = grown;
            }
        }
        Ok(())
    }

    /// Returns why these edits are refused, if they are. The largest set to pass so far is kept in `outcome`.
    async fn attempt(
        &mut self,
        file: &Arc<Candidate>,
        name: &str,
        sites: &[usize],
        outcome: &mut Outcome,
    ) -> Result<Option<String>> {
        let (shared, chosen) = (file.clone(), sites.to_vec());
        let content = match self.threads.run(move || shared.edited(&chosen)).await {
            Ok(content) if content == file.source => return Ok(Some("the edit changes nothing here".into())),
            Ok(content) => content,
            Err(reason) => return Ok(Some(reason)),
        };
        self.runs += 1;
        if let Some(token) = self.request.meta.get_progress_token() {
            let message = format!("{name}: trying {} of its {} edits", sites.len(), file.sites.len());
            let progress = ProgressNotificationParam::new(token, self.runs.into()).with_message(message);
            let _ = self.request.peer.notify_progress(progress).await;
        }
        match self.policy.judge(&file.path, &content).await {
            Err(error) => Err(format!("No file was changed. The policy could not be run on a copy of {name}: {error}")),
            Ok(Verdict::Failed { reason, output }) => {
                outcome.last_output = output;
                Ok(Some(reason))
            }
            Ok(Verdict::Passed) => {
                if sites.len() > outcome.kept.len() {
                    (outcome.kept, outcome.content) = (sites.to_vec(), Some(content));
                }
                Ok(None)
            }
        }
    }
}

/// Every set of two or more but not all, the largest first.
fn smaller_sets(all: &[usize]) -> Vec<Vec<usize>> {
    let members = |bits: u32| (0..all.len()).filter(|index| bits >> index & 1 == 1).map(|index| all[index]).collect();
    let mut sets: Vec<Vec<_>> = (0..(1 << all.len()) - 1).map(members).collect();
    sets.retain(|set| set.len() > 1);
    sets.sort_by_key(|set| Reverse(set.len()));
    sets
}
