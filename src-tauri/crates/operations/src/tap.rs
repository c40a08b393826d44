//! Setting up a tap: its profile with the secrets filled in, and its capture.

use std::path::PathBuf;

use merak_base::{Home, Result};
use merak_capture::{Meta, Source};
use merak_client::tap::TapRecorder;
use merak_profiles::{Profile, Server, Vault};

pub fn start_tap(home: &Home, server: Server, capture: Option<PathBuf>) -> Result<(Profile, TapRecorder)> {
    let mut profile = server.profile;
    // The host has chosen the environment, and the tap must not change what it sees.
    profile.inherited.inherits_everything = true;
    let secrets = profile.unlock(&Vault::new(home))?;
    let capture = capture.map_or_else(|| Ok(home.captures().new_path()?), Ok);
    let recorder = TapRecorder::open(capture, &Meta::new(server.id, &server.name, Source::Tap), home.capture_budget());
    recorder.learn_secrets(secrets);
    Ok((profile, recorder))
}
