//! Telling the page what to ask for again. However much happens, it hears of each topic once a batch.

use std::collections::BTreeSet;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, timeout_at};

/// The time between two batches: about two frames.
const PAUSE: Duration = Duration::from_millis(33);
const LONGEST_HOLD: Duration = Duration::from_millis(200);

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

#[derive(Debug)]
pub struct Changes {
    pending: Mutex<BTreeSet<Topic>>,
    bell: Notify,
    /// The next batch goes no earlier.
    due: watch::Sender<Instant>,
}

impl Default for Changes {
    fn default() -> Self {
        Self { pending: Mutex::default(), bell: Notify::new(), due: watch::Sender::new(Instant::now()) }
    }
}

impl Changes {
    pub fn mark(&self, topic: Topic) {
        if self.pending.lock().insert(topic) {
            self.bell.notify_one();
        }
    }

    /// For a state that is about to pass. The page would still be drawing it when the next one comes.
    pub fn hold_back(&self) {
        self.due.send_replace(Instant::now() + LONGEST_HOLD);
    }

    /// Lets the next batch go at once.
    pub fn release(&self) {
        self.due.send_replace(Instant::now());
    }

    pub async fn next(&self) -> Vec<Topic> {
        while self.pending.lock().is_empty() {
            self.bell.notified().await;
        }
        self.wait_until_due().await;
        self.due.send_replace(Instant::now() + PAUSE);
        std::mem::take(&mut *self.pending.lock()).into_iter().collect()
    }

    async fn wait_until_due(&self) {
        let (mut changing, latest) = (self.due.subscribe(), Instant::now() + LONGEST_HOLD);
        loop {
            let due = latest.min(*changing.borrow_and_update());
            if due <= Instant::now() || timeout_at(due, changing.changed()).await.is_err() {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;

    /// The next batch, and after how many milliseconds it came.
    async fn hear(changes: &Changes) -> (Vec<Topic>, u128) {
        let began = Instant::now();
        (changes.next().await, began.elapsed().as_millis())
    }

    #[tokio::test(start_paused = true)]
    async fn the_first_change_goes_at_once_and_those_that_follow_go_together() {
        let changes = Changes::default();
        changes.mark(Topic::Calls);
        assert_eq!(hear(&changes).await, (vec![Topic::Calls], 0));
        [Topic::Timeline, Topic::Calls, Topic::Timeline].into_iter().for_each(|topic| changes.mark(topic));
        assert_eq!(hear(&changes).await, (vec![Topic::Calls, Topic::Timeline], 33));
    }

    #[tokio::test(start_paused = true)]
    async fn what_is_held_back_goes_with_its_release_or_soon_without_one() {
        for (released_after, heard_after) in [(5, 5), (60, 60), (30_000, 200)] {
            let changes = Changes::default();
            changes.hold_back();
            changes.mark(Topic::Servers);
            let release = async {
                sleep(Duration::from_millis(released_after)).await;
                changes.release();
            };
            assert_eq!(tokio::join!(hear(&changes), release).0, (vec![Topic::Servers], heard_after));
        }
    }

    #[tokio::test(start_paused = true)]
    async fn holds_that_follow_each_other_do_not_add_up() {
        let changes = Changes::default();
        changes.hold_back();
        changes.mark(Topic::ChatStream);
        let hold_again = async {
            for _ in 0..20 {
                sleep(Duration::from_millis(80)).await;
                changes.hold_back();
            }
        };
        assert_eq!(tokio::join!(hear(&changes), hold_again).0, (vec![Topic::ChatStream], 200));
    }
}
