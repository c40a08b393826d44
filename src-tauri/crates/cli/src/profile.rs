//! `merak profile`.

use std::path::Path;

use clap::{Args, Subcommand};
use merak_api::Target;
use merak_api::engine::Result;
use merak_api::engine::profile::Profile;

use crate::Context;
use crate::exit::Exit;
use crate::output::{self, ACCENT, DIM, PLAIN, styled};

#[derive(Subcommand)]
pub enum Action {
    /// Lists the saved servers, without their secrets
    List,
    /// Saves a server under a name
    Add(Box<Add>),
    /// Forgets a server and its secrets
    Remove { name: String },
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
            Self::Remove { name } => {
                context.home.profiles().remove(&name)?;
                output::remark(&styled(DIM, &format!("Removed {name}.")));
            }
        }
        Ok(Exit::Done)
    }
}

fn list(context: &Context) -> Result<()> {
    let profiles = context.home.profiles().list()?;
    if context.json {
        output::json(&serde_json::json!({ "mcpServers": profiles }).to_string());
    } else if profiles.is_empty() {
        output::line("No servers are saved. Add one with `merak profile add NAME -- COMMAND`.");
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
        let (_, mut profile) = self.target.resolve(&context.home)?;
        // "node server.js" has to keep working from other folders, and from the window.
        let is_local = |word: &String| Path::new(word).is_relative() && Path::new(word).exists();
        if profile.cwd.is_none() && self.target.command.iter().any(is_local) {
            profile.cwd = std::env::current_dir().ok().map(|folder| folder.display().to_string());
        }
        let previous = self.replace.then_some(self.name.as_str());
        let keeping = context.home.profiles().save(&self.name, previous, profile, &self.secret)?;
        keeping.and_then(|keeping| keeping.warning()).iter().for_each(|warning| output::warning(warning));
        output::remark(&styled(DIM, &format!("Saved {}.", self.name)));
        Ok(())
    }
}
