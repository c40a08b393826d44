//! The validator's reasons, as places in the value and words for people.

use std::collections::HashSet;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::json::{Array, JsonTextNode, Node, Object};
use merak_wire::text::clip;
use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use super::Validity;
use super::metered::MASKED_SAMPLE;

/// As many again are kept of keywords that have not failed yet, so that one fault in every row hides no other.
const MOST_MISMATCHES: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mismatch {
    /// Keys and indexes from the root.
    pub path: Vec<PathStep>,
    /// Names the value: `"x" is not of type "integer"`.
    pub sentence: String,
    /// For showing beside the value, or beside each of `properties`: "Less than 3".
    pub remark: String,
    /// The properties of the value that are missing or not allowed, where that is what is wrong.
    pub properties: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(untagged)]
pub enum PathStep {
    Key(String),
    Index(usize),
}

/// `root.rows[3].id`.
pub fn path_text(root: &str, path: &[PathStep]) -> String {
    let step = |step: &PathStep| match step {
        PathStep::Key(key) => format!(".{}", clip(key, 60)),
        PathStep::Index(index) => format!("[{index}]"),
    };
    std::iter::once(root.into()).chain(path.iter().map(step)).collect()
}

/// What has been found out about a value that the validator refuses.
#[derive(Default)]
pub struct Explanation {
    pub mismatches: Vec<Mismatch>,
    /// Why the refusal may not be real, if no mismatch is left.
    pub doubt: Option<&'static str>,
    /// By their places in the schema.
    failed_keywords: HashSet<String>,
}

impl Explanation {
    pub fn of_errors(errors: &[ValidationError<'_>], value: JsonTextNode<'_>, are_all: bool) -> Self {
        let doubt = (!are_all).then_some("a masked secret stands where the value first breaks the schema");
        let mut explanation = Self { doubt, ..Self::default() };
        errors.iter().for_each(|error| explanation.add(error, value));
        explanation
    }

    /// For a value of which nothing more exact is known.
    pub fn of_misfit() -> Self {
        let (sentence, remark) = ("the value does not fit its schema".into(), "Does not fit the schema".into());
        Self {
            mismatches: vec![Mismatch { path: Vec::new(), sentence, remark, properties: Vec::new() }],
            ..Self::default()
        }
    }

    pub fn into_validity(self) -> Result<Validity, String> {
        match (self.mismatches.is_empty(), self.doubt) {
            (false, _) => Ok(Validity::Invalid(self.mismatches)),
            (true, Some(doubt)) => Err(doubt.into()),
            (true, None) => Ok(Validity::Valid),
        }
    }

    fn add(&mut self, error: &ValidationError<'_>, root: JsonTextNode<'_>) {
        if self.mismatches.len() == 2 * MOST_MISMATCHES || error.instance().as_str() == Some(MASKED_SAMPLE) {
            return;
        }
        let is_repeat = !self.failed_keywords.insert(error.schema_path().as_str().into());
        let is_union = matches!(error.kind(), Kind::AnyOf { .. } | Kind::OneOfNotValid { .. });
        let is_surplus = is_repeat && self.mismatches.len() >= MOST_MISMATCHES;
        if is_surplus && !is_union {
            return;
        }
        let (remark, properties) = match error.kind() {
            Kind::BacktrackLimitExceeded { .. } => {
                self.doubt = Some("a pattern takes more than 1000000 steps to match");
                return;
            }
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => match meant_branch(error, context) {
                Some(branch) => return branch.iter().for_each(|error| self.add(error, root)),
                None if is_surplus => return,
                None => ("Fits none of the alternatives".into(), Vec::new()),
            },
            Kind::Required { property } => ("Required".into(), property.as_str().map(Into::into).into_iter().collect()),
            Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => (
                "The schema allows no such property".into(),
                unexpected.iter().take(MOST_MISMATCHES).cloned().collect(),
            ),
            _ => (clip(&remark(error), 200).into(), Vec::new()),
        };
        let path = steps(error.instance_path().as_str(), root);
        let mismatch = Mismatch { path, sentence: sentence(error), remark, properties };
        if !self.mismatches.contains(&mismatch) {
            self.mismatches.push(mismatch);
        }
    }
}

pub fn sentence(error: &ValidationError<'_>) -> String {
    let shown = match error.instance().as_ref() {
        Value::Object(_) => "the object".into(),
        Value::Array(_) => "the array".into(),
        Value::String(text) => format!("{:?}", clip(text, 60)),
        scalar => scalar.to_string(),
    };
    clip(&error.masked_with(shown).to_string(), 240).into()
}

fn remark(error: &ValidationError<'_>) -> String {
    match error.kind() {
        Kind::OneOfMultipleValid { .. } => "Fits more than one of the alternatives".into(),
        Kind::Format { format } => format!("Not a valid {format}"),
        Kind::Pattern { pattern } => format!("Does not match {pattern}"),
        Kind::Minimum { limit } => format!("Less than {limit}"),
        Kind::Maximum { limit } => format!("More than {limit}"),
        Kind::Enum { options } => format!("Not one of {options}"),
        _ => error.masked_with("It").to_string(),
    }
}

/// The branch of a union that the value was meant for: one of its type and its tag, with the fewest faults.
fn meant_branch<'a>(
    union: &ValidationError<'_>,
    branches: &'a [Vec<ValidationError<'static>>],
) -> Option<&'a Vec<ValidationError<'static>>> {
    let depth = |error: &ValidationError<'_>| error.instance_path().as_str().matches('/').count();
    let rules_out = |error: &ValidationError<'_>| match error.kind() {
        Kind::Type { .. } => depth(error) == depth(union),
        Kind::Constant { .. } => depth(error) <= depth(union) + 1,
        _ => false,
    };
    let possible = branches.iter().filter(|errors| !errors.is_empty() && !errors.iter().any(rules_out));
    possible.min_by_key(|errors| errors.len())
}

/// A JSON Pointer does not say whether `0` is a key or an index. The value does.
fn steps(pointer: &str, root: JsonTextNode<'_>) -> Vec<PathStep> {
    let mut value = Some(root);
    let step = |escaped: &str| {
        let key = escaped.replace("~1", "/").replace("~0", "~");
        if let Some((array, index)) = value.and_then(|value| value.as_array()).zip(key.parse().ok()) {
            value = array.elements().nth(index);
            return PathStep::Index(index);
        }
        value = value.and_then(|value| value.as_object()?.get(&key));
        PathStep::Key(key)
    };
    pointer.split('/').skip(1).map(step).collect()
}
