//! Variables and constants, and every form of assignment.

use ruby_prism::{ConstantId, Location, Node as Prism, NodeList};

use super::calls::send_kind;
use super::{Translator, span, span_of, symbol};
use crate::tree::{Child, Node, Span};

impl Translator<'_> {
    pub(super) fn variable(&self, prism: &Prism) -> Option<Node> {
        translate!(prism as n {
            as_local_variable_read_node => node!("lvar", n.location(), n.name()),
            as_it_local_variable_read_node => node!("lvar", n.location(), symbol("it")),
            as_instance_variable_read_node => node!("ivar", n.location(), n.name()),
            as_class_variable_read_node => node!("cvar", n.location(), n.name()),
            as_global_variable_read_node => node!("gvar", n.location(), n.name()),
            as_back_reference_read_node => node!("back_ref", n.location(), n.name()),
            as_numbered_reference_read_node => {
                let whole = span(n.location());
                let digits = Span { start: whole.start + 1, ..whole };
                node!("nth_ref", whole, Child::Number(n.number().to_string().into(), digits))
            },
            as_constant_read_node => node!("const", n.location(), Child::Absent, n.name()),
            as_constant_path_node => node!("const", n.location(), self.scope(n.parent(), n.delimiter_loc()), n.name()),
        })
    }

    pub(super) fn assignment(&self, prism: &Prism) -> Option<Node> {
        let Some(mut target) = self.target(prism) else { return self.multiple_assignment(prism) };
        let (whole, selector) = (span(prism.location()), target.selector);
        let assignment = match operation(prism) {
            None => target,
            Some((Operator::Plain, value)) => {
                target.children.push(self.node(value).into());
                Node { span: whole, ..target }
            }
            Some((Operator::And, value)) => node!("and_asgn", whole, target, self.node(value)),
            Some((Operator::Or, value)) => node!("or_asgn", whole, target, self.node(value)),
            Some((Operator::Binary(name), value)) => node!("op_asgn", whole, target, name, self.node(value)),
        };
        Some(assignment.selecting(selector))
    }

    /// What is assigned to, without the value.
    fn target(&self, prism: &Prism) -> Option<Node> {
        translate!(prism as n {
            as_local_variable_write_node | as_local_variable_and_write_node | as_local_variable_or_write_node
                | as_local_variable_operator_write_node => node!("lvasgn", n.name_loc(), n.name()),
            as_instance_variable_write_node | as_instance_variable_and_write_node | as_instance_variable_or_write_node
                | as_instance_variable_operator_write_node => node!("ivasgn", n.name_loc(), n.name()),
            as_class_variable_write_node | as_class_variable_and_write_node | as_class_variable_or_write_node
                | as_class_variable_operator_write_node => node!("cvasgn", n.name_loc(), n.name()),
            as_global_variable_write_node | as_global_variable_and_write_node | as_global_variable_or_write_node
                | as_global_variable_operator_write_node => node!("gvasgn", n.name_loc(), n.name()),
            as_constant_write_node | as_constant_and_write_node | as_constant_or_write_node
                | as_constant_operator_write_node => node!("casgn", n.name_loc(), Child::Absent, n.name()),
            as_constant_path_write_node | as_constant_path_and_write_node | as_constant_path_or_write_node
                | as_constant_path_operator_write_node => Node { kind: "casgn", ..self.node(n.target().as_node()) },
            as_call_and_write_node | as_call_or_write_node | as_call_operator_write_node => {
                let whole = span(n.location()).to(n.message_loc()?);
                node!(send_kind(n.is_safe_navigation()), whole, self.optional(n.receiver()), n.read_name())
                    .selecting(n.message_loc())
            },
            as_index_and_write_node | as_index_or_write_node | as_index_operator_write_node => {
                let whole = span(n.location()).to(n.closing_loc());
                node!("send", whole, self.optional(n.receiver()), symbol("[]"); ..self.arguments(n.arguments()))
                    .selecting(Some(span(n.opening_loc()).to(whole)))
            },
            as_local_variable_target_node => node!("lvasgn", n.location(), n.name()),
            as_instance_variable_target_node => node!("ivasgn", n.location(), n.name()),
            as_class_variable_target_node => node!("cvasgn", n.location(), n.name()),
            as_global_variable_target_node => node!("gvasgn", n.location(), n.name()),
            as_constant_target_node => node!("casgn", n.location(), Child::Absent, n.name()),
            as_constant_path_target_node =>
                node!("casgn", n.location(), self.scope(n.parent(), n.delimiter_loc()), n.name()),
            as_call_target_node =>
                node!(send_kind(n.is_safe_navigation()), n.location(), self.node(n.receiver()), n.name())
                    .selecting(Some(n.message_loc())),
            as_index_target_node =>
                node!("send", n.location(), self.node(n.receiver()), symbol("[]="); ..self.arguments(n.arguments()))
                    .selecting(Some(span(n.opening_loc()).to(n.closing_loc()))),
        })
    }

    fn multiple_assignment(&self, prism: &Prism) -> Option<Node> {
        translate!(prism as n {
            as_multi_write_node => {
                let targets = self.targets(n.lefts(), n.rest(), n.rights(), n.lparen_loc().zip(n.rparen_loc()))?;
                node!("masgn", n.location(), targets, self.node(n.value()))
            },
            as_multi_target_node => self.targets(n.lefts(), n.rest(), n.rights(), n.lparen_loc().zip(n.rparen_loc()))?,
            as_shareable_constant_node => self.node(n.write()),
        })
    }

    fn targets(
        &self,
        lefts: NodeList,
        rest: Option<Prism>,
        rights: NodeList,
        parentheses: Option<(Location, Location)>,
    ) -> Option<Node> {
        let mut targets = self.list(lefts);
        if let Some(splat) = rest.and_then(|rest| rest.as_splat_node()) {
            targets.push(node!("splat", splat.location(); ..self.optional(splat.expression())));
        }
        targets.extend(self.list(rights));
        let whole = parentheses.map(|(left, right)| span(left).to(right)).or(span_of(&targets))?;
        Some(node!("mlhs", whole; ..targets))
    }

    fn scope(&self, parent: Option<Prism>, colons: Location) -> Node {
        self.optional(parent).unwrap_or_else(|| node!("cbase", colons))
    }
}

enum Operator<'p> {
    Plain,
    And,
    Or,
    Binary(ConstantId<'p>),
}

fn operation<'p>(prism: &Prism<'p>) -> Option<(Operator<'p>, Prism<'p>)> {
    translate!(prism as n {
        as_local_variable_write_node | as_instance_variable_write_node | as_class_variable_write_node
            | as_global_variable_write_node | as_constant_write_node | as_constant_path_write_node
            => (Operator::Plain, n.value()),
        as_local_variable_and_write_node | as_instance_variable_and_write_node | as_class_variable_and_write_node
            | as_global_variable_and_write_node | as_constant_and_write_node | as_constant_path_and_write_node
            | as_call_and_write_node | as_index_and_write_node => (Operator::And, n.value()),
        as_local_variable_or_write_node | as_instance_variable_or_write_node | as_class_variable_or_write_node
            | as_global_variable_or_write_node | as_constant_or_write_node | as_constant_path_or_write_node
            | as_call_or_write_node | as_index_or_write_node => (Operator::Or, n.value()),
        as_local_variable_operator_write_node | as_instance_variable_operator_write_node
            | as_class_variable_operator_write_node | as_global_variable_operator_write_node
            | as_constant_operator_write_node | as_constant_path_operator_write_node | as_call_operator_write_node
            | as_index_operator_write_node => (Operator::Binary(n.binary_operator()), n.value()),
    })
}
