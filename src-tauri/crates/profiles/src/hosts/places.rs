//! Where each host keeps its config.

use std::path::{Path, PathBuf};

use merak_base::Result;

use super::{Config, Host};

/// Relative to a project's folder.
const PROJECT_FILES: [(Host, &str); 16] = [
    (Host::ClaudeCode, ".mcp.json"),
    (Host::Cursor, ".cursor/mcp.json"),
    (Host::VsCode, ".vscode/mcp.json"),
    (Host::Zed, ".zed/settings.json"),
    (Host::Gemini, ".gemini/settings.json"),
    (Host::Codex, ".codex/config.toml"),
    (Host::Cline, ".roo/mcp.json"),
    (Host::Cline, ".kilocode/mcp.json"),
    (Host::Opencode, "opencode.json"),
    (Host::Opencode, "opencode.jsonc"),
    (Host::Opencode, ".opencode/opencode.json"),
    (Host::Opencode, ".opencode/opencode.jsonc"),
    // From version 7, Kilo Code has opencode's format.
    (Host::Opencode, "kilo.json"),
    (Host::Opencode, "kilo.jsonc"),
    (Host::Opencode, ".kilo/kilo.json"),
    (Host::Opencode, ".kilo/kilo.jsonc"),
];

const OTHER_ENDINGS: [(Host, &str); 16] = [
    (Host::ClaudeDesktop, "claude_desktop_config.json"),
    (Host::ClaudeCode, ".claude.json"),
    (Host::ClaudeCode, "managed-mcp.json"),
    (Host::VsCode, "User/mcp.json"),
    (Host::VsCode, ".vscode/settings.json"),
    (Host::Windsurf, "windsurf/mcp_config.json"),
    (Host::Zed, "zed/settings.json"),
    (Host::Zed, "Zed/settings.json"),
    (Host::Inspector, ".mcp-inspector/mcp.json"),
    (Host::Gemini, "gemini-extension.json"),
    (Host::Cline, "cline_mcp_settings.json"),
    (Host::Cline, "settings/mcp_settings.json"),
    (Host::Continue, ".continue/config.yaml"),
    (Host::Continue, ".continue/config.json"),
    (Host::Goose, "goose/config.yaml"),
    (Host::Goose, "goose/config/config.yaml"),
];

/// Under an editor's `User/globalStorage`.
const CLINE_FILES: [&str; 3] = [
    "saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
    "rooveterinaryinc.roo-cline/settings/mcp_settings.json",
    "kilocode.kilo-code/settings/mcp_settings.json",
];
const CONTINUE_BLOCKS: &str = ".continue/mcpServers";

/// The configs with servers in the hosts' usual places and in the current folder, each with its path.
pub fn usual_configs() -> Vec<(PathBuf, Result<Config>)> {
    let mut seen = std::collections::HashSet::new();
    let found = usual_places().into_iter().filter(|(_, path)| path.canonicalize().is_ok_and(|path| seen.insert(path)));
    let read = found.map(|(host, path)| (path.clone(), Config::read(&path, Some(host))));
    read.filter(|(_, config)| !config.as_ref().is_ok_and(|config| config.entries.is_empty())).collect()
}

/// Stands in for the home folder, and nothing outside it is searched but the current folder.
fn chosen_home() -> Option<PathBuf> {
    variable("MERAK_HOSTS_HOME")
}

pub(super) fn home() -> PathBuf {
    chosen_home().or_else(dirs::home_dir).unwrap_or_default()
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn usual_places() -> Vec<(Host, PathBuf)> {
    let here = std::env::current_dir().unwrap_or_default();
    let mut places: Vec<_> = Host::ALL.iter().filter_map(|&host| Some((host, host.user_file()?))).collect();
    for editor in ["Code", "Code - Insiders"] {
        let user = settings_folder().join(editor).join("User");
        let files = subfolders(&user.join("profiles")).chain([user.clone()]).map(|folder| folder.join("mcp.json"));
        places.extend(files.chain([user.join("settings.json")]).map(|file| (Host::VsCode, file)));
    }
    for editor in ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"] {
        let storage = settings_folder().join(editor).join("User/globalStorage");
        places.extend(CLINE_FILES.map(|file| (Host::Cline, storage.join(file))));
    }
    let extensions = subfolders(&gemini_folder().join("extensions"));
    places.extend(extensions.map(|folder| (Host::Gemini, followed_link(folder).join("gemini-extension.json"))));
    let blocks = subfolders(&continue_folder().join("mcpServers")).chain(subfolders(&here.join(CONTINUE_BLOCKS)));
    let is_config = |file: &PathBuf| {
        file.extension().is_some_and(|ending| ["yaml", "yml", "json"].iter().any(|known| ending == *known))
    };
    places.extend(blocks.filter(is_config).map(|file| (Host::Continue, file)));
    // Continue reads its earlier file only where there is no config.yaml.
    let earlier = Some(continue_folder().join("config.json")).filter(|file| !file.with_extension("yaml").exists());
    places.extend(earlier.map(|file| (Host::Continue, file)));
    let further = ["opencode/opencode.jsonc", "opencode/config.json", "kilo/kilo.json", "kilo/kilo.jsonc"];
    places.extend(further.map(|file| (Host::Opencode, dot_config().join(file))));
    places.extend(moved("OPENCODE_CONFIG").map(|file| (Host::Opencode, file)));
    let copilot = moved("COPILOT_HOME").unwrap_or_else(|| home().join(".copilot"));
    places.push((Host::VsCode, copilot.join("mcp-config.json")));
    places.extend(PROJECT_FILES.map(|(host, file)| (host, here.join(file))));
    if chosen_home().is_none() {
        places.extend(system_places());
    }
    places.sort_by_key(|(host, _)| *host);
    places
}

