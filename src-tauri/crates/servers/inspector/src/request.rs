//! Reading a tool call's arguments, with errors that tell a model what to change.

use merak_api::Target;
use merak_api::engine::catalog::arguments;
use merak_api::engine::{Failure, Result};
use merak_api::wire::Json;
use merak_api::wire::json::{JsonBuf, JsonKind, Members};

const TARGET_PARAMETERS: [&str; 7] = ["command", "args", "env", "cwd", "url", "transport", "headers"];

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

    fn pairs(&self, name: &str) -> Result<Vec<(String, String)>> {
        Ok(self.object(name)?.json().members().0.into_iter().map(|(key, value)| (key, value.plain())).collect())
    }

    pub fn target(&self, profiles_only: bool) -> Result<Target> {
        let is_given =
            |name: &&str| self.0.get(name).is_some_and(|value| !matches!(value.text(), "null" | "\"\"" | "[]" | "{}"));
        if let Some(name) = TARGET_PARAMETERS.into_iter().find(is_given).filter(|_| profiles_only) {
            return Err(Failure::usage(format!("{name} is not allowed: this inspector is limited to saved profiles"))
                .fix("Pass profile. insp_list_sessions names the saved ones."));
        }
        if ["command", "url", "profile"].iter().filter(|name| is_given(name)).count() != 1 {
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
