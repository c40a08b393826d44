//! `--load`: Merak's load test, with the Inspector's flags and its summary.

use clap::Args;
use merak_operations::Visit;
use merak_operations::load::{LoadPlan, LoadReport, LoadTest, ReplyKind, Thresholds};
use merak_operations::saved::SavedCall;
use serde_json::{Value, json};

use super::flags::Flags;
use super::methods::{Outcome, call_of, named_tool};
use super::{Ending, Result};
use crate::exit::Exit;
use crate::output;

const THRESHOLD_MISSED: u8 = 10;
const USUAL_CONCURRENCY: u32 = 10;

#[derive(Args)]
pub struct LoadFlags {
    /// Calls the tool many times at once, and prints a summary
    #[arg(long)]
    load: bool,
    /// The most calls in flight [default: 10]
    #[arg(long, value_name = "N")]
    load_concurrency: Option<u32>,
    /// Sessions to spread them over [default: 1]
    #[arg(long, value_name = "N")]
    load_connections: Option<u32>,
    /// For how long calls are started [default: 10, without --load-requests]
    #[arg(long, value_name = "SECONDS")]
    load_duration: Option<f64>,
    /// The most calls to make
    #[arg(long, value_name = "N")]
    load_requests: Option<u32>,
    /// Calls a second
    #[arg(long, value_name = "N")]
    load_rate: Option<f64>,
    /// Counts latency from the planned start, as Merak always does at a rate
    #[arg(long)]
    load_open_loop: bool,
    /// First makes calls for so long, which are not measured
    #[arg(long, value_name = "SECONDS")]
    load_warmup: Option<f64>,
    /// Exits with 10 above this 95th percentile
    #[arg(long, value_name = "MS")]
    load_max_p95: Option<f64>,
    /// Exits with 10 above this 99th percentile
    #[arg(long, value_name = "MS")]
    load_max_p99: Option<f64>,
    /// Exits with 10 above this share of failed calls, from 0 to 1
    #[arg(long, value_name = "FRACTION")]
    load_max_error_rate: Option<f64>,
    /// Agrees to load a tool that may write, or a server that is not on this machine
    #[arg(long)]
    yes: bool,
}

impl LoadFlags {
    /// `is_plain_call` says that the other flags ask for a tool's result as JSON.
    pub fn check(&self, is_plain_call: bool) -> Result<()> {
        let given = [
            ("--load-concurrency", self.load_concurrency.is_some()),
            ("--load-connections", self.load_connections.is_some()),
            ("--load-duration", self.load_duration.is_some()),
            ("--load-requests", self.load_requests.is_some()),
            ("--load-rate", self.load_rate.is_some()),
            ("--load-open-loop", self.load_open_loop),
            ("--load-warmup", self.load_warmup.is_some()),
            ("--load-max-p95", self.load_max_p95.is_some()),
            ("--load-max-p99", self.load_max_p99.is_some()),
            ("--load-max-error-rate", self.load_max_error_rate.is_some()),
        ];
        let conflict = match given.into_iter().find(|(_, is_given)| *is_given) {
            Some((flag, _)) if !self.load => format!("{flag} needs --load."),
            _ if self.load && !is_plain_call => {
                "--load needs --method tools/call, without --app-info or --output.".into()
            }
            _ => return Ok(()),
        };
        Err(Ending::new(Exit::Error as u8, "load_flag_conflict", conflict))
    }

    pub fn plan(&self) -> Option<LoadPlan> {
        self.load.then(|| LoadPlan {
            concurrency: self.load_concurrency.or(Some(USUAL_CONCURRENCY)),
            connections: self.load_connections.unwrap_or(1),
            seconds: self.load_duration,
            requests: self.load_requests,
            rate: self.load_rate,
            warm_up_seconds: self.load_warmup.unwrap_or(0.0),
            thresholds: Thresholds {
                p95_ms: self.load_max_p95,
                p99_ms: self.load_max_p99,
                error_percent: self.load_max_error_rate.map(|fraction| fraction * 100.0),
            },
            has_consent: self.yes,
            allowed_to_write: None,
        })
    }
}

pub async fn run(visit: &Visit, flags: &Flags, plan: &LoadPlan) -> Result<Outcome> {
    let call = call_of(&named_tool(&visit.connection, flags).await?, flags)?;
    let calls = [SavedCall { meta: call.meta, ..SavedCall::of_tool(&call.key, call.arguments) }];
    let report =
        visit.load(LoadTest { calls: &calls, plan, muted: &[], path: None, stop: Default::default() }, drop).await?;
    report.warnings.iter().filter(|_| !flags.quiet).for_each(|warning| output::warning(warning));
    let missed = report.missed_thresholds.first().map(|missed| {
        let code = match missed.on {
            "p95" => "load_p95_exceeded",
            "p99" => "load_p99_exceeded",
            _ => "load_error_rate_exceeded",
        };
        Ending::new(THRESHOLD_MISSED, code, &missed.message)
    });
    let summary = summary(&call.key, plan, &report).into();
    Ok(Outcome::Load { summary, ending: report.cut_short.map(Ending::from).or(missed) })
}

fn summary(tool: &str, plan: &LoadPlan, report: &LoadReport) -> Value {
    let LoadReport { requests, errors, tool_errors, per_second, .. } = *report;
    let error_rate = errors as f64 / requests.max(1) as f64;
    let messages = |kind| {
        let groups = report.replies.groups.iter().filter(|group| group.kind == kind);
        groups.map(|group| json!({ "message": group.value, "count": group.count })).collect::<Vec<_>>()
    };
    let mut summary = json!({
        "tool": tool,
        "concurrency": plan.in_flight(),
        "durationMs": plan.duration().map(|duration| duration.as_millis() as u64),
        "requestLimit": plan.requests,
        "rate": plan.rate,
        "requests": requests,
        "ok": requests - errors,
        "toolErrors": tool_errors,
        "errors": errors - tool_errors,
        "errorRate": error_rate,
        "elapsedMs": report.seconds * 1000.0,
        "throughput": per_second,
        "okThroughput": per_second * (1.0 - error_rate),
        "latencyMs": report.success_latency_ms,
        "errorLatencyMs": report.error_latency_ms,
        "errorMessages": messages(ReplyKind::Failure),
        "toolErrorMessages": messages(ReplyKind::ToolError),
    });
    if let Some(members) = summary.as_object_mut() {
        members.retain(|key, value| !value.is_null() || key.ends_with("atencyMs"));
    }
    summary
}
