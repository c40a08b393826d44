//! Which model to ask, where, and through which API.

use merak_base::json_input::parse_object;
use merak_base::{Failure, Result, parse_url};
use merak_wire::Json;
use merak_wire::mask::Masker;
use merak_wire::secrets::is_secret_name;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use url::{Host, Position, Url};

merak_wire::named_enum! {
    Api {
        /// OpenAI's Chat Completions, which local servers, Gemini and gateways speak too.
        Chat = "chat",
        /// OpenAI's Responses.
        Responses = "responses",
        /// Anthropic's Messages.
        Messages = "messages",
    }
}

impl Api {
    pub(crate) fn route(self) -> &'static str {
        match self {
            Self::Chat => "/chat/completions",
            Self::Responses => "/responses",
            Self::Messages => "/messages",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Model {
    /// What the endpoint calls it.
    pub id: String,
    /// It ends as the API's SDKs expect, as in `…/v1`.
    pub base_url: String,
    pub api: Api,
    /// It cannot see images, and is told of them in words.
    #[serde(default)]
    pub text_only: bool,
    /// A JSON object whose members join every request, such as `{"temperature":0}`.
    #[serde(default)]
    pub request_fields: Option<String>,
}

/// Of the fields with a secret's name, these are none: a tokenizer's own tokens, a cache's key, and the placeholders
/// that local servers ask for.
fn is_key(name: &str, value: &str) -> bool {
    let is_among = |words: &str, part: &str| words.split(' ').any(|word| part.eq_ignore_ascii_case(word));
    let is_placeholder = value.split(['_', '-']).any(|part| is_among("dummy needed ollama required", part))
        || value.split(['_', '-']).all(|part| is_among("api empty key lm none sk studio token", part));
    !is_placeholder && !name.split(['_', '-']).any(|part| is_among("bos cache eos pad stop unk", part))
}

impl Model {
    pub fn validate(&self) -> Result<()> {
        if self.id.trim().is_empty() {
            return Err(Failure::usage("The model's id is missing").fix("Give it as the endpoint lists it."));
        }
        let refuse_key = |name: &str, value: &str| {
            let refusal = format!("The request field {name} holds a key, which would be stored in the clear");
            let fix = "Leave it out of the request fields, and give it as the model's key.";
            if is_key(name, value) { Err(Failure::usage(refusal).fix(fix)) } else { Ok(name.to_owned()) }
        };
        Masker::default().hide(self.parsed_request_fields()?.text(), refuse_key)?;
        self.parsed_base_url().map(drop)
    }

    pub(crate) fn parsed_request_fields(&self) -> Result<Json<'_>> {
        parse_object(self.request_fields.as_deref().unwrap_or("{}"), "The request fields")
    }

    pub(crate) fn parsed_base_url(&self) -> Result<Url> {
        let url = parse_url(self.base_url.trim())?;
        if url.password().is_some()
            || !url.username().is_empty()
            || url.query_pairs().any(|(name, _)| name == "key" || is_secret_name(&name))
        {
            return Err(Failure::usage("The model's address holds a password or key")
                .fix("Leave it out of the address, and give it as the model's key."));
        }
        Ok(url)
    }

    /// The address of one of the API's routes. A base URL that already ends in the API's main route is taken too.
    pub(crate) fn url_of(&self, route: &str) -> Result<Url> {
        let mut url = self.parsed_base_url()?;
        let base = url.path().trim_end_matches('/');
        let base = base.strip_suffix(self.api.route()).unwrap_or(base);
        // Anthropic's SDKs take the address without its version.
        let base = if self.api == Api::Messages && !base.ends_with("/v1") { format!("{base}/v1") } else { base.into() };
        url.set_path(&(base + route));
        Ok(url)
    }

    /// The host that receives the conversation, with its port unless that is the usual one.
    pub fn host(&self) -> String {
        self.parsed_base_url().map(|url| url[Position::BeforeHost..Position::AfterPort].into()).unwrap_or_default()
    }

    /// Whether the endpoint is on this machine.
    pub fn is_local(&self) -> bool {
        self.parsed_base_url().is_ok_and(|url| match url.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        })
    }

    /// Whether a key for one may be sent to the other.
    pub fn has_origin_of(&self, base_url: &str) -> bool {
        let origin = |text: &str| parse_url(text.trim()).ok().map(|url| url.origin());
        origin(&self.base_url).is_some_and(|own| Some(own) == origin(base_url))
    }

    /// Stands in each of its answers, and tells it from any model that could not read them.
    pub(crate) fn source(&self) -> String {
        format!("{} {} {}", self.api, self.host(), self.id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(base_url: &str, api: Api) -> Model {
        Model { id: "m".into(), base_url: base_url.into(), api, text_only: false, request_fields: None }
    }

    #[test]
    fn an_address_is_taken_as_people_paste_it() {
        for (base_url, api, wanted) in [
            ("http://h/v1", Api::Chat, "http://h/v1/chat/completions"),
            (" http://h/v1/ ", Api::Chat, "http://h/v1/chat/completions"),
            ("http://h/v1/chat/completions", Api::Chat, "http://h/v1/chat/completions"),
            ("http://h/openai?api-version=1", Api::Responses, "http://h/openai/responses?api-version=1"),
            ("http://h", Api::Messages, "http://h/v1/messages"),
            ("http://h/v1", Api::Messages, "http://h/v1/messages"),
        ] {
            assert_eq!(at(base_url, api).url_of(api.route()).unwrap().as_str(), wanted);
        }
    }

    #[test]
    fn a_key_in_the_address_is_refused_and_not_repeated() {
        for base_url in ["http://me:hunter2@h/v1", "http://h/v1?key=hunter2", "http://h/v1?api_key=hunter2"] {
            assert!(!at(base_url, Api::Chat).validate().unwrap_err().message.contains("hunter2"));
        }
    }
}
