//! `merak-desktop draw`: a webview on no screen, which `merak render` borrows to take a picture of an app.
//!
//! It holds no server and decides nothing. Each command of its page goes out on stdout as a line of JSON, and the
//! answer comes in on stdin.

use std::collections::HashMap;
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use gtk::prelude::*;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tauri::{State, WebviewUrl, WebviewWindow, WebviewWindowBuilder, async_runtime};
use webkit2gtk::{SnapshotOptions, SnapshotRegion, WebView, WebViewExt};

use crate::window::{self, webkit};

/// Only the view on the page. The picture is of the whole page, however large the app.
const VIEW_SIZE: (i32, i32) = (1280, 800);

/// The program that started this one.
#[derive(Default)]
struct Caller {
    last_id: AtomicU64,
    waiting: Mutex<HashMap<u64, mpsc::Sender<Value>>>,
}

pub fn run(mut context: tauri::Context, frame_source: String) -> Result<(), Box<dyn std::error::Error>> {
    gtk::init().map_err(|_| "The display could not be opened")?;
    window::allow_frames(context.config_mut(), frame_source);
    let caller = Arc::<Caller>::default();
    let (listener, judge) = (caller.clone(), caller.clone());
    std::thread::spawn(move || listener.take_answers());
    let app = tauri::Builder::default().manage(caller).invoke_handler(tauri::generate_handler![rpc]).setup(|app| {
        let window = WebviewWindowBuilder::new(app, "main", WebviewUrl::App("render.html".into()))
            .visible(false)
            .incognito(true)
            .on_navigation(move |url| {
                window::is_our_page(url) || judge.ask("may_frame", &json!({ "url": url })).is_ok_and(|may| may == true)
            })
            .build()?;
        Ok(window.with_webview(|webview| {
            webkit::seal(&webview.inner());
            move_off_screen(&webview.inner());
            webview.inner().connect_web_process_terminated(|_, reason| {
                eprintln!("The webview's process ended: {reason:?}");
                std::process::exit(1);
            });
            print_line("ready");
        })?)
    });
    Ok(app.run(context)?)
}

/// In a hidden window a page gets no animation frames, and most apps would never draw.
fn move_off_screen(webview: &WebView) {
    if let Some(parent) = webview.parent().and_downcast::<gtk::Container>() {
        parent.remove(webview);
    }
    let window = gtk::OffscreenWindow::new();
    window.set_default_size(VIEW_SIZE.0, VIEW_SIZE.1);
    window.add(webview);
    window.show_all();
}

#[tauri::command]
async fn rpc(
    window: WebviewWindow,
    caller: State<'_, Arc<Caller>>,
    command: String,
    mut input: Value,
) -> Result<Value, Value> {
    if command == "render_picture" {
        let side = |name: &str| input[name].as_i64().and_then(|pixels| i32::try_from(pixels).ok()).unwrap_or(1);
        let png = take_picture(&window, side("width"), side("height")).await.ok_or("The webview gave no picture")?;
        input["png"] = BASE64_STANDARD.encode(png).into();
    }
    let caller = caller.inner().clone();
    async_runtime::spawn_blocking(move || caller.ask(&command, &input)).await.map_err(|error| error.to_string())?
}

/// Of the page's top left corner, as a PNG.
async fn take_picture(window: &WebviewWindow, width: i32, height: i32) -> Option<Vec<u8>> {
    let (sender, picture) = tokio::sync::oneshot::channel();
    let encode = move |surface: Result<gtk::cairo::Surface, _>| {
        let pixels = surface.ok().and_then(|surface| gtk::gdk::pixbuf_get_from_surface(&surface, 0, 0, width, height));
        let _ = sender.send(pixels.and_then(|pixels| pixels.save_to_bufferv("png", &[]).ok()));
    };
    let whole_page = SnapshotRegion::FullDocument;
    let taking = window.with_webview(move |webview| {
        webview.inner().snapshot(whole_page, SnapshotOptions::NONE, gtk::gio::Cancellable::NONE, encode);
    });
    taking.ok()?;
    picture.await.ok()?
}

impl Caller {
    /// Blocks until the output or the failure has come.
    fn ask(&self, command: &str, input: &Value) -> Result<Value, Value> {
        let (id, (sender, answer)) = (self.last_id.fetch_add(1, Ordering::Relaxed), mpsc::channel());
        self.waiting.lock().insert(id, sender);
        print_line(&json!({ "id": id, "command": command, "input": input }).to_string());
        let mut answer = answer.recv().map_err(|error| error.to_string())?;
        if answer["failure"].is_null() { Ok(answer["output"].take()) } else { Err(answer["failure"].take()) }
    }

    /// The process ends with its stdin.
    fn take_answers(&self) {
        for line in std::io::stdin().lines().map_while(Result::ok) {
            let answer: Value = serde_json::from_str(&line).unwrap_or_default();
            if let Some(sender) = answer["id"].as_u64().and_then(|id| self.waiting.lock().remove(&id)) {
                let _ = sender.send(answer);
            }
        }
        std::process::exit(0);
    }
}

fn print_line(line: &str) {
    let _ = writeln!(std::io::stdout().lock(), "{line}");
}
