//! Saving a host's entries as profiles.

use super::tree::at_line;
use super::{Answers, Entry, inputs};
use crate::home::Home;
use crate::profile::{Profile, Saved, Vault};
use crate::{Failure, Result};

#[derive(Debug)]
pub struct Imported {
    /// The entry's own name, or that with a number if another server has it.
    pub name: String,
    /// Otherwise this very profile was saved before.
    pub is_new: bool,
    pub keeping: Saved,
}

impl Entry {
    /// The profile with the answers in it, secret or not.
    pub fn answered(&self, answers: &Answers) -> Result<Profile> {
        let profile = inputs::answer(self.profile.clone()?, &self.inputs, answers, Ok);
        profile.and_then(|profile| profile.validate().map(|()| profile)).map_err(|failure| self.locate(failure))
    }

    /// What the entry would run or reach, without its secrets, or why it cannot be imported whatever the answers.
    pub fn describe(&self) -> Result<String> {
        let profile = self.profile.clone()?;
        if !profile.url.as_deref().is_some_and(inputs::is_unanswered) {
            profile.validate().map_err(|failure| self.locate(failure))?;
        }
        Ok(profile.without_secrets(None, |_, _| "•••".into())?.describe())
    }

    /// The name under which this very server is saved already.
    pub fn saved_as(&self, home: &Home, answers: &Answers) -> Result<Option<String>> {
        let (profile, vault) = (self.answered(answers)?, Vault::new(home));
        let is_numbered = |name: &str| {
            let number = name.strip_prefix(&self.name).and_then(|rest| rest.strip_prefix('-'));
            number.is_some_and(|number| number.parse::<u32>().is_ok())
        };
        let is_same = |saved: &mut Profile| {
            saved.fill_secrets(|_, id| Ok(vault.get(id)?.unwrap_or_default())).is_ok() && *saved == profile
        };
        let mut namesakes =
            home.profiles().list()?.into_iter().filter(|(name, _)| *name == self.name || is_numbered(name));
        Ok(namesakes.find_map(|(name, mut saved)| is_same(&mut saved).then_some(name)))
    }

    /// With `replace`, another server of the same name gives way.
    pub fn import(&self, home: &Home, answers: &Answers, replace: bool) -> Result<Imported> {
        if let Some(name) = self.saved_as(home, answers)?.filter(|name| !replace || *name == self.name) {
            return Ok(Imported { name, is_new: false, keeping: None });
        }
        let (profiles, vault, mut hidden) = (home.profiles(), Vault::new(home), Vec::new());
        let taken = profiles.list()?;
        let mut names = std::iter::once(self.name.clone()).chain((2..).map(|number| format!("{}-{number}", self.name)));
        let name = names.find(|name| replace || !taken.contains_key(name)).unwrap_or_default();
        let hide = |value: String| {
            let id = format!("{:016x}", fastrand::u64(..));
            hidden.push((id.clone(), vault.put(&id, &value)?));
            Ok(format!("${{secret:{id}}}"))
        };
        let saved = inputs::answer(self.profile.clone()?, &self.inputs, answers, hide)
            .and_then(|profile| profiles.save(&name, replace.then_some(name.as_str()), profile, &[]));
        match saved {
            Ok(keeping) => Ok(Imported { name, is_new: true, keeping: keeping.or(hidden.pop().map(|(_, kept)| kept)) }),
            Err(failure) => hidden.iter().try_for_each(|(id, _)| vault.remove(id)).and(Err(self.locate(failure))),
        }
    }

    fn locate(&self, failure: Failure) -> Failure {
        Failure { message: at_line(self.line, &failure).message, ..failure }
    }
}
