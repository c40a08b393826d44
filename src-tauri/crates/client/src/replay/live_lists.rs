//! Comparing a recording's lists with a live server's, each at its place among the calls.

use std::collections::{HashSet, VecDeque};
use std::ops::{Range, RangeInclusive};
use std::time::{Duration, Instant};

use merak_base::Result;

use super::Recording;
use super::against::{Comparison, Verdict};
use super::listings::{RecordedListing, by_key};
use crate::catalog::ItemKind;
use crate::connection::Connection;

/// A server may change a list a moment after the reply to the call that changes it.
const LONGEST_WAIT_FOR_CHANGE: Duration = Duration::from_secs(3);
const PAUSE_BETWEEN_LOOKS: Duration = Duration::from_millis(50);

/// The listings of one kind that are still to be compared.
pub(super) struct DueListings {
    due: VecDeque<DueListing>,
    last_reported: Option<Comparison>,
}

struct DueListing {
    recorded: RecordedListing,
    /// How many calls may have taken effect before it: at least all up to the last that had ended.
    calls_before: RangeInclusive<usize>,
    /// Where its own session had made no call yet, the calls of earlier sessions may have left no trace.
    may_precede_all_calls: bool,
    /// Whether it differs from the listing before it, or may differ from one that was never made.
    is_change: bool,
    /// A call before that place was still in flight. Calls are made in turn here, so its effect cannot be left out.
    has_overtaken_a_call: bool,
}

impl DueListings {
    /// Each of the `calls` lasts from the record of its request to that of its final reply.
    pub fn of(recording: &Recording, kind: ItemKind, calls: &[Range<u64>]) -> Self {
        let (mut due, mut ended) = (VecDeque::<DueListing>::new(), 0);
        let sent_before = |seq| calls.partition_point(|call| call.start < seq);
        let mut ends: Vec<_> = calls.iter().map(|call| call.end).zip(1..).collect();
        ends.sort_unstable();
        let mut ends = ends.into_iter().peekable();
        for recorded in recording.listings(kind) {
            while let Some((_, calls_made)) = ends.next_if(|(end, _)| *end < recorded.request_seq) {
                ended = ended.max(calls_made);
            }
            let differs = |last: &DueListing| by_key(&last.recorded.items).json() != by_key(&recorded.items).json();
            due.push_back(DueListing {
                calls_before: ended..=sent_before(recorded.reply_seq).max(ended),
                may_precede_all_calls: ended <= sent_before(recorded.session_start),
                is_change: due.back().map_or(sent_before(recorded.reply_seq) > 0, differs),
                has_overtaken_a_call: calls.len() - ends.len() < ended,
                recorded,
            });
        }
        Self { due, last_reported: None }
    }

    /// A listing that differs is asked for again at each later place where it may have stood.
    pub async fn compare_after(
        &mut self,
        calls: usize,
        live: &Connection,
        report: &mut impl FnMut(Comparison),
    ) -> Result<()> {
        while let Some(next) = self.due.front()
            && (calls >= *next.calls_before.start() || (calls == 0 && next.may_precede_all_calls))
        {
            let is_last_place = calls >= *next.calls_before.end();
            let patience = if is_last_place && next.is_change { LONGEST_WAIT_FOR_CHANGE } else { Duration::ZERO };
            let mut comparison = compare_within(patience, &next.recorded, live).await?;
            if comparison.verdict != Verdict::Same && !is_last_place {
                break;
            }
            if comparison.verdict == Verdict::Changed && next.has_overtaken_a_call {
                let why = "It was fetched while an earlier call was in flight, and that call has ended here";
                (comparison.verdict, comparison.failure) = (Verdict::Failed, Some(why.into()));
            }
            // Some clients list before every call.
            if next.is_change || self.last_reported.as_ref() != Some(&comparison) {
                report(self.last_reported.insert(comparison).clone());
            }
            self.due.pop_front();
        }
        Ok(())
    }
}

/// While the list differs, it is fetched again whenever the server announces a change.
async fn compare_within(patience: Duration, recorded: &RecordedListing, live: &Connection) -> Result<Comparison> {
    let (started, mut comparison) = (Instant::now(), compare(recorded, live).await?);
    while comparison.verdict == Verdict::Changed && started.elapsed() < patience {
        tokio::time::sleep(PAUSE_BETWEEN_LOOKS).await;
        if live.take_list_change(recorded.kind) {
            comparison = compare(recorded, live).await?;
        }
    }
    Ok(comparison)
}

async fn compare(recorded: &RecordedListing, live: &Connection) -> Result<Comparison> {
    let (listing, before) = (live.list(recorded.kind).await?, by_key(&recorded.items));
    let keys: HashSet<_> = recorded.items.iter().map(|item| &item.summary.key).collect();
    let compared = listing.items.iter().filter(|item| recorded.is_whole || keys.contains(&item.summary.key));
    let answer = listing.failure.clone().map_or_else(|| Ok(by_key(compared)), Err);
    Comparison::new(recorded.kind.words().list_method.into(), &before, answer, live)
}
