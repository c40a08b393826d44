//! Two versions of a schema. Arguments break when they allow less, and results when they allow more.
//!
//! `changes` says what is different, and `proof` decides: a change is compatible only where that has been proved.

mod alternatives;
mod changes;
mod decimal;
mod dialects;
mod documents;
mod proof;
mod scalars;

use jsonschema::Draft;

use self::changes::Changes;
use self::documents::Documents;
use self::proof::Prover;
use super::ChangeDetail;
use crate::json::Object;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Input,
    Output,
}

pub fn compare(path: &str, flow: Flow, before: &str, after: &str) -> Vec<ChangeDetail> {
    let (texts, latest) = ([before, after], [Draft::Draft202012; 2]);
    let documents = Documents::new(texts, latest);
    let mut changes = Changes::new(&documents, flow);
    let mut is_proved = changes.compare_roots(path);
    // Validators differ in whether they pass over what an older draft lacks, so both readings must be safe.
    let declared = texts.map(declared_draft);
    if is_proved && declared != latest {
        let documents = Documents::new(texts, declared);
        let [before, after] = documents.roots();
        is_proved = Prover::new(&documents, flow).is_compatible(&[before], &[after]);
    }
    changes.finish(path, is_proved)
}

fn declared_draft(schema: &str) -> Draft {
    let named = Object::parse(schema).string("$schema").unwrap_or_default();
    let drafts = [
        ("draft-04", Draft::Draft4),
        ("draft-06", Draft::Draft6),
        ("draft-07", Draft::Draft7),
        ("2019-09", Draft::Draft201909),
    ];
    drafts.into_iter().find(|(name, _)| named.contains(name)).map_or(Draft::Draft202012, |(_, draft)| draft)
}
