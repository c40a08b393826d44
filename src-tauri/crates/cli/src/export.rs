//! `merak export`: a capture for another machine, or a report for people.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use merak_base::{Failure, Result};
use merak_capture::{Error, portable};
use merak_operations::share::{self, ReportFormat};

use crate::exit::Exit;
use crate::log::Matches;
use crate::{Context, output};

#[derive(Args)]
pub struct Export {
    /// A path, an id or "last"
    capture: String,
    /// Where to write it [default: stdout]
    file: Option<PathBuf>,
    /// Keeps the rows that match, as in "method:tools/call is:error"
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    filter: Option<String>,
    /// [default: html or markdown if FILE ends so, and otherwise jsonl]
    #[arg(long, value_enum)]
    format: Option<Format>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// The records, which Merak opens again
    Jsonl,
    /// A report to paste into an issue
    Markdown,
    /// A report in one file that loads nothing
    Html,
}

impl Export {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let source = std::fs::canonicalize(&self.capture).ok().filter(|source| source.is_file());
        if let Some(file) = self.file.as_deref().filter(|file| source.is_some() && file.canonicalize().ok() == source) {
            return Err(Failure::storage(file, "an export would overwrite it"));
        }
        let matches = Matches::find(context, &self.capture, self.filter.as_deref())?;
        if matches.ids.is_empty() && self.filter.is_some() {
            output::warning("No row matches the filter.");
        }
        let report = |format| share::report(&context.home, &matches.timeline, &matches.ids, format);
        let (report, kept_rows) = match self.format.unwrap_or_else(|| self.format_of_file()) {
            Format::Jsonl => (None, self.filter.is_some().then(|| rows_and_gaps(&matches)).transpose()?),
            Format::Markdown => (Some(report(ReportFormat::Markdown)?), None),
            Format::Html => (Some(report(ReportFormat::Html)?), None),
        };
        let name = self.file.as_deref().unwrap_or(Path::new("stdout"));
        let is_kept = |row| kept_rows.as_ref().is_none_or(|rows| rows.contains(&row));
        let write = |output: &mut dyn Write| match &report {
            Some(report) => output.write_all(report.as_bytes()).map_err(|error| Error::Export(name.into(), error)),
            None => portable::export(&matches.reader, is_kept, output, name),
        };
        let exported = match &self.file {
            Some(path) => portable::write_file(path, write),
            None => write(&mut io::stdout().lock()),
        };
        match exported {
            Err(Error::Export(_, cause)) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(Exit::Done),
            exported => Ok(exported.map(|()| Exit::Done)?),
        }
    }

    fn format_of_file(&self) -> Format {
        let ending = self.file.as_deref().and_then(Path::extension).unwrap_or_default().to_ascii_lowercase();
        match ending.to_str() {
            Some("html" | "htm") => Format::Html,
            Some("md" | "markdown") => Format::Markdown,
            _ => Format::Jsonl,
        }
    }
}

/// Whoever opens the export has to learn that a matching row may be missing.
fn rows_and_gaps(matches: &Matches) -> Result<HashSet<u64>> {
    let mut kept = matches.first_records()?;
    kept.extend(matches.reader.gaps()?.iter().map(|gap| gap.seq));
    Ok(kept)
}
