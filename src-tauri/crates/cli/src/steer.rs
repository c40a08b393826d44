//! `merak steer`.

use clap::Args;
use merak_base::Result;
use merak_operations::steering::{AgentSession, Steering};
use serde_json::json;

use crate::Context;
use crate::exit::Exit;
use crate::output::{self, ACCENT, DIM, PLAIN};

#[derive(Args)]
pub struct Steer {
    /// The session to steer [default: the last active one]
    #[arg(short, long, value_name = "ID")]
    session: Option<String>,
    /// Lists the agents' open sessions instead
    #[arg(short, long, conflicts_with_all = ["session", "message"])]
    list: bool,
    #[arg(required_unless_present = "list")]
    message: Vec<String>,
}

impl Steer {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let steering = Steering::new(&context.home);
        if self.list {
            list(&steering.sessions()?, context);
            return Ok(Exit::Done);
        }
        let message = self.message.join(" ");
        let id = steering.push(self.session.as_deref(), &message)?;
        if context.json {
            output::json(&json!({ "success": true, "session_id": id, "message": message }).to_string());
        } else {
            output::line(&format!("Queued for {id}. It arrives with that session's next reply."));
        }
        Ok(Exit::Done)
    }
}

fn list(sessions: &[AgentSession], context: &Context) {
    if context.json {
        output::json(&json!({ "count": sessions.len(), "sessions": sessions }).to_string());
    } else if sessions.is_empty() {
        output::line("No agent has an open session.");
    } else {
        let row = |session: &AgentSession| {
            let idle = (merak_capture::now() / 1000 - session.last_active) / 1000;
            [
                (ACCENT, session.session_id.clone()),
                (DIM, format!("{idle} s")),
                (DIM, session.queued.len().to_string()),
                (PLAIN, session.server.clone()),
            ]
        };
        output::table(["SESSION", "IDLE", "QUEUED", "SERVER"], sessions.iter().map(row));
    }
}
