//! `merak complete`: what a server suggests for an argument.

use clap::{Args, ValueEnum};
use merak_base::Result;
use merak_client::catalog::ItemKind;
use merak_flags::Target;
use merak_wire::json::Object;

use crate::call::pair;
use crate::exit::Exit;
use crate::output::{self, DIM, PLAIN, styled};
use crate::{Context, session};

#[derive(Args)]
pub struct Complete {
    #[arg(value_name = "WHAT")]
    kind: Kind,
    /// The prompt's name or the URI template
    name: String,
    /// The argument to complete, as typed so far
    #[arg(value_name = "KEY=START", value_parser = pair)]
    argument: (String, String),
    /// The arguments that are settled
    #[arg(value_name = "KEY=VALUE", value_parser = pair)]
    settled: Vec<(String, String)>,
    #[command(flatten)]
    target: Target,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Prompt,
    Template,
}

impl Complete {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let kind = match self.kind {
            Kind::Prompt => ItemKind::Prompt,
            Kind::Template => ItemKind::Template,
        };
        let pairs = self.settled.iter().chain([&self.argument]);
        let given = pairs.fold(Object::new(), |given, (key, text)| given.with_string(key, text)).build();
        let completion = session::visit(context, &self.target, async |visit, _| {
            visit.connection.complete(kind, &self.name, &self.argument.0, given.json()).await
        })?;
        if context.json {
            output::json(&serde_json::json!({ "completion": completion }).to_string());
            return Ok(Exit::Done);
        }
        for value in &completion.values {
            output::line(&styled(PLAIN, value));
        }
        if completion.has_more || completion.values.is_empty() {
            output::remark(&styled(DIM, if completion.has_more { "There are more." } else { "No suggestions." }));
        }
        Ok(Exit::Done)
    }
}
