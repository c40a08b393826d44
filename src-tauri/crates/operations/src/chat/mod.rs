//! Putting servers before a model.
//!
//! One step of the model ([`ask_model`]) runs no tool, so a caller may stop at the model's choice, or settle its calls
//! with results of its own. [`Chat::run_turn`] takes steps and runs their calls until the model has answered.

mod calls;
mod content;
mod context;
mod conversation;
mod sampling;
mod step;
mod store;
mod toolbox;
mod trial;
mod turn;

pub use self::content::parts_of;
pub use self::context::{Context, TokenSplit};
pub use self::conversation::{
    CallPlace, CallStatus, CalledTool, ChatCall, ChatSettings, Conversation, Problem, RecordPlace, Step, StepStatus,
    ToolRef, Turn, USUAL_MOST_STEPS,
};
pub use self::sampling::answer_sampling;
pub use self::step::{StepEvent, StepReport, ask_model};
pub use self::store::{ChatId, ChatStore, ChatSummary, KeptAs};
pub use self::toolbox::{ChatServer, Toolbox};
pub use self::trial::{open_model_capture, try_model};
pub use self::turn::{Chat, ChatEvent, ChatHost, Consent};
