//! The cases for one tool: each is its plainest arguments with one value changed.

use std::collections::VecDeque;

use fastrand::Rng;
use serde_json::{Value, json};

use super::seen::SeenValues;
use super::shape::{Form, Shapes, number};
use super::typical::{MOST_CHARACTERS, MOST_ITEMS, Spot, Typical, asks_for_a_wait, holds_a_wait};

const DEEPEST_PLACE: usize = 4;
const MOST_PLACES: usize = 300;
const MOST_MEMBERS: usize = 20;
const MOST_EXAMPLES: usize = 3;
const LONG_TEXT: usize = 10_000;
const LONG_LIST: usize = 100;
/// The first that a 32-bit integer cannot hold, and the first that a JavaScript number cannot.
const LARGE_INTEGERS: [i64; 2] = [1 << 31, (1 << 53) + 1];
const UNICODE: &str = "Ünïcödé 北斗 שלום 🙂";

pub struct Cases {
    /// Only what is required.
    pub plain: Value,
    /// With what is optional too.
    pub full: Value,
    /// One for each place in turn, so that a small budget still reaches all places.
    pub changes: Vec<Change>,
    /// The schema is so large that some of its places have no changes.
    pub is_partial: bool,
}

#[derive(Clone)]
pub struct Change {
    /// A JSON pointer.
    pub place: String,
    /// Changes of one kind at one place tend to fare alike.
    pub kind: &'static str,
    /// Without one, the key is left out.
    pub value: Option<Value>,
    /// For a place within a later branch of a union: where that branch stands, and its value, the outermost first.
    branches: Vec<(String, Value)>,
}

type Variants = Vec<(&'static str, Value)>;

impl Cases {
    pub fn new(schema: &Value, seen: &SeenValues, rng: &mut Rng) -> Self {
        let shapes = Shapes::new(schema);
        let arguments = |fills_optional| {
            let value = Typical { shapes: &shapes, seen, fills_optional }.of(schema, Spot::default());
            if value.is_object() { value } else { json!({}) }
        };
        let (plain, full) = (arguments(false), arguments(true));
        let typical = Typical { shapes: &shapes, seen, fills_optional: false };
        let mut finder =
            ChangeFinder { typical, rng, by_place: Vec::new(), branches: Vec::new(), waiting: VecDeque::new() };
        finder.visit(schema, &full, "", Spot::default());
        // A wide union comes last, or it would use up the budget of the other arguments.
        let first_places = finder.by_place.len();
        finder.visit_later_branches();
        let is_partial = shapes.is_spent() || finder.by_place.len() == MOST_PLACES;
        let of_later_branches = finder.by_place.split_off(first_places);
        let changes = [finder.by_place, of_later_branches].into_iter().flat_map(|places| in_turn(places, rng));
        Self { changes: changes.collect(), plain, full, is_partial }
    }

    pub fn with(&self, changes: &[&Change]) -> Value {
        let mut arguments = self.plain.clone();
        let steps = changes.iter().flat_map(|change| {
            let branches = change.branches.iter().map(|(place, value)| (place, Some(value)));
            branches.chain([(&change.place, change.value.as_ref())])
        });
        for (place, value) in steps {
            // What leads to an optional place is taken from the full arguments.
            let ends = place.match_indices('/').skip(1).map(|(end, _)| end);
            for above in ends.map(|end| &place[..end]) {
                if arguments.pointer(above).is_none() {
                    put(&mut arguments, above, self.full.pointer(above).cloned());
                }
            }
            put(&mut arguments, place, value.cloned());
        }
        arguments
    }
}

fn in_turn(by_place: Vec<Vec<Change>>, rng: &mut Rng) -> Vec<Change> {
    let mut by_place: Vec<_> = by_place.into_iter().map(Vec::into_iter).collect();
    rng.shuffle(&mut by_place);
    let rounds = std::iter::from_fn(|| {
        Some(by_place.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>()).filter(|round| !round.is_empty())
    });
    rounds.flatten().collect()
}

/// Sets or removes the value at a JSON pointer, if what holds it is there.
pub fn put(whole: &mut Value, place: &str, value: Option<Value>) {
    let Some((above, step)) = place.rsplit_once('/') else {
        return *whole = value.unwrap_or_else(|| json!({}));
    };
    let key = step.replace("~1", "/").replace("~0", "~");
    match (whole.pointer_mut(above), step.parse::<usize>(), value) {
        (Some(Value::Object(object)), _, Some(value)) => _ = object.insert(key, value),
        (Some(Value::Object(object)), _, None) => _ = object.shift_remove(&key),
        (Some(Value::Array(items)), Ok(index), Some(value)) if index < items.len() => items[index] = value,
        (Some(Value::Array(items)), Ok(index), None) if index < items.len() => _ = items.remove(index),
        _ => {}
    }
}

pub fn place_below(place: &str, key: &str) -> String {
    format!("{place}/{}", key.replace('~', "~0").replace('/', "~1"))
}

struct ChangeFinder<'a, 'r> {
    typical: Typical<'a>,
    rng: &'r mut Rng,
    by_place: Vec<Vec<Change>>,
    /// Those that lead to the place being visited.
    branches: Vec<(String, Value)>,
    waiting: VecDeque<LaterBranch<'a>>,
}

struct LaterBranch<'a> {
    form: Form<'a>,
    place: String,
    spot: Spot<'a>,
    outer_branches: Vec<(String, Value)>,
}

