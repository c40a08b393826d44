//! Whether a command starts its server only from the folder in which it was typed.

use std::path::Path;

use super::Profile;

/// Programs that find their project from the current folder, and the files that mark such a project.
const RUNNERS: [(&str, &str); 7] = [
    ("bun npm pnpm yarn", "package.json"),
    ("deno", "deno.json deno.jsonc"),
    ("hatch pdm pipenv poetry uv", "pyproject.toml Pipfile"),
    ("cargo", "Cargo.toml"),
    ("bundle rake", "Gemfile"),
    ("gradle mvn", "build.gradle build.gradle.kts pom.xml"),
    ("just make mix", "justfile Makefile mix.exs"),
];

/// With one of these, a runner is told where its project is, or fetches a package.
const RUNS_FROM_ELSEWHERE: [&str; 10] =
    ["--cwd", "--dir", "--directory", "--manifest-path", "--prefix", "--project", "-C", "dlx", "tool", "x"];

/// How Node, npx and `python -m` complete a name.
const COMPLETIONS: [&str; 5] = ["{}", "{}.js", "{}.py", "node_modules/{}", "node_modules/.bin/{}"];

impl Profile {
    /// With the current folder as its own, if its command needs what is there. `node server.js` then starts from anywhere.
    #[must_use]
    pub fn anchored_here(mut self) -> Self {
        if let Ok(here) = std::env::current_dir()
            && self.cwd.is_none()
            && self.needs(&here)
        {
            self.cwd = Some(here.display().to_string());
        }
        self
    }

    fn needs(&self, folder: &Path) -> bool {
        // The words of `merak serve ruby` name no files, even beside a folder "ruby".
        let own_words = if self.command.as_deref() == Some("merak") { 3 } else { 0 };
        let words = self.command.iter().chain(&self.args).skip(own_words).map(String::as_str);
        // As in `sh -c 'node server.js'` and `--config=server.toml`.
        let parts: Vec<_> = words.flat_map(|word| std::iter::once(word).chain(word.split([' ', '=']))).collect();
        let runs_from_here = !parts.iter().any(|part| RUNS_FROM_ELSEWHERE.contains(part));
        parts.iter().any(|part| names_a_file_in(folder, part) || (runs_from_here && runs_the_project_of(folder, part)))
    }
}

fn names_a_file_in(folder: &Path, word: &str) -> bool {
    let is_there =
        |name: &str| COMPLETIONS.iter().any(|completion| folder.join(completion.replace("{}", name)).exists());
    let module_as_path = word.replace('.', "/");
    [word, &module_as_path]
        .into_iter()
        .any(|name| !name.is_empty() && !name.starts_with('/') && Path::new(name).is_relative() && is_there(name))
}

fn runs_the_project_of(folder: &Path, word: &str) -> bool {
    let program = Path::new(word).file_stem().unwrap_or_default();
    if program == "dotnet" {
        let mut files = std::fs::read_dir(folder).into_iter().flatten().flatten();
        return files.any(|file| file.file_name().to_string_lossy().ends_with("proj"));
    }
    let runner = RUNNERS.iter().find(|(programs, _)| programs.split(' ').any(|known| program == known));
    runner.is_some_and(|(_, files)| {
        files.split(' ').any(|file| folder.ancestors().any(|above| above.join(file).is_file()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn needs_folder_with(file: &str, command: &[&str]) -> bool {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, "").unwrap();
        let args = command[1..].iter().map(ToString::to_string).collect();
        Profile { command: Some(command[0].into()), args, ..Profile::default() }.needs(folder.path())
    }

    #[test]
    fn a_command_needs_the_folder_of_its_file_or_its_project() {
        for (file, command) in [
            ("my server.js", &["node", "my server.js"][..]),
            ("server.js", &["node", "server"]),
            ("server.js", &["sh", "-c", "node server.js"]),
            ("orders.toml", &["orders", "--config=orders.toml"]),
            ("orders/main.py", &["python3", "-m", "orders.main"]),
            ("package.json", &["npm", "start"]),
            ("package.json", &["cmd", "/c", "pnpm.cmd start"]),
            ("node_modules/.bin/orders", &["npx", "orders"]),
            ("pyproject.toml", &["uv", "run", "orders"]),
            ("Orders.csproj", &["dotnet", "run"]),
        ] {
            assert!(needs_folder_with(file, command), "{command:?}");
            assert!(!needs_folder_with("notes.txt", command), "{command:?}");
        }
    }

    #[test]
    fn a_published_package_and_a_bundled_server_need_no_folder() {
        assert!(!needs_folder_with("package.json", &["npx", "-y", "@example/orders", "--name=", "a  b"]));
        assert!(!needs_folder_with("pyproject.toml", &["uvx", "orders"]));
        assert!(!needs_folder_with("pyproject.toml", &["uv", "--directory", "/srv/orders", "run", "orders"]));
        assert!(!needs_folder_with("package.json", &["pnpm", "dlx", "orders"]));
        assert!(!needs_folder_with("ruby/notes.txt", &["merak", "serve", "ruby"]));
    }
}
