//! What each tool does.

use std::sync::Arc;

use merak_api::Visit;
use merak_api::analysis::cost::tool_cost;
use merak_api::analysis::diff::diff;
use merak_api::analysis::findings::Found;
use merak_api::capture::Reader;
use merak_api::engine::catalog::{Item, ItemKind};
use merak_api::engine::profile::Profile;
use merak_api::engine::{Connection, Control, Failure, Result};
use merak_api::snapshots::snapshot_of;
use merak_api::wire::Json;
use merak_api::wire::json::{JsonBuf, Object};
use serde_json::{Value, json};

use crate::events::{self, Selection};
use crate::request::Request;
use crate::sessions::{self, InUse, Session};
use crate::{Inspector, long_replies};

const DEFAULT_EVENTS: u64 = 50;
const MOST_EVENTS: u64 = 1000;

#[derive(Debug)]
pub struct Answer {
    /// Compact JSON.
    pub text: String,
    pub is_error: bool,
    /// The messages that were waiting for this session.
    pub steering: Option<String>,
}

impl Answer {
    fn of(json: Json<'_>) -> Self {
        Self { text: json.compact(), is_error: false, steering: None }
    }

    fn from(value: Value) -> Self {
        Self::of(JsonBuf::from(value).json())
    }

    fn failed(failure: Failure, session: Option<&str>) -> Self {
        let Failure { message, step, side, exit, detail, fix, .. } = failure;
        let detail = Some(detail).filter(|detail| !detail.is_empty());
        let mut told = json!({ "error": message, "session_id": session, "step": step, "at_fault": side, "exit": exit, "detail": detail, "fix": fix });
        told.as_object_mut().into_iter().for_each(|members| members.retain(|_, value| !value.is_null()));
        Self { is_error: true, ..Self::from(told) }
    }

    fn masked(self, connection: &Connection) -> Self {
        Self { text: connection.mask(&self.text), ..self }
    }
}

impl Inspector {
    /// Runs one tool. `arguments` is JSON text.
    pub async fn call(&self, tool: &str, arguments: &str, control: Arc<Control>) -> Answer {
        self.sessions.expire_idle().await;
        let answer =
            self.dispatch(tool, arguments, control).await.unwrap_or_else(|failure| Answer::failed(failure, None));
        if tool == "insp_read_more" { answer } else { Answer { text: self.long_replies.fit(answer.text), ..answer } }
    }

    async fn dispatch(&self, tool: &str, arguments: &str, control: Arc<Control>) -> Result<Answer> {
        let request = Request::parse(arguments)?;
        match (tool, request.text("session_id")?) {
            ("insp_connect", _) => Ok(self.connect(self.sessions.create(&request.target(self.profiles_only)?)?).await),
            ("insp_list_sessions", _) => self.list_sessions(),
            ("insp_read_more", _) => self.read_more(&request),
            ("insp_inject_steering", named) => {
                let message = request.required("message")?;
                let latest = self
                    .sessions
                    .list()
                    .into_iter()
                    .min_by_key(|(_, idle)| *idle)
                    .map(|(session, _)| session.id.clone());
                let id = self.steering.push(named.or(latest).as_deref(), &message)?;
                Ok(Answer::from(
                    json!({ "success": true, "session_id": id, "message": "Queued for the session's next reply" }),
                ))
            }
            (_, Some(id)) => Ok(self.in_session(self.sessions.get(&id)?, tool, &request, control).await),
            ("insp_disconnect" | "insp_restart" | "insp_read_events", None) => {
                Err(Failure::usage("session_id is required"))
            }
            (_, None) => self.one_off(tool, &request, control).await,
        }
    }

    async fn connect(&self, session: InUse) -> Answer {
        let answer = match session.start().await {
            Ok(()) => {
                let greeting = greeting(&session).with_string("message", "Connected");
                Answer::of(greeting.build().json())
            }
            Err(failure) => Answer::failed(failure, Some(&session.id)),
        };
        answer.masked(&session.visit.connection)
    }

