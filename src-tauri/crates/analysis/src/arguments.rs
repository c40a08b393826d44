//! Where arguments break their schema, told field by field.

use merak_wire::Json;
use serde::Serialize;
use ts_rs::TS;

use crate::validation::{PathStep, Schema, Validity};

const MOST_PROBLEMS: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ArgumentProblem {
    /// Keys and indexes from the root. The last may name a property that is missing.
    pub path: Vec<PathStep>,
    pub message: String,
}

/// The error says why no check could be made.
pub fn check(schema: &str, arguments: &str) -> Result<Vec<ArgumentProblem>, String> {
    let [schema, arguments] =
        [schema, arguments].map(|text| Json::parse(text.trim_ascii()).map_err(|error| error.to_string()));
    let mut mismatches = match Schema::compile_with_formats(schema?).validate(arguments?) {
        Validity::Valid => Vec::new(),
        Validity::Invalid(mismatches) => mismatches,
        Validity::NotChecked(reason) => return Err(reason),
    };
    // Zod spells out a pattern beside each format, and one sentence a field is enough.
    mismatches.sort_by_key(|mismatch| mismatch.remark.starts_with("Does not match"));
    let mut problems: Vec<ArgumentProblem> = Vec::new();
    for mismatch in mismatches {
        let below = |key: &String| [&mismatch.path[..], &[PathStep::Key(key.clone())]].concat();
        let itself = mismatch.properties.is_empty().then(|| mismatch.path.clone());
        for path in mismatch.properties.iter().map(below).chain(itself) {
            if problems.len() < MOST_PROBLEMS && problems.iter().all(|known| known.path != path) {
                problems.push(ArgumentProblem { path, message: mismatch.remark.clone() });
            }
        }
    }
    Ok(problems)
}
