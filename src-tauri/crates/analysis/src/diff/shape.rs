//! A schema as the alternatives that it allows, so that two ways to write one thing compare as equal.

use indexmap::{IndexMap, IndexSet};

use crate::json;
use crate::schema_graph::Reader;

/// Unions within unions multiply. Past this many branches, a union is compared as plain text.
const MOST_BRANCHES: usize = 2000;
const DEEPEST_UNION: usize = 12;

/// One alternative, with its `$ref`s followed and its `allOf` merged.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Shape<'a> {
    /// Absent where any type will do.
    pub json_type: Option<String>,
    /// From `enum` or `const`, as JSON text.
    pub values: Option<IndexSet<&'a str>>,
    pub properties: IndexMap<String, &'a str>,
    pub required: IndexSet<String>,
    pub keywords: IndexMap<String, &'a str>,
}

impl Shape<'_> {
    pub fn is_open(&self) -> bool {
        self.json_type.is_none() && self.values.is_none() && self.properties.is_empty()
    }
}

pub fn alternatives<'a>(reader: &mut Reader<'a>, document: &'a str, schema: &'a str) -> Vec<Shape<'a>> {
    let mut shaper = Shaper { reader, document, fuel: MOST_BRANCHES };
    let mut shapes: Vec<Shape<'a>> = Vec::new();
    // A union of constants is an enum with titles.
    for mut shape in shaper.add(Shape::default(), schema, 0) {
        if shape.json_type.is_none() {
            let types: IndexSet<_> = shape.values.iter().flatten().map(|value| type_of(value)).collect();
            shape.json_type = types.first().filter(|_| types.len() == 1).map(|&name| name.into());
        }
        let like = shapes.iter_mut().find(|known| known.json_type == shape.json_type && known.values.is_some());
        match (like.and_then(|known| known.values.as_mut()), &shape.values) {
            (Some(known), Some(values)) => known.extend(values),
            _ => shapes.push(shape),
        }
    }
    shapes
}

struct Shaper<'r, 'a> {
    reader: &'r mut Reader<'a>,
    document: &'a str,
    fuel: usize,
}

impl<'a> Shaper<'_, 'a> {
    /// What is both `base` and `schema`.
    fn add(&mut self, base: Shape<'a>, schema: &'a str, depth: usize) -> Vec<Shape<'a>> {
        self.fuel = self.fuel.saturating_sub(1);
        let (layers, broken) = self.reader.follow(self.document, schema);
        if layers.contains(&"false") {
            return Vec::new();
        }
        let mut shapes = vec![base];
        for layer in layers {
            let object = self.reader.object(layer);
            for (key, value) in object.members().filter(|(key, _)| *key != "$ref" || broken.is_some()) {
                shapes = shapes.into_iter().flat_map(|shape| self.apply(shape, key, value, depth)).collect();
            }
        }
        shapes
    }

    fn apply(&mut self, mut shape: Shape<'a>, key: &str, value: &'a str, depth: usize) -> Vec<Shape<'a>> {
        let may_branch = depth < DEEPEST_UNION && self.fuel > 0;
        match key {
            "anyOf" | "oneOf" if may_branch => {
                let branches = json::array(value).into_iter();
                return branches.flat_map(|branch| self.add(shape.clone(), branch, depth + 1)).collect();
            }
            "allOf" if may_branch => {
                return json::array(value).into_iter().fold(vec![shape], |shapes, part| {
                    shapes.into_iter().flat_map(|shape| self.add(shape, part, depth + 1)).collect()
                });
            }
            "type" => {
                let names = json::array(value).into_iter().chain([value]).filter_map(json::string);
                let typed = |name| Shape { json_type: Some(name), ..shape.clone() };
                return names.filter_map(|name| both_types(shape.json_type.as_deref(), name)).map(typed).collect();
            }
            "enum" => shape.values = Some(json::array(value).into_iter().collect()),
            "const" => shape.values = Some([value].into()),
            "required" => shape.required.extend(json::array(value).into_iter().filter_map(json::string)),
            "properties" => {
                let properties = self.reader.object(value);
                shape.properties.extend(properties.members().map(|(name, schema)| (name.to_owned(), schema)));
            }
            // What they hold is compared where it is used.
            "$defs" | "definitions" => {}
            _ => drop(shape.keywords.entry(key.into()).or_insert(value)),
        }
        vec![shape]
    }
}

fn both_types(known: Option<&str>, name: String) -> Option<String> {
    match (known, name.as_str()) {
        (Some("integer"), "number") | (Some("number"), "integer") => Some("integer".into()),
        _ => known.is_none_or(|known| known == name).then_some(name),
    }
}

fn type_of(value: &str) -> &'static str {
    match value.as_bytes()[0] {
        b'"' => "string",
        b'{' => "object",
        b'[' => "array",
        b't' | b'f' => "boolean",
        b'n' => "null",
        _ if value.contains(['.', 'e', 'E']) => "number",
        _ => "integer",
    }
}
