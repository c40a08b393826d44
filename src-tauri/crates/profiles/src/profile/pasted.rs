//! Turning a pasted command line or URL into a profile, and finding it a name.

use std::sync::LazyLock;

use merak_base::{Failure, Result};
use merak_wire::secrets::is_key_like;
use regex::Regex;

use super::{Profile, parse_url};
use crate::host::Host;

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
        if let Some(url) = as_url(text) {
            parse_url(&url)?;
            return Ok(Self { url: Some(url), ..Self::default() });
        }
        // A continued line, as documentation prints it. Left in, each break would become an empty argument.
        let line = text.replace("\r\n", "\n").replace("\\\n", "");
        let (line, has_references) = with_references(&line)?;
        let mut words = split_command_line(line)?.into_iter().map(expand_home).peekable();
        let assignments = std::iter::from_fn(|| words.next_if(|word| is_assignment(word)));
        let env = assignments
            .filter_map(|word| word.split_once('=').map(|(k, v)| (k.into(), expand_home(v.into()))))
            .collect();
        let command = words.next().ok_or_else(|| Failure::usage("Give a command line or a URL"))?;
        if matches!(command.as_str(), "cd" | "export" | "source") {
            return Err(needs_shell(&command));
        }
        let mut profile = Self { command: Some(command), args: words.collect(), env, ..Self::default() };
        // This host writes references as a shell does.
        profile.inherited.variables = has_references.then_some(Host::ClaudeCode);
        Ok(profile)
    }

    /// A name shows in lists, captures and reports, so it comes from no word that is or holds a secret.
    pub fn suggested_name(&self) -> String {
        let name = match self.url.as_deref().map(parse_url) {
            Some(url) => url.ok().and_then(|url| name_of_host(&url)),
            None => {
                let open = self.without_secrets(None, |_, _| "\0".into()).unwrap_or_default();
                let words = open.command.iter().chain(&open.args);
                words.filter(|word| !word.contains('\0')).find_map(|word| name_in(word))
            }
        };
        name.filter(|name| !is_key_like(name)).unwrap_or_else(|| "server".into())
    }
}

/// An address may lack its scheme, as `localhost:3000/mcp` does.
fn as_url(text: &str) -> Option<String> {
    let word = text.split_whitespace().next().filter(|word| !is_assignment(word))?;
    if word.contains("://") {
        return Some(text.into());
    }
    let (host, port) = word.split('/').next()?.rsplit_once(':').filter(|_| word == text)?;
    let is_local = matches!(host, "localhost" | "0.0.0.0" | "[::1]") || host.starts_with("127.");
    port.parse::<u16>().ok().map(|_| format!("{}://{text}", if is_local { "http" } else { "https" }))
}

/// The line with `${NAME}` for each variable that a shell would expand, and whether it has any. What else only a shell
/// can do is refused. A `&` or `;` within a word is taken for part of a URL or a connection string.
fn with_references(line: &str) -> Result<(String, bool)> {
    static SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
        let syntax = r#"\\[^\w]|['"`|]|\$[({]|\$[A-Z_][A-Z0-9_]*\b|&&|[;&](?:\s|$)|(?:^|\s)[0-9&]?[<>]+"#;
        Regex::new(syntax).expect("the pattern is fixed")
    });
    let (mut rewritten, mut copied, mut open_quote, mut has_references) = (String::new(), 0, None, false);
    for found in SYNTAX.find_iter(line) {
        match (found.as_str(), open_quote) {
            (syntax, Some("'")) => open_quote = open_quote.filter(|_| !syntax.ends_with('\'')),
            ("\"", Some(_)) => open_quote = None,
            (quote @ ("'" | "\""), None) => open_quote = Some(quote),
            ("${", _) => has_references = true,
            (syntax @ ("$(" | "`"), _) => return Err(needs_shell(syntax)),
            (variable, _) if variable.starts_with('$') => {
                rewritten.extend([&line[copied..found.start()], "${", &variable[1..], "}"]);
                (copied, has_references) = (found.end(), true);
            }
            (syntax, None) if !syntax.starts_with('\\') => return Err(needs_shell(syntax.trim())),
            _ => {}
        }
    }
    Ok((rewritten + &line[copied..], has_references))
}

fn needs_shell(syntax: &str) -> Failure {
    Failure::usage(format!("{syntax} needs a shell, and servers are started without one"))
        .fix("Set the folder and variables in their own fields, or use sh -c '…'.")
}

fn split_command_line(line: String) -> Result<Vec<String>> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_secret_becomes_the_name() {
        for line in [
            "python3 server.py --token sesame",
            "node dist/index.js redis://u:sesame@localhost",
            "node server.js 4f9a8b7c6d5e4f3a2b1c",
            "sh -c 'node server.js --password sesame'",
        ] {
            let name = Profile::from_pasted(line).unwrap().suggested_name();
            assert!(matches!(name.as_str(), "server" | "sh"), "{name}");
        }
        assert_eq!(Profile::from_pasted("npx --token sesame orders-mcp").unwrap().suggested_name(), "orders");
    }

    #[test]
    fn a_continued_line_and_a_home_folder_in_a_variable_read_as_in_a_shell() {
        let profile = Profile::from_pasted("NOTES=~/notes.json \\\r\n  docker run \\\n  image").unwrap();
        assert_eq!(profile.env["NOTES"], format!("{}/notes.json", dirs::home_dir().unwrap().display()));
        assert_eq!(profile.describe(), "docker run image");
    }

    #[test]
    fn shell_syntax_is_followed_or_refused() {
        let profile = Profile::from_pasted(r#"KEY=$MY_KEY run "$HOME/a > b" '$AS_IS' http://h/?a=1&b=2"#).unwrap();
        assert_eq!((profile.env["KEY"].as_str(), profile.inherited.variables), ("${MY_KEY}", Some(Host::ClaudeCode)));
        assert_eq!(profile.args, ["${HOME}/a > b", "$AS_IS", "http://h/?a=1&b=2"]);
        assert_eq!(Profile::from_pasted("sh -c 'run $KEY | tee'").unwrap().inherited.variables, None);
        for line in ["export X=1; node a", "export X=1 node a", "node a > out.log", "node a 2>&1", "a|b", "a $(b)"] {
            assert!(Profile::from_pasted(line).unwrap_err().message.contains("needs a shell"), "{line}");
        }
        assert_eq!(Profile::from_pasted("localhost:3000/mcp").unwrap().url.unwrap(), "http://localhost:3000/mcp");
    }
}
