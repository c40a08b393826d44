//! Every command that the page can give. `cargo xtask types` writes their TypeScript.

use std::collections::BTreeMap;

use merak_engine::home::Settings;
use merak_engine::profile::Profile;
use merak_wire::filter::FilterHelp;

use crate::calls::CallView;
use crate::captures::CaptureGroup;
use crate::command::Command;
use crate::documents::{DocumentRef, JsonPage, RecordRef, ResultView, TextSlice};
use crate::launch::Launch;
use crate::notices::Notice;
use crate::servers::{CatalogView, ItemDetail, ItemRef, ParsedTarget, ServerView};
use crate::timeline::{RowDetail, RowPlace, TimelinePage};

/// These, and those that features declare beside their own code.
pub(crate) fn all() -> impl Iterator<Item = &'static Command> {
    [
        COMMANDS,
        crate::protocol::COMMANDS,
        crate::apps::COMMANDS,
        crate::sky::COMMANDS,
        crate::compression::COMMANDS,
        crate::findings::COMMANDS,
        crate::calls::history::COMMANDS,
        crate::saved::COMMANDS,
        crate::on_save::COMMANDS,
        crate::hosts::COMMANDS,
        crate::sign_in::COMMANDS,
        crate::steering::COMMANDS,
    ]
    .into_iter()
    .flatten()
}

commands! {
    launch() -> Launch;
    notices() -> Vec<Notice>;
    notice_dismiss(id: u32) -> ();
    view_state() -> BTreeMap<String, String>;
    view_state_set(key: String, value: Option<String>) -> ();
    settings() -> Settings;
    settings_set(settings: Settings) -> ();

    servers() -> Vec<ServerView>;
    target_parse(text: String) -> ParsedTarget;
    server_save(name: String, previous: Option<String>, profile: Profile, secret: Vec<String>) -> ();
    server_duplicate(name: String) -> String;
    server_remove(name: String) -> ();
    server_connect(name: String) -> ();
    server_disconnect(name: String) -> ();
    server_relist(name: String) -> ();
    server_waiting(name: String) -> Vec<merak_engine::Waiting>;
    server_log_level(name: String, level: String) -> ();
    catalog(server: String) -> CatalogView;
    item(item: ItemRef) -> ItemDetail;

    call_start(item: ItemRef, arguments: String) -> u32;
    frame_send(server: String, text: String, fresh_id: bool) -> u32;
    call_cancel(id: u32) -> ();
    calls() -> Vec<CallView>;

    result_view(document: DocumentRef) -> ResultView;
    json_page(document: DocumentRef, at: Option<usize>, offset: usize, limit: usize) -> JsonPage;
    text_slice(document: DocumentRef, offset: usize, limit: usize, pretty: bool) -> TextSlice;
    document_save(document: DocumentRef, path: String, base64: bool) -> ();

    timeline_page(filter: String, offset: Option<usize>, limit: usize) -> TimelinePage;
    timeline_locate(filter: String, record: RecordRef) -> Option<RowPlace>;
    timeline_row(id: u32) -> RowDetail;
    timeline_show(captures: Option<Vec<String>>) -> ();
    timeline_clear() -> ();
    filter_help() -> Vec<FilterHelp>;
    captures() -> Vec<CaptureGroup>;
    capture_pin(id: String, pinned: bool) -> ();
    capture_export(id: String, path: String) -> ();
    capture_remove(id: String) -> ();
}
