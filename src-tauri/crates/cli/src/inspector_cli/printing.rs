//! The Inspector's output shapes.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use merak_operations::output_file::write_file;
use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};
use serde_json::json;

use super::flags::{Flags, Format};
use super::methods::Outcome;
use super::{Ending, Result};
use crate::exit::Exit;
use crate::output::{self, PLAIN, styled};

const NO_APP: u8 = 2;

pub fn print(flags: &Flags, outcome: Outcome) -> Result<()> {
    let tool = flags.tool_name.as_deref().unwrap_or_default();
    let is_true = |value: &JsonBuf, key| value.json().get(key).is_some_and(Json::is_true);
    match outcome {
        Outcome::Apps(apps) => apps.iter().for_each(|app| print_line(app.json())),
        Outcome::App(app) => {
            let wrapped = Object::new().with("appInfo", app.json()).build();
            print_line(if flags.format == Format::Json { &wrapped } else { &app }.json());
            if !is_true(&app, "hasApp") {
                return Err(Ending::new(NO_APP, "no_app", format!("Tool '{tool}' has no MCP App.")));
            }
        }
        Outcome::Load { summary, ending } => {
            print_result(flags, summary.json(), None)?;
            ending.map_or(Ok(()), Err)?;
        }
        Outcome::Result { result, app } => {
            print_result(flags, result.json(), app)?;
            if is_true(&result, "isError") {
                let message = format!("Tool '{tool}' returned isError:true.");
                return Err(Ending::new(Exit::ToolError as u8, "tool_is_error", message));
            }
        }
    }
    Ok(())
}

fn print_line(json: Json<'_>) {
    output::json(&json.compact());
}

fn print_result(flags: &Flags, result: Json<'_>, app: Option<JsonBuf>) -> Result<()> {
    let mut envelope = Object::new().with("result", result);
    if let Some(path) = &flags.output {
        let format = flags.output_format.as_deref().unwrap_or("json");
        let bytes = if format == "raw" { raw(result)? } else { (result.pretty() + "\n").into_bytes() };
        write_file(path.as_ref(), &bytes)
            .map_err(|failure| Ending::new(Exit::Error as u8, "output_write_failed", failure.message))?;
        let written = JsonBuf::from(json!({ "path": path, "format": format, "bytes": bytes.len() }));
        envelope = Object::new().with("output", written.json());
        if flags.format == Format::Text && !flags.quiet {
            output::remark(&styled(PLAIN, &format!("Wrote {} bytes ({format}) to {path}", bytes.len())));
        }
    }
    if flags.format == Format::Json {
        print_line(app.iter().fold(envelope, |envelope, app| envelope.with("appInfo", app.json())).build().json());
    } else if flags.output.is_none() {
        output::json(&result.pretty());
    }
    Ok(())
}

/// A result's texts, or else the bytes of its one binary block.
fn raw(result: Json<'_>) -> Result<Vec<u8>> {
    let blocks = result.get("content").or(result.get("contents")).map(Json::items).unwrap_or_default();
    let blocks: Vec<_> = blocks.into_iter().map(|block| block.get("resource").unwrap_or(block).members()).collect();
    let texts: Vec<_> = blocks.iter().filter_map(|block| block.string("text")).collect();
    let binaries: Vec<_> = blocks.iter().filter_map(|block| block.string("data").or(block.string("blob"))).collect();
    let not_raw =
        |why: String| Ending::new(Exit::Error as u8, "output_not_raw", format!("{why}. Use --output-format json."));
    match binaries.as_slice() {
        _ if !texts.is_empty() => Ok(texts.join("\n").into_bytes()),
        [only] => BASE64_STANDARD.decode(only).map_err(|error| not_raw(format!("The block is not base64: {error}"))),
        _ => Err(not_raw(format!("The result has no text and {} binary blocks", binaries.len()))),
    }
}
