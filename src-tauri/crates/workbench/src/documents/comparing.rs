//! What a reply says, for comparing it with another or with what is expected.

use merak_analysis::result_diff::{self, ResultDiff};
use merak_base::{Failure, Result};
use merak_client::replay::{differences, substance};
use merak_operations::saved::value_at;
use merak_wire::Json;
use merak_wire::json::JsonBuf;

use super::Documents;
use crate::references::DocumentRef;

const LONGEST_SUGGESTED_VALUE: usize = 16 << 10;

impl Documents {
    /// A reply without its envelope.
    fn substance_of(&self, reply: &DocumentRef) -> Result<JsonBuf> {
        let text = self.get(reply)?.text.clone();
        Ok(substance(Json::parse(&text).map_err(|error| Failure::usage(format!("The reply is not JSON: {error}")))?))
    }

    pub fn result_diff(&self, old: &DocumentRef, new: &DocumentRef) -> Result<ResultDiff> {
        let (old, new) = (self.substance_of(old)?, self.substance_of(new)?);
        let is_same = differences(old.json(), new.json()).is_empty();
        Ok(if is_same { ResultDiff::default() } else { result_diff::between(old.json(), new.json()) })
    }

    /// The value at a path of a reply, as JSON text, to suggest as the one to expect.
    pub fn result_value(&self, reply: &DocumentRef, path: &str) -> Result<Option<String>> {
        let value = value_at(self.substance_of(reply)?.json(), path)?.map(|value| value.json().compact());
        if value.as_ref().is_some_and(|value| value.len() > LONGEST_SUGGESTED_VALUE) {
            return Err(Failure::usage("The value there is over 16 KiB, so name a part of it"));
        }
        Ok(value)
    }
}
