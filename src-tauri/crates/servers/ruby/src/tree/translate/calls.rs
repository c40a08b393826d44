//! Calls, their arguments and their blocks.

use ruby_prism::{ArgumentsNode, BlockNode, CallNode, Location, Node as Prism};

use super::{Translator, span, symbol};
use crate::tree::{Child, Node, Span};

impl Translator<'_> {
    pub(super) fn call(&self, prism: &Prism) -> Option<Node> {
        translate!(prism as n {
            as_call_node => self.method_call(&n),
            as_match_write_node => self.method_call(&n.call()),
            as_super_node => {
                let (arguments, block) = self.arguments_and_block(n.arguments(), n.block());
                let end = n.rparen_loc().map(span).or(arguments.last().map(|last| last.span));
                let keyword = span(n.keyword_loc());
                self.with_block(node!("super", keyword.to(end.unwrap_or(keyword)); ..arguments), block)
            },
            as_forwarding_super_node => self.with_block(node!("zsuper", n.keyword_loc()), n.block()),
            as_yield_node => node!("yield", n.location(); ..self.arguments(n.arguments())),
            as_lambda_node => {
                let call = node!("send", n.operator_loc(), Child::Absent, symbol("lambda"));
                let call = call.selecting(Some(n.operator_loc()));
                let after_arrow = call.span.end;
                self.block(call, n.parameters(), after_arrow, n.body(), n.closing_loc())
            },
            as_block_argument_node => node!("block_pass", n.location(), self.optional(n.expression())),
            as_forwarding_arguments_node => node!("forwarded_args", n.location()),
            as_splat_node => match n.expression() {
                Some(value) => node!("splat", n.location(), self.node(value)),
                None => node!("forwarded_restarg", n.location()),
            },
        })
    }

    fn method_call(&self, call: &CallNode) -> Node {
        let mut receiver = self.optional(call.receiver());
        let (arguments, block) = self.arguments_and_block(call.arguments(), call.block());
        let mut whole = span(call.location());
        if block.is_some() {
            let ends = [call.message_loc().map(span), call.closing_loc().map(span), arguments.last().map(|a| a.span)];
            whole.end = ends.into_iter().flatten().map(|part| part.end).max().unwrap_or(whole.end);
        }
        let is_operator = call.call_operator_loc().is_none();
        let name = call.name();
        if is_operator && name.as_slice() == b"!" && receiver.is_none() {
            receiver = call.opening_loc().map(|opening| node!("begin", span(opening).to(whole)));
        }
        let sent = if is_operator && name.as_slice() == b"=~" && receiver.as_ref().is_some_and(is_static_regexp) {
            node!("match_with_lvasgn", whole, receiver; ..arguments)
        } else {
            node!(send_kind(call.is_safe_navigation()), whole, receiver, name; ..arguments)
        };
        self.with_block(sent.selecting(call.message_loc()), block)
    }

    pub(super) fn arguments(&self, arguments: Option<ArgumentsNode>) -> Vec<Node> {
        arguments.map(|arguments| self.list(arguments.arguments())).unwrap_or_default()
    }

    /// Prism keeps `&block` where a literal block would be. The gem counts it as an argument.
    fn arguments_and_block<'p>(
        &self,
        arguments: Option<ArgumentsNode>,
        block: Option<Prism<'p>>,
    ) -> (Vec<Node>, Option<BlockNode<'p>>) {
        let mut arguments = self.arguments(arguments);
        let literal = block.as_ref().and_then(Prism::as_block_node);
        if literal.is_none() {
            arguments.extend(self.optional(block));
        }
        (arguments, literal)
    }

    fn with_block(&self, call: Node, block: Option<BlockNode>) -> Node {
        let Some(block) = block else { return call };
        self.block(call, block.parameters(), span(block.opening_loc()).end, block.body(), block.closing_loc())
    }

    /// `gap` is where the parameters would stand, if there are none.
    fn block(&self, call: Node, parameters: Option<Prism>, gap: usize, body: Option<Prism>, end: Location) -> Node {
        let (whole, gap) = (call.span.to(end), Span::empty_at(gap));
        let (kind, parameters) = match parameters {
            None => ("block", node!("args", gap).into()),
            Some(parameters) => match (parameters.as_block_parameters_node(), parameters.as_numbered_parameters_node())
            {
                (Some(written), _) => {
                    let mut list = self.parameters(written.parameters());
                    list.extend(self.list(written.locals()));
                    ("block", node!("args", written.location(); ..list).into())
                }
                (_, Some(numbered)) => ("numblock", Child::Number(numbered.maximum().to_string().into(), gap)),
                _ => ("itblock", symbol("it")),
            },
        };
        node!(kind, whole, call, parameters, self.body(body))
    }
}

pub(super) fn send_kind(is_safe_navigation: bool) -> &'static str {
    if is_safe_navigation { "csend" } else { "send" }
}

fn is_static_regexp(node: &Node) -> bool {
    fn is_static(part: &Node) -> bool {
        matches!(part.kind, "str" | "regopt") || (part.kind == "begin" && part.nodes().all(is_static))
    }
    node.kind == "regexp" && node.nodes().all(is_static)
}

impl Node {
    pub(super) fn selecting(self, selector: Option<impl Into<Span>>) -> Self {
        Self { selector: selector.map(Into::into), ..self }
    }
}
