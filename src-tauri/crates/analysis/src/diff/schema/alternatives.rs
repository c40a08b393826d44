//! A schema as the alternatives that it allows, so that two ways to write one thing compare as equal.
//!
//! Together they allow at least what the schema does. Where a union is too large to take apart, they allow more.

use std::rc::Rc;

use super::decimal::Decimal;
use super::documents::{Documents, Node, REFERENCES, Schema, Values, values};

/// Unions within unions multiply.
const MOST_BRANCHES: usize = 2000;
const MOST_LAYERS: usize = 5 * MOST_BRANCHES;
const DEEPEST: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Null,
    Boolean,
    Integer,
    /// A number that is no integer.
    Fraction,
    Number,
    String,
    Array,
    Object,
}

impl Type {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "null" => Self::Null,
            "boolean" => Self::Boolean,
            "integer" => Self::Integer,
            "number" => Self::Number,
            "string" => Self::String,
            "array" => Self::Array,
            "object" => Self::Object,
            _ => return None,
        })
    }

    pub fn of(value: &str) -> Self {
        match value.as_bytes()[0] {
            b'"' => Self::String,
            b'{' => Self::Object,
            b'[' => Self::Array,
            b't' | b'f' => Self::Boolean,
            b'n' => Self::Null,
            _ if Decimal::parse(value).is_some_and(|number| number.is_whole()) => Self::Integer,
            _ => Self::Fraction,
        }
    }

    pub fn holds(self, other: Self) -> bool {
        self == other || (self == Self::Number && matches!(other, Self::Integer | Self::Fraction))
    }
}

/// One choice of a branch from each union.
#[derive(Clone, Default)]
pub struct Alternative<'a> {
    /// Absent where any type will do.
    pub json_type: Option<Type>,
    pub values: Option<Rc<Values<'a>>>,
    /// A value meets all of these.
    pub layers: Vec<Rc<Schema<'a>>>,
    /// A value meets none of these.
    pub excluded: Vec<Node<'a>>,
}

impl<'a> Alternative<'a> {
    /// The same values, as alternatives that each have one type, and one value where the values are listed.
    pub fn cases(&self) -> Vec<Self> {
        use Type::{Array, Fraction, Integer, Object, String};
        let is_allowed = |json_type: Type| self.json_type.is_none_or(|own| own.holds(json_type));
        let case = |json_type, values| Self { json_type: Some(json_type), values, ..self.clone() };
        let listed = self.values.clone().unwrap_or_else(|| Rc::new(values(["null", "true", "false"])));
        let of_value = |(key, value): (&std::string::String, &&'a str)| {
            is_allowed(Type::of(value)).then(|| case(Type::of(value), Some(Rc::new([(key.clone(), *value)].into()))))
        };
        let open = [Integer, Fraction, String, Array, Object].into_iter().filter(|_| self.values.is_none());
        let open = open.filter(|&json_type| is_allowed(json_type)).map(|json_type| case(json_type, None));
        listed.iter().filter_map(of_value).chain(open).collect()
    }

    /// The value, if there is only one.
    pub fn value(&self) -> Option<&'a str> {
        Some(self.values.as_ref().filter(|values| values.len() == 1)?[0])
    }

    pub fn texts<'s>(&'s self, key: &'s str) -> impl Iterator<Item = &'a str> + 's {
        self.layers.iter().filter_map(move |layer| layer.text(key))
    }

    pub fn required(&self) -> indexmap::IndexSet<String> {
        self.layers.iter().flat_map(|layer| layer.required()).collect()
    }

    fn with_type(&self, wanted: Type) -> Option<Self> {
        let own = self.json_type.unwrap_or(wanted);
        let json_type = if own.holds(wanted) { wanted } else { wanted.holds(own).then_some(own)? };
        Some(Self { json_type: Some(json_type), ..self.clone() })
    }

    fn has_values(&self) -> bool {
        let is_allowed = |value: &&str| self.json_type.is_none_or(|own| own.holds(Type::of(value)));
        self.values.as_ref().is_none_or(|values| values.values().any(is_allowed))
    }
}

