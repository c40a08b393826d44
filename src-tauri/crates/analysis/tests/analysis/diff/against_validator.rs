//! Random schemas and random edits of them. Whenever `diff` calls an edit compatible, the validator must agree.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use super::{between, tool_with};

const DRAFTS: [&str; 2] = ["https://json-schema.org/draft/2020-12/schema", "http://json-schema.org/draft-07/schema#"];
const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];

struct Generator {
    random: TestRng,
    is_draft_7: bool,
}

impl Generator {
    fn below(&mut self, end: usize) -> usize {
        self.random.random_range(0..end)
    }

    fn pick(&mut self, choices: Value) -> Value {
        choices[self.below(choices.as_array().unwrap().len())].clone()
    }

    fn value(&mut self, depth: usize) -> Value {
        match self.below(if depth == 0 { 1 } else { 3 }) {
            0 => self.pick(json!([null, true, false, -1, 0, 0.5, 1, 1.5, 2, 3, 4, "", "a", "b", "ab", "bbb"])),
            1 => (0..self.below(4)).map(|_| self.value(depth - 1)).collect(),
            _ => ["a", "b", "c"]
                .into_iter()
                .filter_map(|key| if self.below(2) == 0 { Some((key, self.value(depth - 1))) } else { None })
                .collect(),
        }
    }

    /// `may_refer` is off where a reference could lead back to itself without going into the value.
    fn schema(&mut self, depth: usize, may_refer: bool) -> Value {
        if self.below(12) == 0 {
            return self.pick(json!([true, false, {}, {"not": {}}]));
        }
        let keywords: Vec<_> = (0..=self.below(2)).map(|_| self.keywords(depth, may_refer)).collect();
        keywords.into_iter().flat_map(|keywords| keywords.as_object().unwrap().clone()).collect()
    }

    fn keywords(&mut self, depth: usize, may_refer: bool) -> Value {
        let inner = |generator: &mut Self| generator.schema(depth - 1, true);
        let beside = |generator: &mut Self| generator.schema(depth - 1, may_refer);
        let one_of = |generator: &mut Self, keys: &[&str]| keys[generator.below(keys.len())].to_owned();
        let dependent =
            |generator: &Self, key: &str| if generator.is_draft_7 { "dependencies" } else { key }.to_owned();
        match self.below(if depth == 0 { 12 } else { 28 }) {
            0 | 1 => json!({"type": one_of(self, &TYPES)}),
            2 => json!({"type": [one_of(self, &TYPES[..3]), one_of(self, &TYPES[3..])]}),
            3 => json!({"enum": [self.value(0), self.value(1)]}),
            4 => json!({"const": self.value(0)}),
            5 => {
                let key = one_of(self, &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]);
                json!({key: self.pick(json!([-1, -0.5, 0, 0.5, 1, 2]))})
            }
            6 => {
                let key = one_of(self, &["min", "max"]) + &one_of(self, &["Length", "Items", "Properties"]);
                json!({key: self.below(3)})
            }
            7 => self.pick(
                json!([{"multipleOf": 0.5}, {"multipleOf": 1}, {"multipleOf": 2}, {"pattern": "^a"}, {"pattern": "b"}]),
            ),
            8 => self.pick(json!([{"uniqueItems": true}, {"uniqueItems": false}, {"title": "a"}, {"format": "date"}])),
            9 => json!({"required": self.pick(json!([["a"], ["b"], ["a", "b"], ["c"]]))}),
            10 => {
                json!({dependent(self, "dependentRequired"): self.pick(json!([{"a": ["b"]}, {"a": ["b", "c"]}, {"b": ["a"]}]))})
            }
            11 if may_refer => json!({"$ref": one_of(self, &["#/$defs/x", "#/$defs/y"])}),
            11 => json!({}),
            // A new optional argument is compatible by design, so an object names each member or describes the rest.
            12 | 13 => json!({"properties": {"a": inner(self), "b": inner(self)}}),
            14 => json!({"properties": {one_of(self, &["a", "b"]): inner(self)}, "additionalProperties": inner(self)}),
            15 => json!({"patternProperties": {one_of(self, &["^a", "[ac]"]): inner(self)}}),
            16 | 17 => {
                let keys =
                    ["additionalProperties", "unevaluatedProperties", "propertyNames", "items", "unevaluatedItems"];
                json!({one_of(self, &keys): inner(self)})
            }
            18 if self.is_draft_7 => json!({"items": [inner(self)], "additionalItems": inner(self)}),
            18 => json!({"prefixItems": (0..=self.below(2)).map(|_| inner(self)).collect::<Value>()}),
            19 => json!({"contains": inner(self), one_of(self, &["minContains", "maxContains"]): self.below(3)}),
            20 => json!({dependent(self, "dependentSchemas"): {"a": beside(self)}}),
            21 => json!({"not": beside(self)}),
            22 => json!({"if": beside(self), "then": beside(self), "else": beside(self)}),
            _ => {
                json!({one_of(self, &["allOf", "anyOf", "oneOf"]): (0..=self.below(3)).map(|_| beside(self)).collect::<Value>()})
            }
        }
    }

    fn document(&mut self) -> Value {
        let definitions = json!({"x": self.schema(1, false), "y": self.schema(2, false)});
        json!({"$schema": DRAFTS[usize::from(self.is_draft_7)], "properties": {"p": self.schema(2, true)}, "$defs": definitions})
    }

    /// Replaces one schema within, or gives it a keyword or takes one away.
    fn edit(&mut self, document: &mut Value) {
        let mut places = Vec::new();
        for pointer in ["/properties/p", "/$defs/x", "/$defs/y"] {
            gather_places(document.pointer(pointer).unwrap(), pointer.into(), &mut places);
        }
        places.retain(|place| place.starts_with("/properties") || document.to_string().contains("$ref"));
        let place = places.swap_remove(self.below(places.len()));
        let may_refer = place.starts_with("/properties");
        let (schema, depth) = (document.pointer_mut(&place).unwrap(), self.below(2));
        match (self.below(4), schema.as_object_mut()) {
            (0, Some(keywords)) => keywords.extend(self.keywords(depth, may_refer).as_object().unwrap().clone()),
            (1, Some(keywords)) => {
                keywords.retain(|key, _| key == "additionalProperties" || self.below(2) == 0);
            }
            (2, _) => {
                let combinator = self.pick(json!(["allOf", "anyOf", "oneOf"]));
                *schema = json!({combinator.as_str().unwrap(): [schema.clone(), self.schema(depth, may_refer)]});
            }
            _ => *schema = self.schema(depth, may_refer),
        }
    }
}

