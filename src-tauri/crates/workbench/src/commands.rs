//! Every command that the page can give. `cargo xtask types` writes their TypeScript.

use std::collections::BTreeMap;

use merak_analysis::arguments::{self, ArgumentProblem};
use merak_analysis::cost::{self, TokenBreakdown};
use merak_analysis::look_alikes::LookAlikes;
use merak_analysis::result_diff::ResultDiff;
use merak_analysis::schema_graph::SchemaNode;
use merak_analysis::sky::Arrangement;
use merak_base::{Failure, Result, Settings, at_low_priority};
use merak_client::Waiting;
use merak_client::catalog::{Completion, SkillListing};
use merak_model::{PRESETS, Preset, SavedModel};
use merak_operations::apps::{AppInput, AppView, BridgeMessage, ConsoleLine, FedState};
use merak_operations::call::ItemRef;
use merak_operations::chat::{CallPlace, ChatId, ChatSettings, ChatSummary, ToolRef};
use merak_operations::copying::CallText;
use merak_operations::eval::EvalCase;
use merak_operations::fuzz::FuzzPlan;
use merak_operations::load::LoadPlan;
use merak_operations::saved::SavedCall;
use merak_operations::share::ReportFormat;
use merak_operations::steering::{AgentSession, Steering};
use merak_profiles::hosts::{Host, Snippet};
use merak_profiles::{ClientOptions, Profile};
use merak_wire::ServerId;
use merak_wire::filter::{self, FilterHelp};

use crate::apps::AppListing;
use crate::call_summary::{CallSummary, summarise};
use crate::calls::{CallExtras, CallView, EarlierValues};
use crate::captures::{CaptureGist, CaptureGroup};
use crate::changes::Topic;
use crate::chats::{ChatView, ServerTools, StepDetail, StreamedAnswer, TypedConsent, step_detail, tools_of_servers};
use crate::command::Command;
use crate::compression::{Compression, compress_reply};
use crate::documents::{JsonPage, ResultView, TextSlice};
use crate::evals::{EvalOrder, EvalsView, ServerCase};
use crate::findings::{ChangesSince, FindingTally, FindingsView, GravestFindings, ItemMark, RowFindings};
use crate::hosts::copying::{self, CallForm, HostView};
use crate::hosts::importing::{self, ConfigSource, ConfigView, ImportOutcome, Picked};
use crate::launch::Launch;
use crate::models::ModelDraft;
use crate::notices::Notice;
use crate::overview::{TimelineOverview, overview};
use crate::parts::Parts;
use crate::pressure::{LoadedCalls, PressureKind, PressureView};
use crate::protocol::SkillReport;
use crate::questions::{self, QuestionRef, QuestionView, TypedAnswer};
use crate::references::{DocumentRef, RecordRef};
use crate::restart_on_save::RestartView;
use crate::rows::{RowDetail, RowPlace, TimelinePage};
use crate::saved::{SavedLink, SavedView};
use crate::servers::{CatalogView, ItemDetail, ParsedTarget, ServerView};
use crate::sharing::{self, RowSpan};
use crate::sign_in::{SignInView, SignInVisit};
use crate::sky::{
    CatalogCost, EmbeddingsView, ItemTraffic, NearestTools, ResultsCost, SkyChart, Trace, export_picture,
};