pub struct Splitter<'d, 'a> {
    documents: &'d Documents<'a>,
    /// Whether `if` makes two alternatives. That helps a proof, but not a reader.
    splits_conditions: bool,
    branches_left: usize,
    /// A measure of the work that was done.
    pub layers_added: usize,
}

impl<'d, 'a> Splitter<'d, 'a> {
    pub fn new(documents: &'d Documents<'a>, splits_conditions: bool) -> Self {
        Self { documents, splits_conditions, branches_left: MOST_BRANCHES, layers_added: 0 }
    }

    /// The alternatives of `base` that meet all of `nodes` too.
    pub fn split(&mut self, base: Alternative<'a>, nodes: &[Node<'a>]) -> Vec<Alternative<'a>> {
        self.add_all(base, nodes.iter().copied(), 0)
    }

    fn add_all(
        &mut self,
        base: Alternative<'a>,
        nodes: impl IntoIterator<Item = Node<'a>>,
        depth: usize,
    ) -> Vec<Alternative<'a>> {
        nodes
            .into_iter()
            .fold(vec![base], |found, node| found.into_iter().flat_map(|one| self.add(one, node, depth)).collect())
    }

    fn add(&mut self, mut base: Alternative<'a>, node: Node<'a>, depth: usize) -> Vec<Alternative<'a>> {
        let schema = self.documents.schema(node);
        if node.text == "false" || matches!(schema.text("not"), Some("{}" | "true")) {
            return Vec::new();
        }
        if depth > DEEPEST || self.layers_added > MOST_LAYERS || base.layers.iter().any(|layer| layer.node == node) {
            return vec![base];
        }
        base.values = match (base.values, &schema.values) {
            (Some(known), Some(own)) => {
                let common = known.iter().filter(|(key, _)| own.contains_key(*key));
                Some(Rc::new(common.map(|(key, value)| (key.clone(), *value)).collect()))
            }
            (known, own) => known.or_else(|| own.clone()),
        };
        base.layers.push(schema.clone());
        self.layers_added += 1;
        base.excluded.extend(schema.lone("not"));
        let types: Option<Vec<Type>> = schema.names("type").iter().map(|name| Type::named(name)).collect();
        let mut found = match types.filter(|types| !types.is_empty()) {
            Some(types) => types.into_iter().filter_map(|wanted| base.with_type(wanted)).collect(),
            None => vec![base],
        };
        found.retain(Alternative::has_values);
        for key in REFERENCES.into_iter().chain(["allOf", "anyOf", "oneOf", "if"]) {
            if schema.all(key).next().is_some() {
                found = found.into_iter().flat_map(|one| self.apply(one, &schema, key, depth + 1)).collect();
            }
        }
        found
    }

    fn apply(&mut self, base: Alternative<'a>, schema: &Schema<'a>, key: &str, depth: usize) -> Vec<Alternative<'a>> {
        let nodes: Vec<_> = schema.all(key).map(|(_, node)| node).collect();
        match key {
            "anyOf" | "oneOf" | "if" if self.branches_left < nodes.len() => vec![base],
            "if" if !self.splits_conditions => vec![base],
            "if" => {
                self.branches_left -= 1;
                let mut otherwise = base.clone();
                otherwise.excluded.push(nodes[0]);
                let mut found = self.add_all(base, nodes.into_iter().chain(schema.lone("then")), depth);
                found.extend(self.add_all(otherwise, schema.lone("else"), depth));
                found
            }
            "anyOf" | "oneOf" => {
                self.branches_left -= nodes.len();
                let branch = |&node: &Node<'a>| {
                    let mut base = base.clone();
                    base.excluded.extend(nodes.iter().filter(|other| key == "oneOf" && **other != node));
                    self.add(base, node, depth)
                };
                nodes.iter().flat_map(branch).collect()
            }
            _ => self.add_all(base, nodes, depth),
        }
    }
}
