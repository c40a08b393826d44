//! Which of a server's tools are most like a request.

use std::sync::Arc;

use merak_analysis::meaning::texts_of;
use merak_analysis::ranking::{Ranker, Ranking};
use merak_analysis::{Item, StarKind};
use merak_base::{Failure, Result};
use merak_client::Connection;
use merak_client::catalog::ItemKind;
use merak_embeddings::Embedder;

use crate::call::whole_list;
use crate::in_background;

/// By meaning if the model is installed. `on_progress` hears how many of how many new texts it has read.
pub async fn rank_tools(
    connection: &Connection,
    embedder: Arc<Embedder>,
    request: String,
    mut on_progress: impl FnMut(usize, usize) -> bool + Send + 'static,
) -> Result<Ranking> {
    let listed = whole_list(connection, ItemKind::Tool).await?;
    in_background(move || {
        let tools: Vec<_> = listed
            .iter()
            .map(|tool| Item::uncounted("", StarKind::Tool, &tool.summary.key, tool.raw.json().text()))
            .collect();
        let tools: Vec<_> = tools.iter().collect();
        let texts = texts_of(&tools);
        let meanings =
            embedder.is_installed().then(|| embedder.learn(&texts, &mut on_progress).map(|()| embedder.known(&texts)));
        rank(&Ranker::new(&tools, meanings.transpose()?.as_ref()), &embedder, &request)
    })
    .await
}

/// It may have to load the model, so call it off the async threads.
pub fn rank(ranker: &Ranker, embedder: &Embedder, request: &str) -> Result<Ranking> {
    if request.trim().is_empty() {
        return Err(Failure::usage("The request is empty").fix("Give what a user would say, in quotes."));
    }
    let meaning = ranker.knows_meanings().then(|| embedder.of_request(request)).transpose()?;
    Ok(ranker.rank(request, meaning.as_ref()))
}
