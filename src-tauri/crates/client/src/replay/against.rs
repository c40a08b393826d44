//! Putting a recording's requests to a live server, and comparing the answers.

use std::sync::Arc;

use merak_base::{Failure, FailureCode, Result};
use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};
use serde::Serialize;

use super::compare::{Difference, TRACING_KEYS, masked_differences, substance_with_meta};
use super::live_lists::DueListings;
use super::outcomes::Outcomes;
use super::{Recorded, Recording};
use crate::catalog::ItemKind;
use crate::connection::{CallOptions, Connection};
use crate::exchange::Control;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Comparison {
    pub request: String,
    pub verdict: Verdict,
    pub differences: Vec<Difference>,
    /// Why no answer came.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

merak_wire::named_enum! {
    Verdict {
        Same = "same",
        Changed = "changed",
        Failed = "failed",
    }
}

impl Recording {
    /// The calls, reads and prompts that would be sent again: those that were seen through to an answer.
    pub fn uses(&self) -> impl Iterator<Item = (ItemKind, &Recorded)> {
        let outcomes = Outcomes::of(self);
        self.first_rounds().filter(move |(_, exchange)| outcomes.final_reply(exchange).is_some())
    }

    fn first_rounds(&self) -> impl Iterator<Item = (ItemKind, &Recorded)> {
        let first_rounds = self.exchanges.iter().filter(|exchange| !exchange.is_later_round());
        let mut uses: Vec<_> = first_rounds
            .filter_map(|exchange| {
                Some((*ItemKind::ALL.iter().find(|kind| kind.words().use_method == exchange.method)?, exchange))
            })
            .collect();
        uses.sort_by_key(|(_, exchange)| exchange.request_seq);
        uses.into_iter()
    }

    /// Everything is asked in the order in which it was asked before.
    /// `given_meta` takes the place of the same keys in the recorded requests.
    pub async fn compare_with(
        &self,
        live: &Connection,
        given_meta: Json<'_>,
        control: &Arc<Control>,
        mut report: impl FnMut(Comparison),
    ) -> Result<()> {
        let outcomes = Outcomes::of(self);
        let span =
            |call: &Recorded| call.request_seq..outcomes.final_reply(call).map_or(call.request_seq, |reply| reply.seq);
        let calls: Vec<_> = self.first_rounds().map(|(_, call)| span(call)).collect();
        let mut lists: Vec<_> = ItemKind::ALL.iter().map(|&kind| DueListings::of(self, kind, &calls)).collect();
        for (calls_made, (kind, exchange)) in self.first_rounds().enumerate() {
            for list in &mut lists {
                list.compare_after(calls_made, live, &mut report).await?;
            }
            // For the headers that their schemas ask for.
            if !live.catalog().listing(ItemKind::Tool).is_fetched {
                live.list(ItemKind::Tool).await?;
            }
            let Some(recorded) = outcomes.final_reply(exchange) else {
                report(Comparison::not_sent(exchange.label()));
                continue;
            };
            let answer = async {
                let params = live.refill(exchange.params.json())?;
                let key = params.json().get(kind.words().key_member).map(Json::plain).unwrap_or_default();
                let arguments = params.json().get("arguments").unwrap_or(Json::EMPTY_OBJECT);
                let in_meta = |failure: Failure| Failure {
                    message: format!("{failure}. Give its key anew with --meta"),
                    ..failure
                };
                let meta = Some(live.refill(meta_to_send(exchange, given_meta).json()).map_err(in_meta)?);
                let options = CallOptions { meta, as_task: false };
                let reply = live.invoke_with(kind, &key, arguments, &options, control.clone()).await?;
                Ok(substance_with_meta(reply.frame.json()))
            };
            let cancelled_before = live.cancelled_questions();
            let mut comparison =
                Comparison::new(exchange.label(), &substance_with_meta(recorded.reply.json()), answer.await, live)?;
            if comparison.verdict == Verdict::Changed && live.cancelled_questions() > cancelled_before {
                let why = "Its question was cancelled. If the recorded client answered it, give the same answer";
                (comparison.verdict, comparison.failure) = (Verdict::Failed, Some(why.into()));
            }
            report(comparison);
        }
        for list in &mut lists {
            list.compare_after(calls.len(), live, &mut report).await?;
        }
        self.unanswered.iter().cloned().map(Comparison::not_sent).for_each(report);
        Ok(())
    }
}

impl Comparison {
    fn not_sent(request: String) -> Self {
        let failure = Some("It was not sent, since the recording lacks its final answer".into());
        Self { request, verdict: Verdict::Failed, differences: Vec::new(), failure }
    }

    pub(super) fn new(request: String, recorded: &JsonBuf, answer: Result<JsonBuf>, live: &Connection) -> Result<Self> {
        let (differences, failure) = match answer {
            Ok(answer) => (masked_differences(recorded.json(), answer.json(), &|text| live.mask(text)), None),
            Err(failure) if failure.code == FailureCode::Cancelled => return Err(failure),
            Err(failure) => (Vec::new(), Some(live.mask(&failure.message))),
        };
        let verdict = match (&failure, differences.is_empty()) {
            (Some(_), _) => Verdict::Failed,
            (None, true) => Verdict::Same,
            (None, false) => Verdict::Changed,
        };
        Ok(Self { request, verdict, differences, failure })
    }
}

/// It may say whose data a call touches, or that it is only a dry run.
fn meta_to_send(exchange: &Recorded, given: Json<'_>) -> JsonBuf {
    let recorded = exchange.own_meta.iter().flat_map(|meta| meta.json().members().0);
    let kept = recorded.filter(|(key, _)| !TRACING_KEYS.contains(&key.as_str()) && given.get(key).is_none());
    kept.fold(Object::new(), |meta, (key, value)| meta.with(&key, value)).build()
}
