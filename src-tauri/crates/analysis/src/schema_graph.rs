//! An item's input and output schemas as a tree, with `$ref`s followed and recursion drawn as a link back.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use serde::Serialize;
use ts_rs::TS;

use crate::json::{self, Object};

/// A few `$ref`s can describe a tree of billions of nodes.
pub const MOST_NODES: usize = 600;
const LONGEST_REF_CHAIN: usize = 32;
const LONGEST_TEXT: usize = 240;
const CONSTRAINTS: &str = "const enum default format pattern minimum exclusiveMinimum maximum exclusiveMaximum \
    multipleOf minLength maxLength minItems maxItems uniqueItems deprecated";

#[derive(Debug, Clone, Copy, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum SchemaRole {
    Input,
    Output,
    Property,
    /// What an array or a map holds.
    Element,
    /// One branch of `oneOf` or `anyOf`.
    Variant,
    /// One part of `allOf`, or a branch of a condition.
    Part,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SchemaNode {
    /// An index into the same list. Parents come before their children.
    pub parent: Option<usize>,
    pub role: SchemaRole,
    pub label: String,
    /// Such as `string`, `string | null`, `number[]` or `oneOf`.
    pub type_name: String,
    pub required: bool,
    pub description: Option<String>,
    /// Such as `minimum 1`, with numbers as they were written.
    pub constraints: Vec<String>,
    /// The `$ref` that led here.
    pub reference: Option<String>,
    /// The ancestor that this node is again.
    pub recurs_to: Option<usize>,
    /// Why a `$ref` was not followed.
    pub problem: Option<String>,
    /// Children left out because the graph is full.
    pub omitted: usize,
}

pub fn schema_graph(input: Option<&str>, output: Option<&str>) -> Vec<SchemaNode> {
    let roots = [(input, SchemaRole::Input, "input"), (output, SchemaRole::Output, "output")];
    let mut queue: VecDeque<Branch> =
        roots.into_iter().filter_map(|(text, role, label)| Some(Branch::new(role, label, text?.trim()))).collect();
    let mut nodes: Vec<SchemaNode> = Vec::new();
    // For each node: its document, and the schemas that it stands for, itself and those behind its `$ref`s.
    let mut origins: Vec<(&str, Vec<&str>)> = Vec::new();
    let mut reader = Reader::default();

    // Breadth first, so a full graph loses its deepest levels rather than its last parameters.
    while let Some(branch) = queue.pop_front() {
        let index = nodes.len();
        let document = branch.parent.map_or(branch.text, |parent| origins[parent].0);
        let (mut texts, mut problem) = reader.follow(document, branch.text);
        let mut layers: Vec<Rc<Object>> = texts.iter().map(|text| reader.object(text)).collect();
        // `T | null` is a T that may be null, and no choice to draw branches for.
        let inner = without_null(&layers);
        let wrappers = if inner.is_some() { layers.len() } else { 0 };
        if let Some(inner) = inner {
            let (behind, broken) = reader.follow(document, inner);
            layers.extend(behind.iter().map(|text| reader.object(text)));
            texts.extend(behind);
            problem = problem.or(broken);
        }
        let own_type = type_name(&layers[wrappers..]);
        let is_again = |&ancestor: &usize| {
            origins[ancestor].1.iter().any(|earlier| texts.iter().any(|text| std::ptr::eq(*earlier, *text)))
        };
        let recurs_to = std::iter::successors(branch.parent, |&node| nodes[node].parent).find(is_again);

        let mut children = if recurs_to.is_some() { Vec::new() } else { branches(&layers[wrappers..]) };
        let omitted = children.len().saturating_sub(MOST_NODES.saturating_sub(index + 1 + queue.len()));
        children.truncate(children.len() - omitted);
        queue.extend(children.into_iter().map(|child| Branch { parent: Some(index), ..child }));

        let constraint = |key| Some(shortened(&format!("{key} {}", json::compact(keyword(&layers, key)?))));
        nodes.push(SchemaNode {
            parent: branch.parent,
            role: branch.role,
            label: shortened(&branch.label),
            type_name: match inner {
                _ if branch.text == "false" => "never".to_owned(),
                Some(_) => shortened(&format!("{own_type} | null")),
                None => shortened(&own_type),
            },
            required: branch.required,
            description: keyword(&layers, "description").and_then(json::string).map(|text| shortened(&text)),
            constraints: CONSTRAINTS.split(' ').filter_map(constraint).collect(),
            reference: reference(&layers[0]).or_else(|| reference(&layers[wrappers])).map(|text| shortened(&text)),
            recurs_to,
            problem,
            omitted,
        });
        origins.push((document, texts));
    }
    nodes
}

