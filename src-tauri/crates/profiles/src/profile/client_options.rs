//! The client that a profile has Merak play: what it declares, and what it answers unasked.

use merak_base::json_input;
use merak_base::{Failure, Result};
use merak_wire::json::{JsonBuf, Object};
use merak_wire::{Json, Revision};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

pub const SKILLS_EXTENSION: &str = "io.modelcontextprotocol/skills";
const TASKS_EXTENSION: &str = "io.modelcontextprotocol/tasks";
const APPS_EXTENSION: &str = "io.modelcontextprotocol/ui";

merak_wire::named_enum! {
    Capability {
        FormElicitation = "form-elicitation",
        UrlElicitation = "url-elicitation",
        Sampling = "sampling",
        SamplingTools = "sampling-tools",
        Roots = "roots",
        Tasks = "tasks",
        Apps = "apps",
        Skills = "skills",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(optional_fields)]
pub struct ClientOptions {
    /// The capabilities that Merak keeps to itself.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<Capability>>", optional)]
    pub without: Vec<Capability>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<Root>>", optional)]
    pub roots: Vec<Root>,
    /// Declares roots even without any, as the official Inspector does.
    #[serde(skip)]
    pub declares_empty_roots: bool,
    /// The capabilities of a recorded client, as JSON. Merak says no more about tasks than they do.
    #[serde(skip)]
    pub recorded_capabilities: Option<String>,
    /// The text that answers every sampling request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampling_answer: Option<String>,
    /// A JSON object that joins the `_meta` of every request. It is kept as text, and so are its digits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_meta: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(untagged, expecting = "a folder, a file:// URI or an object with a uri")]
pub enum Root {
    /// An absolute path or a URI.
    Place(String),
    Named {
        uri: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        name: Option<String>,
    },
}

impl Root {
    fn describe(&self) -> Result<Value> {
        let (place, name) = match self {
            Self::Place(place) => (place, None),
            Self::Named { uri, name } => (uri, name.clone()),
        };
        let path = std::path::Path::new(place);
        let from_path = || url::Url::from_file_path(path).ok().map(String::from);
        let uri = if place.starts_with("file://") { Some(place.clone()) } else { from_path() };
        let uri =
            uri.ok_or_else(|| Failure::usage(format!("The root {place:?} is no absolute path or file:// URI")))?;
        let name =
            name.or_else(|| Some(url::Url::parse(&uri).ok()?.to_file_path().ok()?.file_name()?.to_str()?.into()));
        Ok(name.map_or_else(|| json!({ "uri": uri }), |name| json!({ "uri": uri, "name": name })))
    }
}

impl ClientOptions {
    pub fn validate(&self) -> Result<()> {
        self.roots.iter().try_for_each(|root| root.describe().map(drop))?;
        self.request_meta.as_deref().map_or(Ok(()), |text| json_input::parse_meta(text).map(drop))
    }

    /// Keeps back what another client has not declared. Tasks stay in use, since a client may use a server's without a word.
    pub fn declare_no_more_than(&mut self, declared: Json<'_>) {
        let has = |path: &[&str]| declared.at(path).is_some();
        let is_declared = |capability: &Capability| match capability {
            Capability::FormElicitation => {
                has(&["elicitation", "form"]) || (has(&["elicitation"]) && !has(&["elicitation", "url"]))
            }
            Capability::UrlElicitation => has(&["elicitation", "url"]),
            Capability::Sampling => has(&["sampling"]),
            Capability::SamplingTools => has(&["sampling", "tools"]),
            Capability::Roots => has(&["roots"]),
            Capability::Apps => has(&["extensions", APPS_EXTENSION]),
            Capability::Skills => has(&["extensions", SKILLS_EXTENSION]),
            Capability::Tasks => true,
        };
        self.without.extend(Capability::ALL.iter().filter(|capability| !is_declared(capability)));
        self.declares_empty_roots = true;
        self.recorded_capabilities = Some(declared.text().into());
    }

    /// Roots count only when there are some: a server may take an empty list for "no folder is allowed".
    pub fn declares(&self, capability: Capability) -> bool {
        let is_possible = match capability {
            Capability::Roots => !self.roots.is_empty() || self.declares_empty_roots,
            Capability::SamplingTools => self.declares(Capability::Sampling),
            _ => true,
        };
        is_possible && !self.without.contains(&capability)
    }

    pub fn roots_result(&self) -> JsonBuf {
        json!({ "roots": self.roots.iter().filter_map(|root| root.describe().ok()).collect::<Vec<_>>() }).into()
    }

    pub fn meta(&self) -> Object {
        self.request_meta.as_deref().and_then(Json::leading).map(Object::of).unwrap_or_default()
    }

    /// The declaration, in the words that `revision` has.
    pub fn capabilities(&self, revision: Revision) -> JsonBuf {
        use Capability::*;
        let (is_modern, is_recent) = (revision.is_modern(), revision >= Revision::V2025_11_25);
        let hosts_tasks = self.declares(Tasks) && is_recent && !is_modern;
        let elicits = self.declares(FormElicitation) || self.declares(UrlElicitation);
        let paths: [(bool, &[&str]); 13] = [
            (self.declares(FormElicitation) && revision >= Revision::V2025_06_18, &["elicitation"]),
            (self.declares(FormElicitation) && is_recent, &["elicitation", "form"]),
            (self.declares(UrlElicitation) && is_recent, &["elicitation", "url"]),
            (self.declares(Sampling), &["sampling"]),
            (self.declares(SamplingTools) && is_recent, &["sampling", "tools"]),
            (self.declares(Roots), &["roots"]),
            (hosts_tasks, &["tasks", "list"]),
            (hosts_tasks, &["tasks", "cancel"]),
            (hosts_tasks && elicits, &["tasks", "requests", "elicitation", "create"]),
            (hosts_tasks && self.declares(Sampling), &["tasks", "requests", "sampling", "createMessage"]),
            (self.declares(Tasks) && is_modern, &["extensions", TASKS_EXTENSION]),
            (self.declares(Skills), &["extensions", SKILLS_EXTENSION]),
            (self.declares(Apps), &["extensions", APPS_EXTENSION]),
        ];
        let mut declared = json!({});
        let recorded = self.recorded_capabilities.as_deref().and_then(Json::leading);
        let is_kept_back = |path: &[&str]| {
            matches!(path, ["tasks", ..] | [_, TASKS_EXTENSION]) && recorded.is_some_and(|all| all.at(path).is_none())
        };
        for (_, path) in paths.into_iter().filter(|(is_on, path)| *is_on && !is_kept_back(path)) {
            *path.iter().fold(&mut declared, |parent, key| &mut parent[key]) = json!({});
        }
        if self.declares(Roots) && !is_modern {
            declared["roots"]["listChanged"] = true.into();
        }
        if self.declares(Apps) {
            declared["extensions"][APPS_EXTENSION]["mimeTypes"] = json!(["text/html;profile=mcp-app"]);
        }
        declared.into()
    }
}
