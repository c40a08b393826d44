//! The part of a proof that is about an object's members.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::{Allowance, Claim, Prover};
use crate::diff::schema::alternatives::Alternative;
use crate::diff::schema::documents::{Documents, Node, Schema, strings};

const DEPENDENCIES: [&str; 3] = ["dependentRequired", "dependentSchemas", "dependencies"];

impl<'a> Prover<'_, 'a> {
    pub(super) fn object_meets(&mut self, case: &Alternative<'a>, schema: &Schema<'a>, allowance: &Allowance) -> bool {
        let required = case.required();
        let has_keys = |prover: &mut Self, wanted| {
            let given = case.layers.iter().filter_map(|layer| layer.lone("propertyNames")).chain([Node::ANY_STRING]);
            prover.prove_within(given.collect(), wanted, &Allowance::None)
        };
        schema.required().iter().all(|name| required.contains(name))
            && self.meets_named_members(case, schema, allowance)
            && self.meets_other_members(case, schema, allowance)
            && schema.lone("propertyNames").is_none_or(|wanted| has_keys(self, wanted))
            && DEPENDENCIES
                .into_iter()
                .all(|key| schema.all(key).all(|(name, wanted)| self.meets_dependency(case, key, name, wanted)))
    }

    pub(super) fn lacks_member(&mut self, case: &Alternative<'a>, name: &str) -> bool {
        self.prove_within(self.known_of_member(case, name), Node::NOTHING, &Allowance::None)
    }

    fn meets_named_members(&mut self, case: &Alternative<'a>, schema: &Schema<'a>, allowance: &Allowance) -> bool {
        let layers = case.layers.iter().map(|layer| &**layer).chain([schema]);
        let names: IndexSet<&str> = layers.flat_map(|layer| layer.all("properties")).map(|(name, _)| name).collect();
        let is_record = self.is_record(case);
        names.into_iter().all(|name| {
            if matches!(allowance, Allowance::NewArguments { named } if is_record && !named.contains(name)) {
                return true;
            }
            self.of_member(schema, name, wanted_of_others(schema, allowance)).is_some_and(|wanted| {
                wanted.into_iter().all(|wanted| self.prove_within(self.known_of_member(case, name), wanted, allowance))
            })
        })
    }

    /// The members that no `properties` names.
    fn meets_other_members(&mut self, case: &Alternative<'a>, schema: &Schema<'a>, allowance: &Allowance) -> bool {
        let meets_pattern = |(pattern, wanted)| {
            let of_others =
                |layer: &Schema<'a>| known_of_others(layer).filter(|_| layer.text("patternProperties").is_none());
            let given =
                case.layers.iter().filter_map(|layer| layer.named("patternProperties", pattern).or(of_others(layer)));
            self.prove_within(given.collect(), wanted, allowance)
        };
        schema.all("patternProperties").all(meets_pattern)
            && wanted_of_others(schema, allowance).is_none_or(|wanted| {
                let is_shared = |(pattern, _)| schema.named("patternProperties", pattern).is_some();
                let layers = case.layers.iter().filter(|layer| layer.all("patternProperties").all(is_shared));
                self.prove_within(layers.filter_map(|layer| known_of_others(layer)).collect(), wanted, allowance)
            })
    }

    /// `wanted` is a schema or a list of names, and applies to an object that has the member `name`.
    fn meets_dependency(&mut self, case: &Alternative<'a>, key: &str, name: &str, wanted: Node<'a>) -> bool {
        let own = case.layers.iter().filter_map(|layer| layer.named(key, name));
        let (lists, schemas): (Vec<_>, Vec<_>) = own.partition(|node| node.text.starts_with('['));
        let is_met = if wanted.text.starts_with('[') {
            let mut present = case.required();
            present.extend(lists.iter().flat_map(|list| strings(list.text)).chain([name.into()]));
            strings(wanted.text).iter().all(|name| present.contains(name))
        } else {
            self.passes(case, wanted, &Allowance::None)
                || self.prove(Claim { given: schemas, wanted, has_allowance: false })
        };
        is_met || self.lacks_member(case, name)
    }

    /// Whether the object lists its members, as opposed to being a map or free in form.
    fn is_record(&self, case: &Alternative<'a>) -> bool {
        let has = |key| case.texts(key).next().is_some();
        let of_maps =
            ["additionalProperties", "unevaluatedProperties", "patternProperties", "propertyNames", "minProperties"];
        let is_root = case.layers.iter().any(|layer| layer.node == self.documents.roots()[0]);
        (is_root || has("properties")) && !of_maps.into_iter().any(has)
    }

    fn known_of_member(&self, case: &Alternative<'a>, name: &str) -> Vec<Node<'a>> {
        case.layers.iter().filter_map(|layer| self.of_member(layer, name, known_of_others(layer))).flatten().collect()
    }

    /// The schemas that apply to a member. `None` if a pattern cannot be read.
    fn of_member(&self, schema: &Schema<'a>, name: &str, of_others: Option<Node<'a>>) -> Option<Vec<Node<'a>>> {
        let mut found = Vec::from_iter(schema.named("properties", name));
        for (pattern, node) in schema.all("patternProperties") {
            found.extend(self.documents.matches(pattern, name)?.then_some(node));
        }
        Some(if found.is_empty() { Vec::from_iter(of_others) } else { found })
    }
}

/// `unevaluatedProperties` surely applies only where nothing else could have evaluated the member.
fn known_of_others<'a>(schema: &Schema<'a>) -> Option<Node<'a>> {
    schema.lone("additionalProperties").or(schema.lone("unevaluatedProperties").filter(|_| schema.stands_alone()))
}

fn wanted_of_others<'a>(schema: &Schema<'a>, allowance: &Allowance) -> Option<Node<'a>> {
    let wanted = schema.lone("additionalProperties").or(schema.lone("unevaluatedProperties"));
    wanted.filter(|wanted| wanted.text != "false" || !matches!(allowance, Allowance::NewResultMembers))
}

/// The members that these schemas mention for one object, in any branch.
pub(super) fn named_members<'a>(documents: &Documents<'a>, nodes: &[Node<'a>]) -> HashSet<String> {
    let (mut waiting, mut seen, mut named) = (nodes.to_vec(), HashSet::new(), HashSet::new());
    while let Some(node) = waiting.pop() {
        if seen.insert(node) {
            let schema = documents.schema(node);
            waiting.extend(schema.in_place());
            named.extend(schema.required());
            for (name, node) in DEPENDENCIES.into_iter().chain(["properties"]).flat_map(|key| schema.all(key)) {
                named.insert(name.into());
                named.extend(node.text.starts_with('[').then(|| strings(node.text)).into_iter().flatten());
            }
        }
    }
    named
}
