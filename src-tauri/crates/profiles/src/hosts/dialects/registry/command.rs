//! The command line that starts a package of a `server.json`.

use merak_base::Result;

use super::values::{Need, Values};
use crate::hosts::inputs::Omission;
use crate::hosts::tree::Node;

/// With these, `uvx` and `npx` take the package from the flag, and then the name of a command in it.
const SOURCE_FLAGS: [&str; 3] = ["--from", "--package", "-p"];
/// Those of the launchers.
const FLAGS_WITH_A_VALUE: &str = "-e --env --env-file -v --volume --mount -p --publish --package --name --network -u \
    --user -w --workdir --platform --from --with --python --index --registry";
const FLAGS_WITHOUT_A_VALUE: &str = "-y --yes -q --quiet -i --interactive -t --tty -it --rm --init --read-only";
/// One of these says that a flag takes a value.
const SIGNS_OF_A_VALUE: [&str; 6] = ["default", "valueHint", "format", "choices", "placeholder", "isSecret"];

pub fn words(values: &mut Values, package: &Node, variables: &[(String, String)]) -> Result<Vec<String>> {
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
        "oci" | "docker" => (&["docker", "run", "-i", "--rm"], if has_tag { name.into() } else { versioned(":") }, &[]),
        "mcpb" => return Err(package.fault("it is a bundle: download and unpack it, and import its manifest.json")),
        _ => return Err(package.fault(format!("Merak cannot start a package of type {kind:?}"))),
    };
    let is_image = launcher[0] == "docker";
    for argument in ["runtimeArguments", "packageArguments"].into_iter().flat_map(|key| package.items_of(key)) {
        if let Some(kind) = argument.text_of("type").filter(|kind| !["named", "positional", ""].contains(kind)) {
            return Err(argument.fault(format!("an argument's type must be named or positional, not {kind:?}")));
        }
    }
    if let Some(hint) = package.text_of("runtimeHint").filter(|hint| !hint.is_empty() && *hint != launcher[0]) {
        values.notes.push(format!("It is started with {}, where the file suggests {hint}.", launcher[0]));
    }
    let is_further =
        |node: &&Node| !flag_of(node).or(node.text_of("value")).is_some_and(|word| launcher.contains(&word));
    let mut own = arguments(values, package.items_of("runtimeArguments").iter().filter(is_further), Reader::Launcher);
    // Under the same name, the launcher's usual registry may hold someone else's package.
    let target = match unusual_registry(package).filter(|(_, place)| !own.iter().any(|word| word.contains(place))) {
        Some((_, place)) if is_image && !names_its_host(name) => format!("{place}/{target}"),
        Some((address, _)) if kind == "npm" => {
            own.insert(0, format!("--registry={address}"));
            target
        }
        Some((address, _)) if !is_image => {
            return Err(package.fault(format!("its package is at {address}: add its command by hand, with that index")));
        }
        _ => target,
    };
    let of_package = arguments(values, package.items_of("packageArguments").iter(), Reader::Package);
    let target = match placement(&own, name, is_image) {
        Placement::Given => None,
        Placement::SourceOnly if of_package.first().is_some_and(|first| first == name) => None,
        Placement::SourceOnly => {
            let may_be_command = of_package.first().filter(|first| first.starts_with(char::is_alphanumeric));
            let doubt = |word| {
                format!(
                    "The file names no command, so {name} is run. If {word} is the command, take {name} out before it."
                )
            };
            values.notes.extend(may_be_command.map(doubt));
            Some(name.into())
        }
        Placement::Missing => Some(values.with_release_placeholders_asked(&target)),
    };
    let passed = variables.iter().filter(|_| is_image).flat_map(|(name, _)| ["-e".into(), name.clone()]);
    let texts = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect::<Vec<_>>();
    Ok([texts(launcher), passed.collect(), own, target.into_iter().collect(), texts(after), of_package].concat())
}

/// The package's `registryBaseUrl`, with and without its scheme, unless the launcher goes there by itself.
fn unusual_registry(package: &Node) -> Option<(&str, &str)> {
    let address = package.text_of("registryBaseUrl").filter(|address| !address.is_empty())?;
    let place = address.rsplit("://").next()?.trim_end_matches('/');
    let labels: Vec<_> = place.split('/').next()?.rsplit('.').collect();
    let is_usual = matches!(labels[..], ["org" | "com" | "io", "npmjs" | "pypi" | "python" | "nuget" | "docker", ..]);
    (!is_usual || labels.contains(&"test")).then_some((address, place))
}

fn names_its_host(image: &str) -> bool {
    image.split_once('/').is_some_and(|(first, _)| first.contains(['.', ':']))
}

/// Who gets an argument.
#[derive(Clone, Copy, PartialEq)]
enum Reader {
    Launcher,
    Package,
}

/// What the launcher's own arguments say of the package.
enum Placement {
    Given,
    /// As in `uvx --from PACKAGE`, which still needs a command.
    SourceOnly,
    Missing,
}

