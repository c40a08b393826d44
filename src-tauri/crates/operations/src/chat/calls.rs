//! Running the calls of a step. Those that only read run together; one that may write runs alone, after consent.

use std::sync::Arc;
use std::time::Instant;

use futures_util::StreamExt;
use merak_base::{FailureCode, Result};
use merak_client::catalog::{Item, ItemKind};
use merak_client::{Control, Reply};
use merak_model::Part;
use merak_wire::{Json, Note};
use tokio_util::sync::CancellationToken;

use super::turn::wait_until_steady;
use super::{
    CallPlace, CallStatus, Chat, ChatCall, ChatEvent, ChatHost, ChatServer, Consent, RecordPlace, Step, Toolbox,
};
use crate::apps::page;
use crate::call::{Call, may_write, until_stopped};
use crate::in_background;

const MOST_CALLS_AT_ONCE: usize = 8;

/// The calls of one step, and all that it takes to run them.
struct StepCalls<'a, Host> {
    chat: &'a Chat,
    step: &'a Step,
    toolbox: &'a Toolbox,
    host: &'a Host,
    stop: &'a CancellationToken,
}

impl Chat {
    pub(super) async fn run_calls(
        &self,
        step: &Step,
        toolbox: &Toolbox,
        host: &impl ChatHost,
        stop: &CancellationToken,
    ) {
        let calls = StepCalls { chat: self, step, toolbox, host, stop };
        let only_reads = |index: usize| calls.source(index).is_none_or(|(_, tool)| !may_write(tool));
        let indexes: Vec<_> = (0..step.calls.len()).collect();
        let groups: Vec<_> = indexes.chunk_by(|one, next| only_reads(*one) && only_reads(*next)).collect();
        for group in groups {
            let indexes = futures_util::stream::iter(group.to_vec());
            indexes.for_each_concurrent(MOST_CALLS_AT_ONCE, |index| calls.run(index)).await;
        }
    }
}

