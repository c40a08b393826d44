//! `merak proxy`: stands between an agent and its model's API, and compresses tool results on their way there.

use clap::Args;
use merak_base::Result;
use merak_base::process::asked_to_quit;
use merak_compress::{Limits, RETRIEVE_TOOL, percent_saved};
use merak_proxy::{Event, Savings};
use merak_wire::text::counted;

use crate::exit::Exit;
use crate::output::{self, DIM, styled};
use crate::{Context, compress, session};

#[derive(Args)]
pub struct Proxy {
    /// The API's base URL, such as https://api.openai.com/v1 or https://api.anthropic.com
    #[arg(long, value_name = "URL")]
    upstream: String,
    /// The loopback port to listen on [default: a free one]
    #[arg(long)]
    port: Option<u16>,
    #[command(flatten)]
    limits: Limits,
}

impl Proxy {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let store = compress::store(context, self.limits);
        session::runtime()?.block_on(async {
            let proxy = merak_proxy::Proxy::bind(&self.upstream, self.port.unwrap_or(0), store, tell).await?;
            let url = proxy.url();
            output::json(&if context.json { serde_json::json!({ "url": url }).to_string() } else { url });
            output::remark(&styled(DIM, "Give your client this address as its base URL. Ctrl-C stops the proxy."));
            tokio::select! {
                () = proxy.serve() => {}
                () = asked_to_quit() => {}
            }
            Ok(Exit::Done)
        })
    }
}

fn tell(event: Event<'_>) {
    match event {
        Event::Warning(warning) => output::warning(warning),
        Event::Compressed { path, savings: Savings { results, before, after, may_drop_rows } } => {
            let (results, percent) = (counted(results, "tool result"), percent_saved(before, after));
            let why =
                if may_drop_rows { String::new() } else { format!(" (lossless: {RETRIEVE_TOOL} is not offered)") };
            output::remark(&styled(
                DIM,
                &format!("{path}: {results}, {before} → {after} tokens, {percent}% saved{why}"),
            ));
        }
    }
}
