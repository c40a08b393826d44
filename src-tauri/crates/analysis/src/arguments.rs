//! Where arguments break their schema, told field by field.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use merak_wire::text::clip;
use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

const MOST_PROBLEMS: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ArgumentProblem {
    /// Keys and indexes from the root. The last may name a property that is missing.
    pub path: Vec<PathStep>,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(untagged)]
pub enum PathStep {
    Key(String),
    Index(usize),
}

/// The error says why no check could be made. References to other documents are never fetched.
pub fn check(schema: &str, arguments: &str) -> Result<Vec<ArgumentProblem>, String> {
    let read = |text| serde_json::from_str::<Value>(text).map_err(|error| error.to_string());
    let (schema, arguments) = (read(schema)?, read(arguments)?);
    let validator = jsonschema::options().should_validate_formats(true).build(&schema);
    let validator = validator.map_err(|error| clip(&error.to_string(), 200).into_owned())?;
    let mut problems = Vec::new();
    for error in validator.iter_errors(&arguments).take(MOST_PROBLEMS) {
        explain(&error, &arguments, &mut problems);
    }
    // Zod spells out a pattern beside each format, and one sentence a field is enough.
    problems.sort_by_key(|problem| problem.message.starts_with("Does not match"));
    let mut distinct: Vec<ArgumentProblem> = Vec::new();
    for problem in problems {
        if distinct.len() < MOST_PROBLEMS && distinct.iter().all(|known| known.path != problem.path) {
            distinct.push(problem);
        }
    }
    Ok(distinct)
}

fn explain(error: &ValidationError<'_>, root: &Value, problems: &mut Vec<ArgumentProblem>) {
    let path = steps(error.instance_path().as_str(), root);
    let below = |key: &str, message: &str| ArgumentProblem {
        path: path.iter().cloned().chain([PathStep::Key(key.into())]).collect(),
        message: message.into(),
    };
    let message = match error.kind() {
        Kind::Required { property } => return problems.push(below(property.as_str().unwrap_or_default(), "Required")),
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            return problems.extend(unexpected.iter().map(|key| below(key, "The schema allows no such property")));
        }
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => match meant_branch(error, context) {
            Some(branch) => return branch.iter().for_each(|error| explain(error, root, problems)),
            None => "Fits none of the alternatives".into(),
        },
        Kind::OneOfMultipleValid { .. } => "Fits more than one of the alternatives".into(),
        Kind::Format { format } => format!("Not a valid {format}"),
        Kind::Pattern { pattern } => format!("Does not match {pattern}"),
        Kind::Minimum { limit } => format!("Less than {limit}"),
        Kind::Maximum { limit } => format!("More than {limit}"),
        Kind::Enum { options } => format!("Not one of {options}"),
        _ => error.masked_with("It").to_string(),
    };
    problems.push(ArgumentProblem { path, message: clip(&message, 200).into_owned() });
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
    branches.iter().filter(|errors| !errors.iter().any(rules_out)).min_by_key(|errors| errors.len())
}

/// A JSON Pointer does not say whether `0` is a key or an index. The value does.
fn steps(pointer: &str, root: &Value) -> Vec<PathStep> {
    let mut value = root;
    let step = |escaped: &str| {
        let key = escaped.replace("~1", "/").replace("~0", "~");
        let index = key.parse::<usize>().ok().filter(|_| value.is_array());
        value = index.map_or(&value[key.as_str()], |index| &value[index]);
        index.map_or(PathStep::Key(key), PathStep::Index)
    };
    pointer.split('/').skip(1).map(step).collect()
}
