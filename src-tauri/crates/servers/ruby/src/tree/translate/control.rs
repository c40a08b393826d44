//! Branches, loops, jumps and exception handling.

use std::iter::successors;

use ruby_prism::{BeginNode, ElseNode, IfNode, Node as Prism, RescueNode};

use super::{Translator, span, span_of};
use crate::tree::{Child, Node, Span};

impl Translator<'_> {
    pub(super) fn control(&self, prism: &Prism) -> Option<Node> {
        let whole = span(prism.location());
        translate!(prism as n {
            as_if_node => self.branch(&n),
            as_unless_node => {
                let otherwise = self.otherwise(n.else_clause());
                node!("if", whole, self.node(n.predicate()), otherwise, self.statements(n.statements()))
            },
            as_and_node => node!("and", whole, self.node(n.left()), self.node(n.right())),
            as_or_node => node!("or", whole, self.node(n.left()), self.node(n.right())),
            as_parentheses_node => match n.body() {
                Some(body) if body.as_statements_node().is_none() => node!("begin", whole, self.node(body)),
                body => node!("begin", whole; ..self.statement_list(body.and_then(|body| body.as_statements_node()))),
            },
            as_case_node => {
                let branches = self.list(n.conditions()).into_iter().map(Some).chain([self.otherwise(n.else_clause())]);
                node!("case", whole, self.optional(n.predicate()); ..branches)
            },
            as_when_node => {
                let (conditions, body) = (self.list(n.conditions()), self.statements(n.statements()));
                let whole = whole.to(body.as_ref().or(conditions.last())?.span);
                node!("when", whole; ..conditions.into_iter().map(Some).chain([body]))
            },
            as_while_node => {
                let kind = if n.is_begin_modifier() { "while_post" } else { "while" };
                node!(kind, whole, self.node(n.predicate()), self.statements(n.statements()))
            },
            as_until_node => {
                let kind = if n.is_begin_modifier() { "until_post" } else { "until" };
                node!(kind, whole, self.node(n.predicate()), self.statements(n.statements()))
            },
            as_for_node =>
                node!("for", whole, self.node(n.index()), self.node(n.collection()), self.statements(n.statements())),
            as_return_node => node!("return", whole; ..self.arguments(n.arguments())),
            as_break_node => node!("break", whole; ..self.arguments(n.arguments())),
            as_next_node => node!("next", whole; ..self.arguments(n.arguments())),
            as_redo_node => node!("redo", whole),
            as_retry_node => node!("retry", whole),
            as_defined_node => node!("defined?", whole, self.node(n.value())),
            as_pre_execution_node => node!("preexe", whole, self.statements(n.statements())),
            as_post_execution_node => node!("postexe", whole, self.statements(n.statements())),
            as_begin_node => match (n.rescue_clause(), n.ensure_clause()) {
                (None, None) => node!("kwbegin", whole; ..self.statement_list(n.statements())),
                _ => node!("kwbegin", whole, self.guarded(&n)),
            },
            as_rescue_modifier_node => {
                let handler = self.node(n.rescue_expression());
                let clause = node!("resbody", span(n.keyword_loc()).to(whole), Child::Absent, Child::Absent, handler);
                node!("rescue", whole, self.node(n.expression()), clause, Child::Absent)
            },
        })
    }

    fn branch(&self, branch: &IfNode) -> Node {
        let (condition, body) = (self.node(branch.predicate()), self.statements(branch.statements()));
        let else_clause = branch.subsequent().and_then(|next| next.as_else_node());
        let else_keyword = else_clause.as_ref().map(|clause| span(clause.else_keyword_loc()));
        let otherwise =
            if else_clause.is_some() { self.otherwise(else_clause) } else { self.optional(branch.subsequent()) };
        let mut whole = span(branch.location());
        // The `end` belongs to the first `if` alone.
        if branch.if_keyword_loc().is_some_and(|keyword| keyword.as_slice() == b"elsif") {
            let parts = [branch.then_keyword_loc().map(span), extent(&body), else_keyword, extent(&otherwise)];
            whole = through_last(whole.to(condition.span), parts);
        }
        node!("if", whole, condition, body, otherwise)
    }

    pub(super) fn otherwise(&self, clause: Option<ElseNode>) -> Option<Node> {
        self.statements(clause?.statements())
    }

    /// Statements within their `rescue`, and that within its `ensure`.
    pub(super) fn guarded(&self, begin: &BeginNode) -> Option<Node> {
        let mut body = self.statements(begin.statements());
        let clauses = successors(begin.rescue_clause(), RescueNode::subsequent);
        let clauses: Vec<_> = clauses.map(|clause| self.rescue_clause(&clause)).collect();
        if let Some(rescues) = span_of(&clauses) {
            let else_keyword = begin.else_clause().map(|clause| span(clause.else_keyword_loc()));
            let otherwise = self.otherwise(begin.else_clause());
            let whole = through_last(extent(&body).unwrap_or(rescues).to(rescues), [else_keyword, extent(&otherwise)]);
            body = Some(node!("rescue", whole, body; ..clauses.into_iter().map(Some).chain([otherwise])));
        }
        if let Some(clause) = begin.ensure_clause() {
            let (keyword, always) = (span(clause.ensure_keyword_loc()), self.statements(clause.statements()));
            let whole = extent(&body).unwrap_or(keyword).to(extent(&always).unwrap_or(keyword));
            body = Some(node!("ensure", whole, body, always));
        }
        body
    }

    fn rescue_clause(&self, clause: &RescueNode) -> Node {
        let classes = self.list(clause.exceptions());
        let classes = span_of(&classes).map(|whole| node!("array", whole; ..classes));
        let (variable, body) = (self.optional(clause.reference()), self.statements(clause.statements()));
        let parts = [extent(&classes), extent(&variable), clause.then_keyword_loc().map(span), extent(&body)];
        node!("resbody", through_last(span(clause.keyword_loc()), parts), classes, variable, body)
    }
}

fn extent(node: &Option<Node>) -> Option<Span> {
    node.as_ref().map(|node| node.span)
}

fn through_last(first: Span, parts: impl IntoIterator<Item = Option<Span>>) -> Span {
    parts.into_iter().flatten().fold(first, Span::to)
}
