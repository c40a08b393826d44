//! What each tool does.

use std::sync::Arc;

use merak_analysis::diff::diff;
use merak_analysis::findings::Found;
use merak_base::{Failure, Result};
use merak_capture::Reader;
use merak_client::catalog::ItemKind;
use merak_client::{Connection, Control};
use merak_flags::Target;
use merak_operations::call::{Call, whole_list};
use merak_operations::cost::{ToolCosts, tool_costs};
use merak_operations::snapshot::snapshot_of;
use merak_operations::{Visit, stderr};
use merak_profiles::{Profile, Profiles};
use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};
use serde_json::{Value, json};

use crate::answer::Answer;
use crate::events::{self, Selection};
use crate::render::render_app;
use crate::request::Request;
use crate::sessions::{self, InUse, Session};
use crate::{AgentServer, definitions, long_replies};

const DEFAULT_EVENTS: u64 = 50;
const MOST_EVENTS: u64 = 1000;

/// A bad time limit is reported when the call is run.
pub fn control_for(arguments: &str) -> Control {
    let limit = Request::parse(arguments).and_then(|request| request.time_limit());
    limit.ok().flatten().map_or_else(Control::default, Control::with_time_limit)
}

impl AgentServer {
    /// Runs one tool. `arguments` is JSON text.
    pub async fn call(&self, tool: &str, arguments: &str, control: Arc<Control>) -> Answer {
        self.sessions.expire_idle().await;
        let answer = self.dispatch(tool, arguments, control).await;
        let answer = answer.unwrap_or_else(|failure| Answer::failed(failure, None, None)).with_media_apart();
        if tool == "insp_read_more" { answer } else { Answer { text: self.long_replies.fit(answer.text), ..answer } }
    }

