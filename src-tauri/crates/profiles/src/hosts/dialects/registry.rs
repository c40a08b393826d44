//! The MCP Registry's `server.json`, which lists a server's packages and its remote addresses.

use merak_base::Result;

use super::Rewritten;
use crate::hosts::inputs::Input;
use crate::hosts::tree::{Node, Value};

pub fn servers(root: &Node) -> Vec<Rewritten> {
    // The registry's API wraps the file.
    let mut root = root.get("server").unwrap_or(root).clone();
    use_camel_case(&mut root);
    let name = root.text_of("name").and_then(|name| name.rsplit('/').next()).unwrap_or("server");
    let (packages, remotes) = (root.items_of("packages"), root.items_of("remotes"));
    let remote_name = if packages.is_empty() { name.into() } else { format!("{name}-remote") };
    let packages = packages.iter().map(|package| Writer::write(name, package, Writer::package));
    packages.chain(remotes.iter().map(|remote| Writer::write(&remote_name, remote, Writer::remote))).collect()
}

/// Until September 2025 the keys were in snake case. The names of `variables` are the author's own.
fn use_camel_case(node: &mut Node) {
    let capitalised =
        |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>();
    match &mut node.value {
        Value::List(items) => items.iter_mut().for_each(use_camel_case),
        Value::Table(members) => {
            for (key, member) in members {
                let mut words = key.split('_');
                *key = words.next().map(String::from).into_iter().chain(words.map(capitalised)).collect();
                match &mut member.value {
                    Value::Table(variables) if key == "variables" => {
                        variables.iter_mut().for_each(|(_, variable)| use_camel_case(variable));
                    }
                    _ => use_camel_case(member),
                }
            }
        }
        _ => {}
    }
}

#[derive(Default)]
struct Writer {
    inputs: Vec<Input>,
    notes: Vec<String>,
}

impl Writer {
    fn write(name: &str, source: &Node, write: fn(&mut Self, &Node) -> Result<Node>) -> Rewritten {
        let mut writer = Self::default();
        let node = write(&mut writer, source);
        Rewritten { name: Some(name.into()), line: source.line, node, inputs: writer.inputs, notes: writer.notes }
    }

    fn remote(&mut self, remote: &Node) -> Result<Node> {
        let mut node = remote.beside(Value::Table(Vec::new()));
        let url = remote.text_of("url").ok_or_else(|| remote.fault("it has no URL"))?;
        node.set("url", Value::Text(self.with_variables(url, remote, true)));
        node.set("headers", remote.text_table(self.named_values(remote.items_of("headers"))));
        if let Some(kind) = remote.get("type").or(remote.get("transportType")) {
            node.set("type", kind.value.clone());
        }
        Ok(node)
    }

    fn package(&mut self, package: &Node) -> Result<Node> {
        let transport = package.at(&["transport", "type"]).and_then(Node::text).unwrap_or("stdio");
        if transport != "stdio" {
            return Err(package.fault(format!("the package serves {transport}: start it, and add its URL")));
        }
        let variables = self.named_values(package.items_of("environmentVariables"));
        let mut words = self.launcher(package, &variables)?;
        words.extend(self.arguments(package.items_of("packageArguments")));
        let mut node = package.beside(Value::Table(Vec::new()));
        node.set("command", Value::Text(words.remove(0)));
        node.set("args", package.text_list(words));
        // One that is left empty may still come from the environment.
        let is_open = |input: &&Input| !input.required && variables.iter().any(|(name, _)| *name == input.id);
        let inherited = self.inputs.iter().filter(is_open).filter(|input| input.secret).map(|input| input.id.clone());
        node.set("env_vars", package.text_list(inherited));
        node.set("env", package.text_table(variables));
        Ok(node)
    }

