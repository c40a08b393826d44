//! `merak load`.

use std::path::PathBuf;

use clap::Args;
use merak_base::{Failure, Result};
use merak_client::catalog::ItemKind;
use merak_flags::Target;
use merak_operations::Visit;
use merak_operations::call::whole_list;
use merak_operations::load::{Latencies, LoadPlan, LoadReport, LoadTest, ReplyGroup, ReplyKind, Thresholds};
use merak_operations::saved::{SavedCall, file};
use merak_wire::text::counted;

use crate::call::Given;
use crate::exit::Exit;
use crate::output::{self, ACCENT, BOLD, DIM, FAULT, PLAIN, WARNING, styled};
use crate::{Context, session};

const SHOWN_GROUPS: usize = 10;

#[derive(Args)]
#[command(after_help = "In the arguments, {{counter}} counts the calls from 1, {{counter%10}} starts again after 10, \
    and {{uuid}} is new each time.")]
pub struct Load {
    #[arg(required_unless_present = "file")]
    tool: Option<String>,
    #[command(flatten)]
    given: Given,
    /// Makes a file's saved calls in turn, in place of one tool
    #[arg(long, value_name = "FILE", conflicts_with_all = ["tool", "args"])]
    file: Option<PathBuf>,
    /// Calls in flight, over all connections [default: 10; with --rate, at most 200]
    #[arg(long, value_name = "N")]
    concurrency: Option<u32>,
    /// Sessions, and on stdio processes
    #[arg(long, value_name = "N", default_value_t = 1)]
    connections: u32,
    /// For how long calls are started [default: 10]
    #[arg(long, value_name = "S", conflicts_with = "requests")]
    seconds: Option<f64>,
    /// How many calls are made
    #[arg(long, value_name = "N")]
    requests: Option<u32>,
    /// Starts so many calls a second, and counts each one's latency from its planned start
    #[arg(long, value_name = "R")]
    rate: Option<f64>,
    /// First makes calls for so many seconds, which are not measured
    #[arg(long, value_name = "S", default_value_t = 0.0, alias = "warm-up")]
    warmup: f64,
    /// Exits with 6 if the 95th percentile is above this
    #[arg(long, value_name = "MS")]
    max_p95: Option<f64>,
    /// Exits with 6 if the 99th percentile is above this
    #[arg(long, value_name = "MS")]
    max_p99: Option<f64>,
    /// Exits with 6 if more than this share of the calls fails, as in 0 or 0.5%
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    max_errors: Option<f64>,
    /// Lets no breach of this rule fail a call, beside those that the profile mutes; repeatable
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = crate::check::rule)]
    mute: Vec<String>,
    /// Agrees to call a tool that may write, or a server that is not on this machine
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    target: Target,
}

/// Without the sign, 5 could be taken for a count and 0.05 for a fraction.
fn percent(text: &str) -> std::result::Result<f64, &'static str> {
    let number = text.strip_suffix('%').or((text == "0").then_some(text));
    number.and_then(|number| number.parse().ok()).ok_or("write it with a percent sign, as in 1%")
}

