//! The open apps. Each belongs to a call, and is loaded anew whenever it is reloaded.

use std::sync::{Arc, OnceLock};

use merak_analysis::findings::rules;
use merak_base::loopback::{Listener, Request, Response, StatusCode, whole_response};
use merak_base::{Failure, Result};
use parking_lot::Mutex;
use url::Url;

use super::call::{AppCall, FedState};
use super::findings::AppFindings;
use super::load::{AppLoad, AppStep, AppView};
use super::page::{self, Reading};
use super::sandbox::Part;
use super::{BridgeMessage, chatgpt, diagnosis};

pub struct AppHost {
    /// The latest load of each open app, and behind it at most one that it has replaced, which stays for its teardown.
    loads: Mutex<Vec<Arc<AppLoad>>>,
    /// The findings of closed apps. They stand until the same app is opened again.
    left_behind: Mutex<Vec<Arc<AppFindings>>>,
    port: OnceLock<u16>,
    on_change: Box<dyn Fn() + Send + Sync>,
}

impl AppHost {
    pub fn new(on_change: impl Fn() + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self {
            loads: Mutex::default(),
            left_behind: Mutex::default(),
            port: OnceLock::new(),
            on_change: Box::new(on_change),
        })
    }

    /// Gives the CSP source that covers the apps' origins, and the work of serving their pages.
    pub async fn listen(self: Arc<Self>) -> Result<(String, impl Future<Output = ()> + Send)> {
        let listener = Listener::bind(0).await?;
        let port = *self.port.get_or_init(|| listener.port());
        let not_found = || whole_response(StatusCode::NOT_FOUND, "text/plain", "");
        let answer = move |request| std::future::ready(self.file(&request, port).unwrap_or_else(not_found));
        Ok((format!("http://*.localhost:{port}"), async move { listener.serve(answer).await }))
    }

    fn file(&self, request: &Request, port: u16) -> Option<Response> {
        let host = request.headers().get("host").filter(|_| request.method() == "GET")?;
        let host = host.to_str().ok()?.strip_suffix(&format!(":{port}"))?;
        let (part, load) = self.frames().find_map(|load| Some((load.site.part_at(host)?, load)))?;
        let response = load.site.file(part, request.uri().path(), &*load.page()?, &load.input(), port)?;
        match part {
            Part::Guard => load.note_frame(),
            Part::App => load.reach(AppStep::Initialize),
        }
        (self.on_change)();
        Some(response)
    }

    /// Opens the app of a call, and gives the work of reading its page. With `in_place_of`, the id of an open app,
    /// it takes that one's id, place and storage.
    pub fn open(self: &Arc<Self>, call: Arc<AppCall>, in_place_of: Option<u32>) -> impl Future<Output = ()> + use<> {
        // A save keeps the state that the user is working on.
        let earlier = self.current().into_iter().find(|load| call.is_unasked && Some(load.app) == in_place_of);
        let (host, load) = (self.clone(), self.place(call, in_place_of, earlier.and_then(|load| load.fed.clone())));
        load.state.lock().is_unasked = load.call.is_unasked;
        async move { host.show(&load, read_page(&load.call).await).await }
    }

    /// Likewise for an app that is open. The tool is not called again: the app gets `fed`, or else its call's own
    /// input and result.
    pub fn reload(self: &Arc<Self>, earlier: &AppLoad, fed: Option<FedState>) -> impl Future<Output = ()> + use<> {
        let is_unasked = earlier.state.lock().is_unasked;
        let (host, load) = (self.clone(), self.place(earlier.call.clone(), Some(earlier.app), fed));
        load.state.lock().is_unasked = is_unasked;
        async move { host.show(&load, read_page(&load.call).await).await }
    }

    /// Reads an app's page again, and reloads the app only if that has changed.
    pub async fn reload_if_changed(&self, load: &AppLoad) {
        let reading = read_page(&load.call).await;
        let has_changed = match (&reading, load.page()) {
            (Ok((page, _)), Some(shown)) => !page.is_same_as(&shown),
            // One that froze the window stays stopped.
            (Ok(_), None) => load.could_not_load(),
            // A server that is restarting says nothing about its app.
            (Err(why), shown) => shown.is_some() && why.rule != rules::APP_RESOURCE_UNREAD.id,
        };
        if has_changed && self.current().iter().any(|current| current.id == load.id) {
            let next = self.place(load.call.clone(), Some(load.app), load.fed.clone());
            next.state.lock().is_unasked = true;
            self.show(&next, reading).await;
        }
    }

    fn place(&self, call: Arc<AppCall>, in_place_of: Option<u32>, fed: Option<FedState>) -> Arc<AppLoad> {
        let mut left_behind = self.left_behind.lock();
        left_behind.extract_if(.., |findings| findings.are_about(&call)).for_each(|findings| findings.retract_all());
        drop(left_behind);
        let mut loads = self.loads.lock();
        loads.retain(|load| !(load.is_replaced() && Some(load.app) == in_place_of));
        let place = loads.iter().position(|load| Some(load.app) == in_place_of).unwrap_or(loads.len());
        let load = Arc::new(AppLoad::new(call, fed, loads.get(place).map(Arc::as_ref)));
        loads.insert(place, load.clone());
        drop(loads);
        (self.on_change)();
        load
    }

    async fn show(&self, load: &AppLoad, reading: Reading) {
        if reading.as_ref().is_ok_and(|(page, _)| page.is_for_chatgpt) {
            chatgpt::give_call_a_moment(&load.call).await;
        }
        load.take_page(reading);
        (self.on_change)();
    }

    pub fn find(&self, load: u32) -> Result<Arc<AppLoad>> {
        let found = self.loads.lock().iter().flat_map(AppLoad::with_copies).find(|known| known.id == load);
        found.ok_or_else(|| Failure::not_found("That app is no longer open"))
    }

    /// The latest load of each open app, in the order in which they were opened.
    pub fn current(&self) -> Vec<Arc<AppLoad>> {
        self.loads.lock().iter().filter(|load| !load.is_replaced()).cloned().collect()
    }

    /// Those, and their side-by-side copies.
    fn frames(&self) -> impl Iterator<Item = Arc<AppLoad>> {
        self.current().into_iter().flat_map(|load| load.with_copies())
    }

    pub fn set_copies(&self, load: u32, names: &[String]) -> Result<()> {
        self.find(load)?.set_copies(names);
        (self.on_change)();
        Ok(())
    }

    pub fn views(&self) -> Vec<AppView> {
        self.current().iter().map(|load| load.view(self.port.get().copied())).collect()
    }

    pub fn record(&self, load: u32, messages: Vec<BridgeMessage>) -> Result<()> {
        self.find(load)?.record(messages);
        (self.on_change)();
        Ok(())
    }

    pub fn close(&self, is_closed: impl Fn(&AppLoad) -> bool) {
        let closed: Vec<_> = self.loads.lock().extract_if(.., |load| is_closed(load)).collect();
        let mut left_behind = self.left_behind.lock();
        left_behind.extend(closed.iter().map(|load| load.shared.findings.clone()));
        left_behind.retain(|findings| findings.are_standing());
        drop(left_behind);
        (self.on_change)();
    }

    /// Whether any app's code may be running.
    pub fn is_running_any(&self) -> bool {
        self.current().iter().any(|load| load.page().is_some())
    }

    /// Keeps the running apps from being loaded again until the user asks, since one of them froze the page.
    pub fn stop_after_freeze(&self) {
        let running: Vec<_> = self.current().into_iter().filter(|load| load.page().is_some()).collect();
        for load in &running {
            load.stop(diagnosis::froze(running.len()));
        }
        (self.on_change)();
    }

    /// Whether a frame may show `url`: it is an open app's own, or one that an open app has declared.
    pub fn may_frame(&self, url: &Url) -> bool {
        let is_on_our_port = url.scheme() == "http" && url.port() == self.port.get().copied();
        self.frames().any(|load| {
            let is_own = is_on_our_port && url.host_str().is_some_and(|host| load.site.part_at(host).is_some());
            load.page().is_some_and(|page| is_own || page.policy.allows_frame(url))
        })
    }
}

/// By the tool as it is listed now, since a restart may have given it another resource.
async fn read_page(call: &AppCall) -> Reading {
    let catalog = call.connection.catalog();
    let listed = catalog.find(call.item.kind, &call.item.key).filter(|tool| page::uri_of(tool).is_some());
    page::read(&call.connection, listed.unwrap_or(&call.tool)).await
}
