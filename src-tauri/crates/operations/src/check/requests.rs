//! Probes on the open connection: requests that a client may send at any time, and that servers are seldom tried with.

use merak_analysis::findings::Rule;
use merak_analysis::findings::rules::{
    ANSWERED_NOTIFICATION, REFUSED_CAPABILITY, REFUSED_PING, STRING_ID, UNKNOWN_CURSOR, UNKNOWN_METHOD,
    UNKNOWN_NOTIFICATION, UNKNOWN_RESOURCE, UNKNOWN_REVISION,
};
use merak_client::Reply;
use merak_client::catalog::ItemKind;
use merak_wire::frame::describe_error;
use merak_wire::text::clip;
use merak_wire::{Json, Severity};
use serde_json::{Value, json};

use super::connections::UNHEARD_OF_REVISION;
use super::prober::{ANSWER_TIME, Answer, Probed, Prober, explain};

const METHOD_NOT_FOUND: i64 = -32601;
const UNSUPPORTED_VERSION: i64 = -32022;
/// Digits, so that a server which turns it into a number is still understood and can be told so.
const ID_AS_STRING: &str = "1000001";
const PROTOCOL_VERSION: &str = "io.modelcontextprotocol/protocolVersion";

/// What a probe came to, and the record of its request.
type Concluded = (Probed, Option<u64>);

