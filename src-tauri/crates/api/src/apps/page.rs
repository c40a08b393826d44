//! Reading an app's `ui://` resource, as strictly as a real host does.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use merak_engine::FailureCode;
use merak_engine::catalog::ItemKind;
use merak_wire::json::JsonBuf;
use merak_wire::text::clip;
use merak_wire::{Finding, Json, Severity};
use serde_json::{Value, json};

use super::policy::Policy;
use super::run::ToolCall;

const MIME_TYPE: &str = "text/html;profile=mcp-app";
const CLIPBOARD: &str = "clipboardWrite";

pub struct Page {
    pub html: String,
    /// Its `_meta.ui`.
    pub meta: JsonBuf,
    pub policy: Policy,
}

impl Page {
    pub fn may_write_clipboard(&self) -> bool {
        self.meta.json().at(&["permissions", CLIPBOARD]).is_some()
    }

    /// The `sandbox` member of the host's capabilities.
    pub fn granted(&self) -> Value {
        let permissions = if self.may_write_clipboard() { json!({ CLIPBOARD: {} }) } else { json!({}) };
        json!({ "csp": self.policy.declaration(), "permissions": permissions })
    }
}

/// The page with remarks on it, or the reason why there is none.
pub async fn read(call: &ToolCall) -> Result<(Page, Vec<Finding>), Finding> {
    let (uri, shown) = (call.uri.as_str(), clip(&call.uri, 200));
    let broken = |rule, message: String, fix: &str| Finding::server(Severity::Error, rule, message, fix);
    if !uri.starts_with("ui://") {
        let message = format!("The tool's _meta.ui.resourceUri is {shown}, which does not start with ui://");
        return Err(broken("app-resource-uri", message, "Serve the page as a ui:// resource, and name that."));
    }
    let missing = |why: &str| {
        let fix = "Register a resource under exactly the URI that the tool's _meta.ui.resourceUri names.";
        broken("app-resource-missing", format!("{shown} could not be read. {why}"), fix)
    };
    let reply = call.connection.invoke(ItemKind::Resource, uri, Json::EMPTY_OBJECT, Default::default()).await;
    let result = reply.as_ref().map_err(Clone::clone).and_then(|reply| reply.result()).map_err(|failure| {
        if failure.code == FailureCode::Rpc {
            return missing(&failure.message);
        }
        let fix = failure.fix.as_deref().unwrap_or("Restart the server, then reload the app.");
        let unread = broken("app-resource-unread", format!("{shown} could not be read. {failure}"), fix);
        Finding { side: failure.side.unwrap_or(merak_wire::Side::Setup), ..unread }
    })?;
    let contents = result.members().items("contents");
    let named = contents.iter().find(|content| content.members().string("uri").as_deref() == Some(uri));
    let content = named.or(contents.first()).ok_or_else(|| missing("The server answered with no contents."))?.members();

    let mime_type = content.string("mimeType");
    if !mime_type.as_ref().is_some_and(|given| given.replace([' ', '"'], "").eq_ignore_ascii_case(MIME_TYPE)) {
        let given = mime_type.map_or("no MIME type".into(), |given| format!("the MIME type {}", clip(&given, 100)));
        let fix = "Set mimeType to text/html;profile=mcp-app on the contents that resources/read returns.";
        return Err(broken("app-mime-type", format!("{shown} has {given}, so hosts do not render it"), fix));
    }
    let decoded = || {
        let digits: String = content.string("blob")?.split_ascii_whitespace().collect();
        String::from_utf8(STANDARD_PAD_INDIFFERENT.decode(digits).ok()?).ok()
    };
    let html = content.string("text").or_else(decoded).filter(|html| !html.trim().is_empty()).ok_or_else(|| {
        let fix = "Return the page as text, or as a blob of UTF-8 in base64.";
        broken("app-resource-empty", format!("{shown} holds no readable HTML"), fix)
    })?;

    let catalog = call.connection.catalog();
    let listed = || catalog.find(ItemKind::Resource, uri)?.raw.json().at(&["_meta", "ui"]);
    let meta = content.get("_meta").and_then(|meta| meta.get("ui")).or_else(listed);
    let meta = meta.filter(|meta| meta.is_object()).unwrap_or(Json::EMPTY_OBJECT);
    let (policy, mut remarks) = Policy::declared(meta.get("csp"));
    remarks.extend(misplaced(call.tool.raw.json()).chain(withheld(meta)));
    Ok((Page { html, meta: meta.to_buf(), policy }, remarks))
}

fn misplaced(tool: Json<'_>) -> impl Iterator<Item = Finding> {
    ["csp", "permissions"].into_iter().filter(move |key| tool.at(&["_meta", "ui", key]).is_some()).map(|key| {
        let message = format!("The tool declares _meta.ui.{key}, where hosts ignore it");
        Finding::server(Severity::Warning, "app-meta-misplaced", message, "Move it to the resource's _meta.ui.")
    })
}

fn withheld(meta: Json<'_>) -> Option<Finding> {
    let asked = meta.get("permissions")?.members().0.into_iter().map(|(name, _)| name);
    let names = asked.filter(|name| name != CLIPBOARD).collect::<Vec<_>>().join(", ");
    let message = format!("The app asks for {}, which Merak does not grant", clip(&names, 200));
    let fix = "Any host may refuse a permission, so the app should work without.";
    (!names.is_empty()).then(|| Finding::server(Severity::Info, "app-permission", message, fix))
}
