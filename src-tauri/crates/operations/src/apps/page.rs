//! Reading an app's `ui://` resource, as strictly as a real host does.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use merak_analysis::findings::{Rule, rules};
use merak_base::FailureCode;
use merak_client::Connection;
use merak_client::catalog::{Item, ItemKind};
use merak_wire::json::{JsonBuf, Object};
use merak_wire::text::clip;
use merak_wire::{Finding, Json};
use serde_json::{Value, json};

use super::chatgpt;
use super::policy::Policy;

const MIME_TYPE: &str = "text/html;profile=mcp-app";
const CLIPBOARD: &str = "clipboardWrite";

pub struct Page {
    pub html: String,
    /// Its `_meta.ui`.
    pub meta: JsonBuf,
    pub policy: Policy,
    /// It talks to `window.openai`, and not to the bridge.
    pub is_for_chatgpt: bool,
}

impl Page {
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.html == other.html && self.meta.json().text() == other.meta.json().text()
    }

    pub fn may_write_clipboard(&self) -> bool {
        self.meta.json().at(&["permissions", CLIPBOARD]).is_some()
    }

    /// The `sandbox` member of the host's capabilities.
    pub fn granted(&self) -> Value {
        let permissions = if self.may_write_clipboard() { json!({ CLIPBOARD: {} }) } else { json!({}) };
        json!({ "csp": self.policy.declaration(), "permissions": permissions })
    }
}

/// The resource of a tool's app, named in the standard's way or in ChatGPT's.
pub fn uri_of(tool: &Item) -> Option<String> {
    tool.summary.app_uri.clone().or_else(|| chatgpt::template_of(tool))
}

/// The page with remarks on it, or the reason why there is none.
pub type Reading = Result<(Page, Vec<Finding>), Finding>;

pub async fn read(connection: &Connection, tool: &Item) -> Reading {
    let uri = &*uri_of(tool).unwrap_or_default();
    let is_for_chatgpt = tool.summary.app_uri.is_none();
    let key = if is_for_chatgpt { chatgpt::TEMPLATE_KEY } else { "_meta.ui.resourceUri" };
    let shown = clip(uri, 200);
    let broken = |rule: &Rule, message: String, fix: &str| rule.finding(message).with_fix(fix);
    if !uri.starts_with("ui://") {
        let message = format!("The tool's {key} is {shown}, which does not start with ui://");
        return Err(broken(&rules::APP_RESOURCE_URI, message, "Serve the page as a ui:// resource, and name that."));
    }
    let missing = |why: &str| {
        let fix = &format!("Register a resource under exactly the URI that the tool's {key} names.");
        broken(&rules::APP_RESOURCE_MISSING, format!("{shown} could not be read. {why}"), fix)
    };
    let reply = connection.invoke(ItemKind::Resource, uri, Json::EMPTY_OBJECT, Default::default()).await;
    let result = reply.as_ref().map_err(Clone::clone).and_then(|reply| reply.result()).map_err(|failure| {
        if failure.code == FailureCode::Rpc {
            return missing(&failure.message);
        }
        let fix = failure.fix.as_deref().unwrap_or("Restart the server, then reload the app.");
        let unread = broken(&rules::APP_RESOURCE_UNREAD, format!("{shown} could not be read. {failure}"), fix);
        Finding { side: failure.side.unwrap_or(merak_wire::Side::Setup), ..unread }
    })?;
    let contents = result.members().items("contents");
    let named = contents.iter().find(|content| content.members().string("uri").as_deref() == Some(uri));
    let content = named.or(contents.first()).ok_or_else(|| missing("The server answered with no contents."))?.members();

    let mime_type = content.string("mimeType");
    let is_type =
        |wanted| mime_type.as_ref().is_some_and(|given| given.replace([' ', '"'], "").eq_ignore_ascii_case(wanted));
    if !(is_type(MIME_TYPE) || (is_for_chatgpt && is_type(chatgpt::MIME_TYPE))) {
        let given = mime_type.map_or("no MIME type".into(), |given| format!("the MIME type {}", clip(&given, 100)));
        let fix = "Set mimeType to text/html;profile=mcp-app on the contents that resources/read returns.";
        return Err(broken(&rules::APP_MIME_TYPE, format!("{shown} has {given}, so hosts do not render it"), fix));
    }
    let decoded = || {
        let digits: String = content.string("blob")?.split_ascii_whitespace().collect();
        String::from_utf8(STANDARD_PAD_INDIFFERENT.decode(digits).ok()?).ok()
    };
    let html = content.string("text").or_else(decoded).filter(|html| !html.trim().is_empty()).ok_or_else(|| {
        let fix = "Return the page as text, or as a blob of UTF-8 in base64.";
        broken(&rules::APP_RESOURCE_EMPTY, format!("{shown} holds no readable HTML"), fix)
    })?;

    let catalog = connection.catalog();
    let listed = || catalog.find(ItemKind::Resource, uri)?.raw.json().at(&["_meta", "ui"]);
    let meta = content.get("_meta").and_then(|meta| meta.get("ui")).or_else(listed);
    let mut declared = Object::of(meta.filter(|meta| meta.is_object()).unwrap_or(Json::EMPTY_OBJECT));
    if is_for_chatgpt {
        let listed = || catalog.find(ItemKind::Resource, uri)?.raw.json().get("_meta");
        declared = chatgpt::standard_meta(content.get("_meta").or_else(listed)).merged(declared);
    }
    let declared = declared.build();
    let meta = declared.json();
    let (policy, mut remarks) = Policy::declared(meta.get("csp"));
    remarks.extend(misplaced(tool.raw.json()).chain(withheld(meta)).chain(refused_domain(uri, meta)));
    remarks.extend(is_for_chatgpt.then(|| chatgpt::advice(uri)));
    Ok((Page { html, meta: declared, policy, is_for_chatgpt }, remarks))
}

fn misplaced(tool: Json<'_>) -> impl Iterator<Item = Finding> {
    ["csp", "permissions"].into_iter().filter(move |key| tool.at(&["_meta", "ui", key]).is_some()).map(move |key| {
        let name = tool.get("name").map(Json::plain).unwrap_or_default();
        let message = format!("The tool {:?} declares _meta.ui.{key}, where hosts ignore it", clip(&name, 80));
        rules::APP_META_MISPLACED.finding(message).with_fix("Move it to the resource's _meta.ui.")
    })
}

/// Each host has a form of its own for it, and Claude refuses the app over any other.
fn refused_domain(uri: &str, meta: Json<'_>) -> Option<Finding> {
    let domain = meta.get("domain")?.plain();
    let message = format!("{} asks for the domain {}, which Claude refuses", clip(uri, 200), clip(&domain, 200));
    let fix = "Leave _meta.ui.domain out unless the app needs a fixed origin. For Claude it is the first 32 hex digits \
        of the SHA-256 of the server's URL, and .claudemcpcontent.com.";
    (!domain.ends_with(".claudemcpcontent.com")).then(|| rules::APP_DOMAIN.finding(message).with_fix(fix))
}

fn withheld(meta: Json<'_>) -> Option<Finding> {
    let asked = meta.get("permissions")?.members().0.into_iter().map(|(name, _)| name);
    let names = asked.filter(|name| name != CLIPBOARD).collect::<Vec<_>>().join(", ");
    let message = format!("The app asks for {}, which Merak does not grant", clip(&names, 200));
    let fix = "Any host may refuse a permission, so the app should work without.";
    (!names.is_empty()).then(|| rules::APP_PERMISSION.finding(message).with_fix(fix))
}