fn placement(words: &[String], name: &str, is_image: bool) -> Placement {
    let without_version = |word: &str| {
        let last_part = word.rfind('/').map_or(0, |slash| slash + 1);
        let length = word[last_part..].find(['@', '[', '=', ':', '<', '>', '~']).unwrap_or(word.len() - last_part);
        word[..last_part + length].trim_start_matches("docker.io/").to_owned()
    };
    let names_package = |word: &str| without_version(word) == without_version(name);
    let (mut sources, mut operands, mut flag) = (Vec::new(), Vec::new(), None);
    // A word after an unknown flag counts as its value. Taken for the package, it could leave another one to be run.
    for word in words.iter().flat_map(|word| split_flag(word)) {
        match flag.take() {
            _ if FLAGS_WITHOUT_A_VALUE.split(' ').any(|known| known == word) => {}
            _ if word.starts_with('-') => flag = Some(word),
            Some(flag) if !is_image && SOURCE_FLAGS.contains(&flag) => sources.push(word),
            Some(_) => {}
            None => operands.push(word),
        }
    }
    if operands.iter().any(|word| !sources.is_empty() || names_package(word)) {
        Placement::Given
    } else if sources.into_iter().any(names_package) {
        Placement::SourceOnly
    } else {
        Placement::Missing
    }
}

fn split_flag(word: &str) -> impl Iterator<Item = &str> {
    word.splitn(if word.starts_with('-') { 2 } else { 1 }, '=')
}

fn flag_of(argument: &Node) -> Option<&str> {
    argument.text_of("name").filter(|_| argument.text_of("type") == Some("named"))
}

fn arguments<'a>(values: &mut Values, arguments: impl Iterator<Item = &'a Node>, reader: Reader) -> Vec<String> {
    let (mut words, mut bare_flag) = (Vec::new(), None);
    for (place, argument) in (1..).zip(arguments) {
        let id = flag_of(argument).or(argument.text_of("valueHint")).or(argument.text_of("name"));
        let id =
            values.unused_id(&id.map_or_else(|| format!("argument{place}"), |id| id.trim_start_matches('-').into()));
        // A flag may be written as a positional argument, and its value as the next one.
        let own_flag = argument.text_of("value").filter(|word| word.starts_with('-') && !word.contains('='));
        let flag_before = std::mem::replace(&mut bare_flag, own_flag.filter(|_| flag_of(argument).is_none()));
        match flag_of(argument) {
            None => words.push(positional(values, &id, argument, flag_before, reader)),
            Some(flag) if reader == Reader::Package && is_users_switch(argument) => {
                words.push(values.switch(&id, argument, flag, is_switched_on(argument)));
            }
            Some(flag) if argument.text_of("format") == Some("boolean") && !is_switched_on(argument) => {
                values.notes.push(format!("Its switch {flag} is left off."));
            }
            Some(flag) if takes_no_value(argument, flag) => words.push(flag.into()),
            Some(flag) => {
                let is_value_sure = SIGNS_OF_A_VALUE.iter().chain(&["value"]).any(|sign| argument.get(sign).is_some());
                let need = match Need::of(argument, Omission::ArgumentWithFlag) {
                    Need::Required if !is_value_sure => Need::Optional(Omission::Argument),
                    need => need,
                };
                let word = values.value(&id, argument, need);
                let is_repeated = is_value_sure && argument.is_true("isRepeated");
                for input in values.inputs.iter_mut().filter(|input| is_repeated && word == input.marker()) {
                    (input.is_list, input.repeats_flag) = (true, true);
                }
                words.extend([flag.into(), word]);
            }
        }
    }
    words
}

fn positional(values: &mut Values, id: &str, argument: &Node, flag_before: Option<&str>, reader: Reader) -> String {
    let is_value = reader == Reader::Launcher
        && flag_before.is_some_and(|flag| FLAGS_WITH_A_VALUE.split(' ').any(|known| known == flag));
    let need = Need::of(argument, if is_value { Omission::ArgumentWithFlag } else { Omission::Argument });
    let word = values.value(id, argument, need);
    for input in values.inputs.iter_mut().filter(|input| word.contains(&input.marker())) {
        input.is_list |= argument.is_true("isRepeated") && word == input.marker() && flag_before.is_none();
        if let Some(flag) = flag_before.filter(|_| !is_value && !input.required && input.default.is_none()) {
            values.notes.push(format!("If {} gets no value, see whether {flag} has to go as well.", input.id));
        }
    }
    word
}

fn is_users_switch(argument: &Node) -> bool {
    argument.text_of("format") == Some("boolean") && argument.get("value").is_none()
}

fn takes_no_value(argument: &Node, flag: &str) -> bool {
    argument.text_of("format") == Some("boolean")
        || argument.text_of("value").is_some_and(|value| value.is_empty() || value == flag)
}

fn is_switched_on(switch: &Node) -> bool {
    let given = switch.text_of("value").or(switch.text_of("default"));
    let variable = given.and_then(|given| switch.at(&["variables", given.strip_prefix('{')?.strip_suffix('}')?]));
    variable.map_or_else(|| given.map_or(switch.is_true("isRequired"), |given| given == "true"), is_switched_on)
}
