//! The two versions of a schema, read keyword by keyword with their references resolved.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use fnv::FnvHashMap;
use indexmap::IndexMap;
use jsonschema::{Draft, Validator};
use merak_wire::Json;

use super::decimal::Decimal;
use super::dialects::Dialect;
use crate::json;
use crate::schema_graph::Reader;

const HOLD_A_SCHEMA: [&str; 12] = [
    "not",
    "if",
    "then",
    "else",
    "items",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
    "contentSchema",
];
const HOLD_A_LIST: [&str; 5] = ["allOf", "anyOf", "oneOf", "prefixItems", "items"];
const HOLD_A_MAP: [&str; 5] =
    ["properties", "patternProperties", "dependentSchemas", "dependentRequired", "dependencies"];
pub const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];
const PLAIN_LIMITS: [&str; 23] = [
    "type",
    "enum",
    "const",
    "required",
    "discriminator",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
    "format",
    "contentEncoding",
    "contentMediaType",
    "minItems",
    "maxItems",
    "uniqueItems",
    "minContains",
    "maxContains",
    "minProperties",
    "maxProperties",
];

/// Whether a keyword can make a value fail. The others only describe.
pub fn is_limit(key: &str) -> bool {
    [&PLAIN_LIMITS[..], &HOLD_A_SCHEMA, &HOLD_A_LIST, &HOLD_A_MAP, &REFERENCES].iter().any(|keys| keys.contains(&key))
}

/// A place in one of the two documents. Two nodes are equal if they are the same place.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub text: &'a str,
    document: usize,
}

impl Node<'_> {
    pub const NOTHING: Self = Self { text: "false", document: 0 };
    pub const ANY_STRING: Self = Self { text: r#"{"type":"string"}"#, document: 0 };
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.text, other.text) && self.document == other.document
    }
}

impl Eq for Node<'_> {}

impl Hash for Node<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.as_ptr().hash(state);
    }
}

pub struct Keyword<'a> {
    pub text: &'a str,
    /// The schemas within it, by name or position. A lone schema, or a reference's target, has the empty name.
    pub schemas: IndexMap<String, Node<'a>>,
}

/// Values as they were written, by a text that is the same for equal values, such as 1 and 1.0.
pub type Values<'a> = IndexMap<String, &'a str>;

pub struct Schema<'a> {
    pub node: Node<'a>,
    pub keywords: IndexMap<String, Keyword<'a>>,
    /// What `enum` and `const` leave.
    pub values: Option<Rc<Values<'a>>>,
}

impl<'a> Schema<'a> {
    pub fn text(&self, key: &str) -> Option<&'a str> {
        Some(self.keywords.get(key)?.text)
    }

    pub fn count(&self, key: &str) -> Option<f64> {
        self.text(key)?.parse().ok()
    }

    pub fn names(&self, key: &str) -> Vec<String> {
        self.text(key).map(strings).unwrap_or_default()
    }

    /// A server that names a discriminator refuses a value without it, even where each branch gives it a default.
    pub fn required(&self) -> Vec<String> {
        [self.names("required"), self.names("discriminator")].concat()
    }

    pub fn lone(&self, key: &str) -> Option<Node<'a>> {
        self.named(key, "")
    }

    pub fn named(&self, key: &str, name: &str) -> Option<Node<'a>> {
        self.keywords.get(key)?.schemas.get(name).copied()
    }

    pub fn all<'s>(&'s self, key: &str) -> impl Iterator<Item = (&'s str, Node<'a>)> + use<'s, 'a> {
        self.keywords.get(key).into_iter().flat_map(|keyword| &keyword.schemas).map(|(name, node)| (&**name, *node))
    }

    /// The schemas that apply to the same value as this one, whether always, sometimes or negated.
    pub fn in_place(&self) -> impl Iterator<Item = Node<'a>> {
        let keys = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"];
        keys.into_iter().chain(REFERENCES).flat_map(|key| self.all(key)).map(|(_, node)| node)
    }

    /// Whether no other schema applies to the same value through this one.
    pub fn stands_alone(&self) -> bool {
        self.in_place().next().is_none() && REFERENCES.iter().all(|key| self.text(key).is_none())
    }
}