struct Branch<'a> {
    parent: Option<usize>,
    role: SchemaRole,
    label: String,
    required: bool,
    text: &'a str,
}

impl<'a> Branch<'a> {
    fn new(role: SchemaRole, label: impl Into<String>, text: &'a str) -> Self {
        Self { parent: None, role, label: label.into(), required: role != SchemaRole::Variant, text }
    }
}

fn keyword<'a>(layers: &[Rc<Object<'a>>], key: &str) -> Option<&'a str> {
    layers.iter().find_map(|layer| layer.raw(key))
}

fn reference(schema: &Object) -> Option<String> {
    ["$ref", "$dynamicRef", "$recursiveRef"].into_iter().find_map(|key| schema.string(key))
}

fn branches<'a>(layers: &[Rc<Object<'a>>]) -> Vec<Branch<'a>> {
    let required: std::collections::HashSet<String> =
        layers.iter().flat_map(|layer| layer.array("required")).filter_map(json::string).collect();
    let mut found = Vec::new();
    for schema in layers {
        for (name, text) in schema.object("properties").members() {
            found.push(Branch { required: required.contains(name), ..Branch::new(SchemaRole::Property, name, text) });
        }
        for (pattern, text) in schema.object("patternProperties").members() {
            found.push(Branch { required: false, ..Branch::new(SchemaRole::Element, format!("/{pattern}/"), text) });
        }
        for (position, text) in schema.array("prefixItems").into_iter().chain(schema.array("items")).enumerate() {
            found.push(Branch::new(SchemaRole::Element, format!("[{position}]"), text));
        }
        let single = [
            ("items", SchemaRole::Element, "items"),
            ("additionalProperties", SchemaRole::Element, "any key"),
            ("if", SchemaRole::Part, "if"),
            ("then", SchemaRole::Part, "then"),
            ("else", SchemaRole::Part, "else"),
            ("not", SchemaRole::Part, "not"),
        ];
        for (key, role, label) in single {
            let text = schema.raw(key).filter(|text| text.starts_with('{'));
            let says_more = |text: &&str| key != "items" || bare_type(text).is_none();
            found.extend(text.filter(says_more).map(|text| Branch::new(role, label, text)));
        }
        for (key, role) in [("oneOf", SchemaRole::Variant), ("anyOf", SchemaRole::Variant), ("allOf", SchemaRole::Part)]
        {
            if role == SchemaRole::Variant && bare_union(&schema.array(key)).is_some() {
                continue;
            }
            for (position, text) in schema.array(key).into_iter().enumerate() {
                let label = variant_name(&Object::parse(text)).unwrap_or_else(|| format!("{key} {}", position + 1));
                found.push(Branch::new(role, label, text));
            }
        }
    }
    found
}

/// The type of a schema that says nothing but its type. An array of those reads better as `string[]` than as a branch.
fn bare_type(text: &str) -> Option<String> {
    let schema = Object::parse(text);
    schema.string("type").filter(|_| schema.members().count() == 1)
}

/// `string | number`, for a union whose branches say nothing but their types.
fn bare_union(variants: &[&str]) -> Option<String> {
    let types: Option<Vec<String>> = variants.iter().map(|text| bare_type(text)).collect();
    Some(types.filter(|types| !types.is_empty())?.join(" | "))
}

/// The other branch of a union of two, if one is `null` and the schema has no properties of its own.
fn without_null<'a>(layers: &[Rc<Object<'a>>]) -> Option<&'a str> {
    let union = keyword(layers, "anyOf").or_else(|| keyword(layers, "oneOf"));
    let is_null = |text: &str| Object::parse(text).string("type").as_deref() == Some("null");
    match json::array(union.filter(|_| keyword(layers, "properties").is_none())?)[..] {
        [inner, null] | [null, inner] if is_null(null) && !is_null(inner) => Some(inner),
        _ => None,
    }
}

