//! `merak serve rails` on copies of a real Rails app, driven by Merak's client. A boot takes seconds, so a test
//! makes several checks on one.

mod databases;
mod edits;
mod faults;
mod look_ups;
mod runs;
mod turns;
mod verdicts;

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use merak_base::Home;
use merak_client::Control;
use merak_client::catalog::{ItemKind, arguments};
use merak_flags::Target;
use merak_operations::Visit;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::support::{eventually, in_tests};

const MINITEST: &str = "test/models/star_test.rb";
const RSPEC: &str = "spec/models/star_spec.rb";

struct App {
    root: PathBuf,
    /// For the sidecar and for Rails.
    variables: Vec<(String, String)>,
    _folder: TempDir,
}

impl App {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap().join("the observatöry");
        assert!(
            Command::new("cp").arg("-R").arg(in_tests("fixtures/rails-app")).arg(&root).status().unwrap().success()
        );
        Self { root, variables: Vec::new(), _folder: folder }
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_default()
    }

    #[track_caller]
    fn edit(&self, path: &str, from: &str, to: &str) {
        assert!(self.read(path).contains(from), "{from:?} is not in {path}");
        self.write(path, &self.read(path).replacen(from, to, 1));
    }

    /// Runs statements on an SQLite file, and returns the values that the last one gives.
    fn sql(&self, path: &str, statements: &str) -> String {
        let script = "db = SQLite3::Database.new(ARGV[0]); print ARGV[1].split(';').map { db.execute(_1) }.last.join";
        let mut ruby = Command::new("ruby");
        let output = ruby.args(["-rsqlite3", "-e", script, path, statements]).current_dir(&self.root).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Writes a Minitest file whose `body` starts on line 3, and returns the arguments that run it.
    fn minitest(&self, body: &str) -> Value {
        let text = format!("require 'test_helper'\nclass ScratchTest < ActiveSupport::TestCase\n{body}\nend\n");
        self.write("test/scratch_test.rb", &text);
        json!({ "paths": ["test/scratch_test.rb"] })
    }

    /// The same for RSpec.
    fn rspec(&self, body: &str) -> Value {
        self.write(
            "spec/scratch_spec.rb",
            &format!("require 'rails_helper'\nRSpec.describe 'Scratch' do\n{body}\nend\n"),
        );
        json!({ "paths": ["spec/scratch_spec.rb"] })
    }

    /// Waits for a test to write its process id to `path`.
    #[track_caller]
    fn pid_in(&self, path: &str) -> Value {
        eventually(path, || self.read(path).parse::<u32>().is_ok());
        let pid = self.read(path).parse().unwrap();
        fs::remove_file(self.root.join(path)).unwrap();
        pid
    }

    fn serve(&self) -> Sidecar {
        self.serve_with(self.root.with_file_name("home"), &[])
    }

    fn serve_with(&self, home: PathBuf, flags: &[&str]) -> Sidecar {
        let command = [env!("CARGO_BIN_EXE_merak"), "serve", "rails", "--root", self.root.to_str().unwrap()];
        let target = Target {
            command: command.iter().chain(flags).map(|word| word.to_string()).collect(),
            env: [&self.variables[..], &[("MERAK_HOME".into(), home.display().to_string())]].concat(),
            ..Target::default()
        };
        let runtime = Runtime::new().unwrap();
        let home = Home::at(home);
        let visit = Visit::prepare(&home, target.resolve(&home).unwrap(), None, Arc::new(|_| {})).unwrap();
        runtime.block_on(visit.connect()).unwrap();
        Sidecar { visit, runtime }
    }
}

struct Sidecar {
    visit: Visit,
    runtime: Runtime,
}

impl Sidecar {
    /// The reply's envelope, or None if the call was cancelled.
    fn call_with(&self, tool: &str, given: &Value, control: Arc<Control>) -> Option<Value> {
        let given = given.to_string();
        let call = self.visit.connection.invoke(ItemKind::Tool, tool, arguments::parse(&given).unwrap(), control);
        let reply = self.runtime.block_on(call).ok()?;
        let result: Value = serde_json::from_str(&reply.result().unwrap().to_string()).unwrap();
        let envelope: Value = serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
        assert_eq!(envelope["ok"], !reply.is_tool_error());
        Some(envelope)
    }

    #[track_caller]
    fn data(&self, tool: &str, given: Value) -> Value {
        let envelope = self.call_with(tool, &given, Arc::default()).unwrap();
        assert_eq!(envelope["ok"], true, "{given}: {envelope}");
        envelope["data"].clone()
    }

    #[track_caller]
    fn error(&self, tool: &str, given: Value, code: &str, cause: &str) -> Value {
        let envelope = self.call_with(tool, &given, Arc::default()).unwrap();
        let (error, text) = (&envelope["error"], envelope.to_string());
        assert!(error["code"] == code && text.contains(cause) && text.len() < 8000, "{given}: {text:.9000}");
        error.clone()
    }

    #[track_caller]
    fn run(&self, given: Value) -> Value {
        self.data("rails_spec_run", given)
    }

    #[track_caller]
    fn passes(&self, given: Value) -> Value {
        let run = self.run(given);
        assert_eq!(run["status"], "passed", "{run}");
        run
    }

    #[track_caller]
    fn status(&self) -> Value {
        self.data("rails_runtime_status", json!({}))
    }
}

impl Drop for Sidecar {
    fn drop(&mut self) {
        self.runtime.block_on(self.visit.connection.close());
    }
}

fn paths(path: &str) -> Value {
    json!({ "paths": [path] })
}

fn with(mut given: Value, name: &str, value: impl Into<Value>) -> Value {
    given[name] = value.into();
    given
}

fn column(list: &Value, name: &str) -> Value {
    list.as_array().unwrap().iter().map(|entry| entry[name].clone()).collect()
}

#[track_caller]
fn ends(pid: &Value) {
    eventually(&format!("process {pid} has ended"), || {
        let state = Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap().stdout;
        matches!(state.trim_ascii().first(), None | Some(b'Z'))
    });
}
