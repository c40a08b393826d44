//! `merak-desktop`: the window around the workbench. Only this crate knows Tauri.
#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod appimage;
mod bridge;
#[cfg(target_os = "linux")]
mod draw;
mod headless;
mod memory;
mod place;
mod preferences;
mod watchdog;
mod window;

use std::process::ExitCode;

use clap::Parser;
use merak_base::Home;
use merak_base::process::{asked_to_quit, keep_own_state_from_children, raise_open_file_limit};
use merak_flags::Opening;
use merak_wire::text::printable;
use merak_workbench::Workbench;
use tauri::{RunEvent, async_runtime};

use crate::appimage::AppImage;

/// An inspector for MCP servers.
#[derive(Parser)]
#[command(name = "merak-desktop", version, args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
struct Cli {
    #[command(flatten)]
    opening: Opening,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Runs a bundled server on stdio, without a window
    #[command(subcommand)]
    Serve(merak_serve::Bundled),
    /// Lends a webview to `merak render`, which talks to it over stdio
    #[cfg(target_os = "linux")]
    #[command(hide = true)]
    Draw { frame_source: String },
}

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("error: {}", printable(&error.to_string()));
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let appimage = AppImage::leave();
    appimage.iter().try_for_each(AppImage::become_command_line_if_meant)?;
    let Cli { opening, command } = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return Ok(ExitCode::from(u8::from(error.use_stderr())));
        }
    };
    let home = Home::locate()?;
    match command {
        Some(Command::Serve(server)) => server.serve(&home)?,
        #[cfg(target_os = "linux")]
        Some(Command::Draw { frame_source }) => {
            appimage.iter().try_for_each(AppImage::enter)?;
            draw::run(context(), frame_source)?;
        }
        None => show_window(home, &opening, appimage.as_ref())?,
    }
    Ok(ExitCode::SUCCESS)
}

/// The configuration and the page, embedded once.
fn context() -> tauri::Context {
    tauri::generate_context!()
}

/// Started from its icon, the window is in `/` on macOS and in its own folder on Windows. Servers would start there too,
/// and one that is told to serve `.` would serve the whole disk.
fn leave_launchers_folder() {
    let Ok(folder) = std::env::current_dir() else { return };
    let is_launchers =
        folder.parent().is_none() || std::env::current_exe().is_ok_and(|own| own.parent() == Some(&folder));
    if is_launchers
        && std::env::args_os().len() == 1
        && let Some(home) = std::env::home_dir()
    {
        let _ = std::env::set_current_dir(home);
    }
}

fn show_window(home: Home, opening: &Opening, appimage: Option<&AppImage>) -> Result<(), Box<dyn std::error::Error>> {
    raise_open_file_limit();
    leave_launchers_folder();
    let switches = headless::switch_off_what_is_missing().into_iter().map(|name| (name, None));
    keep_own_state_from_children(switches.chain(appimage.into_iter().flat_map(AppImage::own_variables)).collect());
    let appimage_runtime = appimage.map(AppImage::runtime).transpose()?;
    appimage_runtime.iter().for_each(|runtime| async_runtime::set(runtime.handle().clone()));
    let preferences_file = home.path("window.json");
    let workbench = Workbench::start(home, async_runtime::handle().inner().clone());
    // Before the window, so that the server starts while the page loads.
    workbench.open(opening)?;
    appimage.into_iter().try_for_each(AppImage::enter)?;
    let mut context = context();
    let sandbox =
        workbench.serve_apps().map_err(|error| format!("No loopback port for apps could be opened: {error}"))?;
    window::allow_frames(context.config_mut(), sandbox);
    let preferences = preferences::Preferences::load(preferences_file, workbench.clone());
    let builder = tauri::Builder::default();
    #[cfg(target_os = "macos")]
    let builder = builder.on_web_content_process_terminate(watchdog::revive);
    let app = builder
        .plugin(tauri_plugin_dialog::init())
        .manage(preferences.clone())
        .manage(workbench.clone())
        .manage(memory::MemoryTrimmer::start(workbench.clone()))
        .manage(bridge::Subscriber::start(workbench.clone()))
        .invoke_handler(tauri::generate_handler![
            bridge::rpc,
            bridge::subscribe,
            bridge::open_link,
            bridge::pick_path,
            bridge::open_developer_tools,
            preferences::preferences,
            preferences::preference_set
        ])
        .setup(|app| Ok(window::open(app.handle())?))
        .build(context)?;

    let handle = app.handle().clone();
    async_runtime::spawn(async move {
        asked_to_quit().await;
        handle.exit(0);
    });
    app.run(move |_, event| {
        if matches!(event, RunEvent::Exit) {
            preferences.save();
            async_runtime::block_on(workbench.shut_down());
        }
    });
    Ok(())
}
