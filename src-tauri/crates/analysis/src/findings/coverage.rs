//! What a capture gave each rule to judge. A rule that had nothing to judge has not passed.

use std::collections::HashMap;

use merak_wire::text::counted;
use merak_wire::{Channel, Direction, Outcome, Record};
use serde::Serialize;
use ts_rs::TS;

use super::Rule;
use super::event::{Event, What};
use super::lists::{LISTS, Lists};
use crate::StarKind;

/// What a rule needs to see before it can pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject {
    Messages,
    Stdio,
    Http,
    GetStream,
    Handshake,
    Lists,
    Tools,
    SecondListing,
    ToolResults,
    ServerRequests,
    Progress,
    Completions,
    Tasks,
    Skills,
    RunningApp,
    /// Only `check` gives it something to judge, and notes the outcome in the capture.
    Probe,
    /// The same, where `check` is told which host to start the server as.
    StartAsHost,
}

/// What one rule came to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct CheckResult {
    pub rule: String,
    pub outcome: Outcome,
    pub reason: String,
    /// `check` sent requests of its own for it.
    pub probed: bool,
    /// How it was judged, for a rule that has more than one way.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub method: Option<String>,
}

#[derive(Default)]
pub struct Coverage {
    seen: HashMap<Subject, usize>,
    /// By rule and, for a start as a host, by that host.
    probes: HashMap<(String, Option<String>), (Outcome, String)>,
    /// Why a rule left out some of the traffic, or some of the latest lists.
    pub cut_short: HashMap<&'static str, String>,
    pub cut_short_in_lists: HashMap<&'static str, String>,
    pub methods: HashMap<&'static str, String>,
    /// Records are missing.
    pub has_gap: bool,
    declares_no_tools: bool,
    declares_skills: bool,
    is_modern: bool,
}

impl Coverage {
    pub fn take_record(&mut self, record: &Record) {
        match record.channel {
            Channel::Stdio if record.direction == Direction::In => self.count(Subject::Stdio),
            Channel::App => self.count(Subject::RunningApp),
            _ => {}
        }
    }

    pub fn take_event(&mut self, event: &Event<'_>) {
        let is_from_server = event.sender() == Direction::In;
        match &event.what {
            What::Frame(_) if is_from_server => self.count(Subject::Messages),
            What::Response(exchange) => {
                self.count(Subject::Http);
                if exchange.verb == "GET" {
                    self.count(Subject::GetStream);
                }
            }
            What::Relisted { .. } => self.count(Subject::SecondListing),
            What::ToolResult(..) => self.count(Subject::ToolResults),
            What::Message(message) if message.method == "notifications/progress" => self.count(Subject::Progress),
            What::Message(message) if is_from_server && message.id.is_some() => self.count(Subject::ServerRequests),
            _ => {}
        }
        let Some((asked, result)) = event.result().filter(|_| is_from_server) else { return };
        match (asked.method.as_str(), result.get("capabilities")) {
            (greeting @ ("initialize" | "server/discover"), Some(capabilities)) => {
                self.count(Subject::Handshake);
                self.is_modern = greeting == "server/discover";
                self.declares_no_tools = capabilities.get("tools").is_none();
                self.declares_skills = capabilities.at(&["extensions", "io.modelcontextprotocol/skills"]).is_some();
            }
            ("completion/complete", _) => self.count(Subject::Completions),
            (method, _) if method.starts_with("tasks/") => self.count(Subject::Tasks),
            (method, _) if method.starts_with("skills/") => self.count(Subject::Skills),
            _ if result.get("inputRequests").is_some() => self.count(Subject::ServerRequests),
            _ => {}
        }
    }

    pub fn take_probe(&mut self, rule: String, host: Option<String>, outcome: Outcome, reason: String) {
        if host.is_some() {
            self.take_probe(rule.clone(), None, outcome, reason.clone());
        }
        let known = self.probes.entry((rule, host)).or_insert((outcome, reason.clone()));
        if outcome > known.0 {
            *known = (outcome, reason);
        }
    }

    fn count(&mut self, subject: Subject) {
        *self.seen.entry(subject).or_default() += 1;
    }

    /// Grows whenever something new has been tested.
    pub fn extent(&self) -> u64 {
        (self.seen.len() + self.probes.len() + self.cut_short.len()) as u64
    }

