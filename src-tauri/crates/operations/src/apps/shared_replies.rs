//! Lets an app's side-by-side copies have the replies that the original got, so that the server hears nothing twice.

use std::collections::HashMap;
use std::time::Duration;

use indexmap::IndexMap;
use merak_base::{Failure, Result};
use merak_client::Reply;
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};

/// How long a copy that is ahead waits for the original to ask the same.
const WAIT_FOR_ORIGINAL: Duration = Duration::from_secs(3);
const KEPT_REQUESTS: usize = 256;
const KEPT_BYTES: usize = 32 << 20;

type LatestReply = watch::Receiver<Option<Result<Reply>>>;

#[derive(Default)]
pub struct SharedReplies {
    /// By what was asked. The most recently sent is last.
    requests: Mutex<IndexMap<String, SentRequest>>,
    sending: Notify,
}

struct SentRequest {
    times_sent: usize,
    /// By load. One that has asked less often than it was sent is behind, and need not wait.
    times_asked: HashMap<u32, usize>,
    reply: LatestReply,
}

impl SharedReplies {
    /// For the original, and for a copy that the user is operating.
    pub async fn send(&self, key: String, load: u32, sending: impl Future<Output = Result<Reply>>) -> Result<Reply> {
        let announcer = self.begin(&mut self.requests.lock(), key, load);
        announce(&announcer, sending.await)
    }

    /// For what a copy asks by itself. It is sent only if nobody has asked it, and never if it may write.
    pub async fn share(
        &self,
        key: String,
        load: u32,
        may_write: bool,
        sending: impl Future<Output = Result<Reply>>,
    ) -> Result<Reply> {
        if let Ok(reply) = tokio::time::timeout(WAIT_FOR_ORIGINAL, self.next_unseen(&key, load)).await {
            return wait_for(reply).await;
        }
        let known_or_begun = {
            let mut requests = self.requests.lock();
            match requests.get(&key) {
                Some(request) => Ok(request.reply.clone()),
                None if may_write => return Err(refusal()),
                None => Err(self.begin(&mut requests, key, load)),
            }
        };
        match known_or_begun {
            Ok(reply) => wait_for(reply).await,
            Err(announcer) => announce(&announcer, sending.await),
        }
    }

    async fn next_unseen(&self, key: &str, load: u32) -> LatestReply {
        loop {
            let next_sending = self.sending.notified();
            if let Some(request) = self.requests.lock().get_mut(key) {
                let asked = request.times_asked.entry(load).or_default();
                if *asked < request.times_sent {
                    *asked += 1;
                    return request.reply.clone();
                }
            }
            next_sending.await;
        }
    }

    fn begin(
        &self,
        requests: &mut IndexMap<String, SentRequest>,
        key: String,
        load: u32,
    ) -> watch::Sender<Option<Result<Reply>>> {
        let (announcer, reply) = watch::channel(None);
        let earlier = requests.shift_remove(&key).map(|earlier| (earlier.times_sent, earlier.times_asked));
        let (times_sent, mut times_asked) = earlier.unwrap_or_default();
        times_asked.insert(load, times_sent + 1);
        let mut bytes = 0;
        let fits = |(key, request): &(&String, &SentRequest)| {
            let reply = request.reply.borrow();
            bytes += key.len() + reply.iter().flatten().map(|reply| reply.frame.json().text().len()).sum::<usize>();
            bytes <= KEPT_BYTES
        };
        let kept = requests.iter().rev().take(KEPT_REQUESTS).take_while(fits).count();
        requests.drain(..requests.len() - kept);
        requests.insert(key, SentRequest { times_sent: times_sent + 1, times_asked, reply });
        self.sending.notify_waiters();
        announcer
    }
}

fn announce(announcer: &watch::Sender<Option<Result<Reply>>>, outcome: Result<Reply>) -> Result<Reply> {
    announcer.send_replace(Some(outcome.clone()));
    outcome
}

async fn wait_for(mut reply: LatestReply) -> Result<Reply> {
    let outcome = reply.wait_for(Option::is_some).await.ok().and_then(|outcome| outcome.clone());
    outcome.unwrap_or_else(|| Err(Failure::usage("The request whose reply this copy was waiting for has ended")))
}

fn refusal() -> Failure {
    Failure::usage("This is a side-by-side copy, which calls a tool that may write only after a click or a key in it")
}
