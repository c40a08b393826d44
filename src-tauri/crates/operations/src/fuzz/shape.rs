//! A schema read as the forms that a value may take, with references and combinators worked out.

use std::cell::Cell;

use serde_json::{Map, Value};

const MOST_FORMS: usize = 12;
const MOST_LINKS: usize = 12;
/// Bounds the work on a schema that branches or refers to itself without end.
const MOST_VISITS: usize = 50_000;

pub struct Shapes<'a> {
    root: &'a Value,
    visits_left: Cell<usize>,
}

/// One form, such as one branch of an `anyOf`. All of its subschemas hold at once.
#[derive(Clone, Default)]
pub struct Form<'a> {
    layers: Vec<&'a Map<String, Value>>,
    declared_type: Option<&'a str>,
}

impl<'a> Shapes<'a> {
    pub fn new(root: &'a Value) -> Self {
        Self { root, visits_left: Cell::new(MOST_VISITS) }
    }

    /// Those that are not null come first. There is none once the work allowed is used up.
    pub fn forms(&self, schema: &'a Value) -> Vec<Form<'a>> {
        let mut forms = self.narrow(Form::default(), schema, MOST_LINKS);
        forms.sort_by_key(|form| form.kind() == "null");
        forms
    }

    /// Counts work that is no visit, such as writing a long text, as so many.
    pub fn spend(&self, visits: usize) {
        self.visits_left.set(self.visits_left.get().saturating_sub(visits));
    }

    pub fn is_spent(&self) -> bool {
        self.visits_left.get() == 0
    }

    fn narrow(&self, mut form: Form<'a>, schema: &'a Value, links_left: usize) -> Vec<Form<'a>> {
        let Some(visits_left) = self.visits_left.get().checked_sub(1) else { return Vec::new() };
        self.visits_left.set(visits_left);
        let Some(layer) = schema.as_object().filter(|_| links_left > 0) else { return vec![form] };
        form.layers.push(layer);
        let mut forms = match layer.get("type") {
            Some(Value::Array(types)) => types
                .iter()
                .take(MOST_FORMS)
                .map(|name| Form { declared_type: name.as_str(), ..form.clone() })
                .collect(),
            name => vec![Form { declared_type: name.and_then(Value::as_str).or(form.declared_type), ..form }],
        };
        let list = |key: &str| layer.get(key).and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        let target = layer.get("$ref").and_then(|reference| self.root.pointer(reference.as_str()?.strip_prefix('#')?));
        let required = target.into_iter().chain(list("allOf")).map(std::slice::from_ref);
        for choices in required.chain([list("anyOf"), list("oneOf")]).filter(|choices| !choices.is_empty()) {
            let pairs = forms.iter().flat_map(|form| choices.iter().map(move |choice| (form, choice)));
            let narrowed = pairs.flat_map(|(form, choice)| self.narrow(form.clone(), choice, links_left - 1));
            forms = narrowed.take(MOST_FORMS).collect();
        }
        forms
    }
}

impl<'a> Form<'a> {
    pub fn get(&self, key: &str) -> Option<&'a Value> {
        self.layers.iter().find_map(|layer| layer.get(key))
    }

    pub fn list(&self, key: &str) -> &'a [Value] {
        self.get(key).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    pub fn size(&self, key: &str) -> Option<usize> {
        self.get(key)?.as_f64().map(|size| size as usize)
    }

    /// The type that it declares, or that its keywords suggest.
    pub fn kind(&self) -> &'a str {
        let signs = [("properties", "object"), ("items", "array"), ("minimum", "number"), ("maximum", "number")];
        let suggested = signs.into_iter().find(|(key, _)| self.get(key).is_some());
        self.declared_type.or(suggested.map(|(_, kind)| kind)).unwrap_or("string")
    }

    /// The only values that it allows, if it lists them.
    pub fn members(&self) -> &'a [Value] {
        self.get("const").map_or_else(|| self.list("enum"), std::slice::from_ref)
    }

    /// With a schema that allows anything for a name that is only required.
    pub fn properties(&self) -> Vec<Property<'a>> {
        let required = self.layers.iter().filter_map(|layer| layer.get("required")?.as_array()).flatten();
        let required: indexmap::IndexSet<_> = required.filter_map(Value::as_str).collect();
        let declared = self.layers.iter().filter_map(|layer| layer.get("properties")?.as_object()).flatten();
        let mut schemas: indexmap::IndexMap<_, _> = declared.map(|(name, schema)| (name.as_str(), schema)).collect();
        for name in &required {
            schemas.entry(name).or_insert(&Value::Null);
        }
        schemas
            .into_iter()
            .map(|(name, schema)| Property { name, schema, is_required: required.contains(name) })
            .collect()
    }

    pub fn item(&self, index: usize) -> &'a Value {
        let listed = self.list("prefixItems").get(index).or(self.list("items").get(index));
        listed.or(self.get("items").filter(|items| items.is_object())).unwrap_or(&Value::Null)
    }

    /// The least and the greatest number that it allows, or numbers just inside a bound that is excluded.
    pub fn bounds(&self) -> (Option<f64>, Option<f64>) {
        let (number, step) = (|key| self.get(key)?.as_f64(), if self.kind() == "integer" { 1.0 } else { 0.001 });
        (
            number("minimum").or(number("exclusiveMinimum").map(|bound| bound + step)),
            number("maximum").or(number("exclusiveMaximum").map(|bound| bound - step)),
        )
    }
}

pub struct Property<'a> {
    pub name: &'a str,
    pub schema: &'a Value,
    pub is_required: bool,
}

/// A whole number is written without a fraction, which some servers would take for a float.
pub fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 9e18 { (value as i64).into() } else { value.into() }
}
