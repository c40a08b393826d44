//! `insp_render_app`: an app as a picture, so that an agent can see what it is writing.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use merak_base::{Failure, Result};
use merak_client::Control;
use merak_client::catalog::ItemKind;
use merak_operations::Visit;
use merak_operations::apps::render::{EmulatedHost, RenderOptions, Rendering, Theme, render};
use merak_operations::call::Call;
use merak_wire::text::clip;
use rmcp::model::ContentBlock;
use serde_json::json;

use crate::answer::Answer;
use crate::request::Request;

const LAST_CONSOLE_LINES: usize = 20;
const LONGEST_CONSOLE_LINE: usize = 300;

pub async fn render_app(visit: &Visit, request: &Request<'_>, control: Arc<Control>) -> Result<Answer> {
    let theme = request.text("theme")?.map(|name| name.parse().map_err(Failure::usage)).transpose()?;
    let width = request.count("width")?.filter(|width| *width != 0);
    let options =
        RenderOptions { theme: theme.unwrap_or(Theme::Light), width, host: EmulatedHost::Merak, has_consent: false };
    let call = Call::new(ItemKind::Tool, &request.required("tool_name")?, request.object("tool_args")?.json());
    let Rendering { picture, findings, console, is_tool_error } = render(visit, &call, options, control).await?;
    let last_lines = console[console.len().saturating_sub(LAST_CONSOLE_LINES)..].iter();
    let console: Vec<_> =
        last_lines.map(|line| format!("{}: {}", line.level, clip(&line.text, LONGEST_CONSOLE_LINE))).collect();
    Ok(Answer {
        is_error: picture.is_none(),
        media: picture.iter().map(|made| ContentBlock::image(BASE64_STANDARD.encode(&made.png), "image/png")).collect(),
        ..Answer::of_value(json!({ "findings": findings, "console": console, "tool_error": is_tool_error }))
    })
}
