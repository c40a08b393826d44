//! A long list reaches the screen sooner when the work that only adds to it begins a moment later. A low priority is
//! not enough: the page is another process, and shares the processor's cores and caches with that work.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use merak_client::ConnectionState;
use merak_client::catalog::Catalog;
use parking_lot::Mutex;

use crate::servers::{Connections, OpenConnection, ServerEvent};

/// About what it takes to count, chart and draw one item.
const FOR_EACH_ITEM: Duration = Duration::from_micros(100);
const LONGEST: Duration = Duration::from_millis(300);
const GLANCE: Duration = Duration::from_millis(5);

pub struct HeadStart {
    connections: Arc<Connections>,
    ends: Mutex<Instant>,
}

impl HeadStart {
    pub fn new(connections: &Arc<Connections>) -> Arc<Self> {
        let head_start = Arc::new(Self { connections: connections.clone(), ends: Mutex::new(Instant::now()) });
        connections.subscribe(&head_start, |head_start, event| {
            if let ServerEvent::Listed(server) = *event
                && let Ok(connection) = head_start.connections.get(server)
            {
                let mut ends = head_start.ends.lock();
                *ends = (*ends).max(Instant::now() + Self::of(&connection.catalog()));
            }
        });
        head_start
    }

    pub fn of(catalog: &Catalog) -> Duration {
        FOR_EACH_ITEM.saturating_mul(catalog.items().count() as u32).min(LONGEST)
    }

    /// Blocks while lists that have just come are being drawn, or while those of `capture` may come at any moment.
    pub fn wait(&self, capture: &Path) {
        // A long reply is in the capture a while before it has been read as a list.
        let awaits_lists = |OpenConnection { connection, .. }: &OpenConnection| {
            (connection.capture() == capture && connection.status().state == ConnectionState::Connecting)
                || connection.catalog().is_loading
        };
        let is_listing = || self.connections.all().iter().any(awaits_lists);
        let began = Instant::now();
        while is_listing() && began.elapsed() < LONGEST {
            std::thread::sleep(GLANCE);
        }
        let ends = *self.ends.lock();
        std::thread::sleep(ends.saturating_duration_since(Instant::now()));
    }
}
