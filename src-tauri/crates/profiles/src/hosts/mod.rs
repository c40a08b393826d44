//! Other programs that start MCP servers: reading their configs, and writing configs and commands for them.

mod answers;
mod blanks;
mod command_line;
mod config;
mod dialects;
mod entry;
mod extension_settings;
mod guess;
mod import;
mod inputs;
mod places;
mod shell;
pub mod shell_words;
mod snippet;
mod tapped;
mod tree;
mod variables;

pub use self::answers::Answers;
pub use self::blanks::variable_name;
pub use self::config::{Config, Entry};
pub use self::import::{Imported, Importer};
pub use self::inputs::Input;
pub use self::places::usual_configs;
pub use self::shell::Shell;
pub use self::snippet::Snippet;
pub use self::tapped::{Tapping, command_line_path};
pub use crate::host::Host;
