//! Probes of the HTTP transport: a foreign `Origin`, a missing session and an ended one.

use merak_analysis::findings::Rule;
use merak_analysis::findings::rules::{ENDED_SESSION, FOREIGN_ORIGIN, MISSING_SESSION, UNKNOWN_REVISION};
use merak_base::Result;
use merak_client::{HttpAnswer, HttpAside};
use merak_profiles::TransportKind;
use merak_wire::Severity;

use super::connections::UNHEARD_OF_REVISION;
use super::prober::{ANSWER_TIME, Probed, Prober};

/// Only the value of a header. Nothing is sent there, and no such name can exist.
const FOREIGN_PAGE: &str = "https://foreign-page.invalid";
const SESSION_HEADER: &str = "mcp-session-id";

impl Prober<'_> {
    pub async fn try_http(&self) {
        let Some(aside) = self.connection().http_aside() else {
            let why = || {
                if self.is_stdio() {
                    Probed::NotApplicable("The server is not on HTTP".into())
                } else {
                    Probed::NotRun("The connection had ended".into())
                }
            };
            return [&FOREIGN_ORIGIN, &MISSING_SESSION].into_iter().for_each(|rule| self.conclude(rule, None, why()));
        };
        // Over HTTP+SSE the reply to a request would come on the first client's stream.
        let message = match self.transport() {
            TransportKind::Sse => r#"{"jsonrpc":"2.0","method":"notifications/merak/unknown"}"#.into(),
            _ => self.idle_request("merak-origin", self.revision()),
        };
        self.judge(&FOREIGN_ORIGIN, aside.post(&message, &[("origin", FOREIGN_PAGE)], &[]), |status| match status {
            200..300 => Probed::failed(
                &FOREIGN_ORIGIN,
                format!("A request with Origin: {FOREIGN_PAGE} was served (HTTP {status})"),
            ),
            status @ 500.. => Probed::NotRun(format!("The request got HTTP {status}, which is no refusal")),
            status => refused("a foreign Origin", status),
        })
        .await;

        if aside.has_session() {
            let request = self.idle_request("merak-no-session", self.revision());
            self.judge(&MISSING_SESSION, aside.post(&request, &[], &[SESSION_HEADER]), |status| match status {
                400..500 => refused("a request without the session id", status),
                status => {
                    Probed::failed(&MISSING_SESSION, format!("A request without the session id got HTTP {status}"))
                }
            })
            .await;
        } else {
            self.conclude(&MISSING_SESSION, None, no_sessions());
        }

        if self.is_modern() {
            let request = self.idle_request("merak-revision", UNHEARD_OF_REVISION);
            let headers = [("mcp-protocol-version", UNHEARD_OF_REVISION)];
            self.judge(&UNKNOWN_REVISION, aside.post(&request, &headers, &[]), |status| match status {
                400 => refused("an unknown revision", status),
                status => {
                    let message =
                        format!("A request in the revision {UNHEARD_OF_REVISION} got HTTP {status}, and not 400");
                    Probed::only(Severity::Info, &UNKNOWN_REVISION, message)
                }
            })
            .await;
        }
    }

    /// `aside` is the first connection's session, as it was before a second client came.
    pub async fn try_ended_session(&self, aside: Option<HttpAside>) {
        let aside = match aside {
            Some(aside) if aside.has_session() => aside,
            _ if self.is_stdio() => {
                return self.conclude(&ENDED_SESSION, None, Probed::NotApplicable("The server is not on HTTP".into()));
            }
            _ => return self.conclude(&ENDED_SESSION, None, no_sessions()),
        };
        let unended = match tokio::time::timeout(ANSWER_TIME, aside.delete()).await {
            Ok(Ok(HttpAnswer { status: 200..300, .. })) => None,
            Ok(Ok(HttpAnswer { status: 405, .. })) => {
                Some(Probed::NotApplicable("The server lets no client end a session".into()))
            }
            Ok(Ok(HttpAnswer { status: 429, .. })) => Some(Probed::CutShort("DELETE got HTTP 429".into())),
            Ok(Ok(HttpAnswer { status, .. })) => Some(Probed::NotRun(format!("DELETE got HTTP {status}"))),
            _ => Some(Probed::NotRun("DELETE got no answer".into())),
        };
        if let Some(probed) = unended {
            return self.conclude(&ENDED_SESSION, None, probed);
        }
        let request = self.idle_request("merak-ended-session", self.revision());
        self.judge(&ENDED_SESSION, aside.post(&request, &[], &[]), |status| match status {
            404 => refused("a request in an ended session", status),
            status => {
                Probed::failed(&ENDED_SESSION, format!("A request in an ended session got HTTP {status}, and not 404"))
            }
        })
        .await;
    }

    async fn judge(
        &self,
        rule: &Rule,
        posting: impl Future<Output = Result<HttpAnswer>>,
        by_status: impl FnOnce(u16) -> Probed,
    ) {
        let (probed, seq) = match tokio::time::timeout(ANSWER_TIME, posting).await {
            Ok(Ok(HttpAnswer { status: 401, seq })) => (Probed::NotRun("The request got HTTP 401".into()), Some(seq)),
            Ok(Ok(HttpAnswer { status: status @ (429 | 502..=504), seq })) => {
                (Probed::CutShort(format!("The request got HTTP {status}")), Some(seq))
            }
            Ok(Ok(HttpAnswer { status, seq })) => (by_status(status), Some(seq)),
            Ok(Err(failure)) => (Probed::NotRun(failure.message), None),
            Err(_) => {
                let message = format!(
                    "The server gave no answer to the probe for {} within {} s",
                    rule.id,
                    ANSWER_TIME.as_secs()
                );
                (Probed::failed(rule, message), None)
            }
        };
        self.conclude(rule, seq, probed);
    }
}

fn refused(asked: &str, status: u16) -> Probed {
    Probed::Passed(format!("The server refused {asked} with HTTP {status}"))
}

fn no_sessions() -> Probed {
    Probed::NotApplicable("The server gives out no Mcp-Session-Id".into())
}
