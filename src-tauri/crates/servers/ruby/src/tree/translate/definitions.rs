//! Classes, modules, methods and their parameters.

use ruby_prism::{DefNode, Node as Prism, ParametersNode};

use super::{Translator, span, span_of};
use crate::tree::{Node, Span};

impl Translator<'_> {
    pub(super) fn definition(&self, prism: &Prism) -> Option<Node> {
        let whole = span(prism.location());
        translate!(prism as n {
            as_def_node => self.method(&n),
            as_class_node =>
                node!("class", whole, self.node(n.constant_path()), self.optional(n.superclass()), self.body(n.body())),
            as_module_node => node!("module", whole, self.node(n.constant_path()), self.body(n.body())),
            as_singleton_class_node => node!("sclass", whole, self.node(n.expression()), self.body(n.body())),
            as_alias_method_node | as_alias_global_variable_node =>
                node!("alias", whole, self.node(n.new_name()), self.node(n.old_name())),
            as_undef_node => node!("undef", whole; ..self.list(n.names())),
            as_block_local_variable_node => node!("shadowarg", whole, n.name()),
        })
    }

    fn method(&self, method: &DefNode) -> Node {
        let list = self.parameters(method.parameters());
        let parentheses = method.lparen_loc().zip(method.rparen_loc()).map(|(left, right)| span(left).to(right));
        let written = parentheses.or(span_of(&list)).unwrap_or(Span::empty_at(span(method.name_loc()).end));
        let (parameters, body) = (node!("args", written; ..list), self.body(method.body()));
        let Some(receiver) = method.receiver() else {
            return node!("def", method.location(), method.name(), parameters, body);
        };
        // The parentheses of `def (object).name` leave no node.
        let receiver = receiver.as_parentheses_node().and_then(|inner| inner.body()).unwrap_or(receiver);
        node!("defs", method.location(), self.body(Some(receiver)), method.name(), parameters, body)
    }

    pub(super) fn parameters(&self, parameters: Option<ParametersNode>) -> Vec<Node> {
        let Some(all) = parameters else { return Vec::new() };
        let positional = all.requireds().iter().chain(&all.optionals()).chain(all.rest()).chain(&all.posts());
        self.parameter_list(positional.chain(&all.keywords()).chain(all.keyword_rest()).chain(all.block()))
    }

    fn parameter_list<'p>(&self, list: impl Iterator<Item = Prism<'p>>) -> Vec<Node> {
        let written = list.filter(|prism| prism.as_implicit_rest_node().is_none());
        written.map(|prism| self.deeper(&prism, || self.parameter(&prism))).collect()
    }

    fn parameter(&self, prism: &Prism) -> Option<Node> {
        let whole = span(prism.location());
        translate!(prism as n {
            as_required_parameter_node => node!("arg", whole, n.name()),
            as_optional_parameter_node => node!("optarg", whole, n.name(), self.node(n.value())),
            as_rest_parameter_node => node!("restarg", whole; ..n.name()),
            as_required_keyword_parameter_node => node!("kwarg", whole, n.name()),
            as_optional_keyword_parameter_node => node!("kwoptarg", whole, n.name(), self.node(n.value())),
            as_keyword_rest_parameter_node => node!("kwrestarg", whole; ..n.name()),
            as_no_keywords_parameter_node => node!("kwnilarg", whole),
            as_block_parameter_node => node!("blockarg", whole, n.name()),
            as_no_block_parameter_node => node!("blocknilarg", whole),
            as_forwarding_parameter_node => node!("forward_arg", whole),
            as_multi_target_node =>
                node!("mlhs", whole; ..self.parameter_list(n.lefts().iter().chain(n.rest()).chain(&n.rights()))),
            as_splat_node => {
                let named = n.expression().and_then(|inner| inner.as_required_parameter_node());
                node!("restarg", whole; ..named.map(|parameter| parameter.name()))
            },
        })
    }
}
