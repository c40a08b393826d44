//! What Tauri does not set in WebKitGTK.

use std::ffi::{CStr, c_char, c_int, c_void};

use webkit2gtk::glib::object::ObjectType;
use webkit2gtk::{Settings, SettingsExt, UserContentManagerExt, WebInspectorExt, WebView, WebViewExt};

/// With these, a `<link>` connects to any host or looks up any name.
const LINK_HINTS: [&CStr; 3] = [c"LinkPreconnect", c"LinkPreconnectEarlyHints", c"LinkDNSPrefetch"];

/// Puts Inspect Element into an app's context menu, in release builds too.
pub fn allow_inspecting(webview: &WebView) {
    WebViewExt::settings(webview).iter().for_each(|settings| settings.set_enable_developer_extras(true));
}

pub fn inspect(webview: &WebView) {
    webview.inspector().iter().for_each(WebInspectorExt::show);
}

/// WebKit gives the thread that hears the page real-time priority where it may. When that thread spins on a lock of the
/// main thread, it takes the main thread's core, and the window stands still for up to 150 ms.
pub fn keep_threads_at_ordinary_priority(webview: &WebView) {
    // Each process of the page gets a new such thread.
    webview.connect_load_changed(|_, _| {
        let threads = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        threads.filter_map(|thread| thread.file_name().to_str()?.parse().ok()).for_each(leave_real_time);
    });
}

#[expect(unsafe_code, reason = "the standard library has no scheduling policies")]
fn leave_real_time(thread: libc::pid_t) {
    // SAFETY: the calls only read `ordinary`, for which all zeroes are valid. For a thread that has ended they fail.
    unsafe {
        let ordinary: libc::sched_param = std::mem::zeroed();
        if libc::sched_getscheduler(thread) == libc::SCHED_RR | libc::SCHED_RESET_ON_FORK {
            // Without privileges, the flag may not be taken away.
            libc::sched_setscheduler(thread, libc::SCHED_OTHER | libc::SCHED_RESET_ON_FORK, &raw const ordinary);
        }
    }
}

/// Closes the ways out of a frame that WebKitGTK leaves open whatever the frame's policy says.
pub fn seal(webview: &WebView) {
    // Every frame can see this handler, and the page has another way to Rust.
    if let Some(content) = webview.user_content_manager() {
        content.unregister_script_message_handler("ipc");
    }
    if let Some(settings) = WebViewExt::settings(webview) {
        switch_off(&settings, &LINK_HINTS);
    }
}

#[expect(unsafe_code, reason = "the webkit2gtk crate has no binding for feature flags, which came with WebKitGTK 2.42")]
fn switch_off(settings: &Settings, names: &[&CStr]) {
    unsafe extern "C" {
        fn webkit_settings_get_all_features() -> *mut c_void;
        fn webkit_feature_list_get_length(list: *mut c_void) -> usize;
        fn webkit_feature_list_get(list: *mut c_void, index: usize) -> *mut c_void;
        fn webkit_feature_list_unref(list: *mut c_void);
        fn webkit_feature_get_identifier(feature: *mut c_void) -> *const c_char;
        fn webkit_settings_set_feature_enabled(settings: *mut c_void, feature: *mut c_void, enabled: c_int);
    }
    // SAFETY: the list is ours until it is released, and it owns its features and their names.
    unsafe {
        let list = webkit_settings_get_all_features();
        for index in 0..webkit_feature_list_get_length(list) {
            let feature = webkit_feature_list_get(list, index);
            if names.contains(&CStr::from_ptr(webkit_feature_get_identifier(feature))) {
                webkit_settings_set_feature_enabled(settings.as_ptr().cast(), feature, 0);
            }
        }
        webkit_feature_list_unref(list);
    }
}
