//! The programs whose configs Merak reads and writes.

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
        /// With its forks, Roo Code and Kilo Code.
        Cline = "cline",
        Opencode = "opencode",
        Continue = "continue",
        Goose = "goose",
        /// The `server.json` that describes a server to the MCP Registry.
        Registry = "registry",
        /// The `manifest.json` of an `.mcpb` bundle.
        Bundle = "mcpb",
    }
}

impl Host {
    /// The hosts that Merak writes a config for. It only reads those of the others.
    pub const WITH_SNIPPETS: &[Self] = &[
        Self::ClaudeDesktop,
        Self::ClaudeCode,
        Self::Cursor,
        Self::VsCode,
        Self::Windsurf,
        Self::Zed,
        Self::Gemini,
        Self::Codex,
        Self::Inspector,
    ];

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
            Self::Cline => "Cline",
            Self::Opencode => "opencode",
            Self::Continue => "Continue",
            Self::Goose => "Goose",
            Self::Registry => "MCP Registry",
            Self::Bundle => "MCP Bundle",
        }
    }

    /// Whether it starts a server in a folder of its own choice, whatever the config says.
    pub(crate) fn ignores_folder(self) -> bool {
        matches!(self, Self::ClaudeDesktop | Self::ClaudeCode | Self::Cursor | Self::Windsurf | Self::Zed)
    }

    /// The key under which its config lists servers.
    pub(crate) fn table(self) -> &'static str {
        match self {
            Self::VsCode => "servers",
            Self::Zed => "context_servers",
            Self::Codex => "mcp_servers",
            _ => "mcpServers",
        }
    }
}
