//! `merak render`: a tool's app as a PNG, with its findings.

use std::path::{Path, PathBuf};

use clap::Args;
use merak_base::{Failure, Result};
use merak_client::catalog::ItemKind;
use merak_flags::Target;
use merak_operations::apps::render::{EmulatedHost, Picture, RenderOptions, Rendering, Theme, render};
use merak_operations::call::Call;
use merak_operations::output_file::write_file;
use merak_wire::Severity;
use serde_json::json;

use crate::call::Given;
use crate::exit::Exit;
use crate::output::{self, PLAIN, styled};
use crate::{Context, session};

#[derive(Args)]
pub struct Render {
    tool: String,
    #[command(flatten)]
    given: Given,
    /// Where the picture goes
    #[arg(long, value_name = "FILE.png")]
    output: PathBuf,
    /// The host's theme
    #[arg(long, value_name = "light|dark", default_value = "light")]
    theme: Theme,
    /// The app's width in CSS pixels; up to 430 is a phone [default: the host's]
    #[arg(long, value_name = "PX")]
    width: Option<u64>,
    /// The host to emulate: merak, claude, chatgpt, vscode or specification
    #[arg(long, value_name = "NAME", default_value = "merak")]
    host: EmulatedHost,
    /// Lets the app call tools that may write, although its own tool only reads
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    target: Target,
}

impl Render {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let options =
            RenderOptions { theme: self.theme, width: self.width, host: self.host, has_consent: self.yes }.checked()?;
        let whole = self.given.whole()?;
        check_place(&self.output)?;
        // The findings that still hold are told at the end.
        let quiet = Context { home: context.home.clone(), tells_findings: false, ..*context };
        let Rendering { picture, findings, console, is_tool_error } =
            session::visit(&quiet, &self.target, async |visit, control| {
                let listing = visit.connection.list(ItemKind::Tool).await?;
                let tool = listing.items.iter().find(|tool| tool.summary.key == self.tool);
                let given = whole.unwrap_or_else(|| self.given.typed_for(tool));
                render(visit, &Call::new(ItemKind::Tool, &self.tool, given.json()), options, control).await
            })?;
        if let Some(picture) = &picture {
            write_file(&self.output, &picture.png)?;
        }
        let file = self.output.display().to_string();
        if context.json {
            let picture =
                picture.as_ref().map(|made| json!({ "file": file, "width": made.width, "height": made.height }));
            output::json(&json!({ "findings": findings, "picture": picture, "console": console }).to_string());
        } else {
            findings.iter().for_each(output::finding);
            if let Some(Picture { width, height, .. }) = &picture {
                output::line(&styled(PLAIN, &format!("Wrote {file}, {width} × {height} px")));
            }
        }
        if picture.is_none() {
            output::warning(&format!("The app could not be drawn, so {file} was not written"));
        }
        if is_tool_error {
            output::warning("The tool reported an error (isError), and the app was given that");
        }
        let has_failed = picture.is_none() || findings.iter().any(|finding| finding.severity == Severity::Error);
        Ok(match (has_failed, is_tool_error) {
            (true, _) => Exit::CheckFailed,
            (false, true) => Exit::ToolError,
            (false, false) => Exit::Done,
        })
    }
}

/// A mistake in the path is told before the tool is called.
fn check_place(file: &Path) -> Result<()> {
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    match (folder.is_dir(), file.is_dir()) {
        (false, _) => Err(Failure::storage(file, "its folder does not exist")),
        (true, true) => Err(Failure::storage(file, "it is a folder")),
        (true, false) => Ok(()),
    }
}
