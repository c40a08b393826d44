//! The part of a proof that is about an array's items.

use super::{Allowance, Prover};
use crate::diff::schema::alternatives::Alternative;
use crate::diff::schema::documents::{Node, Schema};
use crate::diff::schema::scalars::size_range;

impl<'a> Prover<'_, 'a> {
    pub(super) fn array_meets(&mut self, case: &Alternative<'a>, schema: &Schema<'a>, allowance: &Allowance) -> bool {
        let most = size_range(case)[1];
        let longest_tuple = case.layers.iter().map(|layer| tuple_length(layer)).fold(tuple_length(schema), usize::max);
        // The position after the longest tuple stands for all later ones.
        let meets_items = (0..=longest_tuple).take_while(|&position| (position as f64) < most).all(|position| {
            let Some(wanted) = item(schema, position).or(schema.lone("unevaluatedItems")) else { return true };
            self.prove_within(
                case.layers.iter().filter_map(|layer| sure_item(layer, position)).collect(),
                wanted,
                allowance,
            )
        });
        let is_unique = || most <= 1.0 || case.texts("uniqueItems").any(|text| text == "true");
        meets_items
            && (schema.text("uniqueItems") != Some("true") || is_unique())
            && schema.lone("contains").is_none_or(|wanted| self.contains(case, schema, wanted))
    }

    fn contains(&mut self, case: &Alternative<'a>, schema: &Schema<'a>, wanted: Node<'a>) -> bool {
        let least = |schema: &Schema<'_>| schema.count("minContains").unwrap_or(1.0);
        case.layers.iter().any(|layer| {
            let Some(own) = layer.lone("contains") else { return false };
            least(layer) >= least(schema)
                && self.prove_within(vec![own], wanted, &Allowance::None)
                && schema.count("maxContains").is_none_or(|most| {
                    layer.count("maxContains").is_some_and(|own_most| own_most <= most)
                        && self.prove_within(vec![wanted], own, &Allowance::None)
                })
        })
    }
}

/// Before 2020-12, a tuple was an array under `items`.
fn tuple_keywords(schema: &Schema<'_>) -> [&'static str; 2] {
    let is_old_tuple = schema.text("items").is_some_and(|text| text.starts_with('['));
    if is_old_tuple { ["items", "additionalItems"] } else { ["prefixItems", "items"] }
}

fn tuple_length(schema: &Schema<'_>) -> usize {
    schema.all(tuple_keywords(schema)[0]).count()
}

fn item<'a>(schema: &Schema<'a>, position: usize) -> Option<Node<'a>> {
    let [tuple, rest] = tuple_keywords(schema);
    schema.named(tuple, &position.to_string()).or(schema.lone(rest))
}

/// `unevaluatedItems` surely applies only where nothing else could have evaluated the item.
fn sure_item<'a>(schema: &Schema<'a>, position: usize) -> Option<Node<'a>> {
    let is_alone = schema.stands_alone() && schema.text("contains").is_none();
    item(schema, position).or(schema.lone("unevaluatedItems").filter(|_| is_alone))
}
