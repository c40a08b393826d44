//! `merak profile import`.

use std::collections::HashSet;
use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use clap::Args;
use merak_base::{Failure, Result};
use merak_profiles::hosts::{Answers, Config, Entry, Host, Imported, Importer, Input, usual_configs};
use serde_json::{Value, json};

use crate::Context;
use crate::exit::Exit;
use crate::output::{self, ACCENT, BOLD, DIM, styled};

#[derive(Args)]
pub struct Import {
    /// A host's config, or - to read a snippet from stdin [default: the hosts' usual places]
    file: Option<PathBuf>,
    /// The host whose rules the file follows, or without a file the only host to import from
    #[arg(long, value_parser = crate::profile::host(Host::ALL))]
    host: Option<Host>,
    /// The value of an input that the config asks for; repeatable
    #[arg(long, value_name = "ID=VALUE", value_parser = answer)]
    input: Vec<(String, String)>,
    /// Replaces a different server of the same name, instead of numbering the new one
    #[arg(long)]
    replace: bool,
    /// Shows what would be imported, and saves nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Default)]
struct Report {
    imported: Vec<Value>,
    failed: Vec<Value>,
    /// The ids of the configs' inputs.
    asked: HashSet<String>,
    /// Where the secrets went, which is told once.
    warning: Option<String>,
}

impl Import {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let mut report = Report::default();
        for (source, config) in self.configs() {
            match config {
                Ok(config) => self.import_config(context, &source, &config, &mut report),
                Err(failure) => report.fail(&source, None, failure),
            }
        }
        report.warning.iter().for_each(|warning| output::warning(warning));
        for (id, _) in self.input.iter().filter(|(id, _)| !report.asked.contains(id)) {
            output::warning(&format!("Nothing asks for {id}, so its value was not used."));
        }
        if context.json {
            output::json(&json!({ "imported": report.imported, "failed": report.failed }).to_string());
        } else if report.imported.is_empty() && report.failed.is_empty() {
            output::line("No host has servers in its usual places. Name a file: `merak profile import FILE`.");
        } else if self.dry_run {
            output::remark(&styled(DIM, "Nothing was saved."));
        }
        Ok(if report.failed.is_empty() { Exit::Done } else { Exit::Error })
    }

    fn configs(&self) -> Vec<(String, Result<Config>)> {
        let Some(file) = &self.file else {
            let is_wanted = |config: &Result<Config>| {
                self.host.is_none_or(|host| config.as_ref().map_or(true, |config| config.host == host))
            };
            let configs = usual_configs().into_iter().filter(|(_, config)| is_wanted(config));
            return configs.map(|(path, config)| (path.display().to_string(), config)).collect();
        };
        let (source, config) = if file.as_os_str() == "-" {
            let text = std::io::read_to_string(std::io::stdin()).map_err(|error| Failure::usage(error.to_string()));
            ("stdin".into(), text.and_then(|text| Config::parse(&text, self.host, None)))
        } else {
            (file.display().to_string(), Config::read(file, self.host))
        };
        vec![(source, config.and_then(Config::with_servers))]
    }

    /// An input that takes a list gets all the values that were given for it, and another the last.
    fn answers_for(&self, config: &Config) -> Answers {
        let mut answers: Answers = self.input.iter().cloned().collect();
        for list in config.entries.iter().flat_map(|entry| &entry.inputs).filter(|input| input.is_list) {
            let values: Vec<_> = self.input.iter().filter(|(id, _)| *id == list.id).map(|(_, value)| value).collect();
            answers.extend((values.len() > 1).then(|| (list.id.clone(), json!(values).to_string())));
        }
        answers
    }

