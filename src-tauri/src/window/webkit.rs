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