commands! {
    parts: Parts;

    launch() -> Launch => parts.launch.get().cloned().unwrap_or_default();
    notices() -> Vec<Notice> => parts.shared.notices.shown();
    notice_dismiss(id: u32) -> () => parts.shared.notices.dismiss(id);
    view_state() -> BTreeMap<String, String> => parts.view_state.all();
    view_state_set(key: String, value: Option<String>) -> () => parts.view_state.set(key, value);
    settings() -> Settings => parts.shared.home.settings().read()?;
    settings_set(settings: Settings) -> () => parts.captures.set_settings(settings)?;

    servers() -> Vec<ServerView> => parts.servers.list();
    target_parse(text: String) -> ParsedTarget => parts.servers.parse_target(&text)?;
    server_save(server: Option<ServerId>, name: String, profile: Profile, secret: Vec<String>) -> ServerId
        => parts.servers.save(server, name, profile, &secret)?;
    server_duplicate(server: ServerId) -> ServerId => parts.servers.duplicate(&server)?;
    server_remove(server: ServerId) -> () => parts.servers.remove(&server)?;
    server_connect(server: ServerId) -> () => parts.servers.connect(&server).map(drop)?;
    server_disconnect(server: ServerId) -> () => parts.connections.disconnect(&server)?;
    server_waiting(server: ServerId) -> Vec<Waiting>
        => parts.connections.get(&server).map(|connection| connection.waiting()).unwrap_or_default();
    catalog(server: ServerId) -> CatalogView => parts.servers.catalog(&server);
    item(item: ItemRef) -> ItemDetail => parts.servers.item(&item)?.into();

    server_relist(server: ServerId) -> () => parts.protocol.list_again(&server)?;
    server_log_level(server: ServerId, level: String) -> () => parts.protocol.set_log_level(&server, &level)?;
    client_set(server: ServerId, options: ClientOptions) -> () => parts.protocol.set_client(&server, options)?;
    subscription_set(server: ServerId, uri: String, wanted: bool) -> ()
        => parts.protocol.set_subscription(&server, &uri, wanted)?;
    completion(item: ItemRef, argument: String, arguments: String) -> Completion
        => parts.protocol.complete(&item, &argument, &arguments)?;
    template_expand(item: ItemRef, variables: String) -> String => parts.protocol.expand_template(item, &variables)?;
    skills(server: ServerId) -> SkillListing => parts.protocol.skills(&server)?;
    skill_check(server: ServerId, uri: String) -> SkillReport => parts.protocol.check_skill(&server, &uri)?;

    questions() -> Vec<QuestionRef> => questions::list(&parts.connections);
    question(id: u32) -> QuestionView => questions::view(&parts.connections, id)?;
    question_answer(id: u32, answer: TypedAnswer) -> () => questions::answer(&parts.connections, id, answer)?;

    sign_in(server: ServerId) -> SignInView => parts.sign_ins.view(&server)?;
    sign_in_visits() -> Vec<SignInVisit> => parts.sign_ins.visits();
    sign_in_start(server: ServerId) -> () => parts.sign_ins.start(&server)?;
    sign_in_open(server: ServerId) -> () => parts.sign_ins.open_browser(&server)?;
    sign_in_cancel(server: ServerId) -> () => parts.connections.get(&server)?.cancel_sign_in();
    sign_out(server: ServerId) -> () => parts.sign_ins.sign_out(&server)?;

    arguments_check(schema: String, arguments: String) -> Vec<ArgumentProblem>
        => arguments::check(&schema, &arguments).map_err(Failure::usage)?;
    call_start(item: ItemRef, arguments: String, extras: Option<CallExtras>) -> u32
        => parts.calls.start(&item.server, extras.unwrap_or_default().call(&item, arguments))?;
    frame_send(server: ServerId, text: String, fresh_id: bool) -> u32 => parts.calls.send_frame(&server, text, fresh_id)?;
    call_cancel(id: u32) -> () => parts.calls.cancel(id)?;
    calls() -> Vec<CallView> => parts.calls.list();
    call_stderr(call: RecordRef) -> Option<String> => parts.timelines.stderr_during(&call)?;
    earlier_values(server: ServerId) -> EarlierValues => parts.calls.earlier_values(&server);
    history(item: ItemRef) -> Vec<CallView> => parts.calls.history(&item);
    history_clear(item: ItemRef) -> () => parts.calls.clear_history(&item)?;

    result_view(document: DocumentRef) -> ResultView => parts.documents.result_view(document)?;
    json_page(document: DocumentRef, at: Option<usize>, offset: usize, limit: usize) -> JsonPage
        => parts.documents.json_page(document, at, offset, limit)?;
    text_slice(document: DocumentRef, offset: usize, limit: usize, pretty: bool) -> TextSlice
        => parts.documents.text_slice(document, offset, limit, pretty)?;
    document_save(document: DocumentRef, path: String, base64: bool) -> () => parts.documents.save(document, path, base64)?;
    result_diff(old: DocumentRef, new: DocumentRef) -> ResultDiff => parts.documents.result_diff(&old, &new)?;
    result_value(document: DocumentRef, path: String) -> Option<String> => parts.documents.result_value(&document, &path)?;
    result_cost(document: DocumentRef) -> Option<TokenBreakdown>
        => parts.documents.get(&document).map(|reply| at_low_priority(|| cost::breakdown(&reply.text)))?;
    result_compressed(document: DocumentRef, lossless: bool, budget: Option<usize>, limit: usize) -> Compression
        => compress_reply(&parts.documents.get(&document)?.text, lossless, budget, limit);

    saved_calls() -> Vec<SavedView> => parts.saved_calls.list()?;
    saved_put(server: ServerId, call: SavedCall, previous: Option<SavedCall>) -> ()
        => parts.saved_calls.put(&server, call, previous.as_ref())?;
    saved_remove(server: ServerId, call: SavedCall) -> () => parts.saved_calls.remove(&server, &call)?;
    saved_move(server: ServerId, name: String, by: i32) -> () => parts.saved_calls.move_by(&server, &name, by)?;
    saved_run(server: ServerId, name: Option<String>) -> () => parts.saved_calls.run(server, name.as_deref())?;
    saved_running() -> Vec<ServerId> => parts.saved_calls.running();
    saved_stop(server: ServerId) -> () => parts.saved_calls.stop(&server)?;
    saved_links() -> Vec<SavedLink> => parts.saved_calls.links()?;
    saved_link(server: ServerId, path: Option<String>) -> () => parts.saved_calls.link(&server, path.as_deref())?;
    saved_add_rows(filter: String, offset: usize, count: usize) -> usize
        => parts.saved_calls.add_rows(parts.timelines.requests_among(&filter, offset, count)?)?;
    saved_export(server: ServerId, path: String) -> usize => parts.saved_calls.export(&server, &path)?;
    saved_import(server: ServerId, path: String) -> usize => parts.saved_calls.import(&server, &path)?;

    evals(server: ServerId, order: EvalOrder) -> EvalsView => parts.evals.view(&server, &order)?;
    eval_put(server: ServerId, case: EvalCase, previous: Option<EvalCase>) -> ()
        => parts.evals.put(&server, case, previous.as_ref())?;
    eval_remove(server: ServerId, case: EvalCase) -> () => parts.evals.remove(&server, &case)?;
    eval_link(server: ServerId, path: Option<String>) -> () => parts.evals.link(&server, path.as_deref())?;
    eval_run(server: ServerId, order: EvalOrder) -> () => parts.evals.run(&server, order)?;
    eval_draft(server: ServerId, model: String) -> () => parts.evals.draft(&server, &model)?;
    eval_stop(server: ServerId) -> () => _ = parts.evals.stop(&server);
    eval_case_of_chat() -> ServerCase => parts.evals.case_of_open_chat()?;
    eval_open_as_chat(server: ServerId, model: String, name: String, run: usize) -> ()
        => parts.evals.open_as_chat(&server, &model, &name, run)?;

    pressure(server: ServerId) -> PressureView => parts.pressure.view(&server)?;
    fuzz_start(server: ServerId, plan: FuzzPlan) -> () => parts.pressure.fuzz(&server, plan)?;
    load_start(server: ServerId, calls: LoadedCalls, plan: LoadPlan) -> () => parts.pressure.load(&server, calls, plan)?;
    pressure_stop(server: ServerId, kind: PressureKind) -> () => parts.pressure.stop(&server, kind);

    restart_on_save(server: ServerId) -> RestartView => parts.restart_on_save.view(&server);
    restart_folder_set(server: ServerId, folder: Option<String>) -> () => parts.restart_on_save.set_folder(&server, folder)?;
    restart_folder_suggestion(server: ServerId) -> Option<String> => parts.restart_on_save.suggest_folder(&server)?;
    repeat_accept(server: ServerId) -> () => parts.restart_on_save.accept_repeat(&server)?;
    repeat_allow(server: ServerId, tool: String, allowed: bool) -> ()
        => parts.restart_on_save.allow_repeat(&server, &tool, allowed)?;

    app_listing() -> Vec<AppListing> => parts.apps.listing();
    app_launch(item: ItemRef) -> () => parts.calls.launch(item)?;
    apps() -> Vec<AppView> => parts.app_host.views();
    app_input(load: u32) -> AppInput => parts.app_host.find(load)?.input();
    app_call_input(load: u32) -> AppInput => parts.app_host.find(load)?.call.input();
    app_feed(load: u32, state: Option<FedState>) -> () => parts.apps.feed(load, state)?;
    app_set_copies(load: u32, names: Vec<String>) -> () => parts.app_host.set_copies(load, &names)?;
    app_console(load: u32) -> Vec<ConsoleLine> => parts.app_host.find(load)?.console();
    app_reload(load: u32) -> () => parts.apps.reload(load)?;
    app_call_again(load: u32) -> () => parts.calls.start_again(&parts.app_host.find(load)?.call)?;
    app_close(load: u32) -> () => parts.app_host.close(|open| open.id == load);
    app_record(load: u32, messages: Vec<BridgeMessage>) -> () => parts.app_host.record(load, messages)?;
    app_ask(load: u32, request: String) -> String => parts.apps.ask_server(load, &request)?;
    app_allow(load: u32, tool: String) -> () => parts.app_host.find(load)?.allow_tool(tool);
    app_download(load: u32, request: String) -> Vec<String> => parts.apps.download(load, &request)?;
    app_keep_state(load: u32, state: String) -> () => parts.app_host.find(load)?.keep_state(state);

    models() -> Vec<SavedModel> => parts.models.list();
    model_presets() -> Vec<Preset> => PRESETS.into();
    model_save(name: String, draft: ModelDraft) -> () => parts.models.save(&name, draft)?;
    model_remove(name: String) -> () => parts.models.remove(&name)?;
    model_ids(draft: ModelDraft) -> Vec<String> => parts.models.offered_at(draft)?;
    model_test(draft: ModelDraft) -> String => parts.models.test(draft)?;
    model_sample(name: String, question: u32) -> String => parts.models.sample(&name, question)?;

    chats() -> Vec<ChatSummary> => parts.chats.list();
    chat_switch(chat: Option<ChatId>) -> () => parts.chats.switch_to(chat)?;
    chat_remove(chat: ChatId) -> () => parts.chats.remove(&chat)?;
    chat() -> ChatView => parts.chats.open().view();
    chat_streamed() -> Option<StreamedAnswer> => parts.chats.open().streamed_answer();
    chat_settings() -> ChatSettings => parts.chats.open().settings();
    chat_settings_set(settings: ChatSettings) -> () => parts.chats.open().set_settings(settings);
    chat_tools() -> Vec<ServerTools> => tools_of_servers(&parts.connections);
    chat_send(text: String, in_place_of: Option<usize>) -> () => parts.chats.open().send(&text, in_place_of)?;
    chat_retry() -> () => parts.chats.open().retry()?;
    chat_stop() -> () => parts.chats.open().stop();
    chat_consent(call: CallPlace, consent: TypedConsent) -> () => parts.chats.open().give_consent(call, consent)?;
    chat_disallow(tool: ToolRef) -> () => parts.chats.open().disallow(&tool);
    chat_show_app(call: CallPlace) -> () => parts.chats.open().show_app(call)?;
    chat_step(record: RecordRef) -> StepDetail => step_detail(&parts.shared.home, record)?;

    timeline_page(filter: String, offset: Option<usize>, limit: usize, outline: Option<bool>) -> TimelinePage
        => parts.rows.page(&filter, outline.unwrap_or(false), offset, limit)?;
    timeline_locate(filter: String, outline: bool, record: RecordRef) -> Option<RowPlace>
        => parts.rows.locate(&filter, outline, &record)?;
    timeline_fold(id: u32, open: bool) -> () => parts.timelines.set_open(id, open);
    timeline_overview() -> TimelineOverview => overview(&parts.timelines, &parts.servers);
    timeline_summary(filter: String) -> Vec<CallSummary> => summarise(&parts.traffic, &filter)?;
    timeline_showing() -> Option<Vec<String>> => parts.timelines.past_captures();
    row_command(id: u32) -> CallText => sharing::command(&parts.shared.home, &parts.timelines, id)?;
    rows_report(rows: RowSpan, format: ReportFormat) -> String
        => sharing::report(&parts.shared.home, &parts.timelines, &rows, format)?;
    rows_report_save(rows: RowSpan, format: ReportFormat, path: String) -> ()
        => sharing::save(&sharing::report(&parts.shared.home, &parts.timelines, &rows, format)?, path.as_ref())?;
    timeline_row(id: u32) -> RowDetail => parts.rows.detail(id)?;
    timeline_show(captures: Option<Vec<String>>) -> () => parts.follower.show(captures)?;
    timeline_clear() -> () => parts.timelines.clear();
    filter_help() -> Vec<FilterHelp> => filter::HELP.into();

    captures() -> Vec<CaptureGroup> => parts.captures.list();
    capture_gists() -> BTreeMap<String, CaptureGist> => parts.captures.gists();
    capture_pin(id: String, pinned: bool) -> () => parts.captures.pin(&id, pinned)?;
    capture_export(id: String, path: String) -> () => parts.captures.export(&id, path)?;
    capture_remove(id: String) -> () => parts.captures.remove(&id)?;

    finding_tallies() -> Vec<FindingTally> => parts.findings.tallies();
    findings(server: ServerId, host: Option<String>) -> FindingsView => parts.findings.view(&server, host)?;
    check_start(server: ServerId, host: Option<String>) -> () => parts.checks.start(&server, host)?;
    rule_mute(server: ServerId, rule: String, muted: bool) -> () => parts.findings.mute(&server, &rule, muted)?;
    item_marks() -> Vec<ItemMark> => parts.findings.item_marks();
    item_findings(item: ItemRef) -> GravestFindings => parts.findings.of_item(&item)?;
    row_findings(ids: Vec<u32>) -> Vec<RowFindings> => parts.findings.of_rows(ids)?;
    changes_since(server: ServerId) -> Option<ChangesSince> => parts.list_changes.of(&server);

    sky(arrangement: Arrangement) -> SkyChart => parts.sky.chart(arrangement);
    sky_flow() -> SkyChart => parts.sky.flow(&parts.traffic)?;
    sky_forget() -> () => parts.sky.forget_places();
    sky_export(path: String, data: String, base64: bool) -> () => export_picture(path, data, base64)?;
    sky_traffic() -> Vec<ItemTraffic> => parts.traffic.by_item()?;
    sky_trace(filter: String, offset: usize, count: usize) -> Trace => parts.traffic.trace(&filter, offset, count)?;
    schema_graph(item: ItemRef) -> Vec<SchemaNode> => parts.definitions.schema_graph(item)?;
    catalog_cost(server: ServerId) -> CatalogCost => parts.definitions.cost(&server)?;
    look_alikes() -> LookAlikes => parts.sky.look_alikes();
    nearest_tools(request: String) -> NearestTools => parts.requests.nearest(request)?;
    embeddings() -> EmbeddingsView => parts.embeddings.view();
    embeddings_install(folder: Option<String>) -> () => parts.embeddings.install(folder);
    embeddings_cancel() -> () => parts.embeddings.cancel_installing();
    embeddings_wake() -> () => parts.embeddings.wake();
    row_cost(id: u32) -> Option<usize> => parts.traffic.row_cost(id)?;
    results_cost() -> Vec<ResultsCost> => parts.traffic.results_cost()?;

    hosts() -> Vec<HostView> => copying::hosts();
    host_configs(source: ConfigSource, host: Option<Host>) -> Vec<ConfigView>
        => importing::configs(&parts.shared.home, &source, host);
    host_import(source: ConfigSource, host: Option<Host>, picked: Vec<Picked>) -> Vec<ImportOutcome>
        => importing::import(&parts.shared, &source, host, picked);
    host_snippet(server: ServerId, host: Host, tap: bool) -> Snippet
        => copying::host_snippet(&parts.shared, &parts.servers.get(&server)?, host, tap)?;
    call_text(item: ItemRef, arguments: String, extras: CallExtras, form: CallForm) -> CallText
        => copying::call_text(&parts.shared.home, &parts.servers, &item, &extras.call(&item, arguments), form)?;

    agent_sessions() -> Vec<AgentSession> => Steering::new(&parts.shared.home).sessions()?;
    steer(session: String, message: String) -> ()
        => Steering::new(&parts.shared.home).push(Some(&session), &message).map(|_| parts.shared.changes.mark(Topic::Servers))?;
}

pub fn run(parts: &Parts, command: &str, input: serde_json::Value) -> Result<String> {
    let found = COMMANDS.iter().find(|known| known.name == command);
    (found.ok_or_else(|| Failure::not_found(format!("There is no command {command:?}")))?.run)(parts, input)
}

pub fn typescript() -> String {
    crate::typescript::file(|declarations| {
        declarations.name::<(Topic, Failure)>();
        let describe =
            |command: &Command<Parts>| format!("  {}: {};\n", command.name, (command.describe)(declarations));
        COMMANDS.iter().map(describe).collect()
    })
}
