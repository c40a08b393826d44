//! The loop of a load test: start what is due, and count what has ended.

use std::collections::VecDeque;
use std::pin::pin;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use merak_base::{Failure, FailureCode, Result};
use merak_client::Connection;
use merak_client::catalog::arguments;
use merak_client::lanes::{CallFrame, FinishedCall, Lanes};
use merak_wire::json::JsonBuf;
use merak_wire::text::{clip, counted};
use merak_wire::{GapCause, Note};
use tokio::runtime::Handle;
use tokio::time::MissedTickBehavior;
use tokio_util::sync::CancellationToken;

use super::pacer::Schedule;
use super::replies::{Replies, ReplyKind, Value};
use super::sample::{Recorded, Sample};
use super::step::Step;
use super::tally::{Tally, Timings};
use super::{LoadPlan, LoadReport};

/// How often time limits and the end of a session are looked for.
const TICK: Duration = Duration::from_millis(50);
/// With less idle time than this share, replies have waited for Merak.
const LEAST_IDLE_SHARE: f64 = 0.15;
/// A shorter test says little about who was busy.
const SHORTEST_JUDGED: Duration = Duration::from_millis(200);
/// Merak's own lateness matters above this share of the latency, and above a millisecond.
const MOST_LATE_SHARE: f64 = 0.05;

pub struct Driver<'a> {
    connection: &'a Connection,
    lanes: Lanes<Started>,
    steps: Vec<(Step, CallFrame)>,
    plan: &'a LoadPlan,
    time_limit: Duration,
    schedule: Option<Schedule>,
    /// The end of the warm-up.
    measured_from: Instant,
    /// No call starts from then on.
    deadline: Option<Instant>,
    /// For each further call that may be in flight, its connection.
    free_places: VecDeque<usize>,
    arguments: String,
    started: u64,
    /// At a rate, the calls of the warm-up that had found no place by its end.
    skipped: u64,
    /// Without a rate, the warm-up's last calls end before the clock starts, since they would hold every place.
    awaits_warm_up: bool,
    started_measured: u64,
    last_end: Instant,
    /// Whether a call that is due waits for a free place.
    is_held_back: bool,
    held_back: u64,
    /// How long, all together, calls that had a place started after their time.
    lateness: Duration,
    tool_errors: u64,
    tally: Tally,
    replies: Replies,
    sample: Sample<Started>,
}

#[derive(Clone, Copy)]
struct Started {
    step: usize,
    /// How often that step was started before.
    round: u64,
    /// When its latency counts from.
    planned: Instant,
}

impl<'a> Driver<'a> {
    pub fn new(
        connection: &'a Connection,
        others: &[Connection],
        steps: Vec<Step>,
        plan: &'a LoadPlan,
        time_limit: Duration,
    ) -> Result<Self> {
        let lanes = Lanes::open(&std::iter::once(connection).chain(others).collect::<Vec<_>>())?;
        let framed = |step: Step| {
            let (example, meta) = (step.template.example(), step.meta.as_ref().map(JsonBuf::json));
            let frame = lanes.frame(&step.item, arguments::parse(&example)?, meta)?;
            Ok((step, frame))
        };
        let steps = steps.into_iter().map(framed).collect::<Result<_>>()?;
        let start = Instant::now();
        let measured_from = start + Duration::from_secs_f64(plan.warm_up_seconds);
        Ok(Self {
            connection,
            lanes,
            steps,
            plan,
            time_limit,
            schedule: plan.rate.map(|rate| Schedule { start, rate }),
            measured_from,
            deadline: plan.duration().map(|duration| measured_from + duration),
            free_places: (0..plan.in_flight()).map(|place| (place % plan.connections) as usize).collect(),
            arguments: String::new(),
            started: 0,
            skipped: 0,
            awaits_warm_up: plan.rate.is_none() && measured_from > start,
            started_measured: 0,
            last_end: measured_from,
            is_held_back: false,
            held_back: 0,
            lateness: Duration::ZERO,
            tool_errors: 0,
            tally: Tally::new(measured_from),
            replies: Replies::default(),
            sample: Sample::new(),
        })
    }

