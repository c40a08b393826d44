//! One case: what a user says, and what the model should do about it.

use std::collections::HashSet;

use indexmap::IndexMap;
use merak_base::json_input::parse_object;
use merak_base::{Failure, Result};
use merak_wire::Json;
use merak_wire::mask::Masker;
use merak_wire::text::free_name;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::chat::USUAL_MOST_STEPS;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct EvalCase {
    pub name: String,
    pub system: String,
    /// What the user says, one message after another.
    pub turns: Vec<String>,
    pub expect: EvalExpectations,
    /// What a tool is said to return in place of being run: an object by the tool's name, as JSON text.
    pub results: String,
    pub min_pass_rate: f64,
    /// A model wrote it, and nobody has accepted it yet.
    pub is_draft: bool,
}

/// `never` and the limits hold for the whole run. The rest is about the last turn.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct EvalExpectations {
    /// What the model chooses first.
    pub choice: Option<WantedCall>,
    pub no_call: bool,
    /// In this order, with any others between them.
    pub calls: Vec<WantedCall>,
    pub never: Vec<String>,
    pub answer_contains: Vec<String>,
    pub max_tokens: Option<u32>,
    pub max_steps: Option<u32>,
    pub until_answer: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct WantedCall {
    pub tool: String,
    /// An object, as JSON text. Arguments that it does not list are free.
    pub arguments: String,
}

impl EvalCase {
    pub fn new(name: String, turns: Vec<String>, expect: EvalExpectations) -> Self {
        Self { name, system: String::new(), turns, expect, results: "{}".into(), min_pass_rate: 1.0, is_draft: false }
    }

    /// Refuses a case that could not pass or could not fail, and writes its JSON in one way.
    pub fn checked(mut self) -> Result<Self> {
        let expect = &self.expect;
        let faults = [
            (self.turns.is_empty() || self.turns.iter().any(|turn| turn.trim().is_empty()), "a prompt is empty"),
            (self.name.trim().is_empty(), "its name is empty"),
            (
                *expect == EvalExpectations { until_answer: expect.until_answer, ..Default::default() },
                "it expects nothing",
            ),
            (expect.no_call && expect.wanted().next().is_some(), "it expects both a call and no call"),
            (expect.wanted().any(|call| expect.never.contains(&call.tool)), "it forbids a tool that it expects"),
            (expect.answer_contains.iter().any(String::is_empty), "every answer contains the empty text"),
            (expect.max_steps == Some(0), "no run takes 0 steps"),
            (!(0.0..=1.0).contains(&self.min_pass_rate), "its least pass rate must be from 0 to 1, such as 0.8"),
        ];
        if let Some((_, fault)) = faults.into_iter().find(|(holds, _)| *holds) {
            return Err(Failure::usage(fault));
        }
        for call in self.expect.choice.iter_mut().chain(&mut self.expect.calls) {
            call.arguments = parse_object(&call.arguments, &format!("The arguments of {}", call.tool))?.compact();
        }
        self.results = parse_object(&self.results, "The results")?.compact();
        Ok(self)
    }

    /// Passes every text that may hold a secret through `mask`.
    pub fn masked(mut self, mask: impl Fn(&str) -> String) -> Self {
        let EvalExpectations { choice, calls, answer_contains, .. } = &mut self.expect;
        let arguments = choice.iter_mut().chain(calls).map(|call| &mut call.arguments);
        let texts = [&mut self.name, &mut self.system, &mut self.results].into_iter().chain(&mut self.turns);
        texts.chain(arguments).chain(answer_contains).for_each(|text| *text = mask(text));
        self
    }

    /// For a report. Names that differed only in a secret get numbers.
    pub fn mask_names(cases: &mut [Self], mask: impl Fn(&str) -> String) {
        let (typed, mut taken) = (Masker::default(), HashSet::new());
        for case in cases {
            typed.learn_from_arguments(&case.name);
            case.name = free_name(&typed.mask_text(&mask(&case.name)), " ", |name| taken.insert(name.to_owned()));
        }
    }

    pub(super) fn canned_results(&self) -> IndexMap<String, Json<'_>> {
        Json::parse(&self.results).map(|results| results.members().0.into_iter().collect()).unwrap_or_default()
    }

    pub(super) fn named_tools(&self) -> impl Iterator<Item = String> {
        let wanted = self.expect.wanted().map(|call| call.tool.clone());
        wanted.chain(self.expect.never.clone()).chain(self.canned_results().into_keys())
    }

    /// Whether a run may go on past a choice, and so call tools.
    pub fn needs_results(&self) -> bool {
        self.turns.len() > 1 || self.expect.goes_past_the_choice()
    }

    /// How often one run may ask the model.
    pub(super) fn most_requests(&self) -> u32 {
        let turns = u32::try_from(self.turns.len()).unwrap_or(u32::MAX);
        let last = if self.expect.goes_past_the_choice() { USUAL_MOST_STEPS } else { 1 };
        self.expect.max_steps.unwrap_or((turns - 1).saturating_mul(USUAL_MOST_STEPS).saturating_add(last))
    }

    /// It changes with anything that bears on a run, so that runs of different cases are never compared.
    pub(super) fn fingerprint(&self) -> String {
        let bearing = (&self.system, &self.turns, &self.expect, &self.results);
        merak_compress::hash(&serde_json::to_string(&bearing).unwrap_or_default())
    }
}

impl EvalExpectations {
    pub(super) fn wanted(&self) -> impl Iterator<Item = &WantedCall> {
        self.choice.iter().chain(&self.calls)
    }

    pub(super) fn needs_the_answer(&self) -> bool {
        self.until_answer || !self.answer_contains.is_empty() || self.max_steps.is_some() || self.max_tokens.is_some()
    }

    fn goes_past_the_choice(&self) -> bool {
        !self.no_call && (self.needs_the_answer() || !self.calls.is_empty())
    }
}
