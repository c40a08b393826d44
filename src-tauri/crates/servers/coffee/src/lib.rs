//! A small MCP server with an MCP App.
//!
//! It takes three things to make an app: a `ui://` resource that holds a page (`card.html`), a tool that names that
//! resource in its `_meta`, and tools for the page to call.

mod journal;

use std::path::PathBuf;

use rmcp::handler::server::wrapper::{Json, Parameters};
use rmcp::model::{
    Implementation, ListResourcesResult, MetaObject, PaginatedRequestParams, PromptMessage, ReadResourceRequestParams,
    ReadResourceResponse, ReadResourceResult, Resource, ResourceContents, Role, ServerCapabilities, ServerConfig,
};
use rmcp::schemars::{self, JsonSchema};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use rmcp::{prompt, prompt_handler, prompt_router, tool, tool_handler, tool_router};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::journal::{Drink, Journal, Verdict};

const CARD_URI: &str = "ui://coffee/card";
const APP_MIME_TYPE: &str = "text/html;profile=mcp-app";
const JOURNAL_URI: &str = "coffee://journal";

pub struct Coffee {
    journal: Journal,
}

#[derive(Deserialize, JsonSchema)]
struct Place {
    /// The name of the coffee place.
    #[serde(default = "usual_place")]
    place: String,
}

fn usual_place() -> String {
    "The Little Dipper".into()
}

#[derive(Deserialize, JsonSchema)]
struct Rating {
    #[serde(flatten)]
    at: Place,
    #[schemars(range(min = 1, max = 5))]
    stars: u8,
}

#[derive(Deserialize, JsonSchema)]
struct Favourite {
    #[serde(flatten)]
    at: Place,
    drink: Drink,
}

/// Every tool answers with the whole card, so the page has one thing to draw.
#[derive(Serialize, JsonSchema)]
struct Card {
    place: String,
    #[serde(flatten)]
    verdict: Verdict,
    /// What the card should play.
    #[serde(skip_serializing_if = "Option::is_none")]
    animation: Option<&'static str>,
}

#[tool_router]
impl Coffee {
    /// Ratings are kept in the file at `path`.
    pub fn new(path: PathBuf) -> Self {
        Self { journal: Journal::at(path) }
    }

    /// Shows a card where the user rates a coffee place and picks a favourite drink.
    #[tool(annotations(read_only_hint = true), meta = ui(json!({ "resourceUri": CARD_URI })))]
    fn get_coffee_place_card(&self, Parameters(Place { place }): Parameters<Place>) -> Result<Json<Card>, String> {
        Ok(Json(Card { verdict: self.journal.verdict(&place)?, place, animation: None }))
    }

    /// Gives a coffee place one to five stars.
    #[tool(meta = ui(json!({ "visibility": ["app"] })))]
    fn rate_place(&self, Parameters(Rating { at, stars }): Parameters<Rating>) -> Result<Json<Card>, String> {
        if !(1..=5).contains(&stars) {
            return Err(format!("A rating is 1 to 5 stars, not {stars}."));
        }
        let verdict = self.journal.change(&at.place, |verdict| verdict.stars = stars)?;
        Ok(Json(Card { place: at.place, verdict, animation: (stars == 5).then_some("starfall") }))
    }

    /// Notes the user's favourite drink at a coffee place.
    #[tool(meta = ui(json!({ "visibility": ["app"] })))]
    fn set_favourite_drink(&self, Parameters(choice): Parameters<Favourite>) -> Result<Json<Card>, String> {
        let verdict = self.journal.change(&choice.at.place, |verdict| verdict.drink = Some(choice.drink))?;
        Ok(Json(Card { place: choice.at.place, verdict, animation: None }))
    }
}

#[prompt_router]
impl Coffee {
    /// Asks for a short review of a coffee place, true to the user's rating.
    #[prompt]
    async fn write_review(&self, Parameters(at): Parameters<Place>) -> Result<Vec<PromptMessage>, ErrorData> {
        let verdict = self.journal.verdict(&at.place).map_err(|why| ErrorData::invalid_params(why, None))?;
        let request = format!("Write a two-sentence review of the coffee place {}. {verdict}", at.place);
        Ok(vec![PromptMessage::new_text(Role::User, request)])
    }
}

#[tool_handler]
#[prompt_handler]
impl ServerHandler for Coffee {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_resources().enable_prompts().build())
            .with_server_info(Implementation::new("coffee", env!("CARGO_PKG_VERSION")))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let card = Resource::new(CARD_URI, "card").with_description("The page of the coffee card.");
        let journal = Resource::new(JOURNAL_URI, "journal").with_description("Every rating and favourite drink.");
        let resources = vec![card.with_mime_type(APP_MIME_TYPE), journal.with_mime_type("application/json")];
        Ok(ListResourcesResult::with_all_items(resources))
    }

    async fn read_resource(
        &self,
        ReadResourceRequestParams { uri, .. }: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let contents = match uri.as_str() {
            // The page declares no `csp`, so a host lets it reach nothing but this server.
            CARD_URI => ResourceContents::text(include_str!("card.html"), uri)
                .with_mime_type(APP_MIME_TYPE)
                .with_meta(ui(json!({ "prefersBorder": false }))),
            JOURNAL_URI => {
                let places = self.journal.places().map_err(|why| ErrorData::internal_error(why, None))?;
                ResourceContents::text(json!(places).to_string(), uri).with_mime_type("application/json")
            }
            _ => return Err(ErrorData::resource_not_found(format!("There is no resource {uri}"), None)),
        };
        Ok(ReadResourceResult::new(vec![contents]).into())
    }
}

/// Everything about apps stands under `_meta.ui`.
fn ui(settings: Value) -> MetaObject {
    MetaObject([("ui".into(), settings)].into_iter().collect())
}
