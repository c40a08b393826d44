//! Tracing a fault to the call that brought it about, and shrinking that call.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use merak_base::Result;
use merak_wire::Severity;

use super::{Case, Shown, ToolFuzzer};
use crate::fuzz::faults::{CRASH, Fault, HANG};
use crate::fuzz::shrink::Shrinker;
use crate::fuzz::trials::FaultAfterReply;

const MOST_SHRINKING_CALLS: u32 = 80;
const MOST_SHRINKING_RESTARTS: u32 = 25;
const MOST_SHRINKING_TIME_OUTS: u32 = 2;
const MOST_FINDINGS_A_RULE: usize = 10;

/// A fault that has not been traced yet.
pub(super) struct Sighting {
    pub fault: Fault,
    pub seq: u64,
    /// The calls before it, the latest last.
    pub suspects: VecDeque<Case>,
}

impl ToolFuzzer<'_, '_> {
    /// Files a fault, and then those that showed while it was shrunk.
    pub(super) async fn trace(&mut self, first: Sighting) -> Result<()> {
        let mut sightings = vec![first];
        while let Some(Sighting { fault, seq, mut suspects }) = sightings.pop() {
            let shown = match fault.finding.rule.as_str() {
                CRASH => self.trace_crash(Sighting { fault, seq, suspects }).await?,
                _ => suspects.pop_back().map(|case| Shown { fault, case, seq, count: 1 }),
            };
            let Some(mut shown) = shown else { continue };
            let is_new = self.known(&shown).is_none() && !self.trials.is_muted(&shown.fault);
            let shrinking = if is_new { self.shrink(&mut shown, &mut sightings).await } else { Ok(()) };
            self.file(shown);
            shrinking?;
        }
        Ok(())
    }

    /// They are not shrunk, since nothing says how long after a call such a fault may come.
    pub(super) fn file_after_reply(&mut self, faults: Vec<FaultAfterReply>) {
        for FaultAfterReply { fault, reply_seq, arguments } in faults {
            self.file(Shown { fault, case: Case { arguments, place: None }, seq: reply_seq, count: 1 });
        }
    }

    /// Gives the case that crashes the server by itself. Where there is none, the crash is filed as it is.
    async fn trace_crash(&mut self, Sighting { mut fault, seq, mut suspects }: Sighting) -> Result<Option<Shown>> {
        self.crashes += 1;
        let Some(latest) = suspects.back().cloned() else { return Ok(None) };
        for case in std::mem::take(&mut self.ordinary) {
            if suspects.iter().all(|suspect| suspect.arguments != case.arguments) {
                suspects.push_front(case);
            }
        }
        let culprit = self.find_culprit(suspects).await;
        self.recent.clear();
        if matches!(culprit, Ok(None)) {
            fault.finding.message += ". It did not happen again, so earlier calls may have led to it";
            // With no exit to show for it, one lost connection may be the network's doing.
            if self.trials.connection().http_aside().is_some() {
                fault.finding.severity = Severity::Warning;
            }
            fault.mark += " once";
        }
        // A server that cannot be started again has crashed all the same.
        if !matches!(culprit, Ok(Some(_))) {
            self.file(Shown { fault, case: Case { place: None, ..latest }, seq, count: 1 });
        }
        culprit
    }

    async fn find_culprit(&mut self, suspects: VecDeque<Case>) -> Result<Option<Shown>> {
        let mut replayed = Vec::new();
        self.crash_delay = Duration::ZERO;
        for case in suspects.into_iter().rev() {
            self.trials.revive().await?;
            replayed.push((case.clone(), Instant::now()));
            match self.crash_on(case).await? {
                Some(shown) if replayed.len() == 1 => return Ok(Some(shown)),
                Some(_) => return self.try_each_alone(replayed).await,
                None => {}
            }
        }
        Ok(None)
    }

    /// The server has just crashed after all of these, so each gets as much time as it has had.
    async fn try_each_alone(&mut self, replayed: Vec<(Case, Instant)>) -> Result<Option<Shown>> {
        let crashed = Instant::now();
        for (case, sent) in replayed.into_iter().rev() {
            self.trials.restart_before_the_next();
            self.crash_delay = crashed - sent;
            if let Some(shown) = self.crash_on(case).await? {
                return Ok(Some(shown));
            }
        }
        Ok(None)
    }

