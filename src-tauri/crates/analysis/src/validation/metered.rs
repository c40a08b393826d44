//! A value that counts each look that the validator takes at it, and stops the validator when its allowance is spent.
//!
//! The library has no limit of its own and no way to be interrupted, so the stop unwinds through it. It holds no lock
//! and changes nothing that outlives a check.

use std::borrow::Cow;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

use jsonschema::JsonType;
use jsonschema::json::{Array, Json, JsonText, JsonTextNode, Node, NodeIdentity, Object};
use merak_wire::mask::markers;
use merak_wire::text::clip;
use serde_json::{Number, Value};

const STEPS: u64 = 10_000_000;
const STEPS_A_BYTE: u64 = 20;
/// A pattern's matching is not counted in steps.
const TIME: Duration = Duration::from_secs(5);
const TIME_A_BYTE: Duration = Duration::from_micros(1);
/// A reason may hold a copy of part of the schema.
const BYTES_OF_REASONS: usize = 4 << 20;
const FEWEST_REASONS: usize = 200;
const MOST_REASONS: usize = 4000;
const DEEP_STACK_BYTES: usize = 128 << 20;
/// The rest is for a chain of references that is followed without a look at the value.
const USABLE_STACK_BYTES: usize = DEEP_STACK_BYTES / 2;

/// What one question to the validator may take.
#[derive(Clone, Copy)]
pub struct Allowance {
    steps: u64,
    reasons: usize,
    time: Duration,
    /// For all the questions about one value together.
    deadline: Instant,
}

/// The payload that unwinds a check.
enum Spent {
    Steps,
    Time,
    Reasons,
    Stack,
}

thread_local! {
    static STEPS_LEFT: Cell<u64> = const { Cell::new(u64::MAX) };
    static REASONS_LEFT: Cell<usize> = const { Cell::new(usize::MAX) };
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
    static STACK_START: Cell<Option<usize>> = const { Cell::new(None) };
}

impl Allowance {
    pub fn new(value_bytes: usize, schema_bytes: usize) -> Self {
        let time = TIME + TIME_A_BYTE * u32::try_from(value_bytes).unwrap_or(u32::MAX);
        Self {
            steps: STEPS + STEPS_A_BYTE * value_bytes as u64,
            reasons: (BYTES_OF_REASONS / schema_bytes.max(1)).clamp(FEWEST_REASONS, MOST_REASONS),
            time,
            deadline: Instant::now() + time,
        }
    }

    /// The error names the limit that `ask` ran into.
    pub fn run<T>(self, ask: impl FnOnce() -> T) -> Result<T, String> {
        // A run within another has its own allowance, and leaves the other's as it was.
        let outer = (
            STEPS_LEFT.replace(self.steps),
            REASONS_LEFT.replace(self.reasons),
            DEADLINE.replace(Some(self.deadline)),
            STACK_START.replace(Some(stack_position())),
        );
        let answer = catch_unwind(AssertUnwindSafe(ask));
        STEPS_LEFT.set(outer.0);
        REASONS_LEFT.set(outer.1);
        DEADLINE.set(outer.2);
        STACK_START.set(outer.3);
        answer.map_err(|payload| match payload.downcast_ref() {
            Some(Spent::Steps) => format!("the check takes more than {} steps", self.steps),
            Some(Spent::Time) => format!("the check takes more than {} seconds", self.time.as_secs()),
            Some(Spent::Reasons) => format!("there are more than {} reasons", self.reasons),
            Some(Spent::Stack) => "the schema's references nest too deeply".into(),
            None => "the validator failed on this schema".into(),
        })
    }
}

/// Whether a panic on this thread would only end a check, whose verdict then says so. The library panics where a pattern
/// backtracks too far, since it looks for the place in the sample that `to_value` has given it.
pub fn is_within_a_check() -> bool {
    DEADLINE.get().is_some()
}

/// Runs `work`, on a thread with a large stack if it may recurse deeply.
pub fn with_stack<T: Send>(is_deep: bool, work: impl FnOnce() -> T + Send) -> Result<T, String> {
    if !is_deep {
        return Ok(work());
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(DEEP_STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| format!("no thread could be started for the check: {error}"))?;
        thread.join().map_err(|_| "the validator failed on this schema".into())
    })
}

fn stack_position() -> usize {
    let local = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&local)).addr()
}

/// Unlike a panic, this prints nothing.
fn stop(spent: Spent) -> ! {
    resume_unwind(Box::new(spent))
}

fn spend(steps: usize) {
    let Some(left) = STEPS_LEFT.get().checked_sub(steps as u64) else { stop(Spent::Steps) };
    STEPS_LEFT.set(left);
    if left.is_multiple_of(4096) {
        mind_the_time();
    }
}

fn mind_the_time() {
    if DEADLINE.get().is_some_and(|deadline| Instant::now() > deadline) {
        stop(Spent::Time);
    }
}

pub struct Metered;

#[derive(Clone, Copy)]
pub struct MeteredNode<'a>(pub JsonTextNode<'a>);

