//! What the sky and the Context view show.

mod chart;
mod definitions;
mod embeddings;
mod flow;
mod kept_atlas;
mod requests;
mod traffic;

pub use self::chart::{SkyChart, SkyCharts, export_picture};
pub use self::definitions::{CatalogCost, Definitions};
pub use self::embeddings::{Embeddings, EmbeddingsView};
pub use self::requests::{NearestTools, Requests};
pub use self::traffic::{ItemTraffic, ResultsCost, Trace, Traffic};
