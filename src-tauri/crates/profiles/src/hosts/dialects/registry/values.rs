//! The values of a `server.json`. Each is fixed, or has `{variables}`, or is left to the user.

use std::sync::LazyLock;

use merak_wire::text::free_name;
use regex::{Captures, Regex};

use crate::hosts::inputs::{Input, Omission, SWITCH_POSITIONS};
use crate::hosts::tree::{Node, Value};

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$?\{([\w.-]+)\}").expect("the pattern is fixed"));

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Required,
    Optional(Omission),
}

impl Need {
    pub fn of(node: &Node, omission: Omission) -> Self {
        if node.is_true("isRequired") { Self::Required } else { Self::Optional(omission) }
    }
}

#[derive(Default)]
pub struct Values {
    pub inputs: Vec<Input>,
    pub notes: Vec<String>,
    /// In an address or a header, a `{variable}` is never meant literally, even if the file does not declare it.
    pub is_remote: bool,
}

impl Values {
    /// Environment variables or headers.
    pub fn by_name(&mut self, list: &[Node]) -> Vec<(String, String)> {
        let named = list.iter().filter_map(|node| Some((node.text_of("name")?, node)));
        named.map(|(name, node)| (name.into(), self.value(name, node, Need::of(node, Omission::Text)))).collect()
    }

    /// `id`, with a number if another input has it.
    pub fn unused_id(&self, id: &str) -> String {
        free_name(id, "_", |id| self.inputs.iter().all(|input| input.id != id))
    }

    /// The value that the file fixes, or else an input for it.
    pub fn value(&mut self, id: &str, node: &Node, need: Need) -> String {
        let mut input = match node.text_of("value") {
            Some(value) if VARIABLE.is_match(value) || !node.is_true("isSecret") => {
                return self.with_variables(value, node, need);
            }
            Some(secret) => Input::fixed_secret(id, secret),
            None => Input {
                description: node.text_of("description").unwrap_or_default().into(),
                secret: node.is_true("isSecret") || Input::named(id).secret,
                default: node.text_of("default").map(Into::into),
                options: node.items_of("choices").iter().filter_map(Node::text).map(Into::into).collect(),
                required: need == Need::Required,
                omission: if let Need::Optional(omission) = need { omission } else { Omission::Text },
                ..Input::named(id)
            },
        };
        // A variable that is declared alike in two places is asked for once.
        if !self.inputs.contains(&input) {
            input.id = self.unused_id(id);
        }
        let marker = input.marker();
        self.inputs.push(input);
        marker
    }

    /// An input that decides whether `flag` is given.
    pub fn switch(&mut self, id: &str, node: &Node, flag: &str, is_on: bool) -> String {
        let input = Input {
            description: node.text_of("description").unwrap_or_default().into(),
            default: Some(is_on.to_string()),
            options: SWITCH_POSITIONS.map(Into::into).into(),
            switched_flag: Some(flag.into()),
            id: id.into(),
            ..Input::default()
        };
        let marker = input.marker();
        self.inputs.push(input);
        marker
    }

    /// In its repository, a file often has `${VERSION}` where a release fills that in.
    pub fn with_release_placeholders_asked(&mut self, package: &str) -> String {
        let ask = |found: &Captures<'_>| {
            let description = format!("What a release puts in place of {} in {package}", &found[0]);
            let input = Input { description, required: true, ..Input::named(&self.unused_id(&found[1])) };
            let marker = input.marker();
            self.inputs.push(input);
            marker
        };
        VARIABLE.replace_all(package, ask).into_owned()
    }

    pub fn with_variables(&mut self, template: &str, node: &Node, need: Need) -> String {
        let is_secret = node.is_true("isSecret");
        let fill = |found: &Captures<'_>| {
            let is_meant = (self.is_remote || is_secret) && !found[0].starts_with('$');
            let undeclared = || is_meant.then(|| node.beside(Value::Table(Vec::new())));
            let Some(mut variable) = node.at(&["variables", &found[1]]).cloned().or_else(undeclared) else {
                return found[0].to_owned();
            };
            if is_secret {
                variable.set("isSecret", Value::Literal("true".into()));
            }
            self.value(&found[1], &variable, if variable.is_true("isRequired") { Need::Required } else { need })
        };
        VARIABLE.replace_all(template, fill).into_owned()
    }
}