/// A string, or the strings of an array.
pub fn strings(text: &str) -> Vec<String> {
    json::array(text).into_iter().chain([text]).filter_map(json::string).collect()
}

pub fn values<'a>(texts: impl IntoIterator<Item = &'a str>) -> Values<'a> {
    let token = |token: &str| Decimal::parse(token).map_or_else(|| token.to_owned(), |number| format!("{number:?}"));
    let key = |text| Json::leading(text).into_iter().flat_map(Json::tokens).map(token).collect();
    texts.into_iter().map(|text| (key(text), text)).collect()
}

pub struct Documents<'a> {
    texts: [&'a str; 2],
    drafts: [Draft; 2],
    dialect: Dialect,
    /// An `$id` below the root changes what the references within it mean.
    has_inner_ids: [bool; 2],
    differ_only_in_words: bool,
    reader: RefCell<Reader<'a>>,
    schemas: RefCell<FnvHashMap<Node<'a>, Rc<Schema<'a>>>>,
    sameness: RefCell<FnvHashMap<[Node<'a>; 2], bool>>,
    patterns: RefCell<FnvHashMap<String, Option<Validator>>>,
}

impl<'a> Documents<'a> {
    /// The texts are canonical JSON.
    pub fn new(texts: [&'a str; 2], drafts: [Draft; 2], dialect: Dialect) -> Self {
        let root_ids = |text| usize::from(json::Object::parse(text).string("$id").is_some());
        Self {
            texts,
            drafts,
            dialect,
            has_inner_ids: texts.map(|text| text.matches(r#""$id":""#).count() > root_ids(text)),
            differ_only_in_words: without_words(texts[0]).eq(without_words(texts[1])),
            reader: RefCell::default(),
            schemas: RefCell::default(),
            sameness: RefCell::default(),
            patterns: RefCell::default(),
        }
    }

    pub fn roots(&self) -> [Node<'a>; 2] {
        [0, 1].map(|document| Node { text: self.texts[document], document })
    }

    pub fn schema(&self, node: Node<'a>) -> Rc<Schema<'a>> {
        self.schemas.borrow_mut().entry(node).or_insert_with(|| Rc::new(self.read(node))).clone()
    }

    fn read(&self, node: Node<'a>) -> Schema<'a> {
        let (object, draft) = (json::Object::parse(node.text), self.drafts[node.document]);
        let is_only_reference = draft <= Draft::Draft7 && object.raw("$ref").is_some();
        let applies = |key: &str| if is_only_reference { key == "$ref" } else { first_draft_with(key) <= draft };
        let keyword = |(key, text): (&str, &'a str)| {
            let schemas: Vec<(String, &'a str)> = if HOLD_A_MAP.contains(&key) {
                json::Object::parse(text).members().map(|(name, text)| (name.into(), text)).collect()
            } else if HOLD_A_LIST.contains(&key) && text.starts_with('[') {
                json::array(text).into_iter().enumerate().map(|(at, text)| (at.to_string(), text)).collect()
            } else if REFERENCES.contains(&key) {
                let is_first = REFERENCES.into_iter().find(|key| object.raw(key).is_some()) == Some(key);
                self.target(node, text).filter(|_| is_first).map(|text| (String::new(), text)).into_iter().collect()
            } else {
                HOLD_A_SCHEMA.contains(&key).then(|| (String::new(), text)).into_iter().collect()
            };
            let schemas = schemas.into_iter().map(|(name, text)| (name, Node { text, ..node })).collect();
            (key.to_owned(), Keyword { text, schemas })
        };
        let keywords = self.dialect.keywords(&object).filter(|(key, _)| applies(key)).map(keyword).collect();
        let mut schema = Schema { node, keywords, values: None };
        let lists = [schema.text("enum").map(json::array), schema.text("const").map(|text| vec![text])];
        let common =
            |one: Values<'a>, other: Values<'a>| one.into_iter().filter(|(key, _)| other.contains_key(key)).collect();
        schema.values = lists.into_iter().flatten().map(values).reduce(common).map(Rc::new);
        schema
    }

    fn target(&self, node: Node<'a>, reference: &str) -> Option<&'a str> {
        let is_sure = !self.has_inner_ids[node.document] || !reference.starts_with("\"#");
        is_sure.then(|| self.reader.borrow_mut().follow(self.texts[node.document], node.text).0.get(1).copied())?
    }

    /// Whether two schemas have the same limits, keyword for keyword and through all references.
    pub fn are_same(&self, one: Node<'a>, other: Node<'a>) -> bool {
        let mut sameness = self.sameness.borrow_mut();
        if let Some(&known) = sameness.get(&[one, other]) {
            return known;
        }
        // Each pair that was reached, with the place in this list of the pair that led to it.
        let mut reached = IndexMap::from([([one, other], None)]);
        let (mut next, mut inner) = (0, Vec::new());
        while let Some((&pair, _)) = reached.get_index(next) {
            if !sameness.get(&pair).copied().unwrap_or_else(|| self.are_alike(pair, &mut inner)) {
                let path = std::iter::successors(Some(next), |&at| reached[at]);
                sameness.extend(path.filter_map(|at| Some((*reached.get_index(at)?.0, false))));
                return false;
            }
            for pair in inner.drain(..) {
                reached.entry(pair).or_insert(Some(next));
            }
            next += 1;
        }
        sameness.extend(reached.into_keys().map(|pair| (pair, true)));
        true
    }

    /// Adds the pairs of schemas within them to `inner`.
    fn are_alike(&self, pair: [Node<'a>; 2], inner: &mut Vec<[Node<'a>; 2]>) -> bool {
        if pair.iter().any(|node| !node.text.starts_with('{')) {
            return pair[0].text == pair[1].text;
        }
        let [one, other] = pair.map(|node| self.schema(node));
        let limits = |schema: &Schema<'_>| schema.keywords.keys().filter(|key| is_limit(key)).count();
        limits(&one) == limits(&other)
            && one.keywords.iter().filter(|(key, _)| is_limit(key)).all(|(key, own)| {
                let Some(twin) = other.keywords.get(key) else { return false };
                inner.extend(own.schemas.values().zip(twin.schemas.values()).map(|(own, twin)| [*own, *twin]));
                match (own.schemas.is_empty(), REFERENCES.contains(&key.as_str())) {
                    (true, true) => twin.schemas.is_empty() && self.lead_to_the_same(own.text, twin.text),
                    (true, false) => own.text == twin.text,
                    (false, _) => own.schemas.keys().eq(twin.schemas.keys()),
                }
            })
    }

    /// For two references that could not be followed.
    pub fn lead_to_the_same(&self, one: &str, other: &str) -> bool {
        let may_lie_within = self.has_inner_ids.contains(&true) || (one.starts_with("\"#") && !one.starts_with("\"#/"));
        one == other && (self.differ_only_in_words || !may_lie_within)
    }

    /// `None` for a pattern that the validator cannot read.
    pub fn matches(&self, pattern: &str, text: &str) -> Option<bool> {
        let compile = || jsonschema::options().offline().build(&serde_json::json!({ "pattern": pattern })).ok();
        let mut patterns = self.patterns.borrow_mut();
        Some(patterns.entry(pattern.into()).or_insert_with(compile).as_ref()?.is_valid(&text.into()))
    }
}

fn first_draft_with(key: &str) -> Draft {
    match key {
        "const" | "contains" | "propertyNames" => Draft::Draft6,
        "if" | "then" | "else" => Draft::Draft7,
        "dependentRequired" | "dependentSchemas" | "minContains" | "maxContains" | "$recursiveRef" => {
            Draft::Draft201909
        }
        "unevaluatedItems" | "unevaluatedProperties" => Draft::Draft201909,
        "prefixItems" | "$dynamicRef" => Draft::Draft202012,
        _ => Draft::Draft4,
    }
}

/// The tokens of a document, but for the texts of its titles and descriptions.
fn without_words(text: &str) -> impl Iterator<Item = &str> {
    let mut before = ["", ""];
    Json::leading(text).into_iter().flat_map(Json::tokens).filter(move |token| {
        let is_words = matches!(before, ["\"title\"" | "\"description\"", ":"]) && token.starts_with('"');
        before = [before[1], *token];
        !is_words
    })
}
