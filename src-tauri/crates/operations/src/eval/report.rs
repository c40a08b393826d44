//! What came of the runs, case by case and in sum. The window and the command line show the same report.

use indexmap::IndexMap;
use merak_model::Model;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Difference, EvalCase, Score};
use crate::chat::Conversation;

merak_wire::named_enum! {
    RunVerdict {
        Passed = "passed",
        Missed = "missed",
        /// The model's choice could not be judged.
        Error = "error",
    }
}

merak_wire::named_enum! {
    CaseStatus {
        Passed = "passed",
        Failed = "failed",
        /// The verdict hangs on runs that could not be judged.
        Error = "error",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct EvalRun {
    pub verdict: RunVerdict,
    pub problem: Option<String>,
    /// The tool of the first choice in the last turn: a wrong one, if there were several.
    pub chosen: Option<String>,
    pub tokens: u64,
    pub ms: f64,
}

/// The runs of one case on one model.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CaseResult {
    pub(super) case_fingerprint: String,
    pub(super) tools_fingerprint: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) model_fingerprint: Option<String>,
    pub runs: Vec<(EvalRun, Conversation)>,
    /// Why it fails without a run.
    pub(super) fault: Option<String>,
    /// The passes and the judged runs of the time before.
    pub(super) before: Option<(usize, usize)>,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CaseReport {
    pub name: String,
    pub status: CaseStatus,
    #[serde(flatten)]
    pub score: Score,
    pub errors: usize,
    pub tokens: u64,
    /// With how often each came up, the most frequent first.
    pub problems: Vec<String>,
    pub each_run: Vec<EvalRun>,
    pub last_time: Option<Difference>,
    /// The server's tools have changed since.
    pub is_outdated: bool,
    #[serde(skip)]
    tools_fingerprint: String,
}

/// `null` stands for no call.
#[derive(Debug, Clone, Serialize, TS)]
pub struct MatrixCell {
    pub wanted: Option<String>,
    pub chosen: Option<String>,
    pub runs: usize,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct EvalReport {
    pub model: String,
    /// These three count cases.
    pub passed: usize,
    pub failed: usize,
    pub errors: usize,
    pub score: Score,
    pub tokens: u64,
    pub last_time: Option<Difference>,
    pub cases: Vec<CaseReport>,
    pub matrix: Vec<MatrixCell>,
}

impl CaseResult {
    /// A saved model may have been pointed at another since.
    pub fn is_of(&self, model: &Model) -> bool {
        self.model_fingerprint.as_ref().is_none_or(|then| *then == fingerprint_of(model))
    }

    pub(super) fn score(&self) -> Score {
        let passes = self.count(RunVerdict::Passed);
        Score::new(passes, passes + self.count(RunVerdict::Missed))
    }

    fn count(&self, verdict: RunVerdict) -> usize {
        self.runs.iter().filter(|(run, _)| run.verdict == verdict).count()
    }

    /// A case passes or fails only if it would do so however its errors had turned out.
    fn status(&self, min_pass_rate: f64) -> CaseStatus {
        let suffices = |passes: usize| passes as f64 / self.runs.len() as f64 >= min_pass_rate;
        let (passes, errors) = (self.count(RunVerdict::Passed), self.count(RunVerdict::Error));
        match self.fault {
            Some(_) => CaseStatus::Failed,
            None if errors == self.runs.len() => CaseStatus::Error,
            None if suffices(passes) => CaseStatus::Passed,
            None if suffices(passes + errors) => CaseStatus::Error,
            None => CaseStatus::Failed,
        }
    }

    fn problems(&self) -> Vec<String> {
        let mut counts = IndexMap::<&String, usize>::new();
        for problem in self.runs.iter().filter_map(|(run, _)| run.problem.as_ref()) {
            *counts.entry(problem).or_default() += 1;
        }
        let told = counts.sorted_by(|_, one, _, other| other.cmp(one)).map(|(problem, count)| match count {
            1 => problem.clone(),
            _ => format!("{problem} ({count} times)"),
        });
        self.fault.iter().cloned().chain(told).collect()
    }

    pub fn report(&self, case: &EvalCase, tools_fingerprint: Option<&str>) -> CaseReport {
        let before = self.before.map(|(passes, runs)| (self.score(), Score::new(passes, runs)));
        CaseReport {
            name: case.name.clone(),
            status: self.status(case.min_pass_rate),
            score: self.score(),
            errors: self.count(RunVerdict::Error),
            tokens: self.runs.iter().map(|(run, _)| run.tokens).sum(),
            problems: self.problems(),
            each_run: self.runs.iter().map(|(run, _)| run.clone()).collect(),
            last_time: Difference::between(before),
            is_outdated: tools_fingerprint.is_some_and(|now| now != self.tools_fingerprint),
            tools_fingerprint: self.tools_fingerprint.clone(),
        }
    }
}

impl EvalReport {
    /// A case that has no result, or has been changed since, is left out.
    pub fn new(
        model: &str,
        cases: &[EvalCase],
        results: &IndexMap<String, CaseResult>,
        tools_fingerprint: Option<&str>,
    ) -> Self {
        let (mut reports, mut cells) = (Vec::new(), IndexMap::<_, usize>::new());
        for case in cases {
            let result = results.get(&case.name).filter(|result| result.case_fingerprint == case.fingerprint());
            let Some(report) = result.map(|result| result.report(case, tools_fingerprint)) else { continue };
            let wanted = case.expect.choice.as_ref().map(|call| call.tool.clone());
            if wanted.is_some() || case.expect.no_call {
                let runs = result.into_iter().flat_map(|result| &result.runs);
                let has_chosen = |conversation| !super::judge::steps_of_last_turn(case, conversation).is_empty();
                for (run, _) in runs.filter(|(run, chat)| run.verdict != RunVerdict::Error && has_chosen(chat)) {
                    *cells.entry((wanted.clone(), run.chosen.clone())).or_default() += 1;
                }
            }
            reports.push(report);
        }
        let count = |status| reports.iter().filter(|case| case.status == status).count();
        let last_time = reports.iter().filter_map(|case| case.last_time).map(|last| (last.this, last.other));
        Self {
            model: model.into(),
            passed: count(CaseStatus::Passed),
            failed: count(CaseStatus::Failed),
            errors: count(CaseStatus::Error),
            score: Score::total(reports.iter().map(|case| case.score)),
            tokens: reports.iter().map(|case| case.tokens).sum(),
            last_time: Difference::between(last_time),
            matrix: cells.into_iter().map(|((wanted, chosen), runs)| MatrixCell { wanted, chosen, runs }).collect(),
            cases: reports,
        }
    }

    /// On the cases that both models have run with the same tools.
    pub fn against(&self, other: &Self) -> Option<Difference> {
        let others: IndexMap<_, _> =
            other.cases.iter().map(|case| ((&case.name, &case.tools_fingerprint), case.score)).collect();
        let of_other = |case: &CaseReport| others.get(&(&case.name, &case.tools_fingerprint)).copied();
        Difference::between(self.cases.iter().filter_map(|case| Some((case.score, of_other(case)?))))
    }
}

pub(super) fn fingerprint_of(model: &Model) -> String {
    merak_compress::hash(&serde_json::to_string(model).unwrap_or_default())
}
