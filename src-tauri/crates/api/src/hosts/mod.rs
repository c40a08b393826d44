//! The window's commands about other hosts: importing their servers, and copying servers and calls out.

mod copying;
mod importing;

use merak_engine::hosts::{CallText, Host, Snippet};

pub use self::copying::snippet;
use self::copying::{CallForm, HostView};
use self::importing::{ConfigSource, ConfigView, ImportOutcome, Picked};
use crate::servers::ItemRef;

commands! {
    hosts() -> Vec<HostView>;
    host_configs(source: ConfigSource, host: Option<Host>) -> Vec<ConfigView>;
    host_import(source: ConfigSource, host: Option<Host>, picked: Vec<Picked>) -> Vec<ImportOutcome>;
    host_snippet(name: String, host: Host, tap: bool) -> Snippet;
    call_text(item: ItemRef, arguments: String, meta: Option<String>, as_task: bool, form: CallForm) -> CallText;
}
