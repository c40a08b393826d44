//! The references that an imported profile keeps. They are filled in at each start, by the rules of its host.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use indexmap::IndexMap;
use merak_base::{Failure, Result};
use merak_wire::{Finding, Severity, Side, secrets};
use regex::Regex;

use super::{Host, places};
use crate::profile::Profile;

#[derive(Debug, Clone, Copy)]
pub(super) enum Reference<'a> {
    Variable {
        name: &'a str,
        fallback: Option<&'a str>,
    },
    File(&'a str),
    /// What stands in `${…}` and is neither of those to this host.
    Other(&'a str),
}

/// Cuts `text` into its parts, each with the reference that it is to `host`.
pub(super) fn split(text: &str, host: Option<Host>) -> Vec<(&str, Option<Reference<'_>>)> {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\$\{[^{}]*\}|\$[A-Za-z_][A-Za-z0-9_]*|%[A-Za-z_][A-Za-z0-9_]*%").expect("the pattern is fixed")
    });
    let (mut parts, mut end) = (Vec::new(), 0);
    for found in REFERENCE.find_iter(text) {
        if let Some(reference) = read(found.as_str(), host) {
            parts.extend([(&text[end..found.start()], None), (found.as_str(), Some(reference))]);
            end = found.end();
        }
    }
    parts.push((&text[end..], None));
    parts.retain(|(part, _)| !part.is_empty());
    parts
}

fn read(spelled: &str, host: Option<Host>) -> Option<Reference<'_>> {
    let Some(inner) = spelled.strip_prefix("${").map(|rest| rest.trim_end_matches('}')) else {
        let counts = host == Some(Host::Gemini) && (spelled.starts_with('$') || cfg!(windows));
        return counts.then(|| Reference::Variable { name: spelled.trim_matches(['$', '%']), fallback: None });
    };
    let found = match (host, inner.split_once(':')) {
        (Some(Host::ClaudeCode | Host::Gemini), _) => {
            let (name, fallback) = inner.split_once(":-").map_or((inner, None), |(name, rest)| (name, Some(rest)));
            is_name(name).then_some(Reference::Variable { name, fallback })
        }
        (Some(Host::ClaudeDesktop | Host::Zed | Host::Inspector) | None, _) => None,
        (_, Some(("env", name))) => Some(Reference::Variable { name, fallback: None }),
        (Some(Host::Windsurf | Host::Opencode), Some(("file", path))) => Some(Reference::File(path)),
        _ => None,
    };
    Some(found.unwrap_or(Reference::Other(inner)))
}

pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// `text` with each reference replaced, unless `replace` gives nothing for it.
pub(super) fn rewrite(
    text: &str,
    host: Option<Host>,
    mut replace: impl FnMut(Reference<'_>) -> Result<Option<String>>,
) -> Result<String> {
    let mut rewritten = String::new();
    for (part, reference) in split(text, host) {
        rewritten += &reference.map(&mut replace).transpose()?.flatten().map_or(Cow::Borrowed(part), Cow::Owned);
    }
    Ok(rewritten)
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// As `host` finds it. Continue looks in its own `.env` file and in those of the project first.
pub(super) fn variable_for(host: Host, project: Option<&Path>, name: &str) -> Option<String> {
    if host != Host::Continue {
        return variable(name);
    }
    let in_project = project.into_iter().flat_map(|folder| [folder.join(".continue/.env"), folder.join(".env")]);
    let mut files = std::iter::once(places::continue_folder().join(".env")).chain(in_project);
    files.find_map(|file| read_env_file(&file.to_string_lossy()).ok()?.shift_remove(name)).or_else(|| variable(name))
}

impl Profile {
    /// Every string in which a host expands references, and whether it is the value of a variable.
    pub(super) fn texts(&mut self) -> impl Iterator<Item = (&mut String, bool)> {
        let Self { command, cwd, url, inherited, oauth, .. } = self;
        let single = [command, cwd, url, &mut inherited.env_file, &mut oauth.client_id, &mut oauth.client_secret];
        let others = single.into_iter().flatten().chain(&mut self.args).chain(self.headers.values_mut());
        others.map(|text| (text, false)).chain(self.env.values_mut().map(|text| (text, true)))
    }

    /// Whether the URL can be judged only once its references are filled in.
    pub(crate) fn has_open_url(&self) -> bool {
        let is_open =
            |(_, reference): &(&str, Option<Reference<'_>>)| !matches!(reference, None | Some(Reference::Other(_)));
        let url = self.url.as_deref().unwrap_or_default();
        url.starts_with("${secret:") || split(url, self.inherited.variables).iter().any(is_open)
    }

    /// Warns of the variables that the host would pass over, and that Merak passes over as it would.
    pub fn unset_variables(&self) -> Vec<Finding> {
        let (host, mut names) = (self.inherited.variables, std::collections::BTreeSet::new());
        for (text, _) in self.clone().texts().filter(|_| host.is_some_and(passes_over_unset)) {
            names.extend(split(text, host).into_iter().filter_map(|(_, reference)| match reference {
                Some(Reference::Variable { name, fallback: None }) if variable(name).is_none() => Some(name.to_owned()),
                _ => None,
            }));
        }
        let finding = |name| Finding {
            side: Side::Setup,
            ..Finding::server(Severity::Warning, "unset-variable", format!("The variable {name} is not set"), UNSET_FIX)
        };
        names.into_iter().map(finding).collect()
    }

    /// Has references to PATH stand for `path`, the one that the server would inherit, and not for Merak's own.
    pub fn refer_to_path(&mut self, path: &str) -> Result<()> {
        let host = self.inherited.variables;
        for (text, _) in self.texts() {
            let is_path = |reference: Reference<'_>| matches!(reference, Reference::Variable { name: "PATH", .. });
            *text = rewrite(text, host, |reference| Ok(is_path(reference).then(|| path.into())))?;
        }
        Ok(())
    }

    /// Fills in the references and reads the variables' file. Returns by name the secrets that came that way.
    pub(crate) fn inherit(&mut self) -> Result<Vec<(String, String)>> {
        let mut secrets = Vec::new();
        if let Some(host) = self.inherited.variables.take() {
            let project = self.inherited.project.take().or_else(|| self.cwd.clone()).map(PathBuf::from);
            if host == Host::Codex {
                self.headers.retain(|_, value| !is_blank_variable(value, host));
            }
            for (text, is_variable) in self.texts() {
                *text = rewrite(text, Some(host), |reference| {
                    fill(reference, host, project.as_deref(), is_variable, &mut secrets)
                })?;
            }
        }
        if let Some(path) = self.inherited.env_file.take() {
            let mut from_file = read_env_file(&path)?;
            from_file.append(&mut self.env);
            self.env = from_file;
        }
        Ok(secrets)
    }
}

/// Codex leaves out such a header of its `env_http_headers`.
fn is_blank_variable(text: &str, host: Host) -> bool {
    let is_blank = |name| variable(name).is_none_or(|value| value.trim().is_empty());
    matches!(split(text, Some(host))[..], [(_, Some(Reference::Variable { name, .. }))] if is_blank(name))
}

const UNSET_FIX: &str = "Set it where Merak is started, or edit the server and give the value.";

fn passes_over_unset(host: Host) -> bool {
    matches!(host, Host::ClaudeCode | Host::Gemini | Host::VsCode | Host::Cline | Host::Opencode)
}

fn fill(
    reference: Reference<'_>,
    host: Host,
    project: Option<&Path>,
    is_variable: bool,
    secrets: &mut Vec<(String, String)>,
) -> Result<Option<String>> {
    match reference {
        Reference::Variable { name, fallback } => {
            match variable_for(host, project, name).or(fallback.map(Into::into)) {
                Some(value) => {
                    let found = secrets::in_setting(name, &value).into_iter();
                    secrets.extend(found.map(|secret| (name.into(), value[secret.range].into())));
                    Ok(Some(value))
                }
                None if passes_over_unset(host) => Ok((matches!(host, Host::VsCode | Host::Opencode)
                    || (host == Host::Gemini && is_variable))
                    .then(String::new)),
                None => Err(Failure::usage(format!("The variable {name} is not set")).side(Side::Setup).fix(UNSET_FIX)),
            }
        }
        Reference::File(path) => {
            let content = read_file(path)?.trim().to_owned();
            secrets.push(("file".into(), content.clone()));
            Ok(Some(content))
        }
        Reference::Other(_) => Ok(None),
    }
}

/// The editors expand nothing in such a file and allow unquoted spaces, as Node's dotenv does.
pub(super) fn read_env_file(path: &str) -> Result<IndexMap<String, String>> {
    Ok(dotenv_compat::parse(read_file(path)?.as_bytes()).into_iter().collect())
}

fn read_file(path: &str) -> Result<String> {
    let path = path.strip_prefix("~/").map_or_else(|| path.into(), |rest| places::home().join(rest));
    let text = std::fs::read_to_string(&path).map_err(|error| Failure::storage(&path, error).side(Side::Setup))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}
