//! What a tool answers with.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use merak_base::{Failure, FailureCode};
use merak_client::Connection;
use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object, quote};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

#[derive(Debug, Default)]
pub struct Answer {
    /// A JSON object, compact.
    pub text: String,
    pub is_error: bool,
    /// The messages that were waiting for this session.
    pub steering: Option<String>,
    /// The images and sounds that `text` refers to.
    pub media: Vec<ContentBlock>,
}

impl Answer {
    pub fn of(json: Json<'_>) -> Self {
        Self { text: json.compact(), ..Self::default() }
    }

    pub fn of_value(value: Value) -> Self {
        Self::of(JsonBuf::from(value).json())
    }

    pub fn failed(failure: Failure, session: Option<&str>, stderr: Option<String>) -> Self {
        let Failure { code, message, step, side, exit, mut detail, mut fix, .. } = failure;
        // A crash and a time-out list the last lines of stderr themselves.
        detail
            .retain(|line| stderr.as_ref().is_none_or(|stderr| !stderr.contains(line.trim_start_matches("stderr: "))));
        if code == FailureCode::TimedOut {
            let advice = "timeout_seconds sets the limit: in a call for that call, in insp_connect for all.";
            fix = Some(fix.map_or(advice.into(), |fix| format!("{fix} {advice}")));
        }
        let detail = Some(detail).filter(|detail| !detail.is_empty());
        let mut fields = json!({
            "error": message, "session_id": session, "step": step, "at_fault": side, "exit": exit, "stderr": stderr,
            "detail": detail, "fix": fix,
        });
        fields.as_object_mut().into_iter().for_each(|members| members.retain(|_, value| !value.is_null()));
        Self { is_error: true, ..Self::of_value(fields) }
    }

    /// Puts a member first, where it is seen even if the answer is cut.
    pub fn led_by(self, key: &str, value: Option<String>) -> Self {
        let Some((value, own)) = value.zip(Json::leading(&self.text).filter(|own| own.is_object())) else {
            return self;
        };
        Self {
            text: Object::new().with_string(key, &value).merged(Object::of(own)).build().json().text().into(),
            ..self
        }
    }

    pub fn masked(self, connection: &Connection) -> Self {
        Self { text: connection.mask_for_model(&self.text), ..self }
    }

    /// Moves the images and sounds of a result into blocks of their own, which a model can see or hear.
    pub fn with_media_apart(mut self) -> Self {
        let whole = self.text.clone();
        let result = Json::leading(&whole).unwrap_or(Json::EMPTY_OBJECT).members();
        let of_messages = result.items("messages").into_iter().filter_map(|message| message.get("content"));
        for block in result.items("content").into_iter().chain(result.items("contents")).chain(of_messages) {
            if let Some((data, media)) = media_in(block.get("resource").unwrap_or(block))
                && self.text.contains(data.text())
            {
                self.media.push(media);
                // `structuredContent` may hold the same bytes again.
                self.text = self.text.replace(data.text(), &quote(&format!("[attachment {}]", self.media.len())));
            }
        }
        self
    }

    pub fn into_result(self) -> CallToolResult {
        let texts = std::iter::once(self.text).chain(self.steering).map(ContentBlock::text);
        let blocks = texts.chain(self.media).collect();
        if self.is_error { CallToolResult::error(blocks) } else { CallToolResult::success(blocks) }
    }
}

/// Data that is not base64 stays text, since the agent's own client would refuse the whole answer over it.
fn media_in(block: Json<'_>) -> Option<(Json<'_>, ContentBlock)> {
    let (data, mime_type) = (block.get("data").or(block.get("blob"))?, block.get("mimeType")?.string()?);
    let encoded =
        data.string().filter(|encoded| BASE64_STANDARD.decode(encoded).is_ok_and(|bytes| !bytes.is_empty()))?;
    match mime_type.as_str() {
        // The model APIs take no other kinds.
        "image/png" | "image/jpeg" | "image/gif" | "image/webp" => {
            Some((data, ContentBlock::image(encoded, mime_type)))
        }
        _ => mime_type.starts_with("audio/").then(|| (data, ContentBlock::audio(encoded, mime_type))),
    }
}
