//! Fuzzing one tool: its cases in turn, and each new fault shrunk as soon as it shows.

mod tracing;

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
use serde_json::{Value, json};

use self::tracing::Sighting;
use super::cases::{Cases, Change};
use super::faults::{ERROR_AS_SUCCESS, Fault};
use super::seen::SeenValues;
use super::trials::{Trial, Trials};
use super::{FuzzFinding, FuzzPlan, FuzzedTool, NO_LONGER_READS};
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
    /// They get furthest into the tool, so they are suspects of its first crash however long ago they were made.
    ordinary: Vec<Case>,
    /// How long after its call the crash that is being traced may come, beyond the usual moment.
    crash_delay: Duration,
    calls: u32,
    crashes: u32,
    time_outs: u32,
    has_valid_success: bool,
    has_judged_success: bool,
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
            ordinary: Vec::new(),
            crash_delay: Duration::ZERO,
            calls: 0,
            crashes: 0,
            time_outs: 0,
            has_valid_success: false,
            has_judged_success: false,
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
        if self.may_go_on() {
            self.try_case(Case { arguments: json!({}), place: None }).await?;
        }
        for _ in 0..self.plan.calls / CALLS_PER_COMBINATION {
            if self.may_go_on() && !harmless.is_empty() {
                let joined: Vec<&Change> =
                    (0..rng.usize(2..=4)).map(|_| harmless[rng.usize(..harmless.len())]).collect();
                self.try_case(Case { arguments: cases.with(&joined), place: None }).await?;
            }
        }
        if let Some(failure) = self.trials.late_ending().await {
            let fault = Fault::crash(self.name, &failure);
            self.trace(Sighting { fault, seq: 0, suspects: self.recent.clone() }).await?;
        }
        self.trials.faults_after_reply(u64::MAX).await.map(|faults| self.file_after_reply(faults))
    }

    /// The plain arguments and the full ones. They set the time limit, and their results give values to later tools.
    async fn try_ordinary(&mut self, cases: &Cases, seen: &mut SeenValues) -> Result<()> {
        let chosen_limit = self.trials.visit.server.profile.idle_timeout_secs.map(Duration::from_secs_f64);
        self.time_limit = chosen_limit.unwrap_or(FIRST_TIME_LIMIT);
        let mut usual_limit = LEAST_TIME_LIMIT;
        for arguments in [&cases.plain, &cases.full] {
            self.trials.revive().await?;
            let started = Instant::now();
            let case = Case { arguments: arguments.clone(), place: None };
            self.ordinary.push(case.clone());
            let trial = self.try_case(case).await?;
            if let Some(Trial { reply: Some(reply), faults, .. }) = trial {
                // With a fault, the time includes its shrinking.
                usual_limit = usual_limit.max(if faults.is_empty() { 4 * started.elapsed() } else { Duration::ZERO });
                let connection = self.trials.connection();
                seen.learn(self.name, &reply, &|text| connection.mask_for_model(text) != text);
            }
        }
        self.time_limit = chosen_limit.unwrap_or(usual_limit);
        Ok(())
    }

    fn may_go_on(&self) -> bool {
        self.calls < self.plan.calls && self.crashes < MOST_CRASHES && self.time_outs < MOST_TIME_OUTS
    }

    fn has_lost_consent(&self) -> bool {
        self.trials.says_it_may_write(self.name) && !self.plan.allowed_to_write.iter().any(|name| name == self.name)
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
        self.trials.revive().await?;
        if self.has_lost_consent() {
            return Ok(Trial::default());
        }
        let mut trial = self.trials.call(name, arguments, mismatches.first(), self.time_limit).await?;
        self.file_after_reply(std::mem::take(&mut trial.after_previous_reply));
        if awaits_crash {
            let wait_seconds = Some(self.crash_delay.as_secs() as u32 + 2);
            let ending = self.trials.ending_within(self.crash_delay).await;
            trial.faults.extend(ending.map(|failure| Fault { wait_seconds, ..Fault::crash(name, &failure) }));
        }
        let is_success = trial.reply.as_ref().is_some_and(|reply| !reply.is_error && !reply.is_tool_error());
        let hides_error =
            trial.faults.iter().any(|fault| fault.finding.rule == ERROR_AS_SUCCESS && !self.trials.is_muted(fault));
        let is_valid_success = is_success && !hides_error && mismatches.is_empty();
        self.has_valid_success |= is_valid_success;
        self.has_judged_success |= is_valid_success && trial.unjudged.is_none();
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
        if self.has_lost_consent() {
            return Ok(None);
        }
        (self.calls, self.time_outs) = (self.calls + 1, self.time_outs + u32::from(trial.timed_out));
        if let Some(reason) = &trial.unjudged {
            *self.unjudged.entry(reason.clone()).or_default() += 1;
        }
        self.remember(case);
        let suspects = self.recent.clone();
        for fault in trial.faults.iter().cloned() {
            self.trace(Sighting { fault, seq: trial.seq, suspects: suspects.clone() }).await?;
        }
        Ok(Some(trial))
    }

    fn remember(&mut self, case: Case) {
        if self.recent.len() == SUSPECTS {
            self.recent.pop_front();
        }
        self.recent.push_back(case);
    }

    pub fn finish(mut self, is_whole: bool) -> (FuzzedTool, Vec<FuzzFinding>) {
        let findings: Vec<_> = std::mem::take(&mut self.found).into_iter().map(|shown| self.finding(shown)).collect();
        // The valid call comes first, and shows nothing by itself where changed ones were left out.
        let is_tested =
            is_whole && !self.has_lost_consent() && self.has_judged_success && (self.calls > 1 || self.untried == 0);
        let outcome = match findings.iter().any(|finding| finding.found.finding.severity == Severity::Error) {
            true => Outcome::Failed,
            false if is_tested => Outcome::Passed,
            false => Outcome::NotRun,
        };
        let skipped = (self.calls == 0 && self.has_lost_consent()).then(|| NO_LONGER_READS.into());
        let gaps = if skipped.is_some() { Vec::new() } else { self.gaps(is_whole) };
        (FuzzedTool { name: self.name.into(), outcome, calls: self.calls, skipped, gaps }, findings)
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
        let no_success = match self.input_schema.json().get("properties").is_some_and(|all| all.members().0.is_empty())
        {
            true => "No valid call succeeded",
            false => {
                "No valid call succeeded, so only its refusals were tested. Put real values into the examples of its schema"
            }
        };
        let others = [
            (!is_whole).then(|| "The run ended in its turn".into()),
            self.has_lost_consent().then(|| NO_LONGER_READS.into()),
            (self.untried > 0).then(|| format!("{} not tried {why_untried}", counted(self.untried, "case"))),
            (is_whole && !self.has_valid_success).then(|| no_success.into()),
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
        let is_saved = is_saved(visit.home(), server, profile);
        let command = copied.as_merak_waiting(is_saved, &Vault::new(visit.home()), fault.wait_seconds);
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
