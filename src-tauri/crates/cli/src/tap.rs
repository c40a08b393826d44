//! `merak tap`: stands in for a server in a host's config, and records what passes.

use clap::Args;
use merak_api::Target;
use merak_api::engine::process::asked_to_quit;
use merak_api::engine::tap::{self, HttpTap};
use merak_api::engine::{Failure, Result};

use crate::exit::Exit;
use crate::output::{self, DIM, styled};
use crate::{Context, session};

#[derive(Args)]
pub struct Tap {
    /// The name to show in the window
    #[arg(long)]
    name: Option<String>,
    /// The loopback port on which a URL's tap listens [default: a free one]
    #[arg(long)]
    port: Option<u16>,
    #[command(flatten)]
    target: Target,
}

impl Tap {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let (profile, scribe) = merak_api::start_tap(&context.home, &self.target, self.name)?;
        let outcome = session::runtime()?.block_on(async {
            match (&profile.url, self.port) {
                (None, Some(_)) => Err(Failure::usage("--port is for a URL, and this server is a command")),
                (None, None) => tap::relay_stdio(&profile, &scribe).await.map(Some),
                (Some(_), port) => listen(HttpTap::bind(&profile, port.unwrap_or(0), &scribe).await?, context).await,
            }
        });
        // Told only now, because until the server has ended stderr is the server's.
        if let Some(failure) = scribe.finish() {
            output::warning(&format!("The conversation was not recorded whole. {failure}"));
        }
        let _ = context.home.prune_captures();
        match outcome? {
            Some(status) => tap::end_like(status),
            None => Ok(Exit::Done),
        }
    }
}

async fn listen<Status>(tap: HttpTap, context: &Context) -> Result<Option<Status>> {
    let url = tap.url();
    output::json(&if context.json { serde_json::json!({ "url": url }).to_string() } else { url });
    output::remark(&styled(DIM, "Give your host this address in place of the server's. Ctrl-C stops the tap."));
    tokio::select! {
        () = tap.serve() => {}
        () = asked_to_quit() => {}
    }
    Ok(None)
}
