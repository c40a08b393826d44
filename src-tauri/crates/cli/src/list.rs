//! `merak list`.

use clap::{Args, ValueEnum};
use merak_base::Result;
use merak_client::catalog::{Item, ItemKind};
use merak_flags::Target;
use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};

use crate::exit::Exit;
use crate::output::{self, ACCENT, DIM, FAULT, PLAIN};
use crate::{Context, session};

#[derive(Args)]
pub struct List {
    #[arg(value_name = "WHAT")]
    kind: Kind,
    #[command(flatten)]
    target: Target,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Tools,
    Resources,
    Templates,
    Prompts,
    Skills,
}

impl List {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let kind = match self.kind {
            Kind::Tools => ItemKind::Tool,
            Kind::Resources => ItemKind::Resource,
            Kind::Templates => ItemKind::Template,
            Kind::Prompts => ItemKind::Prompt,
            Kind::Skills => return crate::skills::list(context, &self.target),
        };
        let listing = session::visit(context, &self.target, async |visit, _| visit.connection.list(kind).await)?;
        match (listing.items.as_slice(), &listing.failure) {
            ([], Some(_)) => {}
            (items, _) if context.json => {
                let items = JsonBuf::array(items.iter().map(|item| item.raw.json()));
                output::json(Object::new().with(kind.words().list_member, items.json()).build().json().text());
            }
            ([], None) => drop(output::line(&format!("The server has no {kind}s."))),
            (items, _) => print_table(kind, items),
        }
        // What came before the fault is printed, and the exit code says that it is not all.
        listing.failure.clone().map_or(Ok(Exit::Done), Err)
    }
}

fn print_table(kind: ItemKind, items: &[Item]) {
    let header = match kind {
        ItemKind::Tool | ItemKind::Prompt => ["NAME", "ARGUMENTS", "DESCRIPTION"],
        ItemKind::Resource | ItemKind::Template => ["URI", "TYPE", "DESCRIPTION"],
    };
    let row = |item: &Item| {
        let summary = &item.summary;
        let about = match (&summary.problem, &summary.description) {
            (Some(problem), _) => (FAULT, format!("invalid: {problem}")),
            (None, description) => (PLAIN, description.clone().or(summary.title.clone()).unwrap_or_default()),
        };
        let middle = if header[1] == "TYPE" { summary.mime_type.clone().unwrap_or_default() } else { arguments(item) };
        [(ACCENT, summary.key.clone()), (DIM, middle), about]
    };
    output::table(header, items.iter().map(row));
}

/// "path, head?, tail?"
fn arguments(item: &Item) -> String {
    let Some(schema) = item.input_schema() else { return String::new() };
    let members = schema.json().members();
    let required: Vec<_> = members.items("required").into_iter().filter_map(Json::string).collect();
    let names = members.get("properties").map(Json::members).unwrap_or_default().0.into_iter();
    names.map(|(name, _)| if required.contains(&name) { name } else { name + "?" }).collect::<Vec<_>>().join(", ")
}
