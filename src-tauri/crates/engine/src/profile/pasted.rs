//! Turning a pasted command line or URL into a profile, and finding it a name.

use super::{Profile, parse_url};
use crate::{Failure, Result};

/// Words that start servers but do not name them.
const LAUNCHERS: &[&str] = &[
    "bun",
    "bundle",
    "bunx",
    "cargo",
    "deno",
    "dlx",
    "docker",
    "dotnet",
    "env",
    "exec",
    "go",
    "java",
    "merak",
    "merak-desktop",
    "node",
    "npm",
    "npx",
    "pipx",
    "pnpm",
    "python",
    "python3",
    "ruby",
    "run",
    "serve",
    "tsx",
    "uv",
    "uvx",
    "yarn",
];
const GENERIC_PARTS: &[&str] =
    &["", ".", "..", "api", "app", "bin", "build", "cli", "dist", "index", "main", "mcp", "server", "src", "www"];

impl Profile {
    pub fn from_pasted(text: &str) -> Result<Self> {
        let text = text.trim().trim_start_matches("$ ");
        if text.split_whitespace().next().is_some_and(|word| word.contains("://") && !is_assignment(word)) {
            parse_url(text)?;
            return Ok(Self { url: Some(text.into()), ..Self::default() });
        }
        let mut words = split(text)?.into_iter().map(expand_home).peekable();
        let assignments = std::iter::from_fn(|| words.next_if(|word| is_assignment(word)));
        let env = assignments.filter_map(|word| word.split_once('=').map(|(k, v)| (k.into(), v.into()))).collect();
        let command = words.next().ok_or_else(|| Failure::usage("Give a command line or a URL"))?;
        let args: Vec<_> = words.collect();
        if let Some(operator) = args.iter().find(|word| matches!(word.as_str(), "|" | "&&" | "||" | ";" | "2>&1")) {
            return Err(Failure::usage(format!("{operator} needs a shell, and servers are started without one"))
                .fix("Set the folder and variables in their own fields, or use sh -c '…'."));
        }
        Ok(Self { command: Some(command), args, env, ..Self::default() })
    }

    pub fn suggested_name(&self) -> String {
        let name = match self.url.as_deref().map(parse_url) {
            Some(url) => url.ok().and_then(|url| name_of_host(&url)),
            None => self.command.iter().chain(&self.args).find_map(|word| name_in(word)),
        };
        name.unwrap_or_else(|| "server".into())
    }
}

fn split(line: &str) -> Result<Vec<String>> {
    // A continued line, as documentation prints it. Left in, each break would become an empty argument.
    let line = line.replace("\r\n", "\n").replace("\\\n", "");
    // To a POSIX shell the backslashes of C:\tmp\new would be escapes.
    let has_drive = line.as_bytes().windows(3).any(|part| part[0].is_ascii_alphabetic() && &part[1..] == br":\");
    let line = if cfg!(windows) || has_drive { keep_backslashes(&line) } else { line };
    shlex::split(&line).ok_or_else(|| Failure::usage("The command line has a quote that is not closed"))
}

fn keep_backslashes(line: &str) -> String {
    let doubled = |(index, part): (usize, &str)| if index % 2 == 0 { part.replace('\\', r"\\") } else { part.into() };
    line.split('\'').enumerate().map(doubled).collect::<Vec<_>>().join("'")
}

fn is_assignment(word: &str) -> bool {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.split_once('=').is_some_and(|(name, _)| is_name(name))
}

fn expand_home(word: String) -> String {
    match (word.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')), dirs::home_dir()) {
        (Some(rest), Some(home)) => format!("{}{rest}", home.display()),
        _ => word,
    }
}

fn name_of_host(url: &url::Url) -> Option<String> {
    let label = url.domain().and_then(|domain| domain.split('.').find(|label| !GENERIC_PARTS.contains(label)));
    match label.filter(|label| *label != "localhost") {
        Some(label) => Some(label.into()),
        None => Some(format!("{}:{}", url.host_str()?, url.port_or_known_default()?)),
    }
}

/// The telling part of a program, script or package, if it has one.
fn name_in(word: &str) -> Option<String> {
    let mut parts = word.rsplit(['/', '\\']).map(|part| {
        let stem = part.trim_start_matches('@').split(['@', '.']).next().unwrap_or_default();
        let stem = ["mcp-", "mcp_", "server-", "server_"].iter().fold(stem, |s, p| s.strip_prefix(p).unwrap_or(s));
        ["-server", "_server", "-mcp", "_mcp"].iter().fold(stem, |s, p| s.strip_suffix(p).unwrap_or(s))
    });
    if word.starts_with('-') || word.contains('=') || LAUNCHERS.contains(&parts.clone().next()?) {
        return None;
    }
    parts.find(|part| !GENERIC_PARTS.contains(part)).map(|part| merak_wire::text::excerpt(part.as_bytes(), 40))
}