    async fn dispatch(&self, tool: &str, arguments: &str, control: Arc<Control>) -> Result<Answer> {
        let definition = definitions::all(self.profiles_only).into_iter().find(|known| known.name == tool);
        let request = Request::parse(arguments)?;
        request.refuse_unknown(&definition.ok_or_else(|| unknown(tool))?, self.profiles_only)?;
        let timeout = request.time_limit()?.map(|limit| limit.as_secs_f64());
        match (tool, request.text("session_id")?) {
            ("insp_connect", _) => {
                let session =
                    self.sessions.create(&Target { timeout, ..request.target()? }, request.target_parameters())?;
                let answer = connect(&session, &control).await.masked(&session.visit.connection);
                // Its id would reach nobody.
                if control.is_cancelled() {
                    self.sessions.close(&session.id).await;
                }
                Ok(answer)
            }
            ("insp_list_sessions", _) => self.list_sessions(),
            ("insp_read_more", _) => self.read_more(&request),
            ("insp_inject_steering", named) => {
                let message = request.required("message")?;
                let latest = self.sessions.list().into_iter().min_by_key(|(_, idle)| *idle);
                let id =
                    self.steering.push(named.or(latest.map(|(session, _)| session.id.clone())).as_deref(), &message)?;
                Ok(Answer::of_value(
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

    async fn in_session(&self, session: InUse, tool: &str, request: &Request<'_>, control: Arc<Control>) -> Answer {
        let connection = &session.visit.connection;
        let other_target =
            request.target_parameters().into_iter().find(|given| !session.target_parameters.contains(given));
        let outcome = match (tool, other_target) {
            ("insp_restart", _) => restart(&session, request, &control).await,
            (_, Some((name, _))) => Err(Failure::usage(format!("{name} cannot change in a running session"))
                .fix("Leave it out, or leave out session_id. insp_restart takes env.")),
            ("insp_disconnect", _) => Ok(Answer::of_value(json!({ "success": true, "message": "Disconnected" }))),
            ("insp_read_events", _) => read_events(&session, request).await,
            _ => inspect(&session.visit, Some(&session), tool, request, control.clone()).await,
        };
        let answer = outcome.unwrap_or_else(|failure| Answer::failed(failure, Some(&session.id), None));
        let notice = if tool == "insp_disconnect" { None } else { session.source_notice().await };
        // Taken last, so that what was typed during a long call comes with its result. Nobody reads a cancelled one.
        let steering = if control.is_cancelled() { None } else { self.steering.deliver(&session.id, connection) };
        let answer = Answer { steering, ..answer.led_by("source_changed", notice).masked(connection) };
        if tool == "insp_disconnect" {
            self.sessions.close(&session.id).await;
        }
        answer
    }

    async fn one_off(&self, tool: &str, request: &Request<'_>, control: Arc<Control>) -> Result<Answer> {
        let visit = Visit::prepare(&self.home, request.target()?.resolve(&self.home)?, None, sessions::listener())?;
        let answer = match control.unless_cancelled(visit.connect()).await {
            Ok(()) => inspect(&visit, None, tool, request, control).await,
            Err(failure) => Ok(Answer::failed(failure, None, stderr_after(&visit, Some(0)).await)),
        };
        let answer = answer.unwrap_or_else(|failure| Answer::failed(failure, None, None)).masked(&visit.connection);
        let _ = visit.close().await;
        Ok(answer)
    }

    fn list_sessions(&self) -> Result<Answer> {
        let now = merak_capture::now() / 1000;
        let describe = |(session, idle): (Arc<Session>, std::time::Duration)| {
            let status = session.visit.connection.status();
            json!({
                "sessionId": session.id,
                "config": config(&session.visit.server.profile),
                "createdAt": session.created_at,
                "lastActive": now - idle.as_millis() as i64,
                "idleSeconds": idle.as_secs(),
                "serverInfo": status.handshake.map(|said| json!({ "name": said.name, "version": said.version })),
                "state": status.state,
            })
        };
        let sessions: Vec<_> = self.sessions.list().into_iter().map(describe).collect();
        let profiles: Vec<_> = Profiles::new(&self.home).list()?.into_keys().collect();
        let answer = Answer::of_value(json!({ "count": sessions.len(), "sessions": sessions, "profiles": profiles }));
        Ok(self.sessions.list().iter().fold(answer, |answer, (session, _)| answer.masked(&session.visit.connection)))
    }

    /// A handle names a long reply, or an event as `SESSION#FIRST-LAST`, by its records.
    fn read_more(&self, request: &Request<'_>) -> Result<Answer> {
        let (handle, offset) = (request.required("handle")?, request.count("offset")?.unwrap_or(0));
        let records = |range: &str| {
            range.split_once('-').and_then(|(first, last)| Some(first.parse().ok()?..=last.parse().ok()?))
        };
        let whole = match handle.split_once('#').and_then(|(id, range)| Some((id, records(range)?))) {
            Some((id, records)) => {
                events::data_of(&Reader::open(self.sessions.get(id)?.visit.connection.capture())?, records)?
                    .map(Into::into)
            }
            None => self.long_replies.get(&handle),
        };
        let whole = whole.ok_or_else(|| {
            Failure::not_found(format!("The handle {handle} is unknown or too old")).fix("Repeat the call.")
        })?;
        Ok(Answer { text: long_replies::page(&handle, &whole, offset as usize), ..Answer::default() })
    }
}

/// The tools that work alike in a session and on a server visited once.
async fn inspect(
    visit: &Visit,
    session: Option<&Session>,
    tool: &str,
    request: &Request<'_>,
    control: Arc<Control>,
) -> Result<Answer> {
    let connection = &visit.connection;
    let (kind, key, arguments) = match tool {
        "insp_tools_list" => return list(connection, ItemKind::Tool).await,
        "insp_resources_list" => return list(connection, ItemKind::Resource).await,
        "insp_resources_templates" => return list(connection, ItemKind::Template).await,
        "insp_prompts_list" => return list(connection, ItemKind::Prompt).await,
        "insp_check" => {
            let profile =
                session.map_or_else(|| visit.server.profile.clone(), |session| session.profile.lock().clone());
            return control.unless_cancelled(Box::pin(check(visit, profile))).await;
        }
        "insp_cost" => return cost(connection).await,
        "insp_render_app" => return render_app(visit, request, control).await,
        "insp_tools_call" => (ItemKind::Tool, "tool_name", "tool_args"),
        "insp_prompts_get" => (ItemKind::Prompt, "prompt_name", "prompt_args"),
        "insp_resources_read" => (ItemKind::Resource, "uri", ""),
        _ => return Err(unknown(tool)),
    };
    let call = Call::new(kind, &request.required(key)?, request.object(arguments)?.json());
    let answer = call
        .make(connection, control.clone())
        .await
        .and_then(|reply| Ok(Answer { is_error: reply.is_tool_error(), ..Answer::of(reply.result()?) }));
    Ok(match answer {
        Ok(answer) if !answer.is_error => answer,
        Ok(answer) => answer.led_by("stderr", stderr_after(visit, control.seq()).await),
        Err(failure) => {
            Answer::failed(failure, session.map(|session| &*session.id), stderr_after(visit, control.seq()).await)
        }
    })
}

/// A capture that cannot be read must not hide the failure that stderr would have explained.
async fn stderr_after(visit: &Visit, seq: Option<u64>) -> Option<String> {
    stderr::written_after(&visit.connection, seq?).await.ok()?
}

fn unknown(tool: &str) -> Failure {
    Failure::not_found(format!("Unknown tool: {tool}"))
}

async fn list(connection: &Connection, kind: ItemKind) -> Result<Answer> {
    let items = JsonBuf::array(whole_list(connection, kind).await?.iter().map(|item| item.raw.json()));
    Ok(Answer::of(Object::new().with(kind.words().list_member, items.json()).build().json()))
}

async fn cost(connection: &Connection) -> Result<Answer> {
    let ToolCosts { tools, total } = tool_costs(connection).await?;
    let tools: Vec<_> = tools.iter().map(|(name, cost)| json!({ "name": name, "tokens": cost.tokens })).collect();
    Ok(Answer::of_value(json!({ "total": total, "tools": tools })))
}

/// A finding without its citations, which a model has no use for.
pub fn brief(found: &Found) -> Value {
    let mut fields = json!(found.finding);
    (fields["place"], fields["count"]) = (json!(found.place), json!(found.count));
    fields
}

async fn check(visit: &Visit, profile: Profile) -> Result<Answer> {
    let checked = visit.check_beside(profile).await?;
    let incomplete = checked.obstacle.map(|failure| failure.message);
    let findings: Vec<_> = checked.report.findings.iter().map(brief).collect();
    Ok(Answer::of_value(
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

async fn connect(session: &Session, control: &Control) -> Answer {
    match control.unless_cancelled(session.start()).await {
        Ok(()) => Answer::of(greeting(session).with_string("message", "Connected").build().json()),
        Err(failure) => failed_start(session, failure).await,
    }
}

async fn failed_start(session: &Session, failure: Failure) -> Answer {
    Answer::failed(failure, Some(&session.id), stderr_after(&session.visit, Some(session.started_after())).await)
}

async fn restart(session: &Session, request: &Request<'_>, control: &Control) -> Result<Answer> {
    let variables = request.pairs("env")?;
    if !variables.is_empty() && !session.visit.server.profile.has_command() {
        return Err(Failure::usage("env is for a command, and this server is a URL"));
    }
    session.profile.lock().env.extend(variables);
    let snapshot = || {
        let mut lists = session.whole_lists.lock();
        lists.take_whole_lists_of(&session.visit.connection.catalog());
        snapshot_of(&lists, None)
    };
    let before = snapshot();
    let failure_of = |kind| session.visit.connection.catalog().listing(kind).failure.clone();
    let started = control.unless_cancelled(session.start()).await;
    if control.is_cancelled() {
        session.visit.connection.disconnect().await;
    }
    if let Some(failure) = started.err().or_else(|| failure_of(ItemKind::Tool)) {
        return Ok(failed_start(session, failure).await);
    }
    let changes = JsonBuf::from(json!(diff(&before, &snapshot()).changes));
    let incomplete = ItemKind::ALL.iter().find_map(|&kind| failure_of(kind)).map(|failure| failure.message);
    Ok(Answer::of(greeting(session).with("changes", changes.json()).build().json()).led_by("incomplete", incomplete))
}

async fn read_events(session: &Session, request: &Request<'_>) -> Result<Answer> {
    let unknown_type = |error: serde_json::Error| Failure::usage(format!("types: {error}"));
    let selection = Selection {
        since: request.count("since")?,
        until: request.count("until")?,
        types: serde_json::from_value(json!(request.list("types")?)).map_err(unknown_type)?,
        limit: request.count("limit")?.unwrap_or(DEFAULT_EVENTS).min(MOST_EVENTS) as usize,
    };
    let asked_at = events::complete_this_millisecond(session).await;
    let read = || events::read(session, &selection, asked_at);
    Ok(Answer::of(tokio::task::block_in_place(read)?.json()))
}
