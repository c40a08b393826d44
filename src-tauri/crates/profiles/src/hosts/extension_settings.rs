//! The settings of a Gemini extension, which reach its servers as variables.

use std::path::Path;

use merak_base::Result;

use super::inputs::Input;
use super::tree::Node;
use super::variables::{read_env_file, variable};
use crate::profile::Profile;

/// Gemini keeps the values in a `.env` beside the manifest, and the sensitive ones in its keychain. Returns an input for
/// each setting that the environment does not give.
pub(super) fn apply(manifest: &Node, file: Option<&Path>, profile: &mut Profile) -> Result<Vec<Input>> {
    let settings = manifest.items_of("settings");
    let env_file = file.map(|file| file.with_file_name(".env")).filter(|path| !settings.is_empty() && path.exists());
    let stored = env_file.map(|path| read_env_file(&path.to_string_lossy())).transpose()?.unwrap_or_default();
    let mut inputs = Vec::new();
    for (name, setting) in settings.iter().filter_map(|setting| Some((setting.text_of("envVar")?, setting))) {
        let secret = setting.is_true("sensitive") || Input::named(name).secret;
        let input = match stored.get(name) {
            Some(value) if secret => Some(Input::fixed_secret(name, value)),
            None if variable(name).is_some() => None,
            value => Some(Input {
                description: setting.text_of("description").or(setting.text_of("name")).unwrap_or_default().into(),
                secret,
                default: value.cloned(),
                required: false,
                ..Input::named(name)
            }),
        };
        if profile.command.is_some() {
            profile.inherited.pass_env.push(name.into());
            input.iter().for_each(|input| _ = profile.env.entry(name.into()).or_insert_with(|| input.marker()));
        }
        inputs.extend(input);
    }
    Ok(inputs)
}
