//! What is settled once, at import: a project's folder, and the values that a host keeps outside its file.

use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use indexmap::IndexMap;
use merak_base::Result;
use merak_wire::secrets::{is_secret_name, masked_setting};
use serde::Serialize;
use ts_rs::TS;

use super::tree::Node;
use super::variables::{self, Reference, rewrite};
use super::{Host, extension_settings, places};
use crate::profile::Profile;

pub(super) const SWITCH_POSITIONS: [&str; 2] = ["true", "false"];
const WORKSPACE: &str = "workspaceFolder";
const INHERITED_PATH: &str = "${env:PATH}";
const PATH_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[serde(rename = "HostInput")]
pub struct Input {
    pub id: String,
    pub description: String,
    pub secret: bool,
    /// What holds without an answer.
    pub default: Option<String>,
    pub options: Vec<String>,
    /// Otherwise it may be left to the environment, or be left out.
    pub required: bool,
    /// It stands for any number of arguments. Several are given as a JSON list.
    #[serde(skip)]
    pub is_list: bool,
    /// Each of a list's values gets the flag that stands before it.
    #[serde(skip)]
    pub(super) repeats_flag: bool,
    /// It stands for this flag if its value is `true`, and for nothing if that is `false`.
    #[serde(skip)]
    pub(super) switched_flag: Option<String>,
    /// The file itself gives this secret, so nobody is asked or shown it.
    #[serde(skip)]
    pub(super) is_fixed: bool,
    #[serde(skip)]
    pub(super) omission: Omission,
}

/// What a command line loses with an optional input that has no value.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum Omission {
    #[default]
    Text,
    Argument,
    ArgumentWithFlag,
}

/// Where an entry was found.
#[derive(Clone)]
pub(super) struct Scope<'a> {
    pub host: Host,
    pub is_host_sure: bool,
    pub root: &'a Node,
    pub file: Option<&'a Path>,
    pub project: Option<PathBuf>,
    /// What a config with a shape of its own says of its `${input:ID}`.
    pub declared_inputs: Vec<Input>,
}

impl Scope<'_> {
    /// Fills in what the entry's place decides, and returns what only the user can say.
    pub fn settle(&self, profile: &mut Profile, notes: &mut Vec<String>) -> Result<Vec<Input>> {
        // VS Code reads the portable format too, and there it follows Claude Code's rules.
        let is_portable = self.host == Host::VsCode && self.file.is_some_and(|file| file.ends_with("mcp-config.json"));
        let host = if is_portable { Host::ClaudeCode } else { self.host };
        let mut inputs = IndexMap::new();
        if host == Host::Inspector {
            for (name, value) in profile.env.iter_mut().filter(|(_, value)| value.is_empty()) {
                *value = format!("${{input:{name}}}");
                let description = "The Inspector keeps this value outside its file".into();
                inputs.insert(name.clone(), Input { description, default: Some(String::new()), ..Input::named(name) });
            }
        }
        for (text, _) in profile.texts() {
            *text = rewrite(text, Some(host), |reference| self.fill(reference, host, &mut inputs, notes))?;
        }
        if host == Host::VsCode {
            launch_as_vs_code(profile);
        }
        if host == Host::Gemini {
            let settings = extension_settings::apply(self.root, self.file, profile)?;
            inputs.extend(settings.into_iter().map(|input| (input.id.clone(), input)));
        }
        profile.inherited.variables = Some(host);
        self.anchor(profile);
        let project = self.project.as_deref().filter(|_| host == Host::Continue).map(display);
        profile.inherited.project = project.filter(|project| profile.cwd.as_ref() != Some(project));
        Ok(inputs.into_values().collect())
    }

    fn fill(
        &self,
        reference: Reference<'_>,
        host: Host,
        inputs: &mut IndexMap<String, Input>,
        notes: &mut Vec<String>,
    ) -> Result<Option<String>> {
        let mut ask = |input: Input| {
            let marker = input.marker();
            inputs.insert(input.id.clone(), input);
            marker
        };
        let project = self.project.as_deref();
        let folder = || {
            let default = self.file.and_then(Path::parent).filter(|_| !self.is_global()).map(display);
            Input { description: "The project's folder".into(), default, ..Input::named(WORKSPACE) }
        };
        Ok(match reference {
            Reference::Variable { name: "CLAUDE_PROJECT_DIR", .. } if project.is_some() => project.map(display),
            Reference::Variable { name: "CLAUDE_PLUGIN_ROOT", .. } if project.is_some() => project.map(display),
            Reference::Variable { name: "extensionPath", .. } if host == Host::Gemini => {
                let unknown =
                    || Input { description: "The extension's folder".into(), ..Input::named("extensionPath") };
                Some(self.file.and_then(Path::parent).map_or_else(|| ask(unknown()), display))
            }
            Reference::Variable { name: "workspacePath", .. } if host == Host::Gemini => {
                Some(project.map_or_else(|| ask(folder()), display))
            }
            Reference::Variable { name: "pathSeparator", .. } | Reference::Other("/") if host == Host::Gemini => {
                Some(MAIN_SEPARATOR_STR.into())
            }
            Reference::Variable { name, fallback: None } if variables::variable_for(host, project, name).is_none() => {
                let description = "Not set here. Left empty, it is looked up at each start".into();
                ask(Input { description, required: false, ..Input::named(name) });
                None
            }
            Reference::Variable { .. } => None,
            Reference::File(path) => {
                notes.push(format!("Connecting reads {path} and gives its content to the server."));
                None
            }
            Reference::Other(inner) if host == Host::ClaudeCode => {
                inner.strip_prefix("user_config.").map(|key| ask(Input::named(key)))
            }
            Reference::Other(inner) if matches!(host, Host::Cursor | Host::VsCode | Host::Cline) => match inner {
                "userHome" => Some(display(&places::home())),
                "/" | "pathSeparator" => Some(MAIN_SEPARATOR_STR.into()),
                WORKSPACE | "workspaceRoot" => Some(project.map_or_else(|| ask(folder()), display)),
                "workspaceFolderBasename" => {
                    let name = project.and_then(Path::file_name).map(|name| display(name.as_ref()));
                    Some(name.unwrap_or_else(|| ask(Input::named(inner))))
                }
                _ if host != Host::VsCode => None,
                _ => match inner.split_once(':') {
                    Some(("input", id)) => Some(ask(self.declared_input(id))),
                    Some(("config" | "command" | WORKSPACE, _)) => {
                        Some(ask(Input { description: "Only VS Code knows this".into(), ..Input::named(inner) }))
                    }
                    _ => None,
                },
            },
            Reference::Other(inner) => {
                inner.strip_prefix("input:").filter(|_| !self.declared_inputs.is_empty()).map(|id| {
                    let declared = self.declared_inputs.iter().find(|input| input.id == id);
                    ask(declared.cloned().unwrap_or_else(|| Input::named(id)))
                })
            }
        })
    }

    fn is_global(&self) -> bool {
        self.file.is_some_and(|file| Host::of_path(file).is_some()) && self.project.is_none()
    }

    fn declared_input(&self, id: &str) -> Input {
        let lists = [&["inputs"][..], &["mcp", "inputs"], &["settings", "mcp", "inputs"]];
        let mut declared = lists.into_iter().filter_map(|path| self.root.at(path)).flat_map(Node::items);
        let Some(input) = declared.find(|input| input.text_of("id") == Some(id)) else { return Input::named(id) };
        let options = input.get("options").map(Node::items).unwrap_or_default().iter();
        Input {
            description: input.text_of("description").unwrap_or_default().into(),
            secret: input.text_of("password") == Some("true") || is_secret_name(id),
            default: input.text_of("default").map(Into::into),
            options: options.filter_map(|option| option.text().or(option.text_of("value")).map(Into::into)).collect(),
            ..Input::named(id)
        }
    }

    /// Makes the server start where its host would start it, wherever Merak runs.
    fn anchor(&self, profile: &mut Profile) {
        let beside = self.file.and_then(Path::parent).filter(|_| !self.is_global());
        let Some(base) = self.project.as_deref().or(beside).filter(|_| profile.command.is_some()) else { return };
        for path in [&mut profile.cwd, &mut profile.inherited.env_file].into_iter().flatten() {
            if !path.starts_with(['$', '~', '%']) {
                *path = display(&base.join(&*path).components().collect::<PathBuf>());
            }
        }
        let is_local = |word: &String| !word.is_empty() && Path::new(word).is_relative() && base.join(word).exists();
        if profile.cwd.is_none()
            && (self.project.is_some()
                || self.host == Host::Bundle
                || profile.command.iter().chain(&profile.args).any(is_local))
        {
            profile.cwd = Some(display(base));
        }
    }
}

