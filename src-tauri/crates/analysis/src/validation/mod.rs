//! Checking a value against a JSON Schema, in bounded time and memory. No reference is ever fetched.
//!
//! Whether a value fits is asked first, which is quick. Where it does not is asked after that, since the full list of
//! reasons can grow exponentially with the depth of a union.

mod metered;
mod mismatch;
mod narrowing;

use std::borrow::Cow;
use std::sync::LazyLock;

use jsonschema::json::JsonText;
use jsonschema::{Draft, ValidationError, ValidationOptions, Validator};
use merak_wire::Json;
use merak_wire::text::clip;
use regex::{Captures, Regex};
use serde_json::Value;

pub use self::metered::is_within_a_check;
use self::metered::{Allowance, Metered, MeteredNode};
use self::mismatch::Explanation;
pub use self::mismatch::{Mismatch, PathStep, path_text, sentence};

/// Each takes 32 bytes while it is checked, and an object or an array twice that.
const MOST_PARTS_OF_A_VALUE: usize = 4_000_000;
/// A chain of references takes stack for each link.
const MOST_REFERENCES: usize = 20_000;
/// Subschemas times levels of the value. Up to this, any thread's stack will do.
const SHALLOW_RECURSION: usize = 400;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Validity {
    Valid,
    /// The first places at which the value breaks the schema. There is at least one.
    Invalid(Vec<Mismatch>),
    /// Why it cannot be told, as a clause: "the value has more than 4000000 keys and values".
    NotChecked(String),
}

pub struct Schema {
    /// Or why it cannot be used.
    compiled: Result<Compiled, String>,
}

struct Compiled {
    document: Value,
    settings: Settings,
    validator: Validator<Metered>,
    bytes: usize,
    /// How many subschemas one level of a value can lead through.
    longest_chain: usize,
}

#[derive(Clone, Copy)]
struct Settings {
    draft: Draft,
    checks_formats: bool,
}

impl Settings {
    fn options<'a>(self) -> ValidationOptions<'a, std::sync::Arc<dyn jsonschema::Retrieve>, Metered> {
        jsonschema::options_for().offline().with_draft(self.draft).should_validate_formats(self.checks_formats)
    }
}

/// The dialect that a schema names, if it is one of the published ones.
pub fn dialect(schema: Json<'_>) -> Option<Draft> {
    let named = schema.get("$schema")?.string()?;
    let drafts = [
        ("draft-04", Draft::Draft4),
        ("draft-06", Draft::Draft6),
        ("draft-07", Draft::Draft7),
        ("2019-09", Draft::Draft201909),
        ("2020-12", Draft::Draft202012),
    ];
    drafts.into_iter().find(|(name, _)| named.contains(name)).map(|(_, draft)| draft)
}

impl Schema {
    /// As the specification reads a schema, in which `format` is only a hint.
    pub fn compile(schema: Json<'_>) -> Self {
        Self { compiled: Compiled::new(schema, false) }
    }

    /// Holds strings to their `format` too, as a form should.
    pub fn compile_with_formats(schema: Json<'_>) -> Self {
        Self { compiled: Compiled::new(schema, true) }
    }

    /// A masked secret is not what travelled, so it is never a mismatch.
    pub fn validate(&self, value: Json<'_>) -> Validity {
        let checked = self.compiled.as_ref().map_err(Clone::clone).and_then(|compiled| compiled.validate(value));
        checked.unwrap_or_else(Validity::NotChecked)
    }
}

impl Drop for Schema {
    fn drop(&mut self) {
        if let Ok(compiled) = std::mem::replace(&mut self.compiled, Err(String::new())) {
            let _ = metered::with_stack(compiled.longest_chain > SHALLOW_RECURSION, || drop(compiled));
        }
    }
}

impl Compiled {
    fn new(schema: Json<'_>, checks_formats: bool) -> Result<Self, String> {
        let text = schema.text();
        let references = text.matches("$ref\"").count() + text.matches("Ref\"").count();
        if references > MOST_REFERENCES {
            return Err(format!("the schema has more than {MOST_REFERENCES} references"));
        }
        let longest_chain = if references == 0 { 0 } else { text.matches('{').count() };
        let unusable = |why: String| format!("the schema cannot be used: {}", clip(&why, 200));
        let document: Value =
            serde_json::from_str(&without_half_pairs(text)).map_err(|error| unusable(error.to_string()))?;
        let build = |draft| {
            let settings = Settings { draft, checks_formats };
            let built = settings.options().build(&document);
            built.map(|validator| (settings, validator)).map_err(|error| unusable(error.to_string()))
        };
        let (settings, validator) =
            metered::with_stack(longest_chain > SHALLOW_RECURSION, || match dialect(schema) {
                Some(draft) => build(draft),
                None => build(Draft::Draft202012).or_else(|error| build(Draft::Draft7).map_err(|_| error)),
            })??;
        Ok(Self { document, settings, validator, bytes: text.len(), longest_chain })
    }

    fn validate(&self, value: Json<'_>) -> Result<Validity, String> {
        let levels = measure(value)?;
        let text = without_half_pairs(value.text());
        let parsed = JsonText::parse(text.as_bytes()).map_err(|error| format!("the value cannot be read: {error}"))?;
        let (root, allowance) = (parsed.root(), Allowance::new(text.len(), self.bytes));
        metered::with_stack(self.longest_chain * (levels + 1) > SHALLOW_RECURSION, || {
            let root = MeteredNode(root);
            if allowance.run(|| self.validator.is_valid(root))? {
                return Ok(Validity::Valid);
            }
            let explanation =
                explain(&self.validator, root, allowance).unwrap_or_else(|| narrowing::explain(self, root, allowance));
            explanation.into_validity()
        })?
    }
}

/// Why a value does not fit, unless even the first reason is too much work.
fn explain(validator: &Validator<Metered>, value: MeteredNode<'_>, allowance: Allowance) -> Option<Explanation> {
    let of_errors = |errors: &[ValidationError<'_>], are_all| Explanation::of_errors(errors, value.0, are_all);
    let all = allowance.run(|| validator.iter_errors(value).collect::<Vec<_>>()).map(|errors| of_errors(&errors, true));
    all.or_else(|_| allowance.run(|| validator.validate(value).err()).map(|first| of_errors(first.as_slice(), false)))
        .ok()
}

/// How deep a value is, unless it has too many parts.
fn measure(value: Json<'_>) -> Result<usize, String> {
    let (mut parts, mut level, mut deepest) = (0, 0, 0);
    for token in value.tokens() {
        match token {
            "{" | "[" => (parts, level) = (parts + 1, level + 1),
            "}" | "]" => level -= 1,
            "," | ":" => {}
            _ => parts += 1,
        }
        deepest = deepest.max(level);
        if parts > MOST_PARTS_OF_A_VALUE {
            return Err(format!("the value has more than {MOST_PARTS_OF_A_VALUE} keys and values"));
        }
    }
    Ok(deepest)
}

/// Half a surrogate pair is JSON, and no Rust string can hold it. Another character of that length stands in.
fn without_half_pairs(text: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F]..)").expect("the pattern is valid")
    });
    let may_hold_half = text.contains("\\ud") || text.contains("\\uD");
    if !may_hold_half || ESCAPE.captures_iter(text).all(|escape| escape.get(1).is_none()) {
        return Cow::Borrowed(text);
    }
    ESCAPE.replace_all(text, |escape: &Captures<'_>| escape.get(1).map_or(&escape[0], |_| "\\ufffd").to_owned())
}
