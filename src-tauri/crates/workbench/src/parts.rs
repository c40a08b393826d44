//! The parts of the workbench, each built from those before it.

use std::sync::{Arc, OnceLock};

use merak_operations::apps::AppHost;

use crate::apps::Apps;
use crate::calls::Calls;
use crate::captures::Captures;
use crate::changes::Topic;
use crate::chats::Chats;
use crate::documents::Documents;
use crate::evals::Evals;
use crate::findings::{Checks, Findings, ListChanges};
use crate::following::Follower;
use crate::head_start::HeadStart;
use crate::launch::Launch;
use crate::models::Models;
use crate::pressure::Pressure;
use crate::protocol::Protocol;
use crate::restart_on_save::RestartOnSave;
use crate::rows::Rows;
use crate::saved::SavedCalls;
use crate::servers::{Connections, Servers};
use crate::shared::Shared;
use crate::sign_in::SignIns;
use crate::sky::{Definitions, Embeddings, Requests, SkyCharts, Traffic};
use crate::timelines::Timelines;
use crate::view_state::ViewState;

pub struct Parts {
    pub shared: Shared,
    pub timelines: Arc<Timelines>,
    pub connections: Arc<Connections>,
    pub servers: Arc<Servers>,
    pub app_host: Arc<AppHost>,
    pub apps: Arc<Apps>,
    pub calls: Arc<Calls>,
    pub documents: Arc<Documents>,
    pub definitions: Arc<Definitions>,
    pub embeddings: Arc<Embeddings>,
    pub requests: Requests,
    pub models: Arc<Models>,
    pub chats: Arc<Chats>,
    pub captures: Arc<Captures>,
    pub checks: Arc<Checks>,
    pub evals: Arc<Evals>,
    pub findings: Findings,
    pub follower: Arc<Follower>,
    pub list_changes: Arc<ListChanges>,
    pub pressure: Arc<Pressure>,
    pub protocol: Protocol,
    pub restart_on_save: Arc<RestartOnSave>,
    pub rows: Rows,
    pub saved_calls: Arc<SavedCalls>,
    pub sign_ins: SignIns,
    pub sky: SkyCharts,
    pub traffic: Traffic,
    pub launch: OnceLock<Launch>,
    pub view_state: ViewState,
}

impl Parts {
    pub fn new(shared: Shared) -> Self {
        let timelines = Timelines::new(&shared);
        let connections = Connections::new(&shared, &timelines);
        let servers = Servers::new(&shared, &timelines, &connections);
        let changes = shared.changes.clone();
        let app_host = AppHost::new(move || changes.mark(Topic::Apps));
        let apps = Apps::new(&shared, &connections, &app_host);
        let calls = Calls::new(&shared, &connections, &servers, &apps);
        let documents = Documents::new(&shared.home, &calls);
        let definitions = Definitions::new(&shared.runtime, &connections, &servers);
        let embeddings = Embeddings::new(&shared, &definitions);
        let checks = Checks::new(&shared, &timelines, &connections, &servers);
        let models = Models::new(&shared, &timelines, &connections);
        let chats = Chats::new(&shared, &connections, &servers, &models, &app_host);
        Self {
            evals: Evals::new(&shared, &connections, &models, &chats),
            captures: Captures::new(&shared, &timelines),
            findings: Findings::new(
                &shared,
                &timelines,
                &servers,
                &checks,
                &embeddings.embedder,
                HeadStart::new(&connections),
            ),
            follower: Follower::start(&shared, &timelines, &servers),
            list_changes: ListChanges::new(&shared, &connections),
            pressure: Pressure::new(&shared, &timelines, &connections, &servers),
            protocol: Protocol::new(&shared, &connections, &servers),
            restart_on_save: RestartOnSave::new(&shared, &connections, &servers, &calls),
            rows: Rows::new(&shared, &timelines, &servers),
            saved_calls: SavedCalls::new(&shared, &connections, &servers, &calls),
            sign_ins: SignIns::new(&shared, &connections, &servers),
            sky: SkyCharts::new(&shared, &servers, &definitions, &embeddings),
            requests: Requests::new(&definitions, &embeddings),
            traffic: Traffic::new(&timelines, &servers),
            launch: OnceLock::new(),
            view_state: ViewState::default(),
            shared,
            timelines,
            connections,
            servers,
            app_host,
            apps,
            calls,
            checks,
            documents,
            definitions,
            embeddings,
            models,
            chats,
        }
    }
}