    /// The command line up to the package's own arguments.
    fn launcher(&mut self, package: &Node, variables: &[(String, String)]) -> Result<Vec<String>> {
        let kind = package.text_of("registryType").or(package.text_of("registryName")).unwrap_or_default();
        let name = package.text_of("identifier").or(package.text_of("name"));
        let name = name.ok_or_else(|| package.fault("the package has no identifier"))?;
        let version = package.text_of("version").filter(|version| !version.is_empty());
        let versioned = |mark: &str| version.map_or_else(|| name.into(), |version| format!("{name}{mark}{version}"));
        let has_tag = name.rsplit('/').next().is_some_and(|image| image.contains([':', '@']));
        let (launcher, target, after): (&[&str], String, &[&str]) = match kind {
            "npm" => (&["npx", "-y"], versioned("@"), &[]),
            "pypi" => (&["uvx"], versioned("@"), &[]),
            "nuget" => (&["dnx"], versioned("@"), &["--yes", "--"]),
            "oci" | "docker" => {
                (&["docker", "run", "-i", "--rm"], if has_tag { name.into() } else { versioned(":") }, &[])
            }
            "mcpb" => return Err(package.fault("it is a bundle: download and unpack it, and import its manifest.json")),
            _ => return Err(package.fault(format!("Merak cannot start a package of type {kind:?}"))),
        };
        let mut own = self.arguments(package.items_of("runtimeArguments"));
        own.retain(|word| !launcher.contains(&word.as_str()));
        if launcher[0] == "docker" {
            own.extend(variables.iter().flat_map(|(name, _)| ["-e".into(), name.clone()]));
        }
        // As in `uvx --from PACKAGE COMMAND`.
        let names_package = |word: &String| {
            word.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with(['@', '[', '=', ':']))
        };
        let lacks_command = own.len() >= 2 && matches!(own[own.len() - 2].as_str(), "--from" | "--package" | "-p");
        let target = match own.iter().any(names_package) {
            false => Some(target),
            true => lacks_command.then(|| name.into()),
        };
        let texts = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect::<Vec<_>>();
        Ok([texts(launcher), own, target.into_iter().collect(), texts(after)].concat())
    }

    fn arguments(&mut self, arguments: &[Node]) -> Vec<String> {
        let mut words = Vec::new();
        for (place, argument) in (1..).zip(arguments) {
            let flag = argument.text_of("name").filter(|_| argument.text_of("type") == Some("named"));
            let id = argument.text_of("valueHint").or(argument.text_of("name")).map(|id| id.trim_start_matches('-'));
            let id = id.map_or_else(|| format!("argument{place}"), Into::into);
            let has_value = argument.get("value").or(argument.get("default")).is_some();
            let is_switch = flag.is_some() && argument.text_of("format") == Some("boolean");
            let is_on = argument.is_true("value") || argument.is_true("default");
            if is_switch && (is_on || !has_value && argument.is_true("isRequired")) {
                words.extend(flag.map(Into::into));
            } else if !is_switch && (has_value || argument.is_true("isRequired")) {
                words.extend(flag.map(Into::into).into_iter().chain([self.value(&id, argument, true)]));
            } else {
                self.notes.push(format!("Its optional argument {} is left out.", flag.unwrap_or(&id)));
            }
        }
        words
    }

    fn named_values(&mut self, list: &[Node]) -> Vec<(String, String)> {
        let named = list.iter().filter_map(|node| Some((node.text_of("name")?, node)));
        named.map(|(name, node)| (name.into(), self.value(name, node, node.is_true("isRequired")))).collect()
    }

    /// The value that the file fixes, or else an input for it.
    fn value(&mut self, id: &str, node: &Node, is_required: bool) -> String {
        if let Some(value) = node.text_of("value") {
            return self.with_variables(value, node, is_required);
        }
        let input = Input {
            description: node.text_of("description").unwrap_or_default().into(),
            secret: node.is_true("isSecret") || Input::named(id).secret,
            default: node.text_of("default").map(Into::into),
            options: node.items_of("choices").iter().filter_map(Node::text).map(Into::into).collect(),
            required: is_required,
            ..Input::named(id)
        };
        let marker = input.marker();
        self.inputs.push(input);
        marker
    }

    fn with_variables(&mut self, template: &str, node: &Node, is_required: bool) -> String {
        let variables = node.get("variables").map(Node::members).unwrap_or_default().iter();
        variables.fold(template.into(), |text, (name, variable)| {
            let mut variable = variable.clone();
            if node.is_true("isSecret") {
                variable.set("isSecret", Value::Literal("true".into()));
            }
            text.replace(&format!("{{{name}}}"), &self.value(name, &variable, is_required))
        })
    }
}