impl<'a> ChangeFinder<'a, '_> {
    fn visit(&mut self, schema: &'a Value, value: &Value, place: &str, spot: Spot<'a>) {
        if self.by_place.len() == MOST_PLACES || spot.depth > DEEPEST_PLACE {
            return;
        }
        let forms = self.typical.shapes.forms(schema);
        let mut variants: Variants = forms.iter().flat_map(|form| self.variants(form, spot)).collect();
        let is_wait = forms.iter().any(|form| asks_for_a_wait(spot.name, form));
        match spot.depth {
            0 => variants.retain(|(_, value)| value.is_object()),
            _ if is_wait => variants.retain(|(_, value)| value.as_f64().is_none_or(|wait| wait <= 0.0)),
            _ => variants.insert(0, ("null", Value::Null)),
        }
        let missing = (spot.depth > 0 && !is_wait).then_some(("missing", None));
        let changes = missing.into_iter().chain(variants.into_iter().map(|(kind, value)| (kind, Some(value))));
        let change = |(kind, value)| Change { place: place.into(), kind, value, branches: self.branches.clone() };
        self.by_place.push(changes.map(change).collect());

        let mut forms = forms.into_iter();
        let Some(first) = forms.next() else { return };
        self.visit_within(&first, value, place, spot);
        let later = |form| LaterBranch { form, place: place.into(), spot, outer_branches: self.branches.clone() };
        self.waiting.extend(forms.filter(|form| matches!(form.kind(), "object" | "array")).map(later));
    }

    fn visit_later_branches(&mut self) {
        while self.by_place.len() < MOST_PLACES
            && let Some(LaterBranch { form, place, spot, outer_branches }) = self.waiting.pop_front()
        {
            let value = Typical { fills_optional: true, ..self.typical }.of_form(&form, spot);
            self.branches = outer_branches;
            self.branches.push((place.clone(), value.clone()));
            self.visit_within(&form, &value, &place, spot);
        }
    }

    fn visit_within(&mut self, form: &Form<'a>, value: &Value, place: &str, spot: Spot<'a>) {
        let below = Spot { depth: spot.depth + 1, ..spot };
        for property in form.properties() {
            if let Some(child) = value.get(property.name) {
                self.visit(
                    property.schema,
                    child,
                    &place_below(place, property.name),
                    Spot { name: property.name, ..below },
                );
            }
        }
        if let Some(item) = value.get(0) {
            self.visit(form.item(0), item, &place_below(place, "0"), below);
        }
    }

    fn variants(&mut self, form: &Form<'a>, spot: Spot<'a>) -> Variants {
        let ordinary = self.typical.of_form(form, spot);
        let mut variants = match form.kind() {
            _ if !form.members().is_empty() => members(form.members()),
            "object" => objects(&ordinary, spot),
            "array" => self.arrays(form, &ordinary, spot),
            "integer" | "number" => self.numbers(form),
            "boolean" => vec![("true", true.into())],
            "null" => Vec::new(),
            _ => self.strings(form),
        };
        variants.extend(
            self.typical
                .seen
                .named(spot.name)
                .iter()
                .chain(self.typical.seen.any_id_for(spot.name))
                .map(|value| ("seen", value.clone())),
        );
        let examples = form.list("examples").iter().filter(|example| !holds_a_wait(example));
        variants.extend(examples.take(MOST_EXAMPLES).map(|value| ("example", value.clone())));
        let mistaken = if ordinary.is_string() { json!(42) } else { ordinary.to_string().into() };
        variants.splice(0..0, [("ordinary", ordinary), ("wrong type", mistaken)]);
        variants
    }

    fn strings(&mut self, form: &Form<'_>) -> Variants {
        let of_length = |length: usize| Value::from("a".repeat(length.min(MOST_CHARACTERS)));
        let (least, most) = (form.size("minLength"), form.size("maxLength"));
        let cut = |text: &str| Value::from(text.chars().take(most.unwrap_or(usize::MAX)).collect::<String>());
        let word: String = (0..self.rng.usize(1..20)).map(|_| self.rng.alphanumeric()).collect();
        let mut variants = vec![
            ("empty", json!("")),
            ("long", of_length(most.unwrap_or(LONG_TEXT))),
            ("Unicode", cut(UNICODE)),
            ("Unicode", cut("🙂")),
            ("blank", json!(" ")),
            ("prose", cut("It's \"tomorrow\" (50% sure),\nor later?")),
            ("digits", json!("007")),
            ("random", cut(&word)),
            ("wrong type", json!(["example"])),
        ];
        variants.extend(most.map(|most| ("long", of_length(most.saturating_add(1)))));
        variants.extend(
            least
                .into_iter()
                .flat_map(|least| [least, least.saturating_sub(1)])
                .map(|length| ("short", of_length(length))),
        );
        variants
    }

    fn numbers(&mut self, form: &Form<'_>) -> Variants {
        let (least, most) = form.bounds();
        let mut variants = vec![("zero", json!(0)), ("negative", json!(-1))];
        variants.extend(least.into_iter().flat_map(|least| [least, least - 1.0]).map(|value| ("least", number(value))));
        variants.extend(most.into_iter().flat_map(|most| [most, most + 1.0]).map(|value| ("large", number(value))));
        let excluded = ["exclusiveMinimum", "exclusiveMaximum"].into_iter().filter_map(|key| form.get(key));
        variants.extend(excluded.filter(|bound| bound.is_number()).map(|bound| ("excluded", bound.clone())));
        variants.extend(LARGE_INTEGERS.map(|large| ("large", large.into())));
        variants.extend([
            ("fraction", json!(0.5)),
            ("wrong type", json!("many")),
            ("very negative", json!(-LARGE_INTEGERS[1])),
        ]);
        let (from, to) = (least.unwrap_or(2.0).max(-1000.0), most.unwrap_or(1000.0).min(1000.0));
        variants.push(("random", number((from + self.rng.f64() * (to - from)).round())));
        variants
    }

    fn arrays(&self, form: &Form<'a>, ordinary: &Value, spot: Spot<'a>) -> Variants {
        let of_length = |length| self.typical.array(form, spot, length);
        let most = form.size("maxItems").filter(|most| *most < MOST_ITEMS);
        let mut variants = vec![("empty", json!([])), ("long", of_length(most.unwrap_or(LONG_LIST)))];
        if let Some(item) = ordinary.get(0) {
            variants.extend([("wrong type", item.clone()), ("repeated", json!([item, item]))]);
        }
        variants.extend(most.map(|most| ("long", of_length(most + 1))));
        variants.extend(form.size("minItems").map(|least| ("short", of_length(least.saturating_sub(1)))));
        variants
    }
}

fn members(members: &[Value]) -> Variants {
    let mut variants = match &members[0] {
        Value::String(first) => {
            vec![("unknown", json!("unknown-choice")), ("unknown", first.to_uppercase().into()), ("empty", json!(""))]
        }
        _ => vec![("unknown", json!(-12_345))],
    };
    variants.extend(members.iter().take(MOST_MEMBERS).map(|member| ("member", member.clone())));
    variants
}

fn objects(ordinary: &Value, spot: Spot<'_>) -> Variants {
    let mut with_more = ordinary.clone();
    put(&mut with_more, "/unknown_key", Some(json!("example")));
    // Empty arguments would drop the short wait, and each of their keys is left out in its own case anyway.
    let empty = (spot.depth > 0).then(|| ("empty", json!({})));
    empty.into_iter().chain([("unknown key", with_more), ("wrong type", json!([ordinary]))]).collect()
}
