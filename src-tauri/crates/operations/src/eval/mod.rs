//! Evals: tests of which tools a model chooses, given a server's definitions.

mod case;
mod drafts;
pub mod file;
mod judge;
mod report;
mod runner;
mod score;
mod store;

pub use self::case::{EvalCase, EvalExpectations, WantedCall};
pub use self::drafts::{case_from_chat, draft_case, tools_to_draft};
pub use self::report::{CaseReport, CaseResult, CaseStatus, EvalReport, EvalRun, RunVerdict};
pub use self::runner::{EvalPlan, EvalRunner, MOST_RUNS, Reconnect, USUAL_RUNS};
pub use self::score::{Difference, Score};
pub use self::store::{CaseStore, ResultStore};
