//! `merak eval`: puts a file's cases before a model, and checks what it chooses.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use merak_base::{Failure, Result};
use merak_client::catalog::ItemKind;
use merak_flags::Target;
use merak_model::ModelClient;
use merak_operations::Visit;
use merak_operations::chat::ChatServer;
use merak_operations::eval::{
    CaseReport, CaseResult, CaseStatus, Difference, EvalCase, EvalPlan, EvalReport, EvalRunner, MOST_RUNS, Reconnect,
    ResultStore, Score, USUAL_RUNS, file,
};
use merak_wire::text::counted;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::exit::Exit;
use crate::junit::{self, Verdict};
use crate::model::ModelFlags;
use crate::output::{self, ACCENT, BOLD, DIM, FAULT, PLAIN, styled};
use crate::{Context, session};

#[derive(Args)]
pub struct Eval {
    /// The cases; `merak schema evals` prints their format
    file: PathBuf,
    /// How often each case is run
    #[arg(long, value_name = "N", default_value_t = USUAL_RUNS, value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_RUNS)))]
    runs: u32,
    /// Writes a JUnit report to this file as well
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Runs only the case of this name; repeatable
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Runs tools that may write, where a case needs their results
    #[arg(long)]
    yes: bool,
    /// A second model to compare with, named as --model is. It has no say in the exit code
    #[arg(long, value_name = "NAME|ID")]
    compare_model: Option<String>,
    /// Says how many requests the run would make, and makes none
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    target: Target,
}

impl Eval {
    pub fn run(self, context: &Context) -> Result<Exit> {
        self.junit.iter().filter(|_| !self.dry_run).try_for_each(|path| junit::remove_earlier(path, &self.file))?;
        let mut cases = self.chosen_cases()?;
        let compared = self.compare_model.as_ref().map(|name| self.model.with_model(name));
        let models = std::iter::once(&self.model).chain(&compared);
        let models =
            models.map(|flags| Ok((flags.name(), flags.client(&context.home)?))).collect::<Result<Vec<_>>>()?;
        let plan = EvalPlan::of(&cases, self.runs);
        if !context.json {
            models.iter().for_each(|(_, client)| self.announce(&cases, plan, client));
        } else if self.dry_run {
            output::json(&json!(plan).to_string());
        }
        if self.dry_run {
            return Ok(Exit::Done);
        }
        let mut finished = HashMap::new();
        let run_all = async |visit: &Visit, _| {
            let connected = visit.connect().await;
            EvalCase::mask_names(&mut cases, |name| visit.connection.mask(name));
            connected?;
            let mut reports = Vec::new();
            for (name, client) in models {
                let hear = |case: &EvalCase, result: &CaseResult| {
                    if reports.is_empty() && result.runs.len() == self.runs as usize {
                        finished.insert(case.name.clone(), result.report(case, None));
                    }
                };
                match self.report_on(context, visit, &cases, &name, client, hear).await {
                    Ok(report) => reports.push(report),
                    Err(failure) if reports.is_empty() => return Err(failure),
                    Err(failure) => {
                        output::warning(&visit.connection.mask(&format!("{name} was not compared. {failure}")))
                    }
                }
            }
            Ok(reports)
        };
        let reports = session::visit_opened_by(context, &self.target, |_| {}, async |_| Ok(()), run_all);
        self.write_junit(&cases, &finished, reports.as_ref().map(|reports| &reports[0]))?;
        let reports = reports?;
        let (report, other) = (&reports[0], reports.get(1));
        if context.json {
            let mut printed = json!(report);
            if let Some(other) = other {
                (printed["compared"], printed["difference"]) = (json!(other), json!(report.against(other)));
            }
            output::json(&printed.to_string());
        } else {
            print(report, other);
        }
        match report.cases.iter().find(|case| case.status == CaseStatus::Error) {
            _ if report.failed > 0 => Ok(Exit::CheckFailed),
            Some(case) => Err(Failure::usage(format!(
                "{} could not be judged. {:?}: {}",
                counted(report.errors, "case"),
                case.name,
                case.problems.join("; ")
            ))),
            None => Ok(Exit::Done),
        }
    }

    fn chosen_cases(&self) -> Result<Vec<EvalCase>> {
        let (mut cases, path) = (file::read(&self.file)?, self.file.display());
        if let Some(unknown) = self.only.iter().find(|name| cases.iter().all(|case| case.name != **name)) {
            return Err(Failure::usage(format!("{path} has no case named {unknown:?}")));
        }
        let drafts = cases.iter().filter(|case| case.is_draft).count();
        if drafts > 0 && self.only.is_empty() {
            output::warning(&format!("Left out: {}, which nobody has accepted yet.", counted(drafts, "draft")));
        }
        cases.retain(|case| if self.only.is_empty() { !case.is_draft } else { self.only.contains(&case.name) });
        if cases.is_empty() { Err(Failure::usage(format!("{path} holds no case to run"))) } else { Ok(cases) }
    }