    /// Once `refusal` is ready, no further call starts.
    pub async fn run(
        mut self,
        stop: &CancellationToken,
        refusal: impl Future<Output = Failure>,
        mut hear: impl FnMut(LoadReport),
    ) -> Result<LoadReport> {
        // The calls are recorded at the end, so a kill before it leaves the capture cut short.
        let _unrecorded = self.connection.recorder().begin_partial_record();
        let bell = self.schedule.map(Schedule::bell).transpose()?.unwrap_or_default();
        let (mut ticks, mut finished, mut cut_short) = (tokio::time::interval(TICK), Vec::new(), None);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
        let (began, busy_before) = (Instant::now(), busy_time());
        let mut refusal = pin!(refusal.fuse());
        hear(self.report(began));
        loop {
            let has_more = cut_short.is_none() && self.start_due_calls()?;
            self.lanes.flush();
            if !has_more && self.lanes.in_flight() == 0 {
                break;
            }
            tokio::select! {
                biased;
                _ = ticks.tick() => {
                    if stop.is_cancelled() {
                        cut_short = Some(stopped());
                        break;
                    }
                    cut_short = self.lanes.failure().or(cut_short).or_else(|| refusal.as_mut().now_or_never());
                    self.lanes.expire(self.time_limit, &mut finished);
                    let now = Instant::now();
                    if self.tally.advance(now) {
                        hear(self.report(now));
                    }
                }
                () = self.lanes.wait(&mut finished) => {}
                () = bell.notified() => {}
            }
            finished.drain(..).for_each(|call| self.count(call));
        }
        let busy_share =
            (began.elapsed() >= SHORTEST_JUDGED).then(|| (busy_time() - busy_before).div_duration_f64(began.elapsed()));
        Ok(self.finish(busy_share, cut_short))
    }

    /// Says whether any call is still to be started later.
    fn start_due_calls(&mut self) -> Result<bool> {
        let now = Instant::now();
        if now >= self.measured_from && !self.end_warm_up(now) {
            return Ok(true);
        }
        loop {
            let planned = self.schedule.map_or(now, |schedule| schedule.start_of(self.started + self.skipped));
            let is_enough = self.plan.requests.is_some_and(|most| self.started_measured >= most.into());
            // Past the deadline, only a call that Merak itself is a moment late for still starts.
            let is_over =
                |deadline| planned >= deadline || (now >= deadline && (self.is_held_back || now >= deadline + TICK));
            if is_enough || self.deadline.is_some_and(is_over) {
                return Ok(false);
            }
            if planned > now {
                self.is_held_back = false;
                return Ok(true);
            }
            let Some(lane) = self.free_places.pop_front() else {
                self.is_held_back = self.schedule.is_some();
                return Ok(true);
            };
            let (round, step) =
                (self.started / self.steps.len() as u64, (self.started % self.steps.len() as u64) as usize);
            let (Step { template, .. }, frame) = &self.steps[step];
            template.fill(round, &mut self.arguments);
            self.lanes.start(lane, frame, &self.arguments, Started { step, round, planned })?;
            self.started += 1;
            if planned >= self.measured_from {
                self.started_measured += 1;
                self.held_back += u64::from(self.is_held_back);
                self.lateness += if self.is_held_back { Duration::ZERO } else { now - planned };
            }
        }
    }

    /// Says whether it is over.
    fn end_warm_up(&mut self, now: Instant) -> bool {
        if let Some(schedule) = self.schedule.filter(|_| self.is_held_back) {
            self.skipped += schedule.calls_before(self.measured_from).saturating_sub(self.started + self.skipped);
        }
        if self.awaits_warm_up && self.lanes.in_flight() == 0 {
            (self.awaits_warm_up, self.measured_from, self.last_end) = (false, now, now);
            (self.deadline, self.tally) = (self.plan.duration().map(|duration| now + duration), Tally::new(now));
        }
        !self.awaits_warm_up
    }

    fn count(&mut self, call: FinishedCall<Started>) {
        self.free_places.push_back(call.lane);
        let Started { step, round, planned } = call.tag;
        if planned < self.measured_from {
            return;
        }
        let (step, latency) =
            (&mut self.steps[step].0, call.ended - if self.schedule.is_some() { planned } else { call.sent });
        let judged = call.reply.as_ref().map(|reply| (reply, step.judge(reply, round, latency, self.connection)));
        let (kind, value) = match &judged {
            Ok((_, (kind, Some(reason)))) => (*kind, Value::Reason(reason)),
            Ok((reply, (kind, None))) => (*kind, Value::Reply(reply)),
            Err(failure) => (ReplyKind::Failure, Value::Reason(&failure.message)),
        };
        self.replies.add(&step.name, kind, &value, self.connection);
        self.tally.add(latency, kind != ReplyKind::Ok);
        self.tool_errors += u64::from(kind == ReplyKind::ToolError);
        self.last_end = self.last_end.max(call.ended);
        match kind {
            ReplyKind::Ok => self.sample.offer_success(latency, call),
            ReplyKind::ToolError | ReplyKind::Failure => self.sample.offer_failure(latency, call),
        }
    }

    fn report(&self, until: Instant) -> LoadReport {
        let (all, seconds) = (self.tally.all(), until.saturating_duration_since(self.measured_from).as_secs_f64());
        let if_any = |timings: &Timings| (timings.count() > 0).then(|| timings.latencies());
        LoadReport {
            requests: all.count(),
            errors: self.tally.errors.count(),
            tool_errors: self.tool_errors,
            per_second: if seconds > 0.0 { all.count() as f64 / seconds } else { 0.0 },
            latency_ms: all.latencies(),
            success_latency_ms: if_any(&self.tally.successes),
            error_latency_ms: if_any(&self.tally.errors),
            seconds,
            is_warming_up: self.awaits_warm_up || until < self.measured_from,
            replies: self.replies.report(),
            histogram: all.bars(),
            stretches: self.tally.stretches().into(),
            missed_thresholds: Vec::new(),
            merak_was_the_limit: false,
            warnings: Vec::new(),
            recorded: Recorded::default(),
            sample: String::new(),
            cut_short: None,
        }
    }

