//! Reading a tool call's arguments, with errors that tell a model what to change.

use std::time::Duration;

use merak_base::{Failure, Result};
use merak_client::catalog::arguments;
use merak_flags::Target;
use merak_wire::Json;
use merak_wire::json::{JsonBuf, JsonKind, Members};
use rmcp::model::Tool;

const TARGET_PARAMETERS: [&str; 7] = ["command", "args", "env", "cwd", "url", "transport", "headers"];
const LONGEST_TIMEOUT_SECONDS: f64 = 86_400.0;

pub struct Request<'a>(Members<'a>);

impl<'a> Request<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        Ok(Self(arguments::parse(text)?.members()))
    }

    /// Models often fill in a parameter that they do not mean with null or nothing.
    fn given(&self, name: &str, kind: JsonKind) -> Result<Option<Json<'a>>> {
        match self.0.get(name).filter(|value| !matches!(value.text(), "null" | "\"\"")) {
            Some(value) if value.kind() != kind => Err(Failure::usage(format!("{name} must be of type {kind}"))),
            value => Ok(value),
        }
    }

    pub fn text(&self, name: &str) -> Result<Option<String>> {
        Ok(self.given(name, JsonKind::String)?.map(Json::plain))
    }

    pub fn required(&self, name: &str) -> Result<String> {
        self.text(name)?.ok_or_else(|| Failure::usage(format!("{name} is required")))
    }

    pub fn count(&self, name: &str) -> Result<Option<u64>> {
        Ok(self.given(name, JsonKind::Number)?.and_then(Json::number).map(|number| number as u64))
    }

    pub fn list(&self, name: &str) -> Result<Vec<String>> {
        Ok(self.given(name, JsonKind::Array)?.into_iter().flat_map(Json::items).map(Json::plain).collect())
    }

    pub fn object(&self, name: &str) -> Result<JsonBuf> {
        Ok(self.given(name, JsonKind::Object)?.unwrap_or(Json::EMPTY_OBJECT).to_buf())
    }

    pub fn pairs(&self, name: &str) -> Result<Vec<(String, String)>> {
        Ok(self.object(name)?.json().members().0.into_iter().map(|(key, value)| (key, value.plain())).collect())
    }

    pub fn time_limit(&self) -> Result<Option<Duration>> {
        let seconds =
            self.given("timeout_seconds", JsonKind::Number)?.and_then(Json::number).filter(|seconds| *seconds != 0.0);
        let limit =
            |seconds: f64| Duration::try_from_secs_f64(seconds).ok().filter(|_| seconds <= LONGEST_TIMEOUT_SECONDS);
        let refusal =
            || Failure::usage(format!("timeout_seconds must be above 0 and at most {LONGEST_TIMEOUT_SECONDS}"));
        seconds.map(|seconds| limit(seconds).ok_or_else(refusal)).transpose()
    }

    fn filled(&self) -> impl Iterator<Item = (&str, Json<'a>)> {
        let members = self.0.0.iter().map(|(name, value)| (name.as_str(), *value));
        members.filter(|(_, value)| !matches!(value.compact().as_str(), "null" | "\"\"" | "[]" | "{}"))
    }

    /// A parameter that had no effect would let a model believe that it had.
    pub fn refuse_unknown(&self, tool: &Tool, profiles_only: bool) -> Result<()> {
        let known = tool.input_schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str());
        let known: Vec<_> = known.collect();
        match self.filled().find(|(name, _)| !known.contains(name)) {
            None => Ok(()),
            Some((name, _)) if profiles_only && TARGET_PARAMETERS.contains(&name) => {
                Err(Failure::usage(format!("{name} is not allowed: this inspector is limited to saved profiles"))
                    .fix("Pass profile. insp_list_sessions names the saved ones."))
            }
            Some((name, _)) => Err(Failure::usage(format!("{} has no parameter {name}", tool.name))
                .fix(format!("It takes: {}.", if known.is_empty() { "nothing".into() } else { known.join(", ") }))),
        }
    }

    /// The parameters that name a server, each with its value.
    pub fn target_parameters(&self) -> Vec<(String, String)> {
        let of_target = self.filled().filter(|(name, _)| TARGET_PARAMETERS.contains(name) || *name == "profile");
        of_target.map(|(name, value)| (name.into(), value.compact())).collect()
    }

    pub fn target(&self) -> Result<Target> {
        if self.filled().filter(|(name, _)| ["command", "url", "profile"].contains(name)).count() != 1 {
            return Err(Failure::usage("Give a session_id, or exactly one of command, url and profile"));
        }
        let transport = self.text("transport")?.map(|name| name.parse().map_err(Failure::usage)).transpose()?;
        let args = self.list("args")?;
        Ok(Target {
            server: self.text("profile")?,
            url: self.text("url")?,
            command: self.text("command")?.map(|command| [vec![command], args].concat()).unwrap_or_default(),
            header: self.pairs("headers")?,
            env: self.pairs("env")?,
            cwd: self.text("cwd")?.map(Into::into),
            transport,
            ..Target::default()
        })
    }
}
