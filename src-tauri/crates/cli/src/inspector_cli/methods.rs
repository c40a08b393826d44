//! What each `--method` asks of the server.

use std::sync::Arc;

use merak_client::catalog::{Item, ItemKind, Listing, arguments};
use merak_client::{Connection, Handshake, Reply};
use merak_operations::call::Call;
use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};

use super::flags::{Flags, Format, Method, object_of};
use super::{Ending, Result, app_info};
use crate::exit::Exit;

const SKILLS: &str = "io.modelcontextprotocol/skills";

pub enum Outcome {
    Result {
        result: JsonBuf,
        app: Option<JsonBuf>,
    },
    /// Of the one tool that was named.
    App(JsonBuf),
    Apps(Vec<JsonBuf>),
    /// A load test's summary is printed even if the test then fails.
    Load {
        summary: JsonBuf,
        ending: Option<Ending>,
    },
}

impl Outcome {
    pub fn of(result: JsonBuf) -> Self {
        Self::Result { result, app: None }
    }
}

pub async fn run(connection: &Connection, flags: &Flags, method: Method) -> Result<Outcome> {
    let uri = flags.uri.as_deref().unwrap_or_default();
    let handshake = connection.status().handshake;
    let has_skills = handshake.as_ref().is_some_and(|handshake| handshake.declares(&["extensions", SKILLS]));
    let request =
        async |method, params: Object| result(connection.request(method, params.build().json(), Arc::default()).await?);
    let listed = async |kind: ItemKind| {
        let listing = list(connection, kind).await?;
        Result::Ok(wrap(kind.words().list_member, listing.items.iter().map(|item| item.raw.json())))
    };
    Ok(Outcome::of(match method {
        Method::ToolsCall => return call(connection, flags).await,
        Method::ToolsList if flags.app_info => {
            let mut apps = Vec::new();
            for tool in &list(connection, ItemKind::Tool).await?.items {
                apps.push(app_info::of(connection, tool).await);
            }
            return Ok(Outcome::Apps(apps));
        }
        Method::ToolsList => listed(ItemKind::Tool).await?,
        Method::ResourcesList => listed(ItemKind::Resource).await?,
        Method::TemplatesList => listed(ItemKind::Template).await?,
        Method::PromptsList => listed(ItemKind::Prompt).await?,
        Method::ResourcesRead => {
            result(Call::new(ItemKind::Resource, uri, Json::EMPTY_OBJECT).make(connection, Arc::default()).await?)?
        }
        Method::PromptsGet => {
            let given = object_of(&flags.prompt_args).build();
            let as_text = |object: Object, (key, value): (String, Json<'_>)| {
                object.with_string(&key, &value.string().unwrap_or_else(|| value.compact()))
            };
            let given = given.json().members().0.into_iter().fold(Object::new(), as_text).build();
            let name = flags.prompt_name.as_deref().unwrap_or_default();
            result(Call::new(ItemKind::Prompt, name, given.json()).make(connection, Arc::default()).await?)?
        }
        Method::SetLevel => {
            connection.set_log_level(flags.log_level.as_deref().unwrap_or_default()).await?;
            Json::EMPTY_OBJECT.to_buf()
        }
        Method::SkillsList | Method::SkillsGet | Method::DirectoryRead if !has_skills => {
            let code = if method == Method::DirectoryRead { "error" } else { "skills_unsupported" };
            return Err(Ending::new(Exit::Error as u8, code, format!("The server does not declare {SKILLS}")));
        }
        Method::SkillsList => {
            let listing = connection.skills().await?;
            listing.failure.map_or(Ok(()), Err)?;
            wrap("skills", listing.skills.iter().map(|skill| skill.raw.json()))
        }
        Method::SkillsGet => request("skills/get", Object::new().with_string("uri", uri)).await?,
        Method::DirectoryRead => {
            let params = Object::new().with_string("uri", uri);
            let params = flags.cursor.iter().fold(params, |params, cursor| params.with_string("cursor", cursor));
            request("resources/directory/read", params).await?
        }
        Method::Initialize | Method::ServersList => handshake.as_ref().map(greeting).unwrap_or_default().build(),
    }))
}

