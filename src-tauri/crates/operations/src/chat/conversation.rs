//! A chat as it is kept: its settings, and all that was said and called.

use std::path::PathBuf;

use indexmap::IndexMap;
use merak_base::{Failure, Result};
use merak_model::{Answer, Part};
use merak_wire::ServerId;
use merak_wire::mask::Masker;
use merak_wire::text::excerpt;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::TokenSplit;

pub const USUAL_MOST_STEPS: u32 = 20;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Conversation {
    pub settings: ChatSettings,
    /// The tools that may write and that the user has allowed for this chat.
    pub allowed_tools: Vec<ToolRef>,
    /// For each server, a digest of what it was started as when those were allowed.
    #[serde(default)]
    pub targets: IndexMap<ServerId, String>,
    pub turns: Vec<Turn>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ChatSettings {
    /// The name of a saved model.
    pub model: Option<String>,
    pub system_prompt: String,
    pub servers: Vec<ServerId>,
    /// A tool that is not named here is offered, so one that the server gains is too.
    pub left_out_tools: Vec<ToolRef>,
    pub compresses_results: bool,
    /// How often the model is asked for one message of the user's.
    pub most_steps: u32,
}

impl Default for ChatSettings {
    fn default() -> Self {
        Self {
            model: None,
            system_prompt: String::new(),
            servers: Vec::new(),
            left_out_tools: Vec::new(),
            compresses_results: false,
            most_steps: USUAL_MOST_STEPS,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ToolRef {
    pub server: ServerId,
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Turn {
    User {
        content: Vec<Part>,
        /// The tool whose app sent this in the user's name.
        from_app_of: Option<String>,
    },
    /// What the app of a call tells the model. It asks for no answer.
    AppContext {
        call: CallPlace,
        tool: String,
        content: Vec<Part>,
    },
    Assistant(Box<Step>),
}

/// Where a call stands in a conversation. Steps are not numbered twice, whatever is taken back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
pub struct CallPlace {
    pub step: u32,
    pub index: usize,
}

/// One request to the model, with what came of it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub number: u32,
    pub status: StepStatus,
    /// Unless it is answered, this holds as much as came, and the model is not given it again.
    pub answer: Answer,
    /// One for each of the answer's calls.
    pub calls: Vec<ChatCall>,
    pub problem: Option<Problem>,
    /// Retries and restarted servers, in sentences.
    pub notes: Vec<String>,
    pub tokens: TokenSplit,
    pub record: Option<RecordPlace>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum StepStatus {
    #[default]
    Asking,
    Answered,
    Stopped,
    Failed,
}

/// Why a turn ended without an answer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ChatProblem")]
pub struct Problem {
    pub message: String,
    pub fix: Option<String>,
    /// The tool whose definition the provider refuses.
    pub refused_tool: Option<ToolRef>,
}

impl From<&Failure> for Problem {
    fn from(failure: &Failure) -> Self {
        Self { message: failure.message.clone(), fix: failure.fix.clone(), refused_tool: None }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordPlace {
    pub capture: PathBuf,
    pub seq: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChatCall {
    pub tool: CalledTool,
    /// As the model wrote them, or as the user edited them.
    pub arguments: String,
    pub is_edited: bool,
    pub status: CallStatus,
    /// What the model is told, before any compression.
    pub result: Vec<Part>,
    pub result_tokens: usize,
    /// How that differs from what the server sent, in sentences.
    pub changes: Vec<String>,
    /// The whole result as JSON, if the tool has an app to show it.
    pub result_for_app: Option<String>,
    pub record: Option<RecordPlace>,
    pub duration_ms: Option<f64>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CalledTool {
    /// The server's own name for it.
    pub name: String,
    /// Absent for Merak's retrieve tool, and for one that the model made up.
    pub server: Option<ServerId>,
    pub server_name: Option<String>,
}

impl CalledTool {
    pub fn reference(&self) -> Option<ToolRef> {
        Some(ToolRef { server: self.server.clone()?, name: self.name.clone() })
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ChatCallStatus")]
pub enum CallStatus {
    #[default]
    Queued,
    NeedsConsent,
    Running,
    Ok,
    /// The tool ran, and its result says `isError`.
    ToolError,
    /// No result came.
    Failed,
    /// The model named no tool that was offered, or wrote arguments that cannot be sent.
    Invalid,
    Refused,
    Stopped,
}

impl CallStatus {
    pub fn is_settled(self) -> bool {
        !matches!(self, Self::Queued | Self::NeedsConsent | Self::Running)
    }
}

impl Conversation {
    /// What was allowed on a test's copy is not allowed once the server is another program or has another URL.
    pub fn note_target(&mut self, server: &ServerId, digest: String) {
        if self.targets.insert(server.clone(), digest.clone()) != Some(digest) {
            self.allowed_tools.retain(|allowed| allowed.server != *server);
        }
    }

    pub fn say(&mut self, text: &str) {
        self.turns.push(Turn::User { content: vec![Part::text(text)], from_app_of: None });
    }

    /// The start of the first message.
    pub fn title(&self) -> String {
        let said =
            |turn: &Turn| if let Turn::User { content, .. } = turn { Some(Part::joined_text(content)) } else { None };
        excerpt(self.turns.iter().find_map(said).unwrap_or_default().trim().as_bytes(), 80)
    }

    pub fn steps(&self) -> impl DoubleEndedIterator<Item = &Step> {
        self.turns.iter().filter_map(|turn| if let Turn::Assistant(step) = turn { Some(&**step) } else { None })
    }

    pub(crate) fn steps_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Step> {
        self.turns.iter_mut().filter_map(|turn| if let Turn::Assistant(step) = turn { Some(&mut **step) } else { None })
    }

    pub fn call(&self, place: CallPlace) -> Option<&ChatCall> {
        self.steps().rfind(|step| step.number == place.step)?.calls.get(place.index)
    }

    /// Takes an app's latest word. One that the model has not been given yet is replaced by it.
    pub fn set_app_context(&mut self, place: CallPlace, content: Vec<Part>) {
        let Some(tool) = self.call(place).map(|call| call.tool.name.clone()) else { return };
        let is_of_app = |turn: &Turn| matches!(turn, Turn::AppContext { call, .. } if *call == place);
        let given = self.turns.iter().rposition(|turn| matches!(turn, Turn::Assistant(_))).map_or(0, |last| last + 1);
        self.turns.extract_if(given.., |turn| is_of_app(turn)).for_each(drop);
        let known = match self.turns.iter().rfind(|turn| is_of_app(turn)) {
            Some(Turn::AppContext { content, .. }) => content.as_slice(),
            _ => &[],
        };
        if known != content {
            self.turns.push(Turn::AppContext { call: place, tool, content });
        }
    }

    /// Drops the turns from `index` on. The apps that stay still show what they showed, so their last word stays too.
    fn go_back_to(&mut self, index: usize) {
        for turn in self.turns.split_off(index) {
            if let Turn::AppContext { call, content, .. } = turn {
                self.set_app_context(call, content);
            }
        }
    }

    /// Puts `text` in the place of an earlier message, and drops all that followed it.
    pub fn edit_message(&mut self, index: usize, text: &str) -> Result<()> {
        if !matches!(self.turns.get(index), Some(Turn::User { .. })) {
            return Err(Failure::not_found("That message is no longer in the chat"));
        }
        self.go_back_to(index);
        self.say(text);
        Ok(())
    }

    /// Takes back the last step unless it made calls, which are never run twice unasked.
    pub fn prepare_retry(&mut self) {
        let last = self.turns.iter().rposition(|turn| !matches!(turn, Turn::AppContext { .. }));
        match last.map(|index| (index, &mut self.turns[index])) {
            Some((index, Turn::Assistant(step))) if step.calls.is_empty() => self.go_back_to(index),
            Some((_, Turn::Assistant(step))) => step.problem = None,
            _ => {}
        }
    }

    /// Settles what was under way when a turn was stopped or Merak ended, so that the conversation can go on.
    pub(super) fn settle_unfinished(&mut self) {
        for step in self.steps_mut() {
            if step.status == StepStatus::Asking {
                step.status = StepStatus::Stopped;
            }
            for call in step.calls.iter_mut().filter(|call| !call.status.is_settled()) {
                let told = match call.status {
                    CallStatus::Running => "The call was stopped before its result came. It may have taken effect.",
                    _ => "The call was not run, because the turn was stopped.",
                };
                call.settle_in_words(CallStatus::Stopped, told);
            }
        }
    }

    /// The secrets that the user has typed, as far as their shape or a name before them tells.
    pub fn typed_secrets(&self) -> Masker {
        let masker = Masker::default();
        masker.learn_from_arguments(&self.settings.system_prompt);
        for turn in &self.turns {
            if let Turn::User { content, .. } = turn {
                masker.learn_from_arguments(&Part::joined_text(content));
            }
        }
        masker
    }

    /// Passes every text that people, models and servers have written through `mask`, and masks the typed secrets.
    pub fn mask(&mut self, mask: impl Fn(&str) -> String) {
        let typed_secrets = self.typed_secrets();
        fn texts_of(parts: &mut [Part]) -> impl Iterator<Item = &mut String> {
            parts.iter_mut().filter_map(|part| if let Part::Text { text } = part { Some(text) } else { None })
        }
        let mut texts = vec![&mut self.settings.system_prompt];
        for turn in &mut self.turns {
            match turn {
                Turn::User { content, .. } | Turn::AppContext { content, .. } => texts.extend(texts_of(content)),
                Turn::Assistant(step) => {
                    let Step { answer, calls, notes, problem, .. } = &mut **step;
                    texts.extend([&mut answer.text, &mut answer.reasoning].into_iter().chain(notes));
                    texts.extend(problem.iter_mut().map(|problem| &mut problem.message));
                    texts.extend(answer.original.iter_mut().map(|original| &mut original.json));
                    texts.extend(answer.calls.iter_mut().map(|call| &mut call.arguments));
                    for call in calls {
                        texts.extend(
                            texts_of(&mut call.result).chain(&mut call.result_for_app).chain([&mut call.arguments]),
                        );
                    }
                }
            }
        }
        texts.into_iter().for_each(|text| *text = typed_secrets.mask_text(&mask(text)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CARD: CallPlace = CallPlace { step: 1, index: 0 };

    fn step(number: u32, calls: usize) -> Turn {
        let calls = vec![ChatCall::default(); calls];
        Turn::Assistant(Box::new(Step { number, status: StepStatus::Answered, calls, ..Step::default() }))
    }

    fn outline(conversation: &Conversation) -> Vec<String> {
        let line = |turn: &Turn| match turn {
            Turn::User { content, .. } | Turn::AppContext { content, .. } => Part::joined_text(content),
            Turn::Assistant(step) => format!("step {}", step.number),
        };
        conversation.turns.iter().map(line).collect()
    }

    fn with_card() -> Conversation {
        let mut conversation = Conversation::default();
        conversation.say("card");
        conversation.turns.extend([step(1, 1), step(2, 0)]);
        conversation
    }

    #[test]
    fn an_app_s_word_replaces_only_one_that_the_model_has_not_seen() {
        let mut conversation = with_card();
        conversation.set_app_context(CARD, vec![Part::text("3 stars")]);
        conversation.set_app_context(CARD, vec![Part::text("4 stars")]);
        conversation.turns.push(step(3, 0));
        conversation.set_app_context(CARD, vec![Part::text("4 stars")]);
        assert_eq!(outline(&conversation), ["card", "step 1", "step 2", "4 stars", "step 3"]);
        conversation.set_app_context(CARD, vec![Part::text("5 stars")]);
        assert_eq!(outline(&conversation)[3..], ["4 stars", "step 3", "5 stars"]);
    }

    #[test]
    fn going_back_keeps_the_word_of_the_apps_that_stay() {
        let mut conversation = with_card();
        conversation.say("and?");
        conversation.turns.push(step(3, 0));
        conversation.set_app_context(CARD, vec![Part::text("5 stars")]);
        conversation.edit_message(3, "well?").unwrap();
        assert_eq!(outline(&conversation), ["card", "step 1", "step 2", "5 stars", "well?"]);
        conversation.edit_message(0, "tea").unwrap();
        assert_eq!(outline(&conversation), ["tea"]);
    }

    #[test]
    fn a_retry_never_takes_back_a_step_that_made_calls() {
        let mut conversation = with_card();
        conversation.prepare_retry();
        conversation.prepare_retry();
        assert_eq!(outline(&conversation), ["card", "step 1"]);
    }
}
