//! `merak model`, and the options by which a command names its model.

use std::io::IsTerminal;
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use merak_base::{Failure, Home, Result};
use merak_capture::Source;
use merak_model::{Api, KeyChange, Model, ModelClient, PRESETS, Preset, SavedModel, SavedModels};
use merak_operations::chat::{open_model_capture, try_model};
use merak_wire::text::excerpt;

use crate::Context;
use crate::exit::Exit;
use crate::output::{self, ACCENT, DIM, PLAIN, styled};

const KEY_VARIABLE: &str = "MERAK_MODEL_API_KEY";

#[derive(Subcommand)]
pub enum Action {
    /// Lists the saved models, without their keys
    List,
    /// Saves a model under a name. Nothing is contacted
    Add(Add),
    /// Forgets a model and its key
    Remove { name: String },
    /// Asks a model for one word, to see that it answers
    Test(ModelFlags),
}

#[derive(Clone, Args)]
#[command(next_help_heading = "Model (a saved one, or an id with --base-url or --preset)")]
pub struct ModelFlags {
    /// The name of a saved model, or the id of a model at the endpoint
    #[arg(long, value_name = "NAME|ID")]
    model: String,
    /// The endpoint, which usually ends in /v1
    #[arg(long, value_name = "URL", group = "endpoint")]
    base_url: Option<String>,
    /// A known endpoint
    #[arg(long, value_parser = preset(), group = "endpoint")]
    preset: Option<Preset>,
    /// The API that the endpoint speaks [default: chat]
    #[arg(long, value_name = "chat|responses|messages", requires = "endpoint")]
    api: Option<Api>,
    /// The variable that holds the key [default: MERAK_MODEL_API_KEY, or the provider's own]
    #[arg(long, value_name = "VARIABLE", requires = "endpoint")]
    key_env: Option<String>,
    /// Sends the model no images
    #[arg(long, requires = "endpoint")]
    text_only: bool,
    /// A JSON object that joins every request, such as {"temperature":0}
    #[arg(long, value_name = "JSON", requires = "endpoint")]
    request_fields: Option<String>,
}

#[derive(Args)]
pub struct Add {
    name: String,
    /// Reads the key from stdin, or asks for it on a terminal
    #[arg(long, conflicts_with = "key_env")]
    key_stdin: bool,
    /// Replaces a model of the same name
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    model: ModelFlags,
}

fn preset() -> impl TypedValueParser<Value = Preset> {
    PossibleValuesParser::new(PRESETS.iter().map(|preset| preset.name))
        .try_map(|name| PRESETS.iter().find(|preset| preset.name == name).copied().ok_or("no such preset"))
}

impl ModelFlags {
    /// Nothing is contacted yet.
    pub fn client(&self, home: &Home) -> Result<ModelClient> {
        let Some(model) = self.unsaved() else { return SavedModels::new(home).client(&self.model) };
        model.validate()?;
        let key = self.key_from_environment(&model)?;
        ModelClient::new(model, key.as_deref())
    }

    /// Another saved model, or another id at the same endpoint.
    pub fn with_model(&self, model: &str) -> Self {
        Self { model: model.into(), ..self.clone() }
    }

    pub fn name(&self) -> String {
        self.model.clone()
    }

    fn unsaved(&self) -> Option<Model> {
        Some(Model {
            id: self.model.clone(),
            base_url: self.base_url.clone().or(self.preset.map(|preset| preset.base_url.into()))?,
            api: self.api.or(self.preset.map(|preset| preset.api)).unwrap_or(Api::Chat),
            text_only: self.text_only,
            request_fields: self.request_fields.clone(),
        })
    }

    /// A provider's own variable is read only for that provider's host.
    fn key_from_environment(&self, model: &Model) -> Result<Option<String>> {
        let read = |variable: &str| std::env::var(variable).ok().filter(|key| !key.trim().is_empty());
        if let Some(variable) = &self.key_env {
            // It is not quoted, in case the key itself was given.
            let unset =
                || Failure::usage("The variable that --key-env names is not set").fix("Give its name, not the key.");
            return read(variable).map(Some).ok_or_else(unset);
        }
        let provider = PRESETS.iter().find(|preset| model.has_origin_of(preset.base_url));
        Ok(read(KEY_VARIABLE).or_else(|| read(provider?.key_variable?)))
    }
}

impl Action {
    pub fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::List => list(context)?,
            Self::Add(add) => add.run(context)?,
            Self::Remove { name } => {
                SavedModels::new(&context.home).remove(&name)?;
                output::remark(&styled(DIM, &format!("Removed {name}.")));
            }
            Self::Test(model) => test(context, &model.client(&context.home)?)?,
        }
        Ok(Exit::Done)
    }
}

fn list(context: &Context) -> Result<()> {
    let models = SavedModels::new(&context.home).list()?;
    if context.json {
        output::json(&serde_json::json!({ "models": models }).to_string());
    } else if models.is_empty() {
        output::line("No models are saved. Use `merak model add NAME --model ID --base-url URL`.");
    } else {
        let row = |SavedModel { name, model, has_key, .. }| {
            let key = if has_key { "saved" } else { "none" };
            [
                (ACCENT, name),
                (PLAIN, model.id),
                (DIM, model.api.to_string()),
                (DIM, key.into()),
                (PLAIN, model.base_url),
            ]
        };
        output::table(["NAME", "MODEL", "API", "KEY", "ADDRESS"], models.into_iter().map(row));
    }
    Ok(())
}

impl Add {
    fn run(self, context: &Context) -> Result<()> {
        let model = self
            .model
            .unsaved()
            .ok_or_else(|| Failure::usage("No endpoint is named").fix("Add --base-url or --preset."))?;
        model.validate()?;
        let key = if self.key_stdin { Some(read_key()?) } else { self.model.key_from_environment(&model)? };
        let said = format!("Saved {}{}.", self.name, if key.is_some() { " with its key" } else { "" });
        let (replaced, key) = (self.replace.then_some(&*self.name), key.map_or(KeyChange::Keep, KeyChange::Set));
        let keeping = SavedModels::new(&context.home).save(&self.name, replaced, model, key)?;
        keeping.and_then(|keeping| keeping.warning()).iter().for_each(|warning| output::warning(warning));
        output::remark(&styled(DIM, &said));
        Ok(())
    }
}

fn read_key() -> Result<String> {
    let stdin = std::io::stdin();
    let read = if stdin.is_terminal() { rpassword::prompt_password("Key: ") } else { std::io::read_to_string(stdin) };
    read.map_err(|error| Failure::usage(format!("The key cannot be read: {error}")))
}

fn test(context: &Context, model: &ModelClient) -> Result<()> {
    let capture = open_model_capture(&context.home, Source::Cli, merak_capture::now(), Arc::new(|_| {}))?;
    let answer = crate::session::runtime()?.block_on(try_model(model, capture.recorder()))?;
    if context.json {
        output::json(&serde_json::json!({ "text": answer.text, "usage": answer.usage }).to_string());
    } else {
        let said = format!(
            "{} at {} answers: {}",
            model.model.id,
            model.model.host(),
            excerpt(answer.text.trim().as_bytes(), 200)
        );
        output::line(&styled(PLAIN, &said));
    }
    Ok(())
}