    fn import_config(&self, context: &Context, source: &str, config: &Config, report: &mut Report) {
        let say = |text: String| {
            if !context.json {
                output::line(&text);
            }
        };
        let guess = if config.is_guess { " (a guess; --host names another)" } else { "" };
        say(format!("{}{}", styled(BOLD, config.host.title()), styled(DIM, &format!("{guess}  {source}"))));
        config.notes.iter().for_each(|note| output::warning(note));
        let mut answers = self.answers_for(config);
        report.asked.extend(config.entries.iter().flat_map(|entry| &entry.inputs).map(|input| input.id.clone()));
        let mut imported = Vec::new();
        let saved = Importer::new(&context.home).and_then(|importer| {
            let mut importer =
                importer.after(report.imported.iter().filter_map(|one| Some(one["name"].as_str()?.into())));
            for entry in &config.entries {
                match self.import_entry(&mut importer, entry, &mut answers) {
                    Ok(outcome) => imported.push((entry, outcome)),
                    Err(failure) => report.fail(source, Some(entry), failure),
                }
            }
            importer.finish()
        });
        match saved {
            Ok(keeping) => report.warning = keeping.and_then(|keeping| keeping.warning()).or(report.warning.take()),
            Err(failure) => return report.fail(source, None, failure),
        }
        for (entry, (target, Imported { name, is_new })) in imported {
            let mut notes = entry.notes.clone();
            notes.extend((name != entry.name && is_new).then(|| format!("Another server is named {}.", entry.name)));
            let is_open = |input: &&Input| {
                !answers.contains_key(&input.id)
                    && (!input.required || self.dry_run || input.default.as_deref() == Some(""))
            };
            notes.extend(entry.inputs.iter().filter(is_open).map(|input| match input.default.as_deref() {
                None | Some("") => format!("No value for {}", describe(input)),
                Some(_) => format!("The default holds for {}", describe(input)),
            }));
            let state = if is_new { "" } else { "  saved already" };
            say(format!("  {}  {}{}", styled(ACCENT, &name), styled(output::PLAIN, &target), styled(DIM, state)));
            notes.iter().for_each(|note| say(format!("    {}", styled(DIM, note))));
            report
                .imported
                .push(json!({ "name": name, "host": config.host, "file": source, "new": is_new, "notes": notes }));
        }
    }

    fn import_entry(
        &self,
        importer: &mut Importer,
        entry: &Entry,
        answers: &mut Answers,
    ) -> Result<(String, Imported)> {
        let target = entry.describe(answers)?;
        if self.dry_run {
            let saved = importer.saved_as(entry, answers).ok().flatten();
            let (is_new, name) = (saved.is_none(), saved.unwrap_or_else(|| entry.name.clone()));
            return Ok((target, Imported { name, is_new }));
        }
        for input in &entry.inputs {
            if !answers.contains_key(&input.id) && std::io::stdin().is_terminal() {
                answers.extend(ask(entry, input)?.map(|answer| (input.id.clone(), answer)));
            }
        }
        let is_missing = |input: &&Input| input.required && input.default.is_none() && !answers.contains_key(&input.id);
        let imported = importer.add(entry, answers, self.replace);
        let imported = imported.map_err(|failure| match entry.inputs.iter().find(is_missing) {
            Some(input) => failure.fix(format!("Give it with --input {}=VALUE, or run this in a terminal.", input.id)),
            None => failure,
        });
        let imported = imported?;
        Ok((entry.describe(answers)?, imported))
    }
}

impl Report {
    fn fail(&mut self, source: &str, entry: Option<&Entry>, failure: Failure) {
        let (name, line) = (entry.map(|entry| &entry.name), entry.map(|entry| entry.line));
        self.failed.push(json!({ "name": name, "file": source, "line": line, "message": failure.message }));
        let what = name.map_or_else(|| "Nothing was".into(), |name| format!("{name:?} was not"));
        output::failure(&Failure { message: format!("{what} imported from {source}: {failure}"), ..failure });
    }
}

fn describe(input: &Input) -> String {
    if input.description.is_empty() { input.id.clone() } else { format!("{} ({})", input.id, input.description) }
}

fn ask(entry: &Entry, input: &Input) -> Result<Option<String>> {
    let choices =
        if input.options.is_empty() { String::new() } else { format!(", one of {}", input.options.join(", ")) };
    let default = input.default.iter().find(|default| !default.is_empty() && !input.secret);
    let default = default.map(|default| format!(" [{default}]")).unwrap_or_default();
    let question = format!("{} needs {}{choices}{default}: ", entry.name, describe(input));
    let _ = write!(anstream::stderr(), "{}", styled(BOLD, &question));
    let typed = if input.secret {
        rpassword::read_password()
    } else {
        std::io::stdin().lines().next().unwrap_or(Ok(String::new()))
    };
    Ok(Some(typed.map_err(|error| Failure::usage(error.to_string()))?).filter(|typed| !typed.is_empty()))
}

fn answer(text: &str) -> std::result::Result<(String, String), &'static str> {
    crate::call::pair(text).map_err(|_| "write it as ID=VALUE")
}
