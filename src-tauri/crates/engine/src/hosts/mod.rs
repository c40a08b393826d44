//! Other programs that start MCP servers: reading their configs, and writing configs and commands for them.

mod blanks;
mod call_text;
mod config;
mod entry;
mod guess;
mod import;
mod inputs;
mod places;
mod snippet;
mod tapped;
mod tree;
mod variables;

pub use self::call_text::{CallText, CopiedCall};
pub use self::config::{Config, Entry};
pub use self::import::Imported;
pub use self::inputs::{Answers, Input};
pub use self::places::usual_configs;
pub use self::snippet::Snippet;
pub use self::tapped::{Tapping, command_line_path};
pub use self::variables::Inherited;
pub(crate) use self::variables::is_only_reference;

merak_wire::named_enum! {
    Host {
        ClaudeDesktop = "claude-desktop",
        ClaudeCode = "claude-code",
        Cursor = "cursor",
        VsCode = "vscode",
        Windsurf = "windsurf",
        Zed = "zed",
        Gemini = "gemini",
        Codex = "codex",
        Inspector = "inspector",
    }
}

impl Host {
    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "Claude Desktop",
            Self::ClaudeCode => "Claude Code",
            Self::Cursor => "Cursor",
            Self::VsCode => "VS Code",
            Self::Windsurf => "Windsurf",
            Self::Zed => "Zed",
            Self::Gemini => "Gemini CLI",
            Self::Codex => "Codex",
            Self::Inspector => "MCP Inspector",
        }
    }

    /// The key under which its config lists servers.
    fn table(self) -> &'static str {
        match self {
            Self::VsCode => "servers",
            Self::Zed => "context_servers",
            Self::Codex => "mcp_servers",
            _ => "mcpServers",
        }
    }
}
