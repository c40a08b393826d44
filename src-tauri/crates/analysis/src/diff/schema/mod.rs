//! Two versions of a schema. Arguments break when they allow less, and results when they allow more.
//!
//! `changes` says what is different, and `proof` decides: a change is compatible only where that has been proved.

mod alternatives;
mod changes;
mod decimal;
mod dialects;
mod discriminators;
mod documents;
mod proof;
mod scalars;

use jsonschema::Draft;

use self::changes::Changes;
use self::dialects::Dialect;
use self::discriminators::adds_no_discriminator;
use self::documents::Documents;
use self::proof::Prover;
use super::ChangeDetail;
use crate::json::Object;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Input,
    Output,
}

/// Validators differ in the keywords that they know, and in whether they pass over what an older draft lacks. The change
/// must be safe in every reading, and is described in the first one where it is not.
pub fn compare(path: &str, flow: Flow, before: &str, after: &str) -> Vec<ChangeDetail> {
    let (texts, latest) = ([before, after], [Draft::Draft202012; 2]);
    let least_known = match flow {
        // Some servers check their arguments with a plain validator.
        Flow::Input => Dialect { nullable: false, ..Dialect::WHOLE },
        // A client has only that, though it may have come to rely on a tag that every result had.
        Flow::Output => Dialect { bounds: false, nullable: false, discriminator: adds_no_discriminator(before, after) },
    };
    let mut drafts = vec![latest, texts.map(declared_draft)];
    drafts.dedup();
    let readings = drafts.into_iter().flat_map(|drafts| [(drafts, Dialect::WHOLE), (drafts, least_known)]);
    let unsafe_reading = readings.map(|(drafts, dialect)| Documents::new(texts, drafts, dialect)).find(|documents| {
        let [before, after] = documents.roots();
        !Prover::new(documents, flow).is_compatible(&[before], &[after])
    });
    let is_proved = unsafe_reading.is_none();
    let documents = unsafe_reading.unwrap_or_else(|| Documents::new(texts, latest, Dialect::WHOLE));
    let mut changes = Changes::new(&documents, flow);
    changes.compare_roots(path);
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
