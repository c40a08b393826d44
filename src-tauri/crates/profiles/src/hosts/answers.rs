//! Putting the user's answers to an entry's inputs into its profile.

use std::collections::BTreeMap;

use merak_base::{Failure, Result};

use super::inputs::{Input, Omission, SWITCH_POSITIONS};
use super::variables::{Reference, rewrite, split};
use crate::profile::Profile;

/// By the id of their input.
pub type Answers = BTreeMap<String, String>;

fn value_of<'a>(input: &'a Input, answers: &'a Answers) -> Result<Option<&'a String>> {
    let answer = answers.get(&input.id).filter(|answer| !answer.is_empty() && !input.is_fixed);
    let value = answer.map(|answer| input.meant_by(answer)).or(input.default.as_ref());
    if value.is_none() && input.required {
        return Err(Failure::usage(format!("it needs a value for {}", input.id)));
    }
    if input.options == SWITCH_POSITIONS && value.is_some_and(|value| !input.options.contains(value)) {
        return Err(Failure::usage(format!("{} must be true or false", input.id)));
    }
    Ok(value)
}

/// Puts the answers in place. `hide` gives what is to stand for a secret one.
pub(super) fn answer(
    mut profile: Profile,
    inputs: &[Input],
    answers: &Answers,
    mut hide: impl FnMut(String) -> Result<String>,
) -> Result<Profile> {
    for input in inputs.iter().filter(|input| input.is_list || input.switched_flag.is_some()) {
        let Some(place) = profile.args.iter().position(|arg| *arg == input.marker()) else { continue };
        let values = value_of(input, answers)?.map(|text| list_of(input, text)).transpose()?.unwrap_or_default();
        let values = values.into_iter().map(|value| if input.secret { hide(value) } else { Ok(value) });
        let first = place.saturating_sub(input.repeats_flag.into());
        let flag = &profile.args[first..place];
        let words = values.map(|value| Ok([flag, &[value?]].concat())).collect::<Result<Vec<_>>>()?;
        profile.args.splice(first..=place, words.concat());
    }
    // Before any secret is stored for a setting that then goes.
    for input in inputs.iter().filter(|input| matches!(value_of(input, answers), Ok(None))) {
        leave_out_what_waits_for(input, &mut profile);
    }
    let (host, mut is_open) = (profile.inherited.variables, false);
    // The vault is not asked about these.
    let plain =
        [&profile.command, &profile.cwd, &profile.inherited.env_file, &profile.oauth.client_id].map(Clone::clone);
    for (text, _) in profile.texts() {
        let may_hide = !plain.iter().flatten().any(|plain| plain == text);
        *text = rewrite(text, host, |reference| {
            let id = match reference {
                Reference::Variable { name, .. } => Some(name),
                Reference::Other(inner) => inner.strip_prefix("input:"),
                Reference::File(_) => None,
            };
            let input = inputs.iter().find(|input| Some(input.id.as_str()) == id);
            let value = input.map(|input| value_of(input, answers)).transpose()?.flatten().cloned();
            is_open |= value.is_none() && !matches!(reference, Reference::Other(_));
            match value {
                Some(value) if may_hide && !value.is_empty() && input.is_some_and(|input| input.secret) => {
                    hide(value).map(Some)
                }
                value => Ok(value),
            }
        })?;
    }
    profile.inherited.variables = host.filter(|_| is_open);
    profile.inherited.project.take_if(|_| !is_open);
    Ok(profile)
}

fn list_of(input: &Input, text: &str) -> Result<Vec<String>> {
    if let Some(flag) = &input.switched_flag {
        return Ok((text == "true").then(|| flag.clone()).into_iter().collect());
    }
    if !text.starts_with('[') {
        return Ok(vec![text.into()]);
    }
    serde_json::from_str(text).map_err(|why| Failure::usage(format!("{} is no JSON list of strings: {why}", input.id)))
}

fn leave_out_what_waits_for(input: &Input, profile: &mut Profile) {
    let marker = input.marker();
    profile.env.retain(|_, value| !value.contains(&marker));
    profile.headers.retain(|_, value| !value.contains(&marker));
    while let Some(place) = profile.args.iter().position(|arg| arg.contains(&marker)) {
        match input.omission {
            Omission::Text => profile.args[place] = profile.args[place].replace(&marker, ""),
            Omission::Argument => _ = profile.args.remove(place),
            Omission::ArgumentWithFlag => _ = profile.args.drain(place.saturating_sub(1)..=place),
        }
    }
}

/// Whether a text waits for an input.
pub(super) fn is_unanswered(text: &str) -> bool {
    let is_input = |reference| matches!(reference, Some(Reference::Other(inner)) if inner.starts_with("input:"));
    split(text, None).into_iter().any(|(_, reference)| is_input(reference))
}
