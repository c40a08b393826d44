//! Asking one model. Dropping a future of this module stops its request.

use std::time::Duration;

use merak_base::{Failure, FailureCode, Result};
use merak_capture::Recorder;
use merak_profiles::{NO_PROXY, Profile};
use merak_wire::text::{counted, excerpt};
use merak_wire::{Json, RowStatus, Side, sse};
use reqwest::{Method, Request};

use crate::api::{self, Delta, Unfinished};
use crate::exchange::{Body, Exchange};
use crate::prompt::Original;
use crate::refusal::{Refusal, error_in};
use crate::{Answer, Api, Model, ModelFailure, Prompt, ToolDefinition};

pub const MOST_RETRIES: u32 = 3;
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(500);
/// Where a provider asks for more patience than this, the user decides.
const LONGEST_RETRY_DELAY: Duration = Duration::from_secs(60);
const ANTHROPIC_VERSION: &str = "2026-10-21";

pub struct ModelClient {
    pub model: Model,
    key: Option<String>,
    http: reqwest::Client,
}

/// What happens on the way to an answer.
#[derive(Debug)]
pub enum Event<'a> {
    /// A request is on its way, as the row `seq` of the capture. What earlier ones had said is void.
    Sent {
        seq: u64,
        changes: &'a [String],
    },
    Text(&'a str),
    Reasoning(&'a str),
    /// `retry` counts from 1 to [`MOST_RETRIES`].
    Retrying {
        failure: &'a Failure,
        retry: u32,
        delay: Duration,
    },
}

/// A key as it was pasted, without the white space around it.
pub(crate) fn checked_key(key: &str) -> Result<&str> {
    let key = key.trim_start_matches('\u{feff}').trim();
    if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(
            Failure::usage("The key is empty, or holds a space or a character that no key has").fix("Copy it again.")
        );
    }
    Ok(key)
}

impl ModelClient {
    /// Nothing is contacted yet.
    pub fn new(model: Model, key: Option<&str>) -> Result<Self> {
        model.parsed_base_url()?;
        let mut profile = Profile::default();
        // A conversation with a model on this machine must not leave it by way of a proxy.
        profile.network.proxy = model.is_local().then(|| NO_PROXY.into());
        let key = key.map(checked_key).transpose()?.map(Into::into);
        Ok(Self { model, key, http: merak_client::http_client(&profile)? })
    }

