//! Servers and calls as text for other programs.

use std::ffi::OsString;

use merak_engine::auth::signed_in;
use merak_engine::catalog::arguments;
use merak_engine::home::Home;
use merak_engine::hosts::{CallText, CopiedCall, Host, Snippet, Tapping, command_line_path};
use merak_engine::profile::{Profile, Vault};
use merak_engine::{CallOptions, Failure, Result};
use serde::Serialize;
use ts_rs::TS;

use crate::Workbench;
use crate::servers::ItemRef;

#[derive(Debug, Serialize, TS)]
pub struct HostView {
    id: Host,
    title: String,
}

merak_wire::named_enum! {
    CallForm {
        Merak = "merak",
        Curl = "curl",
    }
}

/// The config that gives a server to `host`, directly or through a tap. `path` is the PATH on which to find `merak`.
pub fn snippet(
    home: &Home,
    (name, profile): (&str, &Profile),
    host: Host,
    tap: bool,
    path: Option<OsString>,
) -> Result<Snippet> {
    let found = command_line_path(path);
    let merak = found.as_deref().unwrap_or("merak");
    let mut snippet = if tap {
        Tapping { name, profile, is_saved: is_saved(home, name, profile), merak }.snippet(host, home)?
    } else {
        Snippet::of(name, profile, host, &Vault::new(home), merak)?
    };
    if found.is_none() && (tap || profile.command.as_deref() == Some("merak")) {
        snippet.notes.insert(0, "The merak command was not found. Install it beside Merak, or on the PATH.".into());
    }
    Ok(snippet)
}

fn is_saved(home: &Home, name: &str, profile: &Profile) -> bool {
    home.profiles().get(name).is_ok_and(|saved| saved == *profile)
}

impl Workbench {
    pub(crate) fn hosts(&self) -> Result<Vec<HostView>> {
        Ok(Host::ALL.iter().map(|&id| HostView { id, title: id.title().into() }).collect())
    }

    pub(crate) fn host_snippet(&self, name: String, host: Host, tap: bool) -> Result<Snippet> {
        snippet(&self.home, (&name, &self.profile(&name)?), host, tap, self.runtime.block_on(self.login_path()))
    }

    pub(crate) fn call_text(
        &self,
        item: ItemRef,
        text: String,
        meta: Option<String>,
        as_task: bool,
        form: CallForm,
    ) -> Result<CallText> {
        let ItemRef { server, kind, key } = &item;
        let (profile, (catalog, handshake)) = (self.profile(server)?, self.offering(server)?);
        let item =
            catalog.find(*kind, key).ok_or_else(|| Failure::not_found(format!("{server} lists no {kind} {key:?}")))?;
        let meta = meta.as_deref().map(arguments::parse_meta).transpose()?.map(|meta| meta.to_buf());
        let (arguments, options, vault) =
            (arguments::parse(&text)?, CallOptions { meta, as_task }, Vault::new(&self.home));
        let call = CopiedCall { server, profile: &profile, item, arguments, options };
        match (form, handshake) {
            (CallForm::Merak, _) => call.as_merak(is_saved(&self.home, server, &profile), &vault),
            (CallForm::Curl, Some(handshake)) => {
                call.as_curl(&handshake, profile.uses_oauth() && signed_in(&vault, &profile)?.is_some(), &vault)
            }
            (CallForm::Curl, None) => {
                Err(Failure::usage(format!("{server} is not connected")).fix("Connect it first."))
            }
        }
    }
}
