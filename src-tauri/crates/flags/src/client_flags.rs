//! The options of a command line that say what sort of client Merak is.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use merak_base::{Failure, Result};
use merak_client::Answer;
use merak_client::catalog::arguments;
use merak_profiles::{Capability, ClientOptions, Root};

#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Client")]
pub struct ClientFlags {
    /// Answers the next elicitation: accept, decline, cancel, or a form's values as JSON; repeatable
    #[arg(long, value_name = "ANSWER", value_parser = answer)]
    pub answer: Vec<Answer>,
    /// Answers every sampling request with this text, or with this whole result as JSON
    #[arg(long, value_name = "TEXT")]
    sampling_answer: Option<String>,
    /// A folder or file:// URI to offer as a root; repeatable
    #[arg(long, value_name = "DIR")]
    root: Vec<String>,
    /// Capabilities to leave undeclared
    #[arg(long, value_name = "CAPABILITY,…", value_delimiter = ',', value_parser = capability())]
    without: Vec<Capability>,
    /// An object to add to the _meta of every request
    #[arg(long, value_name = "JSON")]
    meta: Option<String>,
}

impl ClientFlags {
    pub(crate) fn apply(&self, options: &mut ClientOptions) -> Result<()> {
        if !self.root.is_empty() {
            options.roots = self.root.iter().map(|place| root(place)).collect::<Result<_>>()?;
        }
        options.without.retain(|capability| !self.without.contains(capability));
        options.without.extend(&self.without);
        options.sampling_answer = self.sampling_answer.clone().or(options.sampling_answer.take());
        options.request_meta = self.meta.clone().or(options.request_meta.take());
        Ok(())
    }
}

fn root(place: &str) -> Result<Root> {
    if place.contains("://") {
        return Ok(Root::Place(place.into()));
    }
    let path = std::path::absolute(place).map_err(|error| Failure::storage(place.as_ref(), error))?;
    Ok(Root::Place(path.display().to_string()))
}

fn capability() -> impl TypedValueParser<Value = Capability> {
    PossibleValuesParser::new(Capability::ALL.iter().map(|capability| capability.as_str())).try_map(|name| name.parse())
}

fn answer(text: &str) -> Result<Answer> {
    match text {
        "accept" => Ok(Answer::accept()),
        "decline" => Ok(Answer::Decline),
        "cancel" => Ok(Answer::Cancel),
        _ if text.trim_start().starts_with('{') => {
            Ok(Answer::Accept(arguments::parse_object(text, "The values")?.to_buf()))
        }
        _ => Err(Failure::usage("write accept, decline, cancel or a JSON object")),
    }
}
