//! Keeps GTK and WebKitGTK from looking for what this machine does not have, as in a container or a virtual machine.

use std::env;
use std::ffi::OsString;

const WITHOUT_GPU: [(&str, &str); 3] = [
    // In software, the compositor draws a canvas several times slower than no compositor does.
    ("WEBKIT_DISABLE_COMPOSITING_MODE", "1"),
    ("WEBKIT_DISABLE_DMABUF_RENDERER", "1"),
    // GTK would load OpenGL, only to find no device. An app's WebGL works all the same.
    ("GDK_GL", "disable"),
];

/// Each of six attempts to reach a session bus would fork, only to find no program that starts one.
const WITHOUT_SESSION_BUS: [(&str, &str); 1] = [("DBUS_SESSION_BUS_ADDRESS", "disabled:")];

/// Call this before any thread starts. Returns the names of the variables that it has set.
pub fn switch_off_what_is_missing() -> Vec<OsString> {
    let mut names = Vec::new();
    for (switches, is_present) in [(&WITHOUT_GPU[..], has_gpu()), (&WITHOUT_SESSION_BUS[..], may_have_session_bus())] {
        let is_chosen = switches.iter().any(|(name, _)| env::var_os(name).is_some());
        if !cfg!(target_os = "linux") || is_present || is_chosen {
            continue;
        }
        for (name, value) in switches {
            #[expect(unsafe_code, reason = "no other thread exists yet")]
            unsafe {
                env::set_var(name, value);
            }
            names.push(name.into());
        }
    }
    names
}

fn has_gpu() -> bool {
    let mut devices = std::fs::read_dir("/dev/dri").into_iter().flatten().flatten();
    devices.any(|device| device.file_name().to_string_lossy().starts_with("renderD"))
}

/// A bus without an address lies in the user's runtime folder, or is started by `dbus-launch`.
fn may_have_session_bus() -> bool {
    env::var_os("XDG_RUNTIME_DIR").is_some()
        || std::fs::read_dir("/run/user").is_ok_and(|mut users| users.next().is_some())
        || env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join("dbus-launch").exists())
}
