//! `merak compress` and `merak retrieve`.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use merak_base::{Failure, FailureCode, Result};
use merak_compress::{Limits, MOST_BYTES, Mode, Store, StoreError, percent_saved};
use merak_wire::text::printable;
use serde_json::json;

use crate::Context;
use crate::exit::Exit;
use crate::output::{self, DIM, styled};

#[derive(Args)]
pub struct Compress {
    /// The file to read [default: stdin]
    file: Option<PathBuf>,
    /// Leaves out as much as it takes to fit this many tokens, errors last
    #[arg(long, value_name = "TOKENS")]
    budget: Option<NonZeroUsize>,
    /// Leaves nothing out
    #[arg(long, conflicts_with = "budget")]
    lossless: bool,
    #[command(flatten)]
    limits: Limits,
}

#[derive(Args)]
pub struct Retrieve {
    /// The 16 hex digits that `merak compress` gave
    hash: String,
}

impl Compress {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let text = self.read()?;
        let mode = match self.budget {
            Some(budget) => Mode::Budget(budget.get()),
            None if self.lossless => Mode::Lossless,
            None => Mode::Standard,
        };
        let result = store(context, self.limits).compress(&text, mode).map_err(failure)?;
        if context.json {
            let mut report = result.report();
            report["lossless"] = result.omitted.is_empty().into();
            report["errors_left_out"] = result.omitted.errors.into();
            report["over_budget"] = result.is_over_budget.into();
            output::json(&report.to_string());
            return Ok(Exit::Done);
        }
        print_exactly(&result.text)?;
        let (before, after) = (result.original_tokens, result.tokens);
        let percent = percent_saved(before, after);
        let figures = format!("{before} → {after} tokens, {percent}% saved, hash {}.", result.hash);
        output::remark(&styled(DIM, &format!("{figures} {}", result.note())));
        Ok(Exit::Done)
    }

    fn read(&self) -> Result<String> {
        let file = self.file.as_ref().filter(|path| path.as_os_str() != "-");
        let name = file.map_or("The input".into(), |path| path.display().to_string());
        let unreadable = |error: io::Error| Failure::usage(format!("{name} cannot be read: {error}"));
        let source: Box<dyn Read> = match file {
            Some(path) => Box::new(File::open(path).map_err(unreadable)?),
            None if self.file.is_none() && io::stdin().is_terminal() => {
                return Err(Failure::usage("There is nothing to compress").fix("Name a file, or pipe text in."));
            }
            None => Box::new(io::stdin()),
        };
        let mut bytes = Vec::new();
        source.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        if bytes.len() > MOST_BYTES {
            let message = format!("{name} is past the limit of {} MiB", MOST_BYTES >> 20);
            return Err(Failure::new(FailureCode::TooLarge, message).fix("Compress it in parts."));
        }
        String::from_utf8(bytes).map_err(|error| {
            Failure::usage(format!("{name} is not UTF-8 text, from byte {} on", error.utf8_error().valid_up_to()))
                .fix("Convert it first, for example with iconv.")
        })
    }
}

impl Retrieve {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let original = store(context, Limits::default()).retrieve(&self.hash).map_err(failure)?;
        if context.json {
            let report = json!({
                "hash": original.hash,
                "original_content": original.text,
                "retrieval_count": original.retrievals,
            });
            output::json(&report.to_string());
        } else {
            print_exactly(&original.text)?;
        }
        Ok(Exit::Done)
    }
}

pub fn store(context: &Context, limits: Limits) -> Store {
    Store::new(context.home.path(Store::FILE_NAME), limits)
}

fn failure(error: StoreError) -> Failure {
    let code = match error {
        StoreError::NotAHash(_) => FailureCode::Usage,
        StoreError::Unknown(_) | StoreError::Expired(_) | StoreError::Evicted(_) => FailureCode::NotFound,
        StoreError::TooLarge { .. } => FailureCode::TooLarge,
        StoreError::File { .. } => FailureCode::Storage,
    };
    Failure::new(code, error.to_string()).fix(error.fix())
}

/// Byte for byte into a pipe or a file. A terminal gets control codes spelled out, and a last line end.
fn print_exactly(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    let written = if stdout.is_terminal() {
        writeln!(stdout, "{}", printable(text.strip_suffix('\n').unwrap_or(text)))
    } else {
        stdout.write_all(text.as_bytes())
    };
    match written.and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(FailureCode::Storage, format!("The output cannot be written: {error}")))
        }
        _ => Ok(()),
    }
}