pub struct MeteredObject<'a>(TextObject<'a>);
pub struct MeteredArray<'a>(TextArray<'a>);

type TextObject<'a> = <JsonTextNode<'a> as Node<'a, JsonText>>::Object;
type TextArray<'a> = <JsonTextNode<'a> as Node<'a, JsonText>>::Array;
type Member<'a, Value> = (Cow<'a, str>, Value);

impl Json for Metered {
    type Node<'a> = MeteredNode<'a>;
    type PreparedKey = String;
    type StringBuffer = <JsonText as Json>::StringBuffer;
    const KEYS_PER_LOOKUP: usize = JsonText::KEYS_PER_LOOKUP;
    const MEMBERS_PER_PROPERTY: usize = JsonText::MEMBERS_PER_PROPERTY;
    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> String {
        key.into()
    }

    fn with_string_node<T>(
        buffer: &mut Self::StringBuffer,
        string: &str,
        read: impl FnOnce(MeteredNode<'_>) -> T,
    ) -> T {
        JsonText::with_string_node(buffer, string, |node| read(MeteredNode(node)))
    }
}

impl<'a> MeteredNode<'a> {
    fn look(&self) -> JsonTextNode<'a> {
        spend(1);
        self.0
    }
}

impl<'a> Node<'a, Metered> for MeteredNode<'a> {
    type Object = MeteredObject<'a>;
    type Array = MeteredArray<'a>;
    type Number = Number;

    fn as_object(&self) -> Option<MeteredObject<'a>> {
        self.look().as_object().map(MeteredObject)
    }

    fn as_array(&self) -> Option<MeteredArray<'a>> {
        self.look().as_array().map(MeteredArray)
    }

    fn as_string(&self) -> Option<Cow<'a, str>> {
        mind_the_time();
        self.look().as_string()
    }

    fn as_number(&self) -> Option<Number> {
        self.look().as_number()
    }

    fn as_boolean(&self) -> Option<bool> {
        self.look().as_boolean()
    }

    fn is_null(&self) -> bool {
        self.look().is_null()
    }

    fn is_number(&self) -> bool {
        self.look().is_number()
    }

    fn json_type(&self) -> JsonType {
        self.look().json_type()
    }

    fn equals_value(&self, expected: &Value) -> bool {
        self.look().equals_value(expected)
    }

    /// The validator asks this for each reason that it gives, and keeps a copy. So it gets no more than a sample.
    fn to_value(&self) -> Cow<'a, Value> {
        let Some(left) = REASONS_LEFT.get().checked_sub(1) else { stop(Spent::Reasons) };
        REASONS_LEFT.set(left);
        Cow::Owned(match (self.0.json_type(), self.0.as_string()) {
            (JsonType::Object, _) => Value::Object(serde_json::Map::new()),
            (JsonType::Array, _) => Value::Array(Vec::new()),
            (_, Some(text)) if !markers(&text).is_empty() => MASKED_SAMPLE.into(),
            (_, Some(text)) => clip(&text, 100).into(),
            _ => self.0.to_value().into_owned(),
        })
    }

    /// The validator asks this wherever it may recurse.
    fn identity(&self) -> Option<NodeIdentity> {
        if STACK_START.get().is_some_and(|start| start.abs_diff(stack_position()) > USABLE_STACK_BYTES) {
            stop(Spent::Stack);
        }
        self.look().identity()
    }
}

/// What a reason holds of a string with a masked secret in it.
pub const MASKED_SAMPLE: &str = "[masked:SECRET]";

impl<'a> Object<'a, Metered> for MeteredObject<'a> {
    type Node = MeteredNode<'a>;
    type MemberName = Cow<'a, str>;
    type MembersIter = std::iter::Map<
        <TextObject<'a> as Object<'a, JsonText>>::MembersIter,
        fn(Member<'a, JsonTextNode<'a>>) -> Member<'a, MeteredNode<'a>>,
    >;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn get(&self, key: &String) -> Option<MeteredNode<'a>> {
        // It passes over the members, each of which takes a fraction of a step.
        spend(1 + self.0.len() / 16);
        self.0.get(key).map(MeteredNode)
    }

    fn members(&self) -> Self::MembersIter {
        self.0.members().map(|(name, value)| {
            // The name may be matched against a pattern next.
            mind_the_time();
            (name, MeteredNode(MeteredNode(value).look()))
        })
    }
}

impl<'a> Array<'a, Metered> for MeteredArray<'a> {
    type Node = MeteredNode<'a>;
    type ElementsIter =
        std::iter::Map<<TextArray<'a> as Array<'a, JsonText>>::ElementsIter, fn(JsonTextNode<'a>) -> MeteredNode<'a>>;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn elements(&self) -> Self::ElementsIter {
        self.0.elements().map(|element| MeteredNode(MeteredNode(element).look()))
    }

    fn is_unique(&self) -> bool {
        spend(self.0.len());
        self.0.is_unique()
    }
}
