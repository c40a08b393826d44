//! Frames typed by hand or sent again from a capture. They go out as they are, valid or not.

use std::sync::Arc;
use std::time::Duration;

use merak_base::json_input::check_size;
use merak_base::{FailureCode, Result};
use merak_profiles::TransportKind;
use merak_wire::frame::{self, Body, Id};
use merak_wire::json::Object;
use merak_wire::{Json, mcp_headers};

use super::Session;
use super::time_limits::within;
use crate::exchange::{Control, Exchange, Reply};

/// A server need not answer what is no request, so the wait for a complaint is short.
const COMPLAINT_WAIT: Duration = Duration::from_secs(2);

impl Session {
    /// Gives no reply for a notification, or for a broken frame that the server ignores.
    pub async fn send_verbatim(
        &self,
        text: &str,
        schema_of: impl Fn(&str) -> Option<merak_wire::json::JsonBuf>,
        control: Arc<Control>,
    ) -> Result<Option<Reply>> {
        check_size(text)?;
        let text = self.prepare(text)?;
        let bodies: Vec<_> =
            frame::parse(text.as_bytes()).frames.into_iter().flatten().map(|frame| frame.body).collect();
        let request = bodies.iter().find_map(|body| match body {
            Body::Request { id, method, params } => Some((id.clone(), method, *params)),
            _ => None,
        });
        if let Some((id, method, params)) = request {
            let mut exchange = Exchange::new(method, text.clone(), control);
            (exchange.id, exchange.progress_token) = (Some(id), params.at(&["_meta", "progressToken"]).map(Id::of));
            let schema =
                params.get("name").filter(|_| method == "tools/call").and_then(|name| schema_of(&name.plain()));
            if let Some((schema, arguments)) = schema.zip(params.get("arguments")) {
                exchange.headers = mcp_headers::for_arguments(schema.json(), arguments);
            }
            return self.request(exchange).await.map(Some);
        }
        if !bodies.is_empty() {
            return self.deliver(text.clone()).await.map(|()| None);
        }
        let mut exchange = Exchange::new("a hand-typed frame", text.clone(), control.clone());
        exchange.id = Json::parse(&text).ok().and_then(|json| json.get("id")).map(Id::of);
        within(COMPLAINT_WAIT, &control, self.request(exchange))
            .await
            .map(Some)
            .or_else(|failure| if failure.code == FailureCode::Cancelled { Ok(None) } else { Err(failure) })
    }

    fn prepare(&self, text: &str) -> Result<String> {
        let text = self.journal.refill(text)?;
        // On stdio a line end would cut the message in two.
        let is_cut = self.transport.kind == TransportKind::Stdio && text.contains('\n');
        Ok(Json::parse(&text).ok().filter(|_| is_cut).map(Json::compact).unwrap_or(text))
    }
}

/// The same request under an id that nothing else uses. Anything but a request is left as it is.
pub fn with_fresh_id(text: &str) -> String {
    let Some(request) = Json::parse(text).ok().filter(|json| json.get("id").and(json.get("method")).is_some()) else {
        return text.into();
    };
    Object::of(request).with_string("id", &format!("merak-{:08x}", fastrand::u32(..))).build().json().text().into()
}
