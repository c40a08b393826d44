//! Servers and calls as text for other programs.

use merak_base::{Failure, Home, Result};
use merak_client::CallOptions;
use merak_client::auth::signed_in;
use merak_client::catalog::arguments;
use merak_operations::call::{Call, ItemRef};
use merak_operations::copying::{CallText, CopiedCall, is_saved, snippet};
use merak_profiles::hosts::{Host, Snippet};
use merak_profiles::{Server, Vault};
use serde::Serialize;
use ts_rs::TS;

use crate::servers::Servers;
use crate::shared::Shared;

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct HostView {
    id: Host,
    title: String,
    has_snippet: bool,
}

merak_wire::named_enum! {
    CallForm {
        Merak = "merak",
        Curl = "curl",
    }
}

pub fn hosts() -> Vec<HostView> {
    Host::ALL
        .iter()
        .map(|&id| HostView { id, title: id.title().into(), has_snippet: Host::WITH_SNIPPETS.contains(&id) })
        .collect()
}

pub fn host_snippet(shared: &Shared, server: &Server, host: Host, tap: bool) -> Result<Snippet> {
    snippet(&shared.home, (&server.name, &server.profile), host, tap, shared.runtime.block_on(shared.login_path()))
}

pub fn call_text(home: &Home, servers: &Servers, item: &ItemRef, call: &Call, form: CallForm) -> Result<CallText> {
    let (Server { name, profile, .. }, listed) = (servers.get(&item.server)?, servers.item(item)?);
    let call = servers.secret_hider(&item.server)?.call(call.clone())?;
    let meta = call.meta.as_deref().map(arguments::parse_meta).transpose()?.map(|meta| meta.to_buf());
    let (arguments, options) = (arguments::parse(&call.arguments)?, CallOptions { meta, as_task: call.as_task });
    let (call, vault) =
        (CopiedCall { server: &name, profile: &profile, item: &listed, arguments, options }, Vault::new(home));
    match (form, servers.lists(&item.server)?.1) {
        (CallForm::Merak, _) => call.as_merak(is_saved(home, &name, &profile), &vault),
        (CallForm::Curl, Some(handshake)) => {
            call.as_curl(&handshake, profile.uses_oauth() && signed_in(&vault, &profile)?.is_some(), &vault)
        }
        (CallForm::Curl, None) => Err(Failure::usage(format!("{name} is not connected")).fix("Connect it first.")),
    }
}
