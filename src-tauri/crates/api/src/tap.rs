//! Setting up a tap: its profile with the secrets filled in, and its capture.

use merak_capture::{Recorder, Source};
use merak_engine::Result;
use merak_engine::home::Home;
use merak_engine::profile::{Profile, Vault};
use merak_engine::tap::Scribe;

use crate::{Target, visit};

pub fn start_tap(home: &Home, target: &Target, name: Option<String>) -> Result<(Profile, Scribe)> {
    let (found_name, mut profile) = target.resolve(home)?;
    let secrets = profile.unlock(&Vault::new(home))?;
    // Apart from a saved server of the same name, which the window may have connected at the same time.
    let meta = visit::meta(&format!("{} (tap)", name.unwrap_or(found_name)), Source::Tap, merak_capture::now());
    let (home, chosen) = (home.clone(), target.capture.clone());
    let scribe = Scribe::start(
        Box::new(move |reporter| {
            let path = chosen.map_or_else(|| home.captures().new_path(), Ok)?;
            Ok(Recorder::open(&path, &meta, reporter())?)
        }),
        secrets,
    );
    Ok((profile, scribe))
}