    async fn in_session(&self, session: InUse, tool: &str, request: &Request<'_>, control: Arc<Control>) -> Answer {
        let connection = &session.visit.connection;
        let outcome = match tool {
            "insp_disconnect" => Ok(Answer::from(json!({ "success": true, "message": "Disconnected" }))),
            "insp_restart" => restart(&session).await,
            "insp_read_events" => read_events(&session, request).await,
            _ => inspect(&session.visit, tool, request, control.clone()).await,
        };
        let answer = outcome.unwrap_or_else(|failure| Answer::failed(failure, Some(&session.id))).masked(connection);
        // Taken last, so that what was typed during a long call comes with its result. Nobody reads a cancelled one.
        let steering = if control.is_cancelled() { None } else { self.steering.deliver(&session.id, connection) };
        if tool == "insp_disconnect" {
            self.sessions.close(&session.id).await;
        }
        Answer { steering, ..answer }
    }

    async fn one_off(&self, tool: &str, request: &Request<'_>, control: Arc<Control>) -> Result<Answer> {
        if !crate::definitions::all(true).iter().any(|known| known.name == tool) {
            return Err(unknown(tool));
        }
        let visit = Visit::prepare(&self.home, &request.target(self.profiles_only)?, sessions::listener())?;
        let outcome = async {
            visit.connect().await?;
            if tool == "insp_tools_call" {
                // For the headers that its schema may ask for.
                visit.connection.list(ItemKind::Tool).await?;
            }
            inspect(&visit, tool, request, control).await
        };
        let answer = outcome.await.unwrap_or_else(|failure| Answer::failed(failure, None)).masked(&visit.connection);
        let _ = visit.close().await;
        Ok(answer)
    }

    fn list_sessions(&self) -> Result<Answer> {
        let now = merak_api::capture::now() / 1000;
        let describe = |(session, idle): (Arc<Session>, std::time::Duration)| {
            let status = session.visit.connection.status();
            json!({
                "sessionId": session.id,
                "config": config(&session.visit.profile),
                "createdAt": session.created_at,
                "lastActive": now - idle.as_millis() as i64,
                "idleSeconds": idle.as_secs(),
                "serverInfo": status.handshake.map(|said| json!({ "name": said.name, "version": said.version })),
                "state": status.state,
            })
        };
        let sessions: Vec<_> = self.sessions.list().into_iter().map(describe).collect();
        let profiles: Vec<_> = self.home.profiles().list()?.into_keys().collect();
        let answer = Answer::from(json!({ "count": sessions.len(), "sessions": sessions, "profiles": profiles }));
        Ok(self.sessions.list().iter().fold(answer, |answer, (session, _)| answer.masked(&session.visit.connection)))
    }

    /// A handle names a long reply, or an event as `SESSION#SEQ`.
    fn read_more(&self, request: &Request<'_>) -> Result<Answer> {
        let (handle, offset) = (request.required("handle")?, request.count("offset")?.unwrap_or(0));
        let whole = match handle.split_once('#').and_then(|(id, seq)| Some((id, seq.parse().ok()?))) {
            Some((id, seq)) => events::data_of(&Reader::open(self.sessions.get(id)?.visit.connection.capture())?, seq)?
                .map(|data| data.json().text().into()),
            None => self.long_replies.get(&handle),
        };
        let whole = whole.ok_or_else(|| {
            Failure::not_found(format!("The handle {handle} is unknown or too old")).fix("Repeat the call.")
        })?;
        Ok(Answer { text: long_replies::page(&handle, &whole, offset as usize), is_error: false, steering: None })
    }
}

/// The tools that work alike in a session and on a server visited once.
async fn inspect(visit: &Visit, tool: &str, request: &Request<'_>, control: Arc<Control>) -> Result<Answer> {
    let connection = &visit.connection;
    let (kind, key, arguments) = match tool {
        "insp_tools_list" => return list(connection, ItemKind::Tool).await,
        "insp_resources_list" => return list(connection, ItemKind::Resource).await,
        "insp_resources_templates" => return list(connection, ItemKind::Template).await,
        "insp_prompts_list" => return list(connection, ItemKind::Prompt).await,
        "insp_check" => return check(visit).await,
        "insp_cost" => return cost(connection).await,
        "insp_tools_call" => (ItemKind::Tool, "tool_name", "tool_args"),
        "insp_prompts_get" => (ItemKind::Prompt, "prompt_name", "prompt_args"),
        "insp_resources_read" => (ItemKind::Resource, "uri", ""),
        _ => return Err(unknown(tool)),
    };
    let reply = connection.invoke(kind, &request.required(key)?, request.object(arguments)?.json(), control).await?;
    Ok(Answer { is_error: reply.is_tool_error(), ..Answer::of(reply.result()?) })
}