fn gather_places(schema: &Value, pointer: String, places: &mut Vec<String>) {
    for (key, value) in schema.as_object().into_iter().flatten() {
        let within: Vec<(String, &Value)> = match value {
            _ if ["const", "enum", "uniqueItems"].contains(&key.as_str()) => Vec::new(),
            Value::Array(items) => items.iter().enumerate().map(|(at, item)| (format!("/{at}"), item)).collect(),
            Value::Object(members)
                if key == "properties" || key.starts_with("pattern") || key.starts_with("depend") =>
            {
                members.iter().map(|(name, member)| (format!("/{name}"), member)).collect()
            }
            _ => vec![(String::new(), value)],
        };
        for (step, inner) in within.into_iter().filter(|(_, inner)| inner.is_object() || inner.is_boolean()) {
            gather_places(inner, format!("{pointer}/{key}{step}"), places);
        }
    }
    places.push(pointer);
}

#[test]
fn no_value_tells_apart_what_diff_calls_compatible() {
    let rounds = std::env::var("PROPTEST_CASES").map_or(1500, |cases| cases.parse().unwrap());
    let mut generator = Generator { random: TestRng::deterministic_rng(RngAlgorithm::ChaCha), is_draft_7: false };
    let values: Vec<_> = (0..300).map(|at| json!({"p": generator.value(at % 3)})).collect();
    let (mut compatible, mut without_witness) = (0, 0);
    for round in 0..rounds {
        generator.is_draft_7 = round % 4 == 0;
        let old = generator.document();
        let mut new = old.clone();
        generator.edit(&mut new);
        let passes = [&old, &new].map(|schema| {
            let validator = jsonschema::options().should_validate_formats(false).build(schema).unwrap();
            values.iter().map(|value| validator.is_valid(value)).collect::<Vec<_>>()
        });
        for (from, to) in [(0, 1), (1, 0)] {
            let [before, after] = [from, to].map(|side| [&old, &new][side]);
            let witness = (0..values.len()).find(|&at| passes[from][at] && !passes[to][at]).map(|at| &values[at]);
            let breaks = |member, old, new| between(tool_with(member, old), tool_with(member, new)).breaking > 0;
            let Some(witness) = witness else {
                without_witness += 1;
                compatible += usize::from(!breaks("inputSchema", before, after));
                continue;
            };
            assert!(breaks("inputSchema", before, after), "{witness} passes\n{before}\nand fails\n{after}");
            // A result may gain members, whatever it said of them before.
            let is_closed = after.to_string().contains("Properties\":false");
            assert!(
                is_closed || breaks("outputSchema", after, before),
                "{witness} is new in\n{before}\nafter\n{after}"
            );
        }
    }
    println!(
        "{without_witness} of {} changes had no witness, and {compatible} of those were called compatible",
        rounds * 2
    );
    assert!(compatible * 10 >= without_witness * 8, "calling everything breaking would pass too");
}
