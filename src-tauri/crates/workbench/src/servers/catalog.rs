//! A server's lists, and one item of them in full.

use merak_base::Failure;
use merak_client::catalog::{Catalog, Item, ItemKind, ItemSummary};
use serde::Serialize;
use ts_rs::TS;

#[derive(Debug, Serialize, TS)]
pub struct CatalogView {
    items: Vec<ItemSummary>,
    /// The lists are under way, or have not been asked for yet.
    loading: bool,
    problems: Vec<ListProblem>,
}

#[derive(Debug, Serialize, TS)]
pub struct ListProblem {
    kind: ItemKind,
    failure: Failure,
}

/// The definitions and schemas are JSON text.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ItemDetail {
    summary: ItemSummary,
    raw: String,
    input_schema: Option<String>,
    output_schema: Option<String>,
    annotations: Option<String>,
}

impl From<Catalog> for CatalogView {
    fn from(catalog: Catalog) -> Self {
        let problem = |&kind| Some(ListProblem { kind, failure: catalog.listing(kind).failure.clone()? });
        Self {
            items: catalog.items().map(|item| item.summary.clone()).collect(),
            loading: catalog.is_loading || catalog.version == 0,
            problems: ItemKind::ALL.iter().filter_map(problem).collect(),
        }
    }
}

impl From<Item> for ItemDetail {
    fn from(item: Item) -> Self {
        let member = |name| item.raw.json().get(name).map(|value| value.text().to_owned());
        Self {
            raw: item.raw.json().text().into(),
            input_schema: item.input_schema().map(|schema| schema.json().text().into()),
            output_schema: member("outputSchema"),
            annotations: member("annotations"),
            summary: item.summary,
        }
    }
}
