//! An experiment's `edit`. Fast evaluates it as Ruby. Here it is parsed, and only the forms below are understood.

use crate::Result;
use crate::pattern::{Match, Value};
use crate::rewrite::{Edit, Piece, Template, piece_of};
use crate::tree::{Child, Node, SourceEncoding, Span, Tree};

const FORMS: &str = "An edit is replace(RANGE, TEXT), remove(RANGE), insert_before(RANGE, TEXT), \
    insert_after(RANGE, TEXT) or wrap(RANGE, TEXT, TEXT). RANGE is node.loc.expression or node.loc.selector. \
    TEXT is a string, which may hold #{node.source} or #{captures[0].source}.";

pub struct Script(Vec<Step>);

struct Step {
    range: Place,
    before: Vec<Text>,
    keeps_original: bool,
    after: Vec<Text>,
}

enum Text {
    Literal(Template),
    Of(Place),
}

#[derive(Default)]
struct Place {
    /// None for the matched node.
    capture: Option<usize>,
    /// The way down from it.
    children: Vec<usize>,
    is_selector: bool,
}

struct Reader<'t> {
    tree: &'t Tree<'t>,
    captures: usize,
}

impl Script {
    /// `captures` is how many the search has.
    pub fn parse(edit: &str, captures: usize) -> Result<Self> {
        let tree = Tree::parse(edit.as_bytes()).map_err(|why| format!("The edit has a {why}"))?;
        let root = tree.root.as_ref().ok_or_else(|| format!("The edit is empty. {FORMS}"))?;
        let statements = if root.kind == "begin" { root.nodes().collect() } else { vec![root] };
        let reader = Reader { tree: &tree, captures };
        let mut steps = statements.into_iter().map(|call| reader.step(call)).collect::<Result<Vec<_>>>()?;
        // An insertion goes around a replacement of the same range, whichever is written first.
        steps.sort_by_key(|step| !step.keeps_original);
        Ok(Self(steps))
    }

    pub fn edits(&self, found: &Match, encoding: &SourceEncoding) -> Result<Vec<Edit>> {
        let edit = |step: &Step| {
            let (kind, span) = step.range.locate(found)?;
            let kept = Vec::from_iter(step.keeps_original.then_some(Piece::Source(span)));
            let pieces = [fill(&step.before, found, encoding)?, kept, fill(&step.after, found, encoding)?];
            Ok(Edit::new(kind, span, pieces.concat()))
        };
        self.0.iter().map(edit).collect()
    }
}

fn fill(texts: &[Text], found: &Match, encoding: &SourceEncoding) -> Result<Vec<Piece>> {
    let pieces = texts.iter().map(|text| match text {
        Text::Literal(template) => template.fill(found, encoding),
        Text::Of(place) if place.is_selector => Ok(vec![Piece::Source(place.locate(found)?.1)]),
        Text::Of(place) => piece_of(place.value(found)),
    });
    Ok(pieces.collect::<Result<Vec<_>>>()?.concat())
}

impl Place {
    fn value<'t>(&self, found: &Match<'t>) -> Value<'t> {
        let start = self.capture.map_or(Value::Node(found.node), |slot| found.captures[slot]);
        self.children.iter().fold(start, |value, &index| {
            value.node().and_then(|node| node.children.get(index)).map_or(Value::Absent, Value::from)
        })
    }

    /// The node's type, and the range.
    fn locate(&self, found: &Match) -> Result<(&'static str, Span)> {
        let node = self.value(found).node().ok_or("the edit's range is not a node here")?;
        let span = if self.is_selector { node.selector } else { Some(node.span) };
        span.map(|span| (node.kind, span)).ok_or_else(|| format!("this {} node has no selector", node.kind))
    }
}

impl Reader<'_> {
    fn step(&self, statement: &Node) -> Result<Step> {
        let Some((None, name, arguments)) = call(statement) else { return Err(self.refusal(statement)) };
        let (range, before, keeps_original, after) = match (name, &arguments[..]) {
            ("remove", [range]) => (range, None, false, None),
            ("replace", [range, text]) => (range, Some(text), false, None),
            ("insert_before", [range, text]) => (range, Some(text), true, None),
            ("insert_after", [range, text]) => (range, None, true, Some(text)),
            ("wrap", [range, before, after]) => (range, Some(before), true, Some(after)),
            _ => return Err(self.refusal(statement)),
        };
        let text = |node: Option<&&Node>| node.map_or(Ok(Vec::new()), |node| self.text(node));
        Ok(Step { range: self.place(range)?, before: text(before)?, keeps_original, after: text(after)? })
    }

    fn text(&self, node: &Node) -> Result<Vec<Text>> {
        match (node.kind, &node.children[..], call(node)) {
            ("str", [Child::Text(text, _)], _) => {
                Ok(vec![Text::Literal(Template::parse(&String::from_utf8_lossy(text), self.captures)?)])
            }
            ("dstr", ..) | ("begin", [_], _) | (_, _, Some((Some(_), "+", _))) => {
                let parts = node.nodes().map(|part| self.text(part)).collect::<Result<Vec<_>>>()?;
                Ok(parts.into_iter().flatten().collect())
            }
            (_, [_, _], Some((Some(receiver), "source" | "to_s", _))) => self.text(receiver),
            _ => Ok(vec![Text::Of(self.place(node)?)]),
        }
    }

    fn place(&self, node: &Node) -> Result<Place> {
        let (receiver, name, arguments) = call(node).ok_or_else(|| self.refusal(node))?;
        let inner = receiver.and_then(call).filter(|(.., arguments)| arguments.is_empty());
        let index = match (name, &arguments[..]) {
            ("first", []) => Some(0),
            ("[]", [index]) if index.kind == "int" => {
                str::from_utf8(self.tree.text(index.span)).ok().and_then(|digits| digits.parse().ok())
            }
            (_, []) => None,
            _ => return Err(self.refusal(node)),
        };
        match (receiver, inner, name, index) {
            (None, _, "node", _) => Ok(Place::default()),
            (Some(owner), _, "source_range", _) => self.place(owner),
            (_, Some((Some(owner), "loc" | "location", _)), "expression" | "selector", _) => {
                Ok(Place { is_selector: name == "selector", ..self.place(owner)? })
            }
            (_, Some((Some(owner), "children", _)), _, Some(index)) => self.place(owner).map(|mut place| {
                place.children.push(index);
                place
            }),
            (_, Some((None, "captures", _)), _, Some(slot)) if slot < self.captures => {
                Ok(Place { capture: Some(slot), ..Place::default() })
            }
            (_, Some((None, "captures", _)), _, Some(slot)) => {
                Err(format!("The edit uses captures[{slot}], which the search lacks. Mark a capture with $."))
            }
            _ => Err(self.refusal(node)),
        }
    }

    fn refusal(&self, node: &Node) -> String {
        let code = String::from_utf8_lossy(self.tree.text(node.span));
        format!("The edit is not evaluated as Ruby, and `{code:.80}` is none of its forms. {FORMS}")
    }
}

/// A call's receiver, name and arguments.
fn call(node: &Node) -> Option<(Option<&Node>, &str, Vec<&Node>)> {
    let name = str::from_utf8(node.symbol_at(1).filter(|_| node.kind == "send")?).ok()?;
    Some((node.node_at(0), name, node.children[2..].iter().filter_map(Child::node).collect()))
}
