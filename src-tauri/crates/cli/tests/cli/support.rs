//! A `merak` with a data folder of its own, and the servers to point it at.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub struct Merak {
    pub home: TempDir,
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Merak {
    pub fn new() -> Self {
        Self { home: TempDir::new().unwrap() }
    }

    /// `args` come first and `target` last, as in `merak call ok -- node server.mjs`.
    pub fn command(&self, args: &[&str], target: &[String]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_merak"));
        command.args(args).args(target).env("MERAK_HOME", self.home.path()).env("MERAK_SECRETS", "file");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &[&str], target: &[String]) -> Run {
        self.command(args, target).output().unwrap().into()
    }

    /// The records of the last capture that match a filter.
    pub fn records(&self, filter: &str) -> Vec<Value> {
        let log = self.run(&["log", "last", "--json", "--filter", filter], &[]).ok();
        log.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Their bytes, one record after another.
    pub fn raw(&self, filter: &str) -> String {
        self.records(filter).iter().map(|record| record["raw"].as_str().unwrap()).collect()
    }

    /// The timeline rows of the last capture that match a filter, as people see them.
    pub fn rows(&self, filter: &str) -> Vec<String> {
        self.run(&["log", "last", "--filter", filter], &[]).ok().stdout.lines().skip(1).map(Into::into).collect()
    }

    /// The files of the data folder that hold `text` anywhere in their bytes.
    pub fn files_holding(&self, text: &str) -> Vec<String> {
        // A running window may have renamed one meanwhile.
        let holds = |path: &PathBuf| String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).contains(text);
        let name = |path: PathBuf| path.file_name().unwrap().to_string_lossy().into_owned();
        files_under(self.home.path()).into_iter().filter(holds).map(name).collect()
    }
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout: {:.2000}\nstderr: {:.2000}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "{text:?} is not on stdout: {:.2000}\n{:.2000}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "{text:?} is not on stderr: {:.2000}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// A path under the repository's `tests/`.
pub fn in_tests(path: &str) -> String {
    let root = std::path::absolute(Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(3).unwrap()).unwrap();
    // Windows takes these slashes too, and they need no escape in a config.
    root.join("tests").join(path).display().to_string().replace('\\', "/")
}

/// The target for a Node script under `tests/`.
pub fn node(script: &str, args: &[&str]) -> Vec<String> {
    ["--", "node", &in_tests(script)].iter().chain(args).map(|word| word.to_string()).collect()
}

/// A server with one tool, `t`, whose calls this JavaScript function answers.
pub fn answering(handler: &str) -> Vec<String> {
    serving(&format!("'tools/list': () => ({{ tools: [tool('t')] }}), 'tools/call': {handler}"))
}

/// A server with these members of a JavaScript object as its handlers. `reading` makes a tool that only reads.
pub fn serving(handlers: &str) -> Vec<String> {
    let script = format!(
        "const {{ greeting, send, serve, text, tool }} = await import((await import('node:url')).pathToFileURL({:?}));
        const reading = (name) => ({{ ...tool(name), annotations: {{ readOnlyHint: true }} }});
        serve({{ initialize: () => greeting('a'), {handlers} }});",
        in_tests("fixtures/raw-stdio.mjs"),
    );
    ["--", "node", "--input-type=module", "--eval", &script].map(String::from).into()
}

pub fn faulty(args: &[&str]) -> Vec<String> {
    node("fixtures/faulty-server.mjs", args)
}

pub fn filesystem(folder: &Path) -> Vec<String> {
    node("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js", &[folder.to_str().unwrap()])
}

/// A fixture that listens on loopback and prints its URL. It is ended when this is dropped.
pub struct HttpServer {
    child: Child,
    pub url: String,
}

impl HttpServer {
    pub fn start(fixture: &str, args: &[&str]) -> Self {
        let mut command = Command::new("node");
        command.arg(in_tests(&format!("fixtures/{fixture}"))).args(args).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let mut url = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut url).unwrap();
        assert!(url.starts_with("http"), "{fixture} did not start");
        Self { child, url: url.trim().into() }
    }

    pub fn target(&self) -> Vec<String> {
        vec!["--url".into(), self.url.clone()]
    }

    /// The requests that the fixture has received, as its `/seen` lists them.
    pub fn seen(&self) -> Vec<Value> {
        let mut stream = TcpStream::connect(self.url.split('/').nth(2).unwrap()).unwrap();
        stream.write_all(b"GET /seen HTTP/1.0\r\n\r\n").unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap()
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[track_caller]
pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

#[cfg(unix)]
pub fn signal(child: &Child, name: &str) {
    let script = format!("kill -s {name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}