    async fn crash_on(&mut self, case: Case) -> Result<Option<Shown>> {
        let trial = self.call(&case.arguments, true).await?;
        let crash = trial.faults.into_iter().find(|fault| fault.finding.rule == CRASH);
        Ok(crash.map(|fault| Shown { fault, case, seq: trial.seq, count: 1 }))
    }

    /// The finding that a fault only repeats.
    fn known(&mut self, shown: &Shown) -> Option<&mut Shown> {
        let rule = &shown.fault.finding.rule;
        // Nothing but the argument tells one crash or hang from another.
        let goes_by_place = [CRASH, HANG].contains(&rule.as_str()) && shown.case.place.is_some();
        let is_of_its_kind = |known: &Shown| {
            known.fault.finding.rule == *rule && known.fault.finding.severity == shown.fault.finding.severity
        };
        let is_full = self.found.iter().filter(|known| is_of_its_kind(known)).count() >= MOST_FINDINGS_A_RULE;
        self.found.iter_mut().filter(|known| is_of_its_kind(known)).find(|known| {
            let is_elsewhere = goes_by_place && known.case.place.is_some() && known.case.place != shown.case.place;
            is_full
                || (known.fault.is_like(&shown.fault)
                    && (!is_elsewhere || known.case.arguments == shown.case.arguments))
        })
    }

    fn file(&mut self, shown: Shown) {
        if let Some(known) = self.known(&shown) {
            known.count += 1;
        } else if !self.trials.is_muted(&shown.fault) {
            self.found.push(shown);
        }
    }

    /// Valid arguments stay valid, and wrong ones get no more wrong, or it might end at another fault.
    /// Errors of other rules that show on the way join the `sightings`.
    async fn shrink(&mut self, shown: &mut Shown, sightings: &mut Vec<Sighting>) -> Result<()> {
        let (most_mismatches, awaits_crash) =
            (self.mismatches(&shown.case.arguments).len(), shown.fault.finding.rule == CRASH);
        let (mut shrinker, mut calls, mut time_outs) = (Shrinker::new(shown.case.arguments.clone()), 0, 0);
        let most_restarts = self.trials.restarts() + MOST_SHRINKING_RESTARTS;
        while calls < MOST_SHRINKING_CALLS
            && self.trials.restarts() < most_restarts
            && time_outs < MOST_SHRINKING_TIME_OUTS
            && let Some(candidate) = shrinker.candidate()
        {
            if self.mismatches(&candidate).len() > most_mismatches {
                shrinker.judge(candidate, false);
                continue;
            }
            let trial = self.call(&candidate, awaits_crash).await?;
            (calls, time_outs) = (calls + 1, time_outs + u32::from(trial.timed_out));
            if !awaits_crash {
                self.remember(Case { arguments: candidate.clone(), place: None });
            }
            let (again, others): (Vec<_>, _) = trial.faults.into_iter().partition(|fault| fault.is_like(&shown.fault));
            for fault in others.into_iter().filter(|fault| fault.finding.severity == Severity::Error) {
                let seen = self.found.iter().chain([&*shown]).map(|known| &known.fault);
                let mut seen = seen.chain(sightings.iter().map(|sighting| &sighting.fault));
                if seen.all(|seen| seen.finding.rule != fault.finding.rule || seen.finding.severity != Severity::Error)
                {
                    let mut suspects = self.recent.clone();
                    suspects.extend(awaits_crash.then(|| Case { arguments: candidate.clone(), place: None }));
                    sightings.push(Sighting { fault, seq: trial.seq, suspects });
                }
            }
            shrinker.judge(candidate, !again.is_empty());
            if let Some(fault) = again.into_iter().next() {
                (shown.fault, shown.seq, shown.case.arguments) = (fault, trial.seq, shrinker.smallest().clone());
            }
        }
        Ok(())
    }
}