/// The Inspector's SDK takes the modern era's marker off a result.
fn result(reply: Reply) -> Result<JsonBuf> {
    let result = reply.result()?;
    let kept = result.members().0.into_iter().filter(|(key, _)| key != "resultType");
    Ok(kept.fold(Object::new(), |object, (key, value)| object.with(&key, value)).build())
}

fn wrap<'a>(member: &str, items: impl Iterator<Item = Json<'a>>) -> JsonBuf {
    Object::new().with(member, JsonBuf::array(items).json()).build()
}

/// All pages, or nothing where the server does not declare the kind.
async fn list(connection: &Connection, kind: ItemKind) -> Result<Arc<Listing>> {
    connection.load(&[kind]).await?;
    let listing = connection.catalog().listing(kind).clone();
    Ok(listing.failure.clone().map_or(Ok(listing), Err)?)
}

fn greeting(handshake: &Handshake) -> Object {
    let info = handshake.server_info.iter().fold(Object::new(), |object, info| object.with("serverInfo", info.json()));
    let capabilities = Json::leading(&handshake.capabilities).unwrap_or(Json::EMPTY_OBJECT);
    let greeting = info.with_string("protocolVersion", &handshake.revision).with("capabilities", capabilities);
    handshake.instructions.iter().fold(greeting, |object, text| object.with_string("instructions", text))
}

pub async fn named_tool(connection: &Connection, flags: &Flags) -> Result<Item> {
    let name = flags.tool_name.as_deref().unwrap_or_default();
    let listing = list(connection, ItemKind::Tool).await?;
    let unknown =
        || Ending::new(Exit::ToolError as u8, "tool_not_found", format!("Tool '{name}' not found on server."));
    listing.items.iter().find(|tool| tool.summary.key == name).cloned().ok_or_else(unknown)
}

pub fn call_of(tool: &Item, flags: &Flags) -> Result<Call> {
    let given = match &flags.tool_args_json {
        Some(text) => arguments::parse_object(text, "The arguments in --tool-args-json")?.to_buf(),
        None => object_of(&flags.tool_arg).build(),
    };
    let meta = Some(object_of(&flags.tool_metadata)).filter(|meta| !meta.is_empty());
    let meta = meta.map(|meta| meta.build().json().text().into());
    Ok(Call { meta, ..Call::new(ItemKind::Tool, &tool.summary.key, coerced(tool, given.json()).json()) })
}

async fn call(connection: &Connection, flags: &Flags) -> Result<Outcome> {
    let tool = &named_tool(connection, flags).await?;
    if flags.app_info {
        return Ok(Outcome::App(app_info::of(connection, tool).await));
    }
    let has_app = flags.format == Format::Json && tool.summary.app_uri.is_some();
    let app = if has_app { Some(app_info::of(connection, tool).await) } else { None };
    Ok(Outcome::Result { result: result(call_of(tool, flags)?.make(connection, Arc::default()).await?)?, app })
}

/// The Inspector gives a string the type that the schema declares, and leaves other values as they are.
fn coerced(tool: &Item, given: Json<'_>) -> JsonBuf {
    let schema = tool.input_schema();
    let schema = schema.as_ref().map(JsonBuf::json);
    let coerce = |object: Object, (key, value): (String, Json<'_>)| {
        let declared = schema.and_then(|schema| schema.at(&["properties", &key, "type"])?.string());
        let is_open = |text: &String| Json::parse(text).is_err() || declared.is_some_and(|kind| kind != "string");
        let typed = value.string().filter(is_open).map(|text| arguments::typed_value(schema, &key, &text));
        object.with(&key, typed.as_ref().map_or(value, JsonBuf::json))
    };
    given.members().0.into_iter().fold(Object::new(), coerce).build()
}