impl Prober<'_> {
    pub async fn send_unusual_requests(&self) {
        self.run(&REFUSED_PING, self.ping()).await;
        self.run(&UNKNOWN_NOTIFICATION, self.send_unknown_notification()).await;
        self.run(&UNKNOWN_METHOD, self.ask_unknown_method()).await;
        self.run(&STRING_ID, Box::pin(self.ask_under_string_id())).await;
        self.run(&UNKNOWN_CURSOR, self.list_with_unknown_cursor()).await;
        self.run(&UNKNOWN_RESOURCE, self.read_unknown_resource()).await;
        let uses = self.uses_of_capabilities();
        if uses.is_empty() {
            let unused = "The server declares no logging, and nothing to complete or to subscribe to";
            self.conclude(&REFUSED_CAPABILITY, None, Probed::NotApplicable(unused.into()));
        }
        for (capability, method, params) in uses {
            self.run(&REFUSED_CAPABILITY, self.use_capability(capability, method, params)).await;
        }
        if self.is_modern() && self.is_stdio() {
            self.run(&UNKNOWN_REVISION, self.ask_in_unknown_revision()).await;
        }
    }

    async fn run(&self, rule: &Rule, probe: impl Future<Output = Concluded>) {
        let (probed, seq) = match self.revive().await {
            Ok(()) => probe.await,
            Err(failure) => (Probed::NotRun(format!("The server could not be connected again. {failure}")), None),
        };
        self.conclude(rule, seq, probed);
    }

    /// The method that asks for the least work in the server's era.
    pub fn idle_method(&self) -> &'static str {
        if self.is_modern() { "server/discover" } else { "ping" }
    }

    /// A whole request of that method, for sending under an id of our choice.
    pub fn idle_request(&self, id: &str, revision: &str) -> String {
        let mut request = json!({ "jsonrpc": "2.0", "id": id, "method": self.idle_method() });
        if self.is_modern() {
            let terms = json!({ PROTOCOL_VERSION: revision, "io.modelcontextprotocol/clientCapabilities": {} });
            request["params"] = json!({ "_meta": terms });
        }
        request.to_string()
    }

    async fn ping(&self) -> Concluded {
        if self.is_modern() {
            return (Probed::NotApplicable(format!("{} has no ping", self.revision())), None);
        }
        match self.ask("ping", json!({})).await {
            // The rule reads a refusal from the capture, as it does behind a tap.
            (Answer::Reply(_), _) => (Probed::Passed("ping was answered".into()), None),
            (Answer::Status(status), seq) => (Probed::failed(&REFUSED_PING, format!("ping got HTTP {status}")), seq),
            (other, seq) => (unanswered(&REFUSED_PING, "ping", other), seq),
        }
    }

    async fn send_unknown_notification(&self) -> Concluded {
        let notification = json!({ "jsonrpc": "2.0", "method": "notifications/merak/unknown" }).to_string();
        // Over HTTP a server may refuse a notification with an error status.
        let _ =
            tokio::time::timeout(ANSWER_TIME, self.connection().send_verbatim(&notification, Default::default())).await;
        // By its answer to the next request, the server has read the notification.
        let probed = match self.ask(self.idle_method(), json!({})).await.0 {
            ended @ Answer::Ended(_) => unanswered(&UNKNOWN_NOTIFICATION, "an unknown notification", ended),
            Answer::Reply(_) | Answer::Status(_) => {
                let unanswered = Probed::Passed("An unknown notification got no reply".into());
                self.conclude(&ANSWERED_NOTIFICATION, None, unanswered);
                Probed::Passed("The server went on after an unknown notification".into())
            }
            Answer::Unknown(failure) => Probed::CutShort(failure.message),
            Answer::Silence => Probed::NotRun(format!("{} got no answer", self.idle_method())),
        };
        (probed, None)
    }

    async fn ask_unknown_method(&self) -> Concluded {
        const ASKED: &str = "an unknown method";
        let (answer, seq) = self.ask("merak/unknown", json!({})).await;
        let probed = match answer {
            Answer::Reply(reply) if reply.error_code() == Some(METHOD_NOT_FOUND) => refused(ASKED, &reply),
            Answer::Reply(reply) if reply.is_error => {
                let message =
                    format!("The server refused {ASKED} with {}, and not with {METHOD_NOT_FOUND}", error(&reply));
                Probed::only(Severity::Info, &UNKNOWN_METHOD, message)
            }
            Answer::Reply(_) => Probed::failed(&UNKNOWN_METHOD, format!("The server answered {ASKED} with a result")),
            other => unanswered(&UNKNOWN_METHOD, ASKED, other),
        };
        (probed, seq)
    }

    async fn ask_under_string_id(&self) -> Concluded {
        let request = self.idle_request(ID_AS_STRING, self.revision());
        let request = request.as_str();
        let send = |control| async move {
            let reply = self.connection().send_verbatim(request, control).await?;
            reply.ok_or_else(|| merak_base::Failure::internal("A request was taken for a notification"))
        };
        let (answer, seq) = self.await_answer(ANSWER_TIME, send).await;
        let probed = match answer {
            Answer::Reply(reply) => match reply.frame.json().get("id") {
                Some(id) if id.string().as_deref() == Some(ID_AS_STRING) => {
                    Probed::Passed("It came back unchanged".into())
                }
                id => {
                    let id = clip(id.map_or("null", Json::text), 60);
                    Probed::failed(&STRING_ID, format!("Request {ID_AS_STRING:?} was answered under the id {id}"))
                }
            },
            Answer::Unknown(failure) => Probed::CutShort(failure.message),
            // A server that ignores this method under any id has its finding already.
            other => match self.revive().await {
                Ok(()) if matches!(self.ask(self.idle_method(), json!({})).await.0, Answer::Reply(_)) => {
                    unanswered(&STRING_ID, "a request whose id is a string", other)
                }
                _ => Probed::NotRun(format!("{} gets no answer under a number either", self.idle_method())),
            },
        };
        (probed, seq)
    }

    async fn list_with_unknown_cursor(&self) -> Concluded {
        let Some(list) = ItemKind::ALL.iter().map(|kind| kind.words()).find(|list| self.declares(&[list.capability]))
        else {
            return (Probed::NotApplicable("The server declares no list".into()), None);
        };
        let asked = format!("{} with a cursor that it never gave out", list.list_method);
        let (answer, seq) = self.ask(list.list_method, json!({ "cursor": "merak-unknown-cursor" })).await;
        let probed = match answer {
            Answer::Reply(reply) if reply.is_error => refused(&asked, &reply),
            Answer::Reply(reply) if reply.content().get("nextCursor").and_then(Json::string).is_some() => {
                Probed::only(Severity::Info, &UNKNOWN_CURSOR, format!("The server answered {asked} with a page"))
            }
            Answer::Reply(_) => Probed::Passed("The server ignored the cursor, and gave no further one".into()),
            other => unanswered(&UNKNOWN_CURSOR, &asked, other),
        };
        (probed, seq)
    }

    async fn read_unknown_resource(&self) -> Concluded {
        const ASKED: &str = "a read of a resource that does not exist";
        if !self.declares(&["resources"]) {
            return (Probed::NotApplicable("The server declares no resources".into()), None);
        }
        let (answer, seq) = self.ask("resources/read", json!({ "uri": "merak://unknown/resource" })).await;
        let probed = match answer {
            Answer::Reply(reply) if reply.is_error => refused(ASKED, &reply),
            Answer::Reply(reply) if reply.content().members().items("contents").is_empty() => {
                let message = format!("The server answered {ASKED} with no contents, as if it were empty");
                Probed::only(Severity::Warning, &UNKNOWN_RESOURCE, message)
            }
            Answer::Reply(_) => {
                Probed::only(Severity::Info, &UNKNOWN_RESOURCE, format!("The server answered {ASKED} with contents"))
            }
            other => unanswered(&UNKNOWN_RESOURCE, ASKED, other),
        };
        (probed, seq)
    }

    /// For each declared capability that no list has shown to work: its name, and a request that uses it.
    fn uses_of_capabilities(&self) -> Vec<(&'static str, &'static str, Value)> {
        let (catalog, mut uses) = (self.catalog(), Vec::new());
        if self.declares(&["logging"]) && !self.is_modern() {
            let level = self.profile().log_level.as_deref().unwrap_or("info");
            uses.push(("logging", "logging/setLevel", json!({ "level": level })));
        }
        let argument = catalog.listing(ItemKind::Prompt).items.iter().find_map(|prompt| {
            Some((&prompt.summary.key, prompt.raw.json().members().items("arguments").first()?.get("name")?.string()?))
        });
        if let Some((prompt, name)) = argument.filter(|_| self.declares(&["completions"])) {
            let params =
                json!({ "ref": { "type": "ref/prompt", "name": prompt }, "argument": { "name": name, "value": "" } });
            uses.push(("completions", "completion/complete", params));
        }
        let can_subscribe = self.declares(&["resources", "subscribe"]) && !self.is_modern();
        if let Some(resource) = catalog.listing(ItemKind::Resource).items.first().filter(|_| can_subscribe) {
            let params = json!({ "uri": resource.address() });
            uses.extend(
                ["resources/subscribe", "resources/unsubscribe"]
                    .map(|method| ("resources.subscribe", method, params.clone())),
            );
        }
        uses
    }

    async fn use_capability(&self, capability: &str, method: &str, params: Value) -> Concluded {
        let (answer, seq) = self.ask(method, params).await;
        let probed = match answer {
            Answer::Reply(reply) if reply.error_code() == Some(METHOD_NOT_FOUND) => {
                let message = format!("The server declares {capability} and refuses {method}: {}", error(&reply));
                Probed::failed(&REFUSED_CAPABILITY, message)
            }
            Answer::Reply(_) => Probed::Passed("The server knows the methods of what it declares".into()),
            other => unanswered(&REFUSED_CAPABILITY, method, other),
        };
        (probed, seq)
    }

    async fn ask_in_unknown_revision(&self) -> Concluded {
        let asked = format!("a request in the revision {UNHEARD_OF_REVISION}");
        let (answer, seq) =
            self.ask("server/discover", json!({ "_meta": { PROTOCOL_VERSION: UNHEARD_OF_REVISION } })).await;
        let probed = match answer {
            Answer::Reply(reply) if reply.error_code() == Some(UNSUPPORTED_VERSION) => refused(&asked, &reply),
            Answer::Reply(reply) if reply.content().get("supportedVersions").is_some() => {
                Probed::Passed("The server named its own revisions".into())
            }
            Answer::Reply(reply) => {
                let message =
                    format!("The server refused {asked} with {}, and not with {UNSUPPORTED_VERSION}", error(&reply));
                Probed::only(Severity::Info, &UNKNOWN_REVISION, message)
            }
            other => unanswered(&UNKNOWN_REVISION, &asked, other),
        };
        (probed, seq)
    }
}

fn error(reply: &Reply) -> String {
    clip(&describe_error(reply.content()), 120).into()
}

fn refused(asked: &str, reply: &Reply) -> Probed {
    let code = reply.error_code().map_or("an error".into(), |code| code.to_string());
    Probed::Passed(format!("The server refused {asked} with {code}"))
}

/// Judges a request that got no JSON-RPC reply.
fn unanswered(rule: &Rule, asked: &str, answer: Answer) -> Probed {
    match answer {
        Answer::Silence => {
            Probed::failed(rule, format!("The server gave no answer to {asked} within {} s", ANSWER_TIME.as_secs()))
        }
        Answer::Ended(failure) => Probed::failed(rule, format!("The server ended over {asked}. {}", explain(&failure))),
        Answer::Status(status @ 500..) => {
            Probed::only(Severity::Warning, rule, format!("The server answered {asked} with HTTP {status}"))
        }
        Answer::Status(status) => Probed::only(
            Severity::Info,
            rule,
            format!("The server answered {asked} with HTTP {status}, and no JSON-RPC error"),
        ),
        Answer::Unknown(failure) => Probed::CutShort(failure.message),
        Answer::Reply(_) => Probed::Passed(format!("The server answered {asked}")),
    }
}
