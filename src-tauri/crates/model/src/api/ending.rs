//! Whether an answer is whole, by the word that its provider ends it with.

use crate::StopReason;

const FINISHED: [&str; 8] = ["", "complete", "completed", "end_turn", "eos", "eos_token", "stop", "stop_sequence"];
const CALLING: [&str; 4] = ["function_call", "tool_call", "tool_calls", "tool_use"];
const TOO_LONG: [&str; 5] =
    ["length", "max_output_tokens", "max_tokens", "model_context_window_exceeded", "model_length"];
const REFUSED: [&str; 4] = ["content_filter", "refusal", "safety", "sensitive"];

#[derive(Debug, PartialEq)]
pub enum Unfinished {
    /// The stream has not come to its end.
    CutOff,
    /// The provider's word for why, such as "abort".
    GivenUp(String),
}

/// An unknown word is no success: providers report their own failures this way, with the status 200.
pub(super) fn stop_reason(word: &str, has_calls: bool) -> Result<StopReason, Unfinished> {
    // Gemini puts a detail after a colon.
    match word.split(':').next().unwrap_or_default().to_ascii_lowercase().as_str() {
        known if FINISHED.contains(&known) => Ok(StopReason::Finished),
        known if CALLING.contains(&known) && has_calls => Ok(StopReason::Finished),
        known if CALLING.contains(&known) => Err(Unfinished::GivenUp(format!("{word}, but sent no call"))),
        known if TOO_LONG.contains(&known) => Ok(StopReason::Length),
        known if REFUSED.contains(&known) => Ok(StopReason::Refused),
        _ => Err(Unfinished::GivenUp(word.into())),
    }
}