    /// What a rule comes to if it has found nothing, for one host or for all.
    pub fn of_rule(&self, rule: &Rule, subject: Subject, host: Option<&str>, lists: &Lists) -> CheckResult {
        let host = host.filter(|_| subject == Subject::StartAsHost).map(Into::into);
        let probe = self.probes.get(&(rule.id.into(), host)).cloned();
        let cut_short = self.cut_short.get(rule.id).or(self.cut_short_in_lists.get(rule.id));
        let probed = probe.is_some();
        let (outcome, reason) = match (cut_short, probe.unwrap_or_else(|| self.of_subject(subject, lists))) {
            (Some(reason), _) => (Outcome::NotRun, reason.clone()),
            (None, (Outcome::Passed, _)) if self.has_gap => (Outcome::NotRun, "The capture lacks records".into()),
            (None, known) => known,
        };
        let method = self.methods.get(rule.id).filter(|_| outcome == Outcome::Passed).cloned();
        CheckResult { rule: rule.id.into(), outcome, reason, probed, method }
    }

    pub fn of_subject(&self, subject: Subject, lists: &Lists) -> (Outcome, String) {
        let seen = |subject| self.seen.get(&subject).copied().unwrap_or_default();
        let tools = lists.of(StarKind::Tool);
        let has_no_tools = tools.items.is_empty() && (self.declares_no_tools || tools.is_whole);
        // Not at once: it reads every definition, and a report comes here for every rule.
        let has_no_app = || has_no_tools || (tools.is_whole && !tools.items.iter().any(|tool| tool.has_app()));
        let not_applicable = match subject {
            _ if seen(subject) > 0 => None,
            Subject::Stdio | Subject::StartAsHost if seen(Subject::Http) > 0 => Some("The server is not on stdio"),
            Subject::Http | Subject::GetStream if seen(Subject::Stdio) > 0 => Some("The server is not on HTTP"),
            Subject::GetStream if self.is_modern => Some("This revision has no GET stream"),
            Subject::Tools | Subject::ToolResults if has_no_tools => Some("The server has no tools"),
            Subject::RunningApp if has_no_app() => Some("No tool has an app"),
            Subject::Skills if seen(Subject::Handshake) > 0 && !self.declares_skills => {
                Some("The server declares no skills")
            }
            _ => None,
        };
        if let Some(reason) = not_applicable {
            return (Outcome::NotApplicable, reason.into());
        }
        let whole_lists = LISTS.iter().filter(|words| lists.of(words.kind).is_whole).count();
        let is_any_unfinished = LISTS.iter().any(|words| lists.of(words.kind).is_unfinished());
        let (count, noun, lack) = match subject {
            Subject::Tools if tools.is_unfinished() => (0, "", "The list of tools stops before its last page"),
            Subject::Tools => (tools.items.len(), "tool", "The tools were not listed"),
            Subject::Lists if is_any_unfinished => (0, "", "A list stops before its last page"),
            Subject::Lists => (whole_lists, "list", "Nothing was listed"),
            Subject::Messages => (seen(subject), "message", "The server sent no message"),
            Subject::Stdio => (seen(subject), "line", "The server sent no message"),
            Subject::Http => (seen(subject), "response", "The server sent no message"),
            Subject::GetStream => (seen(subject), "response", "No GET stream was opened"),
            Subject::Handshake => (seen(subject), "handshake", "No handshake was completed"),
            Subject::SecondListing => (seen(subject), "repeated list", "Nothing was listed twice"),
            Subject::ToolResults => (seen(subject), "tool result", "No tool was called"),
            Subject::ServerRequests => (seen(subject), "request", "The server asked for nothing"),
            Subject::Progress => (seen(subject), "notification", "No progress was reported"),
            Subject::Completions => (seen(subject), "completion", "No completion came"),
            Subject::Tasks => (seen(subject), "answer", "No task was run"),
            Subject::Skills => (seen(subject), "answer", "No skill was fetched"),
            Subject::RunningApp => (seen(subject), "message", "No app was opened in the window"),
            Subject::Probe => (0, "", "Only a check of the running server asks this"),
            Subject::StartAsHost => (0, "", "The server was not started as a host would start it (--host)"),
        };
        if count == 0 {
            (Outcome::NotRun, lack.into())
        } else {
            (Outcome::Passed, format!("Read {}", counted(count, noun)))
        }
    }
}
