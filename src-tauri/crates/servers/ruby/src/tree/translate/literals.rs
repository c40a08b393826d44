//! Numbers, collections, ranges and the keywords that stand for a value.

use num_bigint::{BigInt, Sign};
use ruby_prism::{AssocNode, Integer, Node as Prism};

use super::{Translator, span};
use crate::tree::{Child, Node};

impl Translator<'_> {
    pub(super) fn literal(&self, prism: &Prism) -> Option<Node> {
        let whole = span(prism.location());
        let number = |kind| Some(node!(kind, whole, Child::Number(decimal(prism)?.into(), whole)));
        translate!(prism as n {
            as_nil_node => node!("nil", whole),
            as_true_node => node!("true", whole),
            as_false_node => node!("false", whole),
            as_self_node => node!("self", whole),
            as_source_file_node => node!("__FILE__", whole),
            as_source_line_node => node!("__LINE__", whole),
            as_source_encoding_node => node!("__ENCODING__", whole),
            as_integer_node => number("int")?,
            as_float_node => number("float")?,
            as_rational_node => number("rational")?,
            as_imaginary_node => number("complex")?,
            as_array_node => node!("array", whole; ..self.list(n.elements())),
            as_hash_node | as_keyword_hash_node => node!("hash", whole; ..self.list(n.elements())),
            as_assoc_node => {
                let key = self.key(&n);
                let value = match n.value().as_implicit_node() {
                    // `{ name: }`, where the key is all that is written of the value.
                    Some(implicit) => {
                        let value = self.node(implicit.value());
                        Node { span: key.span, selector: value.selector.and(Some(key.span)), ..value }
                    }
                    None => self.node(n.value()),
                };
                node!("pair", whole, key, value)
            },
            as_assoc_splat_node => match n.value() {
                Some(value) => node!("kwsplat", whole, self.node(value)),
                None => node!("forwarded_kwrestarg", whole),
            },
            as_range_node => {
                let kind = if n.is_exclude_end() { "erange" } else { "irange" };
                node!(kind, whole, self.optional(n.left()), self.optional(n.right()))
            },
            as_flip_flop_node => {
                let kind = if n.is_exclude_end() { "eflipflop" } else { "iflipflop" };
                node!(kind, whole, self.optional(n.left()), self.optional(n.right()))
            },
        })
    }

    /// A label's colon is no part of the key.
    pub(super) fn key(&self, pair: &AssocNode) -> Node {
        let mut key = self.node(pair.key());
        if pair.operator_loc().is_none() && self.source[key.span.range()].ends_with(b":") {
            key.span.end -= 1;
        }
        key
    }
}

fn decimal(prism: &Prism) -> Option<String> {
    translate!(prism as n {
        as_integer_node => integer(&n.value()).to_string(),
        as_float_node => format!("{:?}", n.value()),
        as_rational_node => format!("{}/{}", integer(&n.numerator()), integer(&n.denominator())),
        as_imaginary_node => decimal(&n.numeric())? + "i",
    })
}

fn integer(value: &Integer) -> BigInt {
    let (is_negative, digits) = value.to_u32_digits();
    BigInt::from_slice(if is_negative { Sign::Minus } else { Sign::Plus }, digits)
}
