//! The commands behind the sky and the context view.

mod catalogs;
mod chart;
mod traffic;

use merak_analysis::cost::TokenBreakdown;
use merak_analysis::look_alikes::LookAlikes;
use merak_analysis::schema_graph::SchemaNode;
use merak_analysis::sky::{Arrangement, Atlas};
use parking_lot::Mutex;

use self::catalogs::{CatalogCost, Readings};
use self::chart::SkyChart;
use self::traffic::{ItemTraffic, Ledger, ResultsCost, Trace};
use crate::documents::DocumentRef;
use crate::servers::ItemRef;

#[derive(Default)]
pub struct SkyState {
    readings: Mutex<Readings>,
    /// Read from disk when the first sky is drawn.
    atlas: Mutex<Option<Atlas>>,
    ledger: Mutex<Ledger>,
}

commands! {
    sky(arrangement: Arrangement) -> SkyChart;
    sky_forget() -> ();
    sky_export(path: String, data: String, base64: bool) -> ();
    sky_traffic() -> Vec<ItemTraffic>;
    sky_trace(filter: String, offset: usize, count: usize) -> Trace;
    schema_graph(item: ItemRef) -> Vec<SchemaNode>;

    catalog_cost(server: String) -> CatalogCost;
    look_alikes() -> LookAlikes;
    result_cost(document: DocumentRef) -> Option<TokenBreakdown>;
    row_cost(id: u32) -> Option<usize>;
    results_cost() -> Vec<ResultsCost>;
}