/// `gemini extensions link` leaves only a note of where the extension is.
fn followed_link(extension: PathBuf) -> PathBuf {
    let note = std::fs::read(extension.join(".gemini-extension-install.json")).unwrap_or_default();
    let note: serde_json::Value = serde_json::from_slice(&note).unwrap_or_default();
    note["source"].as_str().filter(|_| note["type"] == "link").map_or(extension, PathBuf::from)
}

fn system_places() -> Vec<(Host, PathBuf)> {
    let (claude, gemini) = match std::env::consts::OS {
        "macos" => ("/Library/Application Support/ClaudeCode", "/Library/Application Support/GeminiCli"),
        "windows" => (r"C:\Program Files\ClaudeCode", r"C:\ProgramData\gemini-cli"),
        _ => ("/etc/claude-code", "/etc/gemini-cli"),
    };
    let of_gemini = |name, file| (Host::Gemini, variable(name).unwrap_or_else(|| Path::new(gemini).join(file)));
    let mut places = vec![
        (Host::ClaudeCode, Path::new(claude).join("managed-mcp.json")),
        of_gemini("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "settings.json"),
        of_gemini("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", "system-defaults.json"),
    ];
    places.extend(variable("CLAUDE_CONFIG_DIR").map(|folder| (Host::ClaudeCode, folder.join(".claude.json"))));
    // Claude Desktop from the Microsoft Store has a folder of its own.
    let packages = variable("LOCALAPPDATA").into_iter().flat_map(|local| subfolders(&local.join("Packages")));
    let is_claude =
        |folder: &PathBuf| folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with("Claude_"));
    let packaged = |folder: PathBuf| folder.join(r"LocalCache\Roaming\Claude\claude_desktop_config.json");
    places.extend(packages.filter(is_claude).map(|folder| (Host::ClaudeDesktop, packaged(folder))));
    places
}

fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn moved(by: &str) -> Option<PathBuf> {
    variable(by).filter(|_| chosen_home().is_none())
}

fn settings_folder() -> PathBuf {
    match std::env::consts::OS {
        "macos" => home().join("Library/Application Support"),
        "windows" => moved("APPDATA").unwrap_or_else(|| home().join(r"AppData\Roaming")),
        _ => dot_config(),
    }
}

fn gemini_folder() -> PathBuf {
    moved("GEMINI_CLI_HOME").unwrap_or_else(home).join(".gemini")
}

pub(super) fn continue_folder() -> PathBuf {
    moved("CONTINUE_GLOBAL_DIR").unwrap_or_else(|| home().join(".continue"))
}

fn dot_config() -> PathBuf {
    moved("XDG_CONFIG_HOME").unwrap_or_else(|| home().join(".config"))
}

impl Host {
    /// The config that holds for all of a user's projects.
    pub fn user_file(self) -> Option<PathBuf> {
        Some(match self {
            Self::ClaudeDesktop => settings_folder().join("Claude/claude_desktop_config.json"),
            Self::ClaudeCode => home().join(".claude.json"),
            Self::Cursor => home().join(".cursor/mcp.json"),
            Self::VsCode => settings_folder().join("Code/User/mcp.json"),
            Self::Windsurf => home().join(".codeium/windsurf/mcp_config.json"),
            Self::Zed if cfg!(target_os = "macos") => home().join(".config/zed/settings.json"),
            Self::Zed => settings_folder().join("zed/settings.json"),
            Self::Gemini => gemini_folder().join("settings.json"),
            Self::Codex => moved("CODEX_HOME").unwrap_or_else(|| home().join(".codex")).join("config.toml"),
            Self::Inspector => moved("MCP_CATALOG_PATH").unwrap_or_else(|| home().join(".mcp-inspector/mcp.json")),
            Self::Cline => home().join(".cline/data/settings/cline_mcp_settings.json"),
            Self::Opencode => dot_config().join("opencode/opencode.json"),
            Self::Continue => continue_folder().join("config.yaml"),
            Self::Goose if cfg!(windows) => settings_folder().join("Block/goose/config/config.yaml"),
            Self::Goose => dot_config().join("goose/config.yaml"),
            Self::Registry | Self::Bundle => return None,
        })
    }

    pub(super) fn project_file(self) -> Option<&'static str> {
        PROJECT_FILES.into_iter().find(|(host, _)| *host == self).map(|(_, file)| file)
    }

    pub(super) fn of_path(path: &Path) -> Option<Self> {
        let named = PROJECT_FILES.iter().chain(&OTHER_ENDINGS).find(|(_, ending)| path.ends_with(ending));
        is_continue_block(path).then_some(Self::Continue).or(named.map(|(host, _)| *host))
    }
}

fn is_continue_block(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with(CONTINUE_BLOCKS))
}

/// The project that a config belongs to, if its place says so.
pub(super) fn project_of(path: &Path) -> Option<PathBuf> {
    let endings = PROJECT_FILES.map(|(_, file)| file).into_iter().chain([".vscode/settings.json"]);
    let depth = endings.filter(|ending| path.ends_with(ending)).map(|ending| ending.split('/').count()).max();
    let is_workspace = path.extension().is_some_and(|extension| extension == "code-workspace");
    let folder = path.ancestors().nth(is_continue_block(path).then_some(3).or(depth).or(is_workspace.then_some(1))?)?;
    let is_for_all_projects =
        [home(), dot_config().join("opencode"), dot_config().join("kilo")].iter().any(|own| own == folder)
            || path.parent() == Some(&gemini_folder());
    (!is_for_all_projects).then(|| folder.into())
}
