use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::host::Host;

/// What a profile takes from outside itself.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(optional_fields)]
pub struct Inherited {
    /// The host by whose rules references such as `${HOME}` expand. Without one they are plain text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variables: Option<Host>,
    /// The folder whose `.env` files Continue reads, where that is not the working folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// A file of `NAME=value` lines for the process. The profile's own variables win.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub env_file: Option<String>,
    /// The variables of Merak's own environment that the process gets although they hold secrets.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<String>>", optional)]
    pub pass_env: Vec<String>,
    /// Withholds none, as a shell does: for a command that is typed after `--`, and behind the tap. It is never saved.
    #[serde(skip)]
    pub inherits_everything: bool,
}
