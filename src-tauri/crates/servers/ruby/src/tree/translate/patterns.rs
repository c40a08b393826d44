//! Ruby's own pattern matching: `case … in`, `=>` and `in`.

use ruby_prism::{InNode, Location, Node as Prism, StatementsNode};

use super::{Translator, span, span_of};
use crate::tree::{Node, Span};

impl Translator<'_> {
    pub(super) fn pattern_match(&self, prism: &Prism) -> Option<Node> {
        let whole = span(prism.location());
        translate!(prism as n {
            as_case_match_node => {
                let empty = n.else_clause().map(|clause| node!("empty_else", clause.else_keyword_loc()));
                let otherwise = self.otherwise(n.else_clause()).or(empty);
                let branches = self.list(n.conditions()).into_iter().map(Some).chain([otherwise]);
                node!("case_match", whole, self.optional(n.predicate()); ..branches)
            },
            as_in_node => self.in_clause(&n)?,
            as_match_required_node => node!("match_pattern", whole, self.node(n.value()), self.pattern(n.pattern())),
            as_match_predicate_node => node!("match_pattern_p", whole, self.node(n.value()), self.pattern(n.pattern())),
        })
    }

    /// Prism puts a guarded pattern inside an `if` or `unless`.
    fn in_clause(&self, clause: &InNode) -> Option<Node> {
        let guarded = |kind, keyword: Location, condition, inner: Option<StatementsNode>| {
            let condition = self.node(condition);
            let guard = node!(kind, span(keyword).to(condition.span), condition);
            Some((self.pattern(inner?.body().first()?), Some(guard)))
        };
        let (pattern, guard) = match (clause.pattern().as_if_node(), clause.pattern().as_unless_node()) {
            (Some(n), _) => guarded("if_guard", n.if_keyword_loc()?, n.predicate(), n.statements())?,
            (_, Some(n)) => guarded("unless_guard", n.unless_keyword_loc(), n.predicate(), n.statements())?,
            _ => (self.pattern(clause.pattern()), None),
        };
        let body = self.statements(clause.statements());
        let whole = span(clause.location()).to(body.as_ref().or(guard.as_ref()).unwrap_or(&pattern).span);
        Some(node!("in_pattern", whole, pattern, guard, body))
    }

    fn pattern(&self, prism: Prism) -> Node {
        self.deeper(&prism, || self.structure(&prism).or_else(|| self.expression(&prism)))
    }

    /// None for a plain value, which reads as it does outside a pattern.
    fn structure(&self, prism: &Prism) -> Option<Node> {
        let whole = span(prism.location());
        translate!(prism as n {
            as_local_variable_target_node => node!("match_var", whole, n.name()),
            as_alternation_pattern_node => node!("match_alt", whole, self.pattern(n.left()), self.pattern(n.right())),
            as_capture_pattern_node =>
                node!("match_as", whole, self.pattern(n.value()), self.pattern(n.target().as_node())),
            as_pinned_variable_node => node!("pin", whole, self.node(n.variable())).selecting(Some(n.operator_loc())),
            as_pinned_expression_node =>
                node!("pin", whole, node!("begin", span(n.lparen_loc()).to(whole), self.node(n.expression())))
                    .selecting(Some(n.operator_loc())),
            as_parentheses_node => node!("begin", whole; ..self.patterns(n.body())),
            as_splat_node => node!("match_rest", whole; ..self.patterns(n.expression())),
            as_assoc_splat_node => node!("match_rest", whole; ..self.patterns(n.value())),
            as_no_keywords_parameter_node => node!("match_nil_pattern", whole),
            as_assoc_node => match n.value().as_implicit_node() {
                Some(implicit) => Node { span: whole, ..self.pattern(implicit.value()) },
                None => node!("pair", whole, self.key(&n), self.pattern(n.value())),
            },
            as_array_pattern_node => {
                let rest = n.rest().filter(|rest| rest.as_implicit_rest_node().is_none());
                let ends_in_comma = n.rest().is_some() && rest.is_none();
                let kind = if ends_in_comma { "array_pattern_with_tail" } else { "array_pattern" };
                let elements = self.patterns(n.requireds().iter().chain(rest).chain(&n.posts()));
                self.collection(kind, whole, n.constant(), elements)
            },
            as_find_pattern_node => {
                let elements = [n.left().as_node()].into_iter().chain(&n.requireds()).chain([n.right().as_node()]);
                self.collection("find_pattern", whole, n.constant(), self.patterns(elements))
            },
            as_hash_pattern_node => {
                let elements = self.patterns(n.elements().iter().chain(n.rest()));
                self.collection("hash_pattern", whole, n.constant(), elements)
            },
        })
    }

    fn patterns<'p>(&self, list: impl IntoIterator<Item = Prism<'p>>) -> Vec<Node> {
        list.into_iter().map(|prism| self.pattern(prism)).collect()
    }

    fn collection(&self, kind: &'static str, whole: Span, constant: Option<Prism>, elements: Vec<Node>) -> Node {
        let Some(constant) = self.optional(constant) else { return node!(kind, whole; ..elements) };
        let inside = span_of(&elements).unwrap_or(Span { start: constant.span.end, ..whole });
        node!("const_pattern", whole, constant, node!(kind, inside; ..elements))
    }
}
