//! Probes that connect once more: as the official TypeScript SDK does, and in each revision that the server claims.

use futures_util::future::join_all;
use merak_analysis::findings::rules::{CLAIMED_REVISION, MODERN_ONLY, SDK_CONNECTION, SECOND_CLIENT, UNKNOWN_REVISION};
use merak_base::Result;
use merak_client::catalog::ItemKind;
use merak_client::{ConnectManner, Connection};
use merak_profiles::Profile;
use merak_wire::text::clip;
use merak_wire::{Json, Revision, Severity};
use serde_json::json;

use super::prober::{ANSWER_TIME, Answer, Probed, Prober, Visited, explain};

pub const UNHEARD_OF_REVISION: &str = "2099-01-01";

pub struct SecondClient {
    /// What a client on the TypeScript SDK found.
    as_sdk: Result<Visited>,
    /// Why further connections would tell nothing.
    pub obstacle: Option<&'static str>,
}

/// No `server/discover`, no capabilities, and ids from 0.
fn as_typescript_sdk(revision: &str) -> ConnectManner {
    let client = json!({ "name": "merak-check", "version": env!("CARGO_PKG_VERSION") });
    let params = json!({ "protocolVersion": revision, "capabilities": {}, "clientInfo": client });
    ConnectManner { first_id: Some(0), initialize_params: Some(params.into()), ..ConnectManner::default() }
}

/// `who` begins the sentence.
fn trouble_with(answer: Answer, who: &str) -> Option<Probed> {
    let how = match answer {
        Answer::Reply(reply) => {
            format!("was refused. {}", reply.result().err().filter(|failure| failure.http_status.is_some())?)
        }
        Answer::Unknown(failure) => return Some(Probed::CutShort(failure.message)),
        Answer::Status(status) => format!("got HTTP {status}"),
        Answer::Silence => "got no answer".into(),
        Answer::Ended(failure) => format!("lost its connection. {failure}"),
    };
    Some(Probed::failed(&SECOND_CLIENT, format!("{who} {how}")))
}

