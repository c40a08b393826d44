//! MCP's content blocks as what a model can be given.

use merak_analysis::cost::count;
use merak_model::Part;
use merak_wire::Json;
use merak_wire::json::JsonKind;
use merak_wire::text::excerpt;

use super::{CallStatus, ChatCall};

/// What every API takes.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/// No model's context holds more, and a chat is written out whole each time that it is saved.
const MOST_CONTENT_BYTES: usize = 16 << 20;

/// The parts of anything that has `content`: a result, or a message of an app or a server. `changes` gains a sentence
/// for whatever is left out or masked.
pub fn parts_of(holder: Json<'_>, mask: &dyn Fn(&str) -> String, changes: &mut Vec<String>) -> Vec<Part> {
    if holder.text().len() > MOST_CONTENT_BYTES {
        let why = format!("past the limit of {} MiB", MOST_CONTENT_BYTES >> 20);
        changes.push(format!("It was left out, since it is {why}."));
        return vec![Part::text(format!("[The content was left out: it is {why}.]"))];
    }
    let blocks = match holder.get("content") {
        Some(block) if block.is_object() => vec![block],
        list => list.map(Json::items).unwrap_or_default(),
    };
    let mut parts: Vec<_> = blocks.into_iter().map(|block| part_of(block, changes)).collect();
    if let Some(structured) = holder.get("structuredContent").filter(|value| value.kind() != JsonKind::Null) {
        let repeats = |text: &str| Json::parse(text).is_ok_and(|json| json.tokens().eq(structured.tokens()));
        if !parts.iter().filter_map(Part::as_text).any(repeats) {
            parts.push(Part::text(structured.compact()));
        }
    }
    let mut has_masked = false;
    for part in &mut parts {
        if let Part::Text { text } = part {
            let masked = mask(text);
            has_masked |= masked != *text;
            *text = masked;
        }
    }
    changes.extend(has_masked.then(|| "A secret in it was masked.".into()));
    parts
}

fn part_of(block: Json<'_>, changes: &mut Vec<String>) -> Part {
    let members = block.get("resource").unwrap_or(block).members();
    let mime_type = members.string("mimeType").unwrap_or_else(|| "binary".into());
    match (members.get("text"), members.string("data").or_else(|| members.string("blob"))) {
        (Some(text), _) => Part::text(text.plain()),
        (None, Some(data)) if IMAGE_TYPES.contains(&&*mime_type) => Part::Image { mime_type, data },
        (None, Some(_)) => {
            let mime_type = excerpt(mime_type.as_bytes(), 80);
            changes.push(format!("Its {mime_type} data was left out: models take only PNG, JPEG, GIF and WebP."));
            Part::text(format!("[{mime_type} data was left out.]"))
        }
        (None, None) => Part::text(block.compact()),
    }
}

impl ChatCall {
    /// Takes a tool's result, whether a server sent it or a test made it up.
    pub fn settle(&mut self, result: Json<'_>, mask: &dyn Fn(&str) -> String) {
        self.status =
            if result.get("isError").is_some_and(Json::is_true) { CallStatus::ToolError } else { CallStatus::Ok };
        self.result = parts_of(result, mask, &mut self.changes);
        self.result_tokens = self.result.iter().filter_map(Part::as_text).map(count).sum();
    }

    /// Tells the model why there is no result.
    pub fn settle_in_words(&mut self, status: CallStatus, text: &str) {
        (self.status, self.result) = (status, vec![Part::text(text)]);
    }

    /// Keeps the whole result, so that the tool's app can show it again after a restart.
    pub(super) fn keep_for_app(&mut self, result: Json<'_>) {
        self.result_for_app = (result.text().len() <= MOST_CONTENT_BYTES).then(|| result.text().into());
    }
}
