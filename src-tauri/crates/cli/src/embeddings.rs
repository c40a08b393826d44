//! `merak embeddings`.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::Subcommand;
use merak_base::process::asked_to_quit;
use merak_base::{Failure, FailureCode, Result};
use merak_embeddings::{MODEL, ModelFolder};
use merak_operations::embeddings::{Installed, install};
use serde_json::json;

use crate::exit::Exit;
use crate::output::{self, PLAIN, styled};
use crate::{Context, session};

#[derive(Subcommand)]
pub enum Action {
    /// Downloads the model from Hugging Face (91 MB), and checks its checksums
    Install {
        /// Takes config.json, tokenizer.json and model.safetensors from here, and downloads nothing
        #[arg(long, value_name = "FOLDER")]
        from: Option<PathBuf>,
    },
    /// Removes the model and its vectors; likeness then goes by words
    Remove,
}

impl Action {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let folder = ModelFolder::new(&context.home);
        let state = match self {
            Self::Install { from } => match install_with_progress(context, from)? {
                Installed::Now => "is installed in",
                Installed::Already => "was installed already, and is intact in",
            },
            Self::Remove if folder.is_installed() => folder.remove().map(|()| "was removed from")?,
            Self::Remove => "is not in",
        };
        let path = folder.path().display().to_string();
        if context.json {
            output::json(
                &json!({"model": MODEL.repository, "installed": folder.is_installed(), "path": path}).to_string(),
            );
        } else {
            output::line(&styled(PLAIN, &format!("{} {state} {path}", MODEL.name)));
        }
        Ok(Exit::Done)
    }
}

fn install_with_progress(context: &Context, from: Option<PathBuf>) -> Result<Installed> {
    let (is_terminal, mut told) = (std::io::stderr().is_terminal(), None);
    // A terminal redraws one line. A log gets a line for each fifth.
    let steps = if is_terminal { 100 } else { 5 };
    let on_progress = |bytes: u64| {
        let step = Some(bytes * steps / MODEL.bytes());
        if step != told {
            let over_last = if is_terminal && told.is_some() { "\x1b[A\x1b[2K" } else { "" };
            let (done, whole) = (output::size(bytes), output::size(MODEL.bytes()));
            output::remark(&format!("{over_last}Downloading {}: {done} of {whole}", MODEL.repository));
            told = step;
        }
    };
    session::runtime()?.block_on(async {
        tokio::select! {
            biased;
            () = asked_to_quit() => Err(Failure::new(FailureCode::Cancelled, "Interrupted")),
            installed = install(&context.home, from, on_progress) => installed,
        }
    })
}
