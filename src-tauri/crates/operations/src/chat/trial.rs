//! Asking a model outside any server's capture: to see that it answers, or in a chat without servers.

use merak_base::{Home, Result};
use merak_capture::{Meta, Recorder, Source};
use merak_client::{Connection, Listener};
use merak_model::{Answer, Message, ModelClient, Part, Prompt};
use merak_wire::ServerId;

use super::Context;
use super::step::ask_and_report;
use crate::open_connection;

/// A capture for the traffic of models alone. Its connection is never connected.
pub fn open_model_capture(home: &Home, source: Source, program_started: i64, listener: Listener) -> Result<Connection> {
    let meta = Meta { program_started, ..Meta::new(ServerId::of_parts(["models"]), "models", source) };
    open_connection(home, None, &meta, &listener)
}

/// Asks a model for a word, to see that its address, key and id are right.
pub async fn try_model(model: &ModelClient, recorder: &Recorder) -> Result<Answer> {
    let messages = vec![Message::User(vec![Part::text("Answer with one word: ready")])];
    let context = Context::counted(Prompt { messages, ..Prompt::default() }, Vec::new());
    ask_and_report("test".into(), model, &context, recorder, |_| {}).await.map_err(|refused| refused.failure)
}