impl Load {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let (plan, whole) = (self.plan(), self.given.whole()?);
        let saved = self.file.as_deref().map(file::read).transpose()?;
        let open = async |visit: &Visit| {
            visit.prepare_for_load(&plan)?;
            visit.connect().await
        };
        let load = async |visit: &Visit, _| {
            let calls = match (saved, &self.tool) {
                (None, Some(tool)) => {
                    let tools = whole_list(&visit.connection, ItemKind::Tool).await?;
                    let listed = tools.iter().find(|listed| listed.summary.key == *tool);
                    let given = whole.unwrap_or_else(|| self.given.typed_for(listed));
                    vec![SavedCall::of_tool(tool, given.json().text().into())]
                }
                (saved, _) => saved.unwrap_or_default(),
            };
            let test =
                LoadTest { calls: &calls, plan: &plan, muted: &self.mute, path: None, stop: session::stop_on_quit() };
            visit.load(test, |report| show_progress(&report)).await
        };
        // The server's logs would bury the report.
        let quiet = &Context { home: context.home.clone(), json: true, ..*context };
        let report = session::visit_opened_by(quiet, &self.target, |_| {}, open, load);
        output::progress("");
        let report = report?;
        if context.json {
            output::json(&serde_json::to_string(&report).map_err(Failure::internal)?);
        } else {
            self.print(&report);
        }
        match (report.cut_short, report.missed_thresholds.is_empty()) {
            (None, true) => Ok(Exit::Done),
            (None, false) => Ok(Exit::CheckFailed),
            (Some(failure), _) => Err(failure),
        }
    }

    fn plan(&self) -> LoadPlan {
        let Self { concurrency, connections, seconds, requests, rate, .. } = *self;
        let thresholds = Thresholds { p95_ms: self.max_p95, p99_ms: self.max_p99, error_percent: self.max_errors };
        let (warm_up_seconds, has_consent) = (self.warmup, self.yes);
        LoadPlan {
            concurrency,
            connections,
            seconds,
            requests,
            rate,
            warm_up_seconds,
            thresholds,
            has_consent,
            allowed_to_write: None,
        }
    }

    fn print(&self, report: &LoadReport) {
        let LoadReport { requests, errors, per_second, seconds, .. } = *report;
        let rate = styled(BOLD, &format!("{} a second", figure(per_second)));
        let failed = styled(if errors > 0 { FAULT } else { PLAIN }, &counted(errors as usize, "error"));
        output::line(&format!("{} in {seconds:.2} s, {rate}, {failed}\n", counted(requests as usize, "call")));
        let is_mixed = (1..requests).contains(&errors);
        let apart = [("succeeded", report.success_latency_ms), ("failed", report.error_latency_ms)];
        let rows = [("all", Some(report.latency_ms))].into_iter().chain(apart.into_iter().filter(|_| is_mixed));
        output::table(
            ["LATENCY, MS", "MIN", "P50", "P95", "P99", "MAX"],
            rows.filter_map(|(name, of)| Some(latency_row(name, of?))),
        );
        output::line("");
        self.print_replies(report);
        for warning in &report.warnings {
            output::line(&styled(WARNING, warning));
        }
        output::line(&styled(DIM, &report.sample));
        for missed in &report.missed_thresholds {
            output::line(&format!("{} {}", styled(FAULT, "missed:"), missed.message));
        }
    }

    fn print_replies(&self, LoadReport { replies, .. }: &LoadReport) {
        let row = |group: &ReplyGroup| {
            let kind = match group.kind {
                ReplyKind::Ok => (PLAIN, "ok".into()),
                ReplyKind::ToolError => (FAULT, "tool error".into()),
                ReplyKind::Failure => (FAULT, "failure".into()),
            };
            let call = if self.file.is_some() { format!("{}: ", group.call) } else { String::new() };
            [(ACCENT, group.count.to_string()), kind, (PLAIN, call + &group.value)]
        };
        let of_kind = |is_ok| {
            replies.groups.iter().filter(move |group| (group.kind == ReplyKind::Ok) == is_ok).take(SHOWN_GROUPS)
        };
        output::table(["CALLS", "OUTCOME", "REPLY"], of_kind(false).chain(of_kind(true)).map(row));
        output::line(&replies.summary);
        output::line("");
    }
}

fn latency_row(name: &str, Latencies { min, p50, p95, p99, max, .. }: Latencies) -> [(anstyle::Style, String); 6] {
    let [min, p50, p95, p99, max] = [min, p50, p95, p99, max].map(|millis| (PLAIN, figure(millis)));
    [(DIM, name.into()), min, p50, p95, p99, max]
}

/// To three digits, which is what the histogram holds.
fn figure(value: f64) -> String {
    let decimals = [100.0, 10.0, 1.0].into_iter().filter(|bound| value < *bound).count();
    format!("{value:.decimals$}")
}

fn show_progress(report: &LoadReport) {
    let LoadReport { seconds, requests, errors, per_second, .. } = *report;
    output::progress(&match report.is_warming_up {
        true => "Warming up".into(),
        false => format!("{seconds:.0} s: {requests} calls, {} a second, {errors} failed", figure(per_second)),
    });
}