/// VS Code expands a leading `~` without a shell, and adds a config's PATH to the inherited one.
fn launch_as_vs_code(profile: &mut Profile) {
    for word in profile.command.iter_mut().chain(&mut profile.args).chain(&mut profile.cwd) {
        if word.strip_prefix('~').is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '\\'])) {
            word.replace_range(..1, &display(&places::home()));
        }
    }
    for (_, path) in profile.env.iter_mut().filter(|(name, path)| is_path(name) && !path.contains(INHERITED_PATH)) {
        let parts = [INHERITED_PATH].into_iter().chain(Some(path.as_str()).filter(|path| !path.is_empty()));
        *path = parts.collect::<Vec<_>>().join(PATH_SEPARATOR);
    }
}

/// A variable's value without the inherited PATH, which VS Code would add a second time.
pub(super) fn path_for_vs_code<'a>(name: &str, value: &'a str) -> &'a str {
    let added = value.strip_prefix(INHERITED_PATH).and_then(|rest| rest.strip_prefix(PATH_SEPARATOR));
    added.filter(|_| is_path(name)).unwrap_or(value)
}

fn is_path(name: &str) -> bool {
    name == "PATH" || (cfg!(windows) && name.eq_ignore_ascii_case("PATH"))
}

fn display(path: &Path) -> String {
    path.display().to_string()
}

impl Input {
    #[must_use]
    pub fn without_secrets(self) -> Self {
        let is_hidden = self.secret && self.options.is_empty();
        let default = self.default.map(|text| if is_hidden { String::new() } else { masked_setting("", &text) });
        Self { default, options: self.options.iter().map(|option| masked_setting("", option)).collect(), ..self }
    }

    /// The option that was shown as `answer`, or else the answer itself.
    pub(super) fn meant_by<'a>(&'a self, answer: &'a String) -> &'a String {
        self.options.iter().find(|option| masked_setting("", option) == *answer).unwrap_or(answer)
    }

    pub(super) fn named(id: &str) -> Self {
        Self { id: id.into(), secret: is_secret_name(id), required: true, ..Self::default() }
    }

    pub(super) fn fixed_secret(id: &str, value: &str) -> Self {
        Self { secret: true, is_fixed: true, default: Some(value.into()), ..Self::named(id) }
    }

    pub(super) fn marker(&self) -> String {
        format!("${{input:{}}}", self.id)
    }
}