impl<Host: ChatHost> StepCalls<'_, Host> {
    fn source(&self, index: usize) -> Option<&(ChatServer, Item)> {
        self.toolbox.find(&self.step.answer.calls[index].name)?.source.as_ref()
    }

    fn show(&self, index: usize, call: &ChatCall) {
        self.chat.edit_last_step(|step| step.calls[index].clone_from(call));
        self.host.hear(if call.status.is_settled() { ChatEvent::CallSettled(call) } else { ChatEvent::Changed });
    }

    async fn run(&self, index: usize) {
        let mut call = self.step.calls[index].clone();
        match self.source(index) {
            _ if call.status.is_settled() => {}
            Some((server, tool)) => {
                let admitted = self.stop.run_until_cancelled(self.admit(index, &mut call, server, tool)).await;
                match admitted {
                    None => return,
                    Some(Err(reason)) => call.settle_in_words(CallStatus::Refused, &reason),
                    Some(Ok(arguments)) => call = self.send(index, call, arguments, server, tool).await,
                }
            }
            None => self.retrieve(&mut call),
        }
        self.show(index, &call);
    }

    fn learn_secrets(&self, server: &ChatServer, arguments: &str) {
        let masker = server.connection.recorder().masker();
        masker.learn_from_arguments(arguments);
        self.chat.secrets.also_mask(masker);
    }

    /// Gives the arguments to send, or the reason for a refusal.
    async fn admit(
        &self,
        index: usize,
        call: &mut ChatCall,
        server: &ChatServer,
        offered: &Item,
    ) -> std::result::Result<String, String> {
        // The chat is saved before the call is sent, or even if it never is, and must hold no secret then.
        self.learn_secrets(server, &call.arguments);
        wait_until_steady(&server.connection).await;
        // A restart or an earlier call may have changed the tool since it was offered.
        if server.connection.take_list_change(ItemKind::Tool) {
            let _ = server.connection.list(ItemKind::Tool).await;
        }
        let may_write_now = server.connection.catalog().find(ItemKind::Tool, &call.tool.name).is_some_and(may_write);
        let (tool, mut arguments) = (call.tool.reference(), call.arguments.clone());
        let is_allowed = tool.as_ref().is_some_and(|tool| self.chat.conversation.lock().allowed_tools.contains(tool));
        if (may_write(offered) || may_write_now) && !is_allowed {
            call.status = CallStatus::NeedsConsent;
            self.show(index, call);
            self.host.save().await;
            match self.host.consent(self.place(index), call).await {
                Consent::Run => {}
                Consent::RunEdited(edited) => {
                    arguments = Json::parse(&edited).map(Json::compact).unwrap_or(edited);
                    call.is_edited = arguments != call.arguments;
                    self.learn_secrets(server, &arguments);
                    call.arguments = server.connection.mask_for_model(&arguments);
                }
                Consent::AllowInChat => self.chat.conversation.lock().allowed_tools.extend(tool),
                Consent::Refuse(reason) => return Err(reason),
            }
            wait_until_steady(&server.connection).await;
        }
        Ok(arguments)
    }

    async fn send(
        &self,
        index: usize,
        mut call: ChatCall,
        arguments: String,
        server: &ChatServer,
        tool: &Item,
    ) -> ChatCall {
        call.status = CallStatus::Running;
        self.show(index, &call);
        if may_write(tool) {
            // Should Merak end now, the chat must still know that this may have taken effect.
            self.host.save().await;
        }
        let (connection, control) =
            (server.connection.clone(), Arc::new(Control::caused_by(self.cause_in(server, &call))));
        let request = Call { arguments, ..Call::new(ItemKind::Tool, &call.tool.name, Json::EMPTY_OBJECT) };
        let started = Instant::now();
        let making = self.host.make_call(self.place(index), server, request, control.clone());
        let outcome = until_stopped(making, &control, self.stop).await;
        call.duration_ms = Some(started.elapsed().as_secs_f64() * 1e3);
        call.record = control.seq().map(|seq| RecordPlace { capture: connection.capture().into(), seq });
        let (has_app, mut unsettled) = (page::uri_of(tool).is_some(), call.clone());
        let settled = in_background(move || {
            call.settle_by(&outcome, has_app, &|text| connection.mask_for_model(text));
            Ok(call)
        });
        settled.await.unwrap_or_else(|failure| {
            unsettled.settle_in_words(CallStatus::Failed, &failure.message);
            unsettled
        })
    }

    /// The record that a call stands under: its step, or a note of that where the step is in another server's capture.
    fn cause_in(&self, server: &ChatServer, call: &ChatCall) -> u64 {
        let step = self.step.record.as_ref().filter(|step| step.capture == server.connection.capture());
        step.map(|step| step.seq).unwrap_or_else(|| {
            let message = format!("step {} of a chat asks for {}", self.step.number, call.tool.name);
            server.connection.note(None, Note { message, ..Note::default() })
        })
    }

    /// The conversation holds every original, so nothing else needs to keep them.
    fn retrieve(&self, call: &mut ChatCall) {
        let hash = Json::parse(&call.arguments).ok().and_then(|arguments| arguments.get("hash")?.string());
        let conversation = self.chat.conversation.lock();
        let results = conversation.steps().flat_map(|step| &step.calls).flat_map(|call| &call.result);
        let original = results.filter_map(Part::as_text).find(|text| Some(merak_compress::hash(text)) == hash);
        match original.map(str::to_owned) {
            Some(text) => {
                drop(conversation);
                call.settle_in_words(CallStatus::Ok, &text);
                call.result_tokens = merak_analysis::cost::count(&text);
            }
            None => call.settle_in_words(CallStatus::ToolError, "No result of this chat has that hash."),
        }
    }

    fn place(&self, index: usize) -> CallPlace {
        CallPlace { step: self.step.number, index }
    }
}

impl ChatCall {
    pub(crate) fn settle_by(&mut self, outcome: &Result<Reply>, has_app: bool, mask: &dyn Fn(&str) -> String) {
        match outcome.as_ref().map_err(Clone::clone).and_then(Reply::result) {
            Ok(result) => {
                self.settle(result, mask);
                if has_app {
                    self.keep_for_app(result);
                }
            }
            Err(failure) if failure.code == FailureCode::Cancelled => {
                self.settle_in_words(CallStatus::Stopped, "The user stopped the call. It may have taken effect.");
            }
            Err(failure) => {
                let is_cut_off =
                    matches!(failure.code, FailureCode::TimedOut | FailureCode::Crashed | FailureCode::Closed);
                let doubt = if is_cut_off { ", and may have taken effect" } else { "" };
                self.settle_in_words(CallStatus::Failed, &mask(&format!("The call failed{doubt}. {failure}")));
            }
        }
    }
}
