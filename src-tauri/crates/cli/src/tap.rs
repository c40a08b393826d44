//! `merak tap`: stands in for a server in a host's config, and records what passes.

use clap::Args;
use merak_base::process::asked_to_quit;
use merak_base::{Failure, Result};
use merak_client::tap::{self, HttpTap};
use merak_flags::Target;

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
        let mut server = self.target.resolve(&context.home)?;
        server.name = self.name.unwrap_or(server.name);
        let (profile, recorder) = merak_operations::start_tap(&context.home, server, self.target.capture)?;
        let outcome = session::runtime()?.block_on(async {
            match (&profile.url, self.port) {
                (None, Some(_)) => Err(Failure::usage("--port is for a URL, and this server is a command")),
                (None, None) => tap::relay_stdio(&profile, &recorder).await.map(Some),
                (Some(_), port) => {
                    if profile.has_command() {
                        output::warning("A tap uses only the URL, so start the server's command yourself.");
                    }
                    listen(HttpTap::bind(&profile, port.unwrap_or(0), &recorder).await?, context).await
                }
            }
        });
        // Told only now, because until the server has ended stderr is the server's.
        warn_of(recorder.finish());
        let _ = context.home.prune_captures();
        match outcome? {
            Some(status) => tap::end_like(status),
            None => Ok(Exit::Done),
        }
    }
}

/// The host may have stopped reading stderr, and the tap must end all the same.
fn warn_of(shortfalls: Vec<String>) {
    if shortfalls.is_empty() {
        return;
    }
    let (done, is_done) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        output::warning(&format!("The conversation was not recorded whole. {}", shortfalls.join(". ")));
        done.send(())
    });
    let _ = is_done.recv_timeout(std::time::Duration::from_secs(5));
}

async fn listen<Status>(tap: HttpTap, context: &Context) -> Result<Option<Status>> {
    let url = tap.url();
    output::json(&if context.json { serde_json::json!({ "url": url }).to_string() } else { url });
    if output::check_written().is_err() {
        return Ok(None);
    }
    output::remark(&styled(DIM, "Give your host this address in place of the server's. Ctrl-C stops the tap."));
    tokio::select! {
        () = tap.serve() => {}
        () = asked_to_quit() => {}
    }
    Ok(None)
}
