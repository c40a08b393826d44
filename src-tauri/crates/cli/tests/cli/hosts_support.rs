//! A user's home folder with hosts' configs in it, and a `merak` that sees no other.

use std::path::PathBuf;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Merak, Run, in_tests};

pub struct User {
    pub merak: Merak,
    pub home: PathBuf,
    _folder: TempDir,
}

impl User {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self { merak: Merak::new(), home: dunce::canonicalize(folder.path()).unwrap(), _folder: folder }
    }

    /// `SERVER` in the text stands for a server that tells how it was started.
    pub fn write(&self, file: &str, text: &str) -> String {
        let path = self.home.join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text.replace("SERVER", &in_tests("fixtures/faulty-server.mjs"))).unwrap();
        path.display().to_string()
    }

    pub fn path(&self, file: &str) -> String {
        self.home.join(file.replace('/', std::path::MAIN_SEPARATOR_STR)).display().to_string()
    }

    pub fn run(&self, args: &[&str], env: &[(&str, &str)]) -> Run {
        let mut command = self.merak.command(args, &[]);
        command.current_dir(&self.home).env("MERAK_HOSTS_HOME", &self.home).envs(env.iter().copied());
        command.output().unwrap().into()
    }

    pub fn import(&self, args: &[&str]) -> Run {
        self.run(&[&["profile", "import"], args].concat(), &[])
    }

    pub fn profiles(&self) -> Value {
        self.run(&["profile", "list", "--json"], &[]).ok().json()["mcpServers"].take()
    }

    /// What the tool `env` or `argv` of a saved server says.
    pub fn told(&self, server: &str, tool: &str, env: &[(&str, &str)]) -> Value {
        let result = self.run(&["call", tool, "--json", "--server", server], env).ok().json();
        serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap()
    }
}
