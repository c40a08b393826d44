//! The bundled Ruby server, driven through Merak's own client.

#[cfg(unix)]
mod experiments;
mod losses;
mod patterns;
mod piped;
mod rewrites;
mod roots;
mod searches;
mod sizes;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Merak, Run};

/// A folder of Ruby files, and a server with that folder as its root.
struct Project {
    merak: Merak,
    root: TempDir,
}

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let project = Self { merak: Merak::new(), root: TempDir::new().unwrap() };
        files.iter().for_each(|(name, content)| project.write(name, content));
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn serve_args(&self) -> [&str; 5] {
        ["serve", "ruby", "--allow-experiments", "--root", self.root.path().to_str().unwrap()]
    }

    fn target(&self) -> Vec<String> {
        ["--", "merak"].into_iter().chain(self.serve_args()).map(Into::into).collect()
    }

    fn run(&self, tool: &str, arguments: Value) -> Run {
        self.merak.run(&["call", tool, "--json", "--args", &arguments.to_string()], &self.target())
    }

    #[track_caller]
    fn call(&self, tool: &str, arguments: Value) -> Value {
        reply(&self.run(tool, arguments).ok().json())
    }

    /// Expects a tool error that holds `cause`.
    #[track_caller]
    fn refuses(&self, tool: &str, arguments: Value, cause: &str) {
        let result = self.run(tool, arguments).exits(5).json();
        assert!(result["content"][0]["text"].as_str().unwrap().contains(cause), "{cause:?} is not in {result}");
    }

    /// The server alone, with `input` on its stdin, which stays open.
    fn start(&self, input: &str) -> Child {
        let mut server = self.merak.command(&self.serve_args(), &[]).stdin(Stdio::piped()).spawn().unwrap();
        server.stdin.as_mut().unwrap().write_all(input.as_bytes()).unwrap();
        server
    }

    /// The replies to many calls of one tool, from one server.
    fn call_each(&self, tool: &str, calls: impl Iterator<Item = Value>) -> Vec<Value> {
        let input: String = calls.enumerate().map(|(id, arguments)| request(id, tool, arguments) + "\n").collect();
        let output = Run::from(self.start(&input).wait_with_output().unwrap()).ok().stdout;
        let mut responses: Vec<Value> = output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(responses.len(), input.lines().count());
        responses.sort_by_key(|response| response["id"].as_u64());
        responses.iter().map(|response| reply(&response["result"])).collect()
    }
}

fn request(id: usize, tool: &str, arguments: Value) -> String {
    let params = json!({ "name": tool, "arguments": arguments });
    json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params }).to_string()
}

/// The JSON in a result's text, or else the text.
fn reply(result: &Value) -> Value {
    let text = result["content"][0]["text"].as_str().unwrap();
    serde_json::from_str(text).unwrap_or_else(|_| text.into())
}

/// One field of each object in a list.
#[track_caller]
fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap_or_else(|| panic!("{list} is no list")).iter().map(|row| row[field].clone()).collect()
}
