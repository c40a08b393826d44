//! Fuzzing one tool: its cases in turn, and each new fault shrunk as soon as it shows.

use std::borrow::Cow;
use std::collections::{HashSet, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::{Duration, Instant};

use fastrand::Rng;
use indexmap::IndexMap;
use merak_analysis::validation::{Mismatch, Schema, Validity};
use merak_base::Result;
use merak_client::CallOptions;
use merak_client::catalog::Item;
use merak_profiles::Vault;
use merak_wire::json::JsonBuf;
use merak_wire::text::{clip, counted};
use merak_wire::{Json, Outcome, Severity};
use serde_json::Value;

use super::cases::{Cases, Change};
use super::faults::{CRASH, Fault, HANG};
use super::seen::SeenValues;
use super::shrink::Shrinker;
use super::trials::{Trial, Trials};
use super::{FuzzFinding, FuzzPlan, FuzzedTool};
use crate::copying::{CopiedCall, is_saved};
use crate::saved::SavedCall;

/// The first call may have to warm something up. Later ones get four times what it took, and at least the second.
const FIRST_TIME_LIMIT: Duration = Duration::from_secs(15);
const LEAST_TIME_LIMIT: Duration = Duration::from_secs(5);
/// Each of these costs a restart or the whole time limit, so a tool is left after so many.
const MOST_CRASHES: u32 = 10;
const MOST_TIME_OUTS: u32 = 3;
/// Cases that join several harmless changes get this share of the budget, if it has that much left.
const CALLS_PER_COMBINATION: u32 = 10;
const MOST_SHRINKING_CALLS: u32 = 80;
const MOST_SHRINKING_RESTARTS: u32 = 25;
const MOST_SHRINKING_TIME_OUTS: u32 = 2;
const MOST_FINDINGS_A_RULE: usize = 10;
/// A crash may come a moment after its call, so this many are tried again to find which one it was.
const SUSPECTS: usize = 8;

pub struct ToolFuzzer<'a, 'v> {
    tool: &'a Item,
    name: &'a str,
    plan: &'a FuzzPlan,
    trials: &'a mut Trials<'v>,
    input_schema: JsonBuf,
    validator: Schema,
    time_limit: Duration,
    tried: HashSet<String>,
    /// The latest last.
    recent: VecDeque<Case>,
    calls: u32,
    crashes: u32,
    time_outs: u32,
    has_valid_success: bool,
    found: Vec<Shown>,
    /// By reason, how many calls could not be judged.
    unjudged: IndexMap<String, usize>,
    untried: usize,
    has_partial_cases: bool,
}

#[derive(Clone)]
struct Case {
    arguments: Value,
    /// Where it departs from the plain arguments, if in one place only.
    place: Option<String>,
}

/// A fault, with the smallest case that shows it.
struct Shown {
    fault: Fault,
    case: Case,
    seq: u64,
    count: usize,
}

impl<'a, 'v> ToolFuzzer<'a, 'v> {
    pub fn new(tool: &'a Item, plan: &'a FuzzPlan, trials: &'a mut Trials<'v>) -> Self {
        let input_schema = tool.input_schema().unwrap_or_else(|| Json::EMPTY_OBJECT.to_buf());
        Self {
            tool,
            name: &tool.summary.key,
            plan,
            trials,
            validator: Schema::compile(input_schema.json()),
            input_schema,
            time_limit: FIRST_TIME_LIMIT,
            tried: HashSet::new(),
            recent: VecDeque::new(),
            calls: 0,
            crashes: 0,
            time_outs: 0,
            has_valid_success: false,
            found: Vec::new(),
            unjudged: IndexMap::new(),
            untried: 0,
            has_partial_cases: false,
        }
    }

    /// An error means that no further call can be made.
    pub async fn run(&mut self, seen: &mut SeenValues) -> Result<()> {
        // Each tool has its own numbers, so that it gets the same cases alone as among others.
        let mix = |seed: u64, byte: u8| seed.wrapping_mul(257).wrapping_add(byte.into());
        let mut rng = Rng::with_seed(self.name.bytes().fold(self.plan.seed.into(), mix));
        let schema: Value = serde_json::from_str(self.input_schema.json().text()).unwrap_or_default();
        let mut cases = Cases::new(&schema, seen, &mut rng.clone());
        if !self.mismatches(&cases.plain).is_empty() {
            cases = Cases::new(&schema, &SeenValues::default(), &mut rng.clone());
        }
        self.has_partial_cases = cases.is_partial;
        self.try_ordinary(&cases, seen).await?;

        let (mut harmless, mut slow) = (Vec::new(), HashSet::new());
        for change in &cases.changes {
            if slow.contains(&(&change.place, change.kind)) {
                self.untried += 1;
                continue;
            }
            let case = Case { arguments: cases.with(&[change]), place: Some(change.place.clone()) };
            let is_valid = self.mismatches(&case.arguments).is_empty();
            match self.try_case(case).await? {
                Some(trial) if trial.timed_out => _ = slow.insert((&change.place, change.kind)),
                Some(trial) if is_valid && trial.faults.is_empty() && !change.place.is_empty() => harmless.push(change),
                _ => {}
            }
        }
        for _ in 0..self.plan.calls / CALLS_PER_COMBINATION {
            if self.may_go_on() && !harmless.is_empty() {
                let joined: Vec<&Change> =
                    (0..rng.usize(2..=4)).map(|_| harmless[rng.usize(..harmless.len())]).collect();
                self.try_case(Case { arguments: cases.with(&joined), place: None }).await?;
            }
        }
        match self.trials.late_ending().await {
            Some(failure) => self.take_crash(Fault::crash(self.name, &failure), 0).await,
            None => Ok(()),
        }
    }

    /// The plain arguments and the full ones. They set the time limit, and their results give values to later tools.
    async fn try_ordinary(&mut self, cases: &Cases, seen: &mut SeenValues) -> Result<()> {
        let chosen_limit = self.trials.visit.server.profile.idle_timeout_secs.map(Duration::from_secs_f64);
        self.time_limit = chosen_limit.unwrap_or(FIRST_TIME_LIMIT);
        let mut usual_limit = LEAST_TIME_LIMIT;
        for arguments in [&cases.plain, &cases.full] {
            self.trials.revive().await?;
            let started = Instant::now();
            let trial = self.try_case(Case { arguments: arguments.clone(), place: None }).await?;
            if let Some(Trial { reply: Some(reply), faults, .. }) = trial {
                // With a fault, the time includes its shrinking.
                usual_limit = usual_limit.max(if faults.is_empty() { 4 * started.elapsed() } else { Duration::ZERO });
                let connection = self.trials.connection();
                seen.learn(self.name, &reply, &|text| connection.mask(text) != text);
            }
        }
        self.time_limit = chosen_limit.unwrap_or(usual_limit);
        Ok(())
    }

    fn may_go_on(&self) -> bool {
        self.calls < self.plan.calls && self.crashes < MOST_CRASHES && self.time_outs < MOST_TIME_OUTS
    }

    /// None where the schema cannot be used, since nothing is then known to be forbidden.
    fn mismatches(&self, arguments: &Value) -> Vec<Mismatch> {
        match self.validator.validate(JsonBuf::from(arguments.clone()).json()) {
            Validity::Invalid(mismatches) => mismatches,
            Validity::Valid | Validity::NotChecked(_) => Vec::new(),
        }
    }

    async fn call(&mut self, arguments: &Value, awaits_crash: bool) -> Result<Trial> {
        let (name, mismatches) = (self.name, self.mismatches(arguments));
        let mut trial = self.trials.call(name, arguments, mismatches.first(), self.time_limit).await?;
        if awaits_crash && let Some(failure) = self.trials.late_ending().await {
            trial.faults.push(Fault::crash(name, &failure));
        }
        let is_success = trial.reply.as_ref().is_some_and(|reply| !reply.is_error && !reply.is_tool_error());
        self.has_valid_success |= is_success && mismatches.is_empty();
        Ok(trial)
    }

    /// Nothing for a case that has been tried, or for which the budget is used up.
    async fn try_case(&mut self, case: Case) -> Result<Option<Trial>> {
        if !self.tried.insert(case.arguments.to_string()) {
            return Ok(None);
        }
        if !self.may_go_on() {
            self.untried += 1;
            return Ok(None);
        }
        let trial = self.call(&case.arguments, false).await?;
        (self.calls, self.time_outs) = (self.calls + 1, self.time_outs + u32::from(trial.timed_out));
        if self.recent.len() == SUSPECTS {
            self.recent.pop_front();
        }
        self.recent.push_back(case.clone());
        if let Some(reason) = &trial.unjudged {
            *self.unjudged.entry(reason.clone()).or_default() += 1;
        }
        for fault in trial.faults.iter().cloned() {
            match fault.finding.rule.as_str() {
                CRASH => self.take_crash(fault, trial.seq).await?,
                _ => self.take(Shown { fault, case: case.clone(), seq: trial.seq, count: 1 }).await?,
            }
        }
        Ok(Some(trial))
    }

    async fn take_crash(&mut self, mut fault: Fault, seq: u64) -> Result<()> {
        self.crashes += 1;
        let suspects = std::mem::take(&mut self.recent);
        let Some(latest) = suspects.back().cloned() else { return Ok(()) };
        for case in suspects.into_iter().rev() {
            let trial = match self.call(&case.arguments, true).await {
                Ok(trial) => trial,
                // A server that cannot be started again has crashed all the same.
                Err(failure) => {
                    self.file(Shown { fault, case: latest, seq, count: 1 });
                    return Err(failure);
                }
            };
            if let Some(fault) = trial.faults.into_iter().find(|fault| fault.finding.rule == CRASH) {
                return self.take(Shown { fault, case, seq: trial.seq, count: 1 }).await;
            }
        }
        fault.finding.message += ". It did not happen again, so earlier calls may have led to it";
        // With no exit to show for it, one lost connection may be the network's doing.
        if self.trials.connection().http_aside().is_some() {
            fault.finding.severity = Severity::Warning;
        }
        fault.mark += " once";
        self.file(Shown { fault, case: Case { place: None, ..latest }, seq, count: 1 });
        Ok(())
    }

    /// The finding that a fault only repeats.
    fn known(&mut self, shown: &Shown) -> Option<&mut Shown> {
        let rule = &shown.fault.finding.rule;
        // Nothing but the argument tells one crash or hang from another.
        let goes_by_place = [CRASH, HANG].contains(&rule.as_str()) && shown.case.place.is_some();
        let is_full =
            self.found.iter().filter(|known| known.fault.finding.rule == *rule).count() >= MOST_FINDINGS_A_RULE;
        self.found.iter_mut().filter(|known| known.fault.finding.rule == *rule).find(|known| {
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

    async fn take(&mut self, mut shown: Shown) -> Result<()> {
        let is_new = self.known(&shown).is_none() && !self.trials.is_muted(&shown.fault);
        let shrinking = if is_new { self.shrink(&mut shown).await } else { Ok(()) };
        self.file(shown);
        shrinking
    }

    /// Valid arguments stay valid, and wrong ones get no more wrong, or it might end at another fault.
    async fn shrink(&mut self, shown: &mut Shown) -> Result<()> {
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
            let again = trial.faults.into_iter().find(|fault| fault.is_like(&shown.fault));
            shrinker.judge(candidate, again.is_some());
            if let Some(fault) = again {
                (shown.fault, shown.seq, shown.case.arguments) = (fault, trial.seq, shrinker.smallest().clone());
            }
        }
        Ok(())
    }

    pub fn finish(mut self, is_whole: bool) -> (FuzzedTool, Vec<FuzzFinding>) {
        let findings: Vec<_> = std::mem::take(&mut self.found).into_iter().map(|shown| self.finding(shown)).collect();
        // The valid call comes first, and shows nothing by itself where changed ones were left out.
        let is_tested = is_whole && self.has_valid_success && (self.calls > 1 || self.untried == 0);
        let outcome = match findings.iter().any(|finding| finding.found.finding.severity == Severity::Error) {
            true => Outcome::Failed,
            false if is_tested => Outcome::Passed,
            false => Outcome::NotRun,
        };
        (
            FuzzedTool { name: self.name.into(), outcome, calls: self.calls, skipped: None, gaps: self.gaps(is_whole) },
            findings,
        )
    }

    fn gaps(&self, is_whole: bool) -> Vec<String> {
        let why_untried = match () {
            () if self.crashes >= MOST_CRASHES => format!("after {MOST_CRASHES} crashes"),
            () if self.calls >= self.plan.calls => {
                format!("within the budget of {}", counted(self.calls as usize, "call"))
            }
            () => "after calls like them had timed out".into(),
        };
        let unjudged =
            self.unjudged.iter().map(|(reason, count)| format!("{} not judged. {reason}", counted(*count, "call")));
        let unusable = match self.validator.validate(Json::EMPTY_OBJECT) {
            Validity::NotChecked(reason) => Some(format!("No value counted as forbidden, because {reason}")),
            _ => None,
        };
        let others = [
            (!is_whole).then(|| "The run ended in its turn".into()),
            (self.untried > 0).then(|| format!("{} not tried {why_untried}", counted(self.untried, "case"))),
            (is_whole && !self.has_valid_success)
                .then(|| "No valid call succeeded, so only its refusals were tested. Put real values into `examples` in its schema".into()),
            self.has_partial_cases.then(|| "Its schema is too large for every argument to be changed".into()),
            unusable,
        ];
        others.into_iter().flatten().chain(unjudged).collect()
    }

    fn finding(&self, Shown { mut fault, case, seq, count }: Shown) -> FuzzFinding {
        let visit = self.trials.visit;
        // A schema's default may be a secret.
        let text = visit.connection.mask(JsonBuf::from(case.arguments).json().text());
        let arguments = Json::parse(&text).unwrap_or(Json::EMPTY_OBJECT);
        let (server, profile) = (visit.server.name.as_str(), &visit.server.profile);
        let copied = CopiedCall { server, profile, item: self.tool, arguments, options: CallOptions::default() };
        let command = copied.as_merak(is_saved(visit.home(), server, profile), &Vault::new(visit.home()));
        let test = SavedCall {
            name: format!("{}: {} on {}", self.name, fault.finding.rule, as_name(&text)),
            expect: std::mem::take(&mut fault.expect),
            ..SavedCall::of_tool(self.name, text.clone())
        };
        let found = fault.into_found(format!("tools/call {}", self.name), seq, count, Some(self.name));
        FuzzFinding { found, test: Some(test), command: command.ok().map(|command| command.text) }
    }
}

/// Short, and still different for different arguments.
fn as_name(arguments: &str) -> String {
    match clip(arguments, 60) {
        Cow::Borrowed(whole) => whole.into(),
        Cow::Owned(start) => {
            format!("{start} {:04x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(arguments) as u16)
        }
    }
}