fn unknown(tool: &str) -> Failure {
    Failure::not_found(format!("Unknown tool: {tool}"))
}

async fn whole_list(connection: &Connection, kind: ItemKind) -> Result<Vec<Item>> {
    let listing = connection.list(kind).await?;
    listing.failure.clone().map_or_else(|| Ok(listing.items.clone()), Err)
}

async fn list(connection: &Connection, kind: ItemKind) -> Result<Answer> {
    let items = JsonBuf::array(whole_list(connection, kind).await?.iter().map(|item| item.raw.json()));
    Ok(Answer::of(Object::new().with(kind.words().list_member, items.json()).build().json()))
}

async fn cost(connection: &Connection) -> Result<Answer> {
    let tools = whole_list(connection, ItemKind::Tool).await?;
    let mut costs: Vec<_> =
        tools.iter().map(|tool| (&tool.summary.key, tool_cost(tool.raw.json().text()).tokens)).collect();
    costs.sort_by_key(|(_, tokens)| std::cmp::Reverse(*tokens));
    let total: usize = costs.iter().map(|(_, tokens)| tokens).sum();
    let tools: Vec<_> = costs.iter().map(|(name, tokens)| json!({ "name": name, "tokens": tokens })).collect();
    Ok(Answer::from(json!({ "total": total, "tools": tools })))
}

/// A finding without its citations, which a model has no use for.
pub fn brief(found: &Found) -> Value {
    let mut told = json!(found.finding);
    (told["place"], told["count"]) = (json!(found.place), json!(found.count));
    told
}

async fn check(visit: &Visit) -> Result<Answer> {
    let incomplete = visit.survey().await.err().map(|failure| failure.message);
    let findings: Vec<_> = visit.findings(&[]).await?.findings.iter().map(brief).collect();
    Ok(Answer::from(
        incomplete.map_or(json!({ "findings": findings }), |why| json!({ "findings": findings, "incomplete": why })),
    ))
}

/// Variables and headers are left out, since any of them may be a secret.
fn config(profile: &Profile) -> Value {
    match &profile.url {
        Some(url) => json!({ "transport": profile.first_transport(), "url": url }),
        None => json!({ "transport": profile.first_transport(), "command": profile.command, "args": profile.args }),
    }
}

fn greeting(session: &Session) -> Object {
    let greeting = Object::new().with_string("session_id", &session.id);
    let Some(said) = session.visit.connection.status().handshake else { return greeting };
    greeting
        .with("server_info", JsonBuf::from(json!({ "name": said.name, "version": said.version })).json())
        .with("capabilities", Json::leading(&said.capabilities).unwrap_or(Json::EMPTY_OBJECT))
        .with_string("protocol", &said.revision)
}

async fn restart(session: &Session) -> Result<Answer> {
    let offered = || snapshot_of(&session.visit.connection.catalog(), None);
    let before = offered();
    session.start().await?;
    session.visit.connection.catalog().listing(ItemKind::Tool).failure.clone().map_or(Ok(()), Err)?;
    let changes = JsonBuf::from(json!(diff(&before, &offered()).changes));
    Ok(Answer::of(greeting(session).with("changes", changes.json()).build().json()))
}

async fn read_events(session: &Session, request: &Request<'_>) -> Result<Answer> {
    let unknown_type = |error: serde_json::Error| Failure::usage(format!("types: {error}"));
    let selection = Selection {
        since: request.count("since")?,
        until: request.count("until")?,
        types: serde_json::from_value(json!(request.list("types")?)).map_err(unknown_type)?,
        limit: request.count("limit")?.unwrap_or(DEFAULT_EVENTS).min(MOST_EVENTS) as usize,
    };
    session.visit.connection.flush().await;
    let read = || events::read(session, &selection);
    Ok(Answer::of(tokio::task::block_in_place(read)?.json()))
}
