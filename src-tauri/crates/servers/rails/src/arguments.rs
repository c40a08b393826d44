//! What the tools take. A doc comment on a field is its description in the schema.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use regex::Regex;
use rmcp::handler::server::common::schema_for_type;
use rmcp::model::JsonObject;
use rmcp::schemars::{self, JsonSchema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::paths::Selection;
use crate::reply::{Fault, Result};

const USUAL_TIMEOUT: u64 = 120;
const FLAKY_CHECK_SECONDS: u64 = 1800;
const BRIEF_OUTPUT_BYTES: usize = 2 << 10;
const FULL_OUTPUT_BYTES: usize = 32 << 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpecRun {
    /// Files or folders under spec/ or test/, relative to the app. A file may end in :LINE, a _test.rb also in :FIRST-LAST.
    #[schemars(length(min = 1, max = 100))]
    paths: Vec<String>,
    /// Runs only the tests whose name contains this.
    example: Option<String>,
    /// Repeats the order of an earlier run.
    seed: Option<u16>,
    /// Stops at the first failure.
    #[serde(default)]
    fail_fast: bool,
    /// Stops a run that takes longer.
    #[serde(default = "number::<USUAL_TIMEOUT>")]
    #[schemars(range(min = 1, max = 900))]
    timeout_seconds: u64,
    /// Lists the tests that passed too.
    #[serde(default)]
    pub include_passing: bool,
    /// When to return what the tests printed. `always` adds the runner's own report.
    #[serde(default)]
    pub include_stdout: IncludeStdout,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum IncludeStdout {
    #[default]
    Failures,
    Always,
    Never,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FlakyCheck {
    /// Files or folders under spec/ or test/, relative to the app. A file may end in :LINE, a _test.rb also in :FIRST-LAST.
    #[schemars(length(min = 1, max = 100))]
    paths: Vec<String>,
    /// Runs only the tests whose name contains this.
    example: Option<String>,
    /// How many rounds to run.
    #[serde(default = "number::<5>")]
    #[schemars(range(min = 2, max = 20))]
    pub runs: u64,
    /// For each round. Times `runs`, at most 1800.
    #[schemars(range(min = 1, max = 900))]
    timeout_seconds: Option<u64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Routes {
    /// Keeps the routes that have this text in any column, in any case.
    query: Option<String>,
    /// Rows in a page.
    #[serde(default = "number::<100>")]
    #[schemars(range(min = 1, max = 200))]
    limit: u64,
    /// Rows to skip.
    #[serde(default)]
    offset: u32,
    /// Whether to list the routes of mounted engines.
    #[serde(default)]
    engines: Engines,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Engines {
    #[default]
    Exclude,
    Include,
    Only,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Model {
    /// The class, such as User or Billing::Invoice.
    name: String,
    /// The lists to return. The others are only counted.
    #[serde(default)]
    fields: Vec<ModelField>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum ModelField {
    Columns,
    Associations,
    Validators,
    Enums,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Controller {
    /// The class, such as UsersController or Admin::UsersController.
    name: String,
}

/// One run, as the worker is told of it.
#[derive(Serialize)]
pub struct Plan {
    #[serde(flatten)]
    pub selection: Selection,
    example: Option<String>,
    pub seed: Option<u16>,
    fail_fast: bool,
    /// Even where the app's own options would stop at the first failure.
    pub runs_all: bool,
    runner_output: bool,
    pub output_bytes: usize,
    #[serde(skip)]
    pub timeout: Duration,
}

impl Plan {
    fn new(root: &Path, paths: &[String], example: Option<&str>, timeout_seconds: u64) -> Result<Self> {
        within("The number of paths", paths.len() as u64, 1..=100)?;
        within("timeout_seconds", timeout_seconds, 1..=900)?;
        Ok(Self {
            selection: Selection::check(root, paths)?,
            example: example.filter(|text| !text.is_empty()).map(Into::into),
            seed: None,
            fail_fast: false,
            runs_all: false,
            runner_output: false,
            output_bytes: BRIEF_OUTPUT_BYTES,
            timeout: Duration::from_secs(timeout_seconds),
        })
    }
}

impl SpecRun {
    pub fn plan(&self, root: &Path) -> Result<Plan> {
        let plan = Plan::new(root, &self.paths, self.example.as_deref(), self.timeout_seconds)?;
        let runner_output = self.include_stdout == IncludeStdout::Always;
        let output_bytes = if runner_output { FULL_OUTPUT_BYTES } else { BRIEF_OUTPUT_BYTES };
        Ok(Plan { seed: self.seed, fail_fast: self.fail_fast, runner_output, output_bytes, ..plan })
    }
}

impl FlakyCheck {
    pub fn plan(&self, root: &Path) -> Result<Plan> {
        within("runs", self.runs, 2..=20)?;
        let timeout = self.timeout_seconds.unwrap_or(USUAL_TIMEOUT.min(FLAKY_CHECK_SECONDS / self.runs));
        let plan = Plan::new(root, &self.paths, self.example.as_deref(), timeout)?;
        within("runs times timeout_seconds", self.runs * timeout, 2..=FLAKY_CHECK_SECONDS)?;
        Ok(plan)
    }
}

pub trait Arguments: DeserializeOwned {
    /// Checks what the types do not.
    fn check(&mut self) -> Result<()> {
        Ok(())
    }
}

impl Arguments for SpecRun {}

impl Arguments for FlakyCheck {}

impl Arguments for Routes {
    fn check(&mut self) -> Result<()> {
        within("limit", self.limit, 1..=200)
    }
}

impl Arguments for Model {
    fn check(&mut self) -> Result<()> {
        constant_path(&mut self.name)
    }
}

impl Arguments for Controller {
    fn check(&mut self) -> Result<()> {
        constant_path(&mut self.name)
    }
}

/// rmcp's own parsing would neither name the parameter at fault nor answer in our envelope.
pub fn parse<T: Arguments>(mut given: JsonObject) -> Result<T> {
    given.retain(|_, value| !value.is_null());
    let parsed = serde_path_to_error::deserialize(Value::Object(given));
    let mut arguments: T = parsed.map_err(|error| invalid(format!("{:.300}", error.to_string())))?;
    arguments.check()?;
    Ok(arguments)
}

/// Without Rust's integer formats and nullable types, which some hosts refuse.
pub fn schema<T: JsonSchema + 'static>() -> Arc<JsonObject> {
    let mut schema = schema_for_type::<T>().as_ref().clone();
    schema.retain(|key, _| !["$schema", "title"].contains(&key.as_str()));
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    for property in properties.into_iter().flat_map(|all| all.values_mut()).filter_map(Value::as_object_mut) {
        property.shift_remove("format");
        if let Some(kind) = property.get("type").and_then(|kinds| kinds.get(0)).cloned() {
            property.insert("type".into(), kind);
        }
    }
    Arc::new(schema)
}

fn number<const N: u64>() -> u64 {
    N
}

fn invalid(message: String) -> Fault {
    Fault::new("invalid_arguments", message)
}

fn within(what: &str, value: u64, range: RangeInclusive<u64>) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(invalid(format!("{what} must be from {} to {}, not {value}.", range.start(), range.end())))
}

fn constant_path(name: &mut String) -> Result<()> {
    static CONSTANT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^[A-Z][0-9A-Za-z_]*(::[A-Z][0-9A-Za-z_]*)*$").expect("a valid pattern"));
    *name = name.trim().trim_start_matches("::").into();
    if name.len() <= 300 && CONSTANT.is_match(name) {
        return Ok(());
    }
    Err(invalid(format!("name must be a class name such as User or Admin::User, not \"{name:.100}\".")))
}