    fn finish(mut self, busy_share: Option<f64>, cut_short: Option<Failure>) -> LoadReport {
        // At a rate, each call has its share of the time, even if the last one ends early in its own.
        let paced_end = self
            .schedule
            .filter(|_| cut_short.is_none())
            .map(|schedule| schedule.start_of(self.started + self.skipped));
        let end = paced_end.map_or(self.last_end, |end| end.min(self.deadline.unwrap_or(end)).max(self.last_end));
        self.tally.finish(end);
        let mut report = self.report(end);
        let never_started = if cut_short.is_some() { 0 } else { self.never_started() };
        report.missed_thresholds = self.plan.thresholds.missed_by(&report, &self.tally.all(), never_started);
        let limit = self.merak_as_the_limit(busy_share, &report);
        report.merak_was_the_limit = limit.is_some();
        report.warnings = limit.into_iter().chain(self.shortfalls(never_started, cut_short.is_some())).collect();
        report.cut_short = cut_short.map(|failure| self.connection.mask_failure(failure));

        report.recorded = self.sample.record(&self.lanes);
        report.sample = report.recorded.describe(report.requests, report.errors);
        let others_left_out = self.lanes.other_records_left_out();
        if others_left_out > 0 {
            report.sample += &format!(" It lacks {others_left_out} notifications and lines of other output.");
        }
        let Recorded { failures, slowest, others, .. } = report.recorded;
        if others_left_out > 0 || ((failures + slowest + others) as u64) < self.started {
            let (started, measured) = (self.started, report.requests);
            let message = format!("A load test made {started} calls and measured {measured}. {}", report.sample);
            self.connection.note(None, Note::of_gap(GapCause::Sampled, message));
        }
        report
    }

    fn merak_as_the_limit(&self, busy_share: Option<f64>, report: &LoadReport) -> Option<String> {
        let late_ms = self.lateness.as_secs_f64() * 1000.0 / self.started_measured.max(1) as f64;
        let how = match busy_share {
            Some(share) if share > 1.0 - LEAST_IDLE_SHARE => {
                format!("it was busy {:.0}% of the time", share.min(1.0) * 100.0)
            }
            _ if late_ms > (MOST_LATE_SHARE * report.latency_ms.mean).max(1.0) => {
                format!("it started calls {late_ms:.1} ms late on average")
            }
            _ => return None,
        };
        Some(format!("Merak itself was the bottleneck: {how}. The server may be faster than these figures."))
    }

    /// The calls that the rate asked for, and that had found no place by the deadline.
    fn never_started(&self) -> u64 {
        let planned = self.schedule.zip(self.deadline).map(|(schedule, deadline)| {
            let planned = schedule.calls_before(deadline).saturating_sub(schedule.calls_before(self.measured_from));
            planned.min(self.plan.requests.map_or(u64::MAX, u64::from))
        });
        planned.unwrap_or(0).saturating_sub(self.started_measured)
    }

    fn shortfalls(&self, never_started: u64, is_cut_short: bool) -> Vec<String> {
        let in_flight = self.plan.in_flight();
        let counts = [
            (self.held_back, format!("started late because {in_flight} were in flight. That wait counts as latency.")),
            (never_started, "never started, so the rate was not reached.".into()),
            (self.lanes.in_flight() as u64, "had no reply yet when the test was stopped, and so no figure.".into()),
        ];
        let sentences = counts.into_iter().filter(|(count, _)| *count > 0);
        let mut sentences: Vec<_> =
            sentences.map(|(count, what)| format!("{} {what}", counted(count as usize, "call"))).collect();
        let unmeasured = self.steps.iter().cycle().skip(self.started as usize % self.steps.len());
        let unmeasured = unmeasured.take(self.steps.len().saturating_sub(self.started_measured as usize));
        let names: Vec<_> = unmeasured.map(|(step, _)| format!("{:?}", step.name)).collect();
        if !names.is_empty() && !is_cut_short {
            sentences.push(format!("The test was over before the turn of {}.", clip(&names.join(", "), 300)));
        }
        if let unmatched @ 1.. = self.lanes.unmatched_replies() {
            sentences
                .push(format!("Replies that came twice, after the time limit, or under an unknown id: {unmatched}."));
        }
        sentences
    }
}

pub fn stopped() -> Failure {
    Failure::new(FailureCode::Cancelled, "The load test was stopped")
}

/// For how long the runtime's one thread has had work to do.
fn busy_time() -> Duration {
    Handle::current().metrics().worker_total_busy_duration(0)
}
