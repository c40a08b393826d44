//! Finding one place at which a value breaks its schema, where the validator's own reasons would be too many.
//!
//! It steps into one failing part after another, asking only whether each fits, and has the last one explained.

use std::collections::{HashMap, HashSet};

use jsonschema::json::{Array, Node, NodeIdentity, Object};
use jsonschema::{Registry, Validator};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use super::metered::{Allowance, Metered, MeteredNode};
use super::mismatch::Explanation;
use super::{Compiled, PathStep};

const SCHEMA_URI: &str = "urn:merak:schema";
/// Each part is compiled with all that it refers to, so the search ends after this much.
const MOST_COMPILED_BYTES: usize = 256 << 10;

/// A part of the schema, by its JSON Pointer, and the part of the value that it applies to.
#[derive(Clone)]
struct Place<'v> {
    pointer: String,
    value: MeteredNode<'v>,
    /// From the place before it, unless that has the same value.
    step: Option<PathStep>,
}

struct Search<'s> {
    schema: &'s Compiled,
    registry: Registry<'s>,
    validators: HashMap<String, Option<Validator<Metered>>>,
    /// A reference may lead in a circle.
    visited: HashSet<(String, Option<NodeIdentity>)>,
}

/// `root` is known not to fit.
pub fn explain(schema: &Compiled, root: MeteredNode<'_>, allowance: Allowance) -> Explanation {
    let registry = Registry::new().draft(schema.settings.draft).add(SCHEMA_URI, &schema.document);
    let Ok(registry) = registry.and_then(|registry| registry.prepare()) else { return Explanation::of_misfit() };
    let mut search = Search { schema, registry, validators: HashMap::new(), visited: HashSet::new() };
    let (mut place, mut path) = (Place { pointer: String::new(), value: root, step: None }, Vec::new());
    // If the allowance runs out, the place that has been reached will do.
    let _ = allowance.run(|| {
        while let Some(inner) = search.failing_part(&place) {
            path.extend(inner.step.clone());
            place = inner;
        }
    });
    let found =
        search.validator(&place.pointer).and_then(|validator| super::explain(validator, place.value, allowance));
    let mut explanation = found.unwrap_or_else(Explanation::of_misfit);
    for mismatch in &mut explanation.mismatches {
        mismatch.path.splice(..0, path.iter().cloned());
    }
    explanation.doubt.get_or_insert("a masked secret stands where the value first breaks the schema");
    explanation
}

impl Search<'_> {
    fn validator(&mut self, pointer: &str) -> Option<&Validator<Metered>> {
        if !self.validators.contains_key(pointer) {
            if self.validators.len() * self.schema.bytes > MOST_COMPILED_BYTES {
                return None;
            }
            let fragment = utf8_percent_encode(pointer, NON_ALPHANUMERIC).to_string().replace("%2F", "/");
            let reference = json!({ "$ref": format!("{SCHEMA_URI}#{fragment}") });
            let built = self.schema.settings.options().with_registry(&self.registry).build(&reference);
            self.validators.insert(pointer.into(), built.ok());
        }
        self.validators.get(pointer)?.as_ref()
    }

    fn fails(&mut self, place: &Place<'_>) -> bool {
        self.validator(&place.pointer).is_some_and(|validator| !validator.is_valid(place.value))
    }

    fn failing_part<'v>(&mut self, place: &Place<'v>) -> Option<Place<'v>> {
        if !self.visited.insert((place.pointer.clone(), place.value.identity())) {
            return None;
        }
        let document = &self.schema.document;
        let schema = document.pointer(&place.pointer)?;
        let in_place = |pointer| Place { pointer, value: place.value, step: None };
        let branches = |keyword: &'static str| {
            let count = schema[keyword].as_array().map_or(0, Vec::len);
            (0..count).map(move |index| in_place(format!("{}/{keyword}/{index}", place.pointer)))
        };
        let mut parts =
            target(schema).map(in_place).into_iter().chain(branches("allOf")).chain(children(schema, place));
        parts.find(|part| self.fails(part)).or_else(|| {
            let union = ["anyOf", "oneOf"].into_iter().find(|keyword| schema[keyword].is_array())?;
            let is_possible = |branch: &Place<'_>| {
                let branch = document.pointer(&branch.pointer);
                let named = branch.and_then(target).and_then(|pointer| document.pointer(&pointer));
                branch.into_iter().chain(named).all(|branch| has_type_and_tag(place.value, branch))
            };
            let possible: Vec<_> = branches(union).filter(is_possible).collect();
            // If one of them fits, the fault is not the union's.
            possible.iter().all(|branch| self.fails(branch)).then(|| possible.into_iter().next())?
        })
    }
}

/// Where a reference within the document leads.
fn target(schema: &Value) -> Option<String> {
    let fragment =
        schema["$ref"].as_str()?.strip_prefix('#').filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
    Some(percent_decode_str(fragment).decode_utf8_lossy().into())
}

/// The members and items of a value, each with the subschema that applies to it.
fn children<'v>(schema: &Value, place: &Place<'v>) -> impl Iterator<Item = Place<'v>> {
    let members =
        place.value.as_object().into_iter().flat_map(|object| object.members()).filter_map(|(name, value)| {
            let keyword = match schema["properties"].get(&*name) {
                Some(_) => format!("properties/{}", name.replace('~', "~0").replace('/', "~1")),
                None if schema["patternProperties"].is_null() && schema["additionalProperties"].is_object() => {
                    "additionalProperties".into()
                }
                None => return None,
            };
            Some((keyword, value, PathStep::Key(name.into())))
        });
    let items = place.value.as_array().into_iter().flat_map(|array| array.elements()).enumerate();
    let items = items.filter_map(|(index, value)| {
        let listed = ["prefixItems", "items"].into_iter().find(|keyword| schema[keyword].get(index).is_some());
        let keyword = listed.map(|keyword| format!("{keyword}/{index}"));
        Some((keyword.or(schema["items"].is_object().then(|| "items".into()))?, value, PathStep::Index(index)))
    });
    members.chain(items).map(|(keyword, value, step)| Place {
        pointer: format!("{}/{keyword}", place.pointer),
        value,
        step: Some(step),
    })
}

/// Whether a value could be meant for a branch of a union.
fn has_type_and_tag(value: MeteredNode<'_>, branch: &Value) -> bool {
    let kind = value.json_type().to_string();
    let has_type =
        branch["type"].as_str().is_none_or(|wanted| wanted == kind || (wanted, &*kind) == ("integer", "number"));
    let has_tag = |(name, property): (&String, &Value)| {
        let tag = property.get("const").or(property["enum"].as_array().filter(|all| all.len() == 1).map(|all| &all[0]));
        let given = value.as_object().and_then(|object| object.get(name));
        tag.zip(given).is_none_or(|(tag, given)| given.equals_value(tag))
    };
    has_type && branch["properties"].as_object().into_iter().flatten().all(has_tag)
}