/// What tells a union's branch from the others: its title, its definition's name, its tag or its type.
fn variant_name(schema: &Object) -> Option<String> {
    let constant = |schema: &Object| schema.raw("const").map(json::compact);
    schema
        .string("title")
        .or_else(|| Some(reference(schema)?.rsplit('/').next()?.to_owned()))
        .or_else(|| constant(schema))
        .or_else(|| schema.object("properties").members().find_map(|(_, text)| constant(&Object::parse(text))))
        .or_else(|| schema.string("type").filter(|name| name != "object"))
}

fn type_name(layers: &[Rc<Object>]) -> String {
    let unions = ["oneOf", "anyOf"].into_iter().filter_map(|key| keyword(layers, key));
    if let Some(types) = unions.map(json::array).find_map(|variants| bare_union(&variants)) {
        return types;
    }
    let has = |key: &&str| keyword(layers, key).is_some();
    if let Some(kind) = ["oneOf", "anyOf", "allOf", "enum", "const"].into_iter().find(has) {
        return kind.to_owned();
    }
    let Some(declared) = keyword(layers, "type") else {
        return if has(&"properties") { "object" } else { "any" }.to_owned();
    };
    match (json::string(declared), keyword(layers, "items").and_then(bare_type)) {
        (Some(name), Some(element)) if name == "array" => format!("{element}[]"),
        (Some(name), _) => name,
        (None, _) => json::array(declared).into_iter().filter_map(json::string).collect::<Vec<_>>().join(" | "),
    }
}

fn shortened(text: &str) -> String {
    text.char_indices().nth(LONGEST_TEXT).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// Follows references within a document, parsing each of its objects once.
#[derive(Default)]
pub(crate) struct Reader<'a> {
    parsed: HashMap<*const u8, Rc<Object<'a>>>,
}

impl<'a> Reader<'a> {
    pub fn object(&mut self, text: &'a str) -> Rc<Object<'a>> {
        self.parsed.entry(text.as_ptr()).or_insert_with(|| Rc::new(Object::parse(text))).clone()
    }

    /// A schema and those that its chain of `$ref`s leads to, with the reason if the chain breaks.
    pub fn follow(&mut self, document: &'a str, schema: &'a str) -> (Vec<&'a str>, Option<String>) {
        let mut chain = vec![schema];
        while let Some(target) = reference(&self.object(chain[chain.len() - 1])) {
            let problem = match self.resolve(document, &target) {
                Some(next) if chain.iter().any(|text| std::ptr::eq(*text, next)) => "leads only back to itself",
                Some(_) if chain.len() > LONGEST_REF_CHAIN => "is too many references away",
                Some(next) => {
                    chain.push(next);
                    continue;
                }
                None if target.starts_with('#') => "points to nothing in this schema",
                None => "is outside this schema and is not fetched",
            };
            return (chain, Some(format!("{} {problem}", shortened(&target))));
        }
        (chain, None)
    }

    fn resolve(&mut self, document: &'a str, target: &str) -> Option<&'a str> {
        let root = self.object(document);
        let local = target.strip_prefix(&root.string("$id").unwrap_or_default()).unwrap_or(target);
        let fragment = if local.is_empty() { Some("") } else { local.strip_prefix('#') };
        if let Some(pointer) = fragment.filter(|fragment| fragment.is_empty() || fragment.starts_with('/')) {
            let pointer = percent_encoding::percent_decode_str(pointer).decode_utf8_lossy();
            return pointer.split('/').skip(1).try_fold(document, |text, step| {
                let step = step.replace("~1", "/").replace("~0", "~");
                self.object(text).raw(&step).or_else(|| json::array(text).get(step.parse::<usize>().ok()?).copied())
            });
        }
        let mut named = vec![document];
        for text in ["$defs", "definitions"].into_iter().filter_map(|key| root.raw(key)) {
            named.extend(self.object(text).members().map(|(_, definition)| definition));
        }
        named.into_iter().find(|text| {
            let schema = self.object(text);
            let anchor = schema.string("$anchor").or_else(|| schema.string("$dynamicAnchor"));
            (anchor.is_some() && anchor.as_deref() == fragment) || schema.string("$id").as_deref() == Some(target)
        })
    }
}