    fn announce(&self, cases: &[EvalCase], plan: EvalPlan, ModelClient { model, .. }: &ModelClient) {
        let range = (plan.least_requests < plan.most_requests).then(|| format!("{} to ", plan.least_requests));
        let requests = range.unwrap_or_default() + &counted(plan.most_requests as usize, "request");
        let work = format!("{} of {}", counted(self.runs as usize, "run"), counted(cases.len(), "case"));
        output::remark(&styled(DIM, &format!("{work}: {requests} to {} at {}.", model.id, model.host())));
    }

    async fn report_on(
        &self,
        context: &Context,
        Visit { server, connection, .. }: &Visit,
        cases: &[EvalCase],
        model: &str,
        client: ModelClient,
        hear: impl FnMut(&EvalCase, &CaseResult),
    ) -> Result<EvalReport> {
        let tested = ChatServer { id: server.id.clone(), name: server.name.clone(), connection: connection.clone() };
        let recorder = connection.recorder();
        let (connection, profile) = (connection.clone(), server.profile.clone());
        let reconnect: Reconnect = Box::new(move || {
            let (connection, profile) = (connection.clone(), profile.clone());
            Box::pin(async move {
                output::warning("The connection has ended, and is made again for the next call");
                connection.connect(profile, async { None }).await?;
                connection.load(&[ItemKind::Tool]).await
            })
        });
        let runner = EvalRunner::new(tested, reconnect, client, self.yes, CancellationToken::new()).await?;
        let mut results = runner.run(cases, self.runs, hear).await?;
        if let Err(failure) = ResultStore::new(&context.home, &server.id).keep(model, &mut results, recorder.masker()) {
            output::warning(&format!("The results are not kept for the next run to compare with. {failure}"));
        }
        Ok(EvalReport::new(model, cases, &results, None))
    }

    /// A run that ends early still reports the cases that it has `finished`.
    fn write_junit(
        &self,
        cases: &[EvalCase],
        finished: &HashMap<String, CaseReport>,
        report: std::result::Result<&EvalReport, &Failure>,
    ) -> Result<()> {
        let Some(path) = &self.junit else { return Ok(()) };
        let judged = |case: &CaseReport| Verdict {
            name: case.name.clone(),
            time: Duration::from_secs_f64(case.each_run.iter().map(|run| run.ms / 1e3).sum()),
            was_judged: case.status != CaseStatus::Error,
            problems: match case.status {
                CaseStatus::Passed => Vec::new(),
                _ => [case.problems.clone(), vec![describe(case.score)]].concat(),
            },
        };
        let verdicts: Vec<_> = match report {
            Ok(report) => report.cases.iter().map(judged).collect(),
            Err(failure) => cases
                .iter()
                .map(|case| finished.get(&case.name).map_or_else(|| Verdict::not_run(&case.name, failure), judged))
                .collect(),
        };
        junit::write(path, &self.file, &verdicts)
    }
}

fn describe(Score { runs, passes, low, high }: Score) -> String {
    match runs {
        0 => "no run was judged".into(),
        _ => format!("{passes} of {} right ({:.0} to {:.0}%)", counted(runs, "run"), low * 100.0, high * 100.0),
    }
}

fn describe_difference(label: &str, Difference { this, other, is_within_noise }: Difference) -> String {
    let verdict = if is_within_noise { "within the noise" } else { "more than noise" };
    format!("{label}: {} of {}, against {} of {} here: {verdict}", other.passes, other.runs, this.passes, this.runs)
}

fn print(report: &EvalReport, other: Option<&EvalReport>) {
    for (index, case) in report.cases.iter().enumerate() {
        let status = styled(
            if case.status == CaseStatus::Passed { ACCENT } else { FAULT },
            &format!("{:6}", case.status.as_str()),
        );
        let beside = other.map(|other| format!("; {}: {}", other.model, describe(other.cases[index].score)));
        let scores = styled(DIM, &(describe(case.score) + &beside.unwrap_or_default()));
        output::line(&format!("{status}  {}  {scores}", styled(PLAIN, &case.name)));
        for problem in &case.problems {
            output::line(&format!("        {}", styled(PLAIN, problem)));
        }
    }
    if report.matrix.iter().any(|cell| cell.wanted != cell.chosen) {
        let name = |tool: &Option<String>| tool.clone().unwrap_or_else(|| "(no call)".into());
        let rows = report.matrix.iter().map(|cell| {
            let style = if cell.wanted == cell.chosen { PLAIN } else { FAULT };
            [(PLAIN, name(&cell.wanted)), (style, name(&cell.chosen)), (DIM, cell.runs.to_string())]
        });
        output::line("");
        output::table(["WANTED", "CHOSEN", "RUNS"], rows);
        output::line("");
    }
    let (cases, tokens) = (counted(report.cases.len(), "case"), counted(report.tokens as usize, "token"));
    output::line(&styled(BOLD, &format!("{} of {cases} passed: {}, {tokens}", report.passed, describe(report.score))));
    let last_time = report.last_time.map(|last| describe_difference("Last time", last));
    let compared = other.and_then(|other| Some(describe_difference(&other.model, report.against(other)?)));
    for line in last_time.iter().chain(&compared) {
        output::line(&styled(PLAIN, line));
    }
}