    /// One answer to `prompt`. A rate limit or an overloaded provider is tried again, each time as a row of its own.
    pub async fn ask(
        &self,
        prompt: &Prompt,
        recorder: &Recorder,
        mut listen: impl FnMut(Event<'_>) + Send,
    ) -> std::result::Result<Answer, ModelFailure> {
        self.model.validate()?;
        let api::Request { body, changes, prefix_digest } = api::request(&self.model, prompt)?;
        let mut retry = 0;
        loop {
            let request = self.request(Method::POST, self.model.api.route(), Some(body.json()), recorder)?;
            let mut exchange = Exchange::begin(recorder, self.model.host(), &request);
            listen(Event::Sent { seq: exchange.seq, changes: &changes });
            let mut refused = match self.answer(&exchange, request, &prompt.tools, &mut listen).await {
                Ok((answer, json)) => {
                    exchange.end(RowStatus::Ok, answer.summary());
                    let original = Original { source: self.model.source(), prefix_digest, json };
                    // No request is empty. Some providers give zeros where they do not count.
                    let usage = answer.usage.filter(|usage| usage.input > 0);
                    return Ok(Answer { original: Some(original), usage, ..answer });
                }
                Err(refused) => refused,
            };
            exchange.end(RowStatus::Error, refused.failure.message.clone());
            retry += 1;
            match refused.retry_after {
                Some(asked) if asked > LONGEST_RETRY_DELAY => {
                    refused.failure.fix =
                        Some(format!("It asks for a pause of {} seconds. Try again then.", asked.as_secs()));
                }
                Some(asked) if retry <= MOST_RETRIES => {
                    let delay = if asked.is_zero() { FIRST_RETRY_DELAY * 2_u32.pow(retry - 1) } else { asked };
                    listen(Event::Retrying { failure: &refused.failure, retry, delay });
                    tokio::time::sleep(delay).await;
                    continue;
                }
                _ => {}
            }
            return Err(refused);
        }
    }

    /// The ids of the models that the endpoint offers.
    pub async fn list_models(&self, recorder: &Recorder) -> Result<Vec<String>> {
        let mut request = self.request(Method::GET, "/models", None, recorder)?;
        if self.model.api == Api::Messages {
            request.url_mut().query_pairs_mut().append_pair("limit", "1000");
        }
        let mut exchange = Exchange::begin(recorder, self.model.host(), &request);
        let listed = async {
            let mut body = self.accepted(&exchange, request, &[]).await.map_err(|refused| refused.failure)?;
            let text = exchange.read_to_end(&mut body).await?;
            let list =
                Json::parse(&text).ok().and_then(|json| json.get("data")).ok_or_else(|| self.not_this_api(&text))?;
            Result::Ok(list.items().into_iter().filter_map(|model| model.get("id")?.string()).collect::<Vec<_>>())
        };
        let listed = listed.await;
        match &listed {
            Ok(ids) => exchange.end(RowStatus::Ok, format!("lists {}", counted(ids.len(), "model"))),
            Err(failure) => exchange.end(RowStatus::Error, failure.message.clone()),
        }
        listed
    }

    fn request(&self, method: Method, route: &str, body: Option<Json<'_>>, recorder: &Recorder) -> Result<Request> {
        let mut request = self.http.request(method, self.model.url_of(route)?);
        request = request.header("user-agent", concat!("merak/", env!("CARGO_PKG_VERSION")));
        if self.model.api == Api::Messages {
            request = request.header("anthropic-version", ANTHROPIC_VERSION);
        }
        if let Some(key) = &self.key {
            // Providers repeat a key that they refuse.
            recorder.masker().learn([("model_key".into(), key.clone())]);
            request = if self.model.api == Api::Messages {
                request.header("x-api-key", key)
            } else {
                request.bearer_auth(key)
            };
        }
        if let Some(body) = body {
            request = request.header("content-type", "application/json").body(body.text().to_owned());
        }
        request.build().map_err(Failure::internal)
    }

    /// Sends a request, and gives the body of its response unless that is a refusal.
    async fn accepted<'a>(
        &self,
        exchange: &Exchange<'a>,
        request: Request,
        tools: &[ToolDefinition],
    ) -> std::result::Result<Body<'a>, ModelFailure> {
        let (status, headers, mut body) = exchange.send(&self.http, request).await?;
        if (200..300).contains(&status) {
            return Ok(body);
        }
        let text = exchange.read_to_end(&mut body).await.unwrap_or_default();
        Err(self.explain(Some(status), &headers, &text, tools))
    }

    async fn answer(
        &self,
        exchange: &Exchange<'_>,
        request: Request,
        tools: &[ToolDefinition],
        listen: &mut (impl FnMut(Event<'_>) + Send),
    ) -> std::result::Result<(Answer, String), ModelFailure> {
        let mut body = self.accepted(exchange, request, tools).await?;
        let (mut reader, mut saw_done_mark, mut whole) = (self.model.api.reader(), false, String::new());
        while !saw_done_mark && let Some(pieces) = exchange.read(&mut body).await? {
            for piece in pieces {
                // llama.cpp reports a failure in a field of its own.
                if let Some(error) = piece.strip_prefix(b"error:") {
                    return Err(self.explain(None, &Default::default(), String::from_utf8_lossy(error).trim(), tools));
                }
                // The blank line lets the last event count even where the endpoint has left that out.
                let event_data = || sse::Event::parse(&[&piece[..], b"\n\n"].concat()).data;
                let data = if body.is_event_stream { event_data() } else { String::from_utf8_lossy(&piece).into() };
                saw_done_mark |= data.trim() == "[DONE]";
                if saw_done_mark || data.trim().is_empty() {
                    continue;
                }
                let json = match Json::parse(&data) {
                    Ok(json) if error_in(json).is_some() => {
                        return Err(self.explain(None, &Default::default(), &data, tools));
                    }
                    Ok(json) => json,
                    Err(_) if body.is_event_stream => {
                        return Err(exchange.cut_off("an event is not whole JSON").into());
                    }
                    Err(_) => return Err(self.not_this_api(&data).into()),
                };
                for delta in if body.is_event_stream { reader.take_event(json) } else { reader.take_whole(json) } {
                    match &delta {
                        Delta::Text(text) => listen(Event::Text(text)),
                        Delta::Reasoning(text) => listen(Event::Reasoning(text)),
                    }
                }
                whole = data;
            }
        }
        match reader.finish(saw_done_mark) {
            Ok((answer, original)) => Ok((answer, original.json().text().into())),
            Err(Unfinished::GivenUp(reason)) => {
                let reason = excerpt(self.without_key(&reason).as_bytes(), 100);
                Err(exchange.cut_off(&format!("the provider ended it for the reason {reason:?}")).into())
            }
            Err(Unfinished::CutOff) if body.is_event_stream => {
                Err(exchange.cut_off("the stream ended before the answer did").into())
            }
            Err(Unfinished::CutOff) => Err(self.not_this_api(&whole).into()),
        }
    }

    fn explain(
        &self,
        status: Option<u16>,
        headers: &reqwest::header::HeaderMap,
        body: &str,
        tools: &[ToolDefinition],
    ) -> ModelFailure {
        let (host, body) = (self.model.host(), self.without_key(body));
        Refusal { host: &host, status, headers, body: &body, had_key: self.key.is_some() }.explain(tools)
    }

    fn not_this_api(&self, body: &str) -> Failure {
        let message = format!("{} did not answer in the format of the {} API", self.model.host(), self.model.api);
        Failure::new(FailureCode::Protocol, message)
            .side(Side::Setup)
            .detail([excerpt(self.without_key(body).as_bytes(), 300)])
            .fix("Check the model's API, and its address, which usually ends in /v1.")
    }

    fn without_key(&self, text: &str) -> String {
        let masker = merak_wire::mask::Masker::default();
        masker.learn(self.key.clone().map(|key| ("model_key".into(), key)));
        masker.mask_text(text)
    }
}