impl Prober<'_> {
    fn unpinned_profile(&self) -> Profile {
        Profile { protocol: None, log_level: None, ..self.profile().clone() }
    }

    pub async fn connect_second_client(&self) -> SecondClient {
        let second = self.connection().beside();
        let manner = as_typescript_sdk(Revision::LATEST_LEGACY.as_str());
        let as_sdk = self.open_and_list(&second, self.unpinned_profile(), manner).await;
        let trouble = if as_sdk.is_ok() && !self.is_stdio() { self.trouble_beside(&second).await } else { None };
        second.disconnect().await;

        // Connecting in Merak's own way again tells a fault with any second client from one with this kind of client.
        let any_second = match &as_sdk {
            Ok(_) => Ok(()),
            Err(_) => self.visit(self.profile().clone(), ConnectManner::default()).await.map(drop),
        };
        let (second_client, obstacle) = match (any_second, trouble) {
            (Err(failure), _) if failure.is_inconclusive() => {
                (Probed::CutShort(failure.message), Some("No further connection could be made"))
            }
            (Err(failure), _) if self.is_stdio() => {
                let finding =
                    SECOND_CLIENT.finding(format!("The server did not start a second time. {}", explain(&failure)));
                let fix = "Let go of locks, ports and files when stdin closes. Hosts start a server again and again.";
                (Probed::Failed(finding.with_fix(fix)), Some("The server starts only once"))
            }
            (Err(failure), _) => {
                let message = format!("A second client could not connect. {}", explain(&failure));
                (Probed::failed(&SECOND_CLIENT, message), Some("The server takes no second client"))
            }
            (Ok(()), Some(trouble)) => (trouble, None),
            (Ok(()), None) if self.is_stdio() => (Probed::Passed("The server started a second time".into()), None),
            (Ok(()), None) => (Probed::Passed("Two clients were served at once".into()), None),
        };
        self.conclude(&SECOND_CLIENT, None, second_client);
        let second = SecondClient { as_sdk, obstacle };
        self.judge_sdk_connection(&second);
        second
    }

    /// Gives nothing where both are served, first in turn and then at the same time.
    async fn trouble_beside(&self, second: &Connection) -> Option<Probed> {
        let has_listed = self.connection().catalog().listing(ItemKind::Tool).failure.is_none();
        let method = if self.declares(&["tools"]) && has_listed { "tools/list" } else { self.idle_method() };
        let alone = self.ask(method, json!({})).await.0;
        if let Some(trouble) = trouble_with(alone, "Once a second client had connected, the first one") {
            return Some(trouble);
        }
        // `server/discover` is nothing that a client of the other era could ask.
        let clients = [self.connection(), if method == "tools/list" { second } else { self.connection() }];
        // A server may queue them or shed some, and has still served both.
        let (senders, limit) = ([clients, clients].concat(), 4 * ANSWER_TIME);
        let asking = senders
            .into_iter()
            .map(|client| self.await_answer(limit, move |control| client.request(method, Json::EMPTY_OBJECT, control)));
        let answers = join_all(asking).await.into_iter().map(|(answer, _)| answer);
        let telling: Vec<_> =
            answers.filter(|answer| !matches!(answer, Answer::Unknown(_) | Answer::Status(503))).collect();
        if telling.is_empty() {
            return Some(Probed::CutShort("All of several requests at the same time were turned away".into()));
        }
        telling.into_iter().find_map(|answer| trouble_with(answer, "Of several requests at the same time, one"))
    }

    fn judge_sdk_connection(&self, second: &SecondClient) {
        let claims_legacy = self
            .claimed_revisions()
            .iter()
            .any(|claimed| claimed.parse().is_ok_and(|known: Revision| !known.is_modern()));
        let not_run = |why: &str| (Probed::NotRun(why.into()), Probed::NotRun(why.into()));
        let has_handshake = || Probed::Passed("The server answers initialize".into());
        let (sdk_connection, modern_only) = match (&second.as_sdk, second.obstacle) {
            (Ok(_), _) if self.catalog().listing(ItemKind::Tool).failure.is_some() => {
                (Probed::NotRun("The server lists its tools to no client".into()), has_handshake())
            }
            (Ok(_), _) => {
                (Probed::Passed("A client that acts as the TypeScript SDK does was served".into()), has_handshake())
            }
            (Err(_), Some(why)) => not_run(why),
            (Err(failure), None) if failure.is_inconclusive() => {
                (Probed::CutShort(failure.message.clone()), Probed::NotRun(failure.message.clone()))
            }
            (Err(failure), None) if self.is_modern() && !claims_legacy => {
                let message = format!(
                    "The server speaks only {}, so a client that opens with initialize cannot connect. {}",
                    self.revision(),
                    explain(failure)
                );
                (
                    Probed::NotApplicable("The server has no revision with a handshake".into()),
                    Probed::failed(&MODERN_ONLY, message),
                )
            }
            (Err(failure), None) => {
                let message =
                    format!("A client that acts as the TypeScript SDK does was not served. {}", explain(failure));
                let modern_only =
                    if self.is_modern() { Probed::NotRun("initialize failed".into()) } else { has_handshake() };
                (Probed::failed(&SDK_CONNECTION, message), modern_only)
            }
        };
        self.conclude(&SDK_CONNECTION, None, sdk_connection);
        self.conclude(&MODERN_ONLY, None, modern_only);
    }

    pub async fn try_revisions(&self, second: &SecondClient) {
        let others: Vec<_> = self.claimed_revisions().iter().filter(|claimed| *claimed != self.revision()).collect();
        let mut spoken = vec![self.revision()];
        let known: Vec<_> =
            Revision::ALL.iter().filter(|known| others.iter().any(|claimed| *claimed == known.as_str())).collect();
        for known in known {
            match self.try_claimed_revision(*known, second).await {
                None => spoken.push(known.as_str()),
                Some(probed) => self.conclude(&CLAIMED_REVISION, None, probed),
            }
        }
        let probed = match others.iter().find(|claimed| claimed.parse::<Revision>().is_err()) {
            Some(unknown) => {
                Probed::NotRun(format!("The server claims {:?}, which Merak does not speak", clip(unknown, 40)))
            }
            None => Probed::Passed(format!("The server speaks what it claims: {}", spoken.join(", "))),
        };
        self.conclude(&CLAIMED_REVISION, None, probed);
        if !self.is_modern() {
            self.conclude(&UNKNOWN_REVISION, None, self.greet_in_unknown_revision(second).await);
        }
    }

    /// `None` where the server speaks it.
    async fn try_claimed_revision(&self, claimed: Revision, second: &SecondClient) -> Option<Probed> {
        let visited = match second.obstacle {
            Some(why) => return Some(Probed::NotRun(why.into())),
            None if claimed == Revision::LATEST_LEGACY => second.as_sdk.clone(),
            None => self.visit(self.unpinned_profile(), as_typescript_sdk(claimed.as_str())).await,
        };
        let problem = match visited {
            Ok(visited) if visited.revision == claimed.as_str() => return None,
            Ok(visited) => format!("answers a client of it with {}", clip(&visited.revision, 40)),
            Err(failure) if failure.is_inconclusive() => return Some(Probed::CutShort(failure.message)),
            Err(failure) => format!("does not serve a client of it. {}", explain(&failure)),
        };
        Some(Probed::failed(&CLAIMED_REVISION, format!("The server claims {claimed}, and {problem}")))
    }

    async fn greet_in_unknown_revision(&self, second: &SecondClient) -> Probed {
        if second.as_sdk.is_err() {
            return Probed::NotRun(second.obstacle.unwrap_or("A client of a known revision was not served").into());
        }
        match self.visit(self.unpinned_profile(), as_typescript_sdk(UNHEARD_OF_REVISION)).await {
            Ok(visited) if visited.revision == UNHEARD_OF_REVISION => {
                let message = format!("The server agreed to the revision {UNHEARD_OF_REVISION}, which does not exist");
                Probed::only(Severity::Info, &UNKNOWN_REVISION, message)
            }
            Ok(visited) => Probed::Passed(format!(
                "Asked for {UNHEARD_OF_REVISION}, the server named {}",
                clip(&visited.revision, 40)
            )),
            Err(failure) if failure.is_inconclusive() => Probed::CutShort(failure.message),
            Err(failure) => {
                let message = format!(
                    "A client of a later revision is not offered one that the server speaks. {}",
                    explain(&failure)
                );
                Probed::failed(&UNKNOWN_REVISION, message)
            }
        }
    }
}
