//! `merak profile`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use merak_base::Result;
use merak_flags::Target;
use merak_profiles::hosts::Host;
use merak_profiles::{Profile, Profiles};

use crate::Context;
use crate::exit::Exit;
use crate::output::{self, ACCENT, DIM, PLAIN, styled};

#[derive(Subcommand)]
pub enum Action {
    /// Lists the saved servers, without their secrets
    List,
    /// Saves a server under a name
    Add(Box<Add>),
    /// Forgets a server, with its secrets, history, saved calls and evals. Linked files stay
    Remove { name: String },
    /// Saves the servers in other hosts' configs. It starts none of them, and changes no host's file
    Import(crate::import::Import),
    /// Prints a server as a snippet for a host's config, without its secrets
    Export(Export),
}

#[derive(Args)]
pub struct Export {
    name: String,
    /// The host whose config it is for
    #[arg(long, value_parser = host(Host::WITH_SNIPPETS))]
    host: Host,
    /// Has the host reach the server through `merak tap`
    #[arg(long)]
    tap: bool,
}

pub fn host(choices: &'static [Host]) -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(choices.iter().map(|host| host.as_str())).try_map(|name| name.parse())
}

#[derive(Args)]
pub struct Add {
    name: String,
    /// Treats this variable or header as a secret, whatever its name looks like; repeatable
    #[arg(long, value_name = "NAME")]
    secret: Vec<String>,
    /// Replaces a server of the same name
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    target: Target,
}

impl Action {
    pub fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::List => list(context)?,
            Self::Add(add) => add.run(context)?,
            Self::Import(import) => return import.run(context),
            Self::Export(export) => export.run(context)?,
            Self::Remove { name } => {
                merak_operations::servers::remove(&context.home, &name)?;
                output::remark(&styled(DIM, &format!("Removed {name}.")));
            }
        }
        Ok(Exit::Done)
    }
}

fn list(context: &Context) -> Result<()> {
    let mut profiles = Profiles::new(&context.home).list()?;
    profiles.values_mut().for_each(|profile| *profile = profile.clone().with_clear_secrets_masked());
    if context.json {
        output::json(&serde_json::json!({ "mcpServers": profiles }).to_string());
    } else if profiles.is_empty() {
        output::line("No servers are saved. Use `merak profile add NAME -- COMMAND` or `merak profile import`.");
    } else {
        let row = |(name, profile): (String, Profile)| {
            [(ACCENT, name), (DIM, profile.first_transport().to_string()), (PLAIN, profile.describe())]
        };
        output::table(["NAME", "TYPE", "TARGET"], profiles.into_iter().map(row));
    }
    Ok(())
}

impl Add {
    fn run(self, context: &Context) -> Result<()> {
        let (profiles, target) = (Profiles::new(&context.home), self.target.resolve(&context.home)?);
        let mut secret = self.secret;
        secret
            .extend(profiles.server_with_id(&target.id)?.iter().flat_map(|original| original.profile.marked_secret()));
        let keeping = profiles.add(&self.name, self.replace, target.profile.anchored_here(), &secret)?;
        keeping.and_then(|keeping| keeping.warning()).iter().for_each(|warning| output::warning(warning));
        output::remark(&styled(DIM, &format!("Saved {}.", self.name)));
        Ok(())
    }
}

impl Export {
    fn run(self, context: &Context) -> Result<()> {
        let profile = Profiles::new(&context.home).get(&self.name)?.profile;
        let snippet =
            merak_operations::copying::snippet(&context.home, (&self.name, &profile), self.host, self.tap, None)?;
        if context.json {
            output::json(&serde_json::json!(snippet).to_string());
            return Ok(());
        }
        output::json(&snippet.text);
        let place = format!("It belongs in {}.", snippet.places.join(" or a project's "));
        let run = snippet.run.map(|run| format!("Keep this running: {run}"));
        for note in [place].into_iter().chain(run).chain(snippet.notes) {
            output::remark(&styled(DIM, &note));
        }
        Ok(())
    }
}
