//! Telling the page what to ask for again. However much happens, it hears of each topic once a batch.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use tokio::sync::Notify;

merak_wire::named_enum! {
    Topic {
        Servers = "servers",
        /// The requests that wait for a reply. Apart from the servers, which no request changes.
        Waiting = "waiting",
        Calls = "calls",
        Timeline = "timeline",
        Captures = "captures",
        Notices = "notices",
        Apps = "apps",
        Evals = "evals",
        /// Fuzz runs and load tests.
        Pressure = "pressure",
        /// The model that judges meaning, and how far it has read.
        Embeddings = "embeddings",
        /// The open chat, and the saved models.
        Chat = "chat",
        /// The answer that is being written.
        ChatStream = "chatStream",
    }
}

#[derive(Debug, Default)]
pub struct Changes {
    pending: Mutex<BTreeSet<Topic>>,
    bell: Notify,
}

impl Changes {
    pub fn mark(&self, topic: Topic) {
        if self.pending.lock().insert(topic) {
            self.bell.notify_one();
        }
    }

    pub async fn next(&self) -> Vec<Topic> {
        loop {
            self.bell.notified().await;
            let topics = std::mem::take(&mut *self.pending.lock());
            if !topics.is_empty() {
                return topics.into_iter().collect();
            }
        }
    }
}
