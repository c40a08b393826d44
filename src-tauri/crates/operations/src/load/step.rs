//! One of the calls that a load test makes in turn, and what counts as its failure.

use std::borrow::Cow;
use std::time::Duration;

use merak_analysis::findings::error_in_result;
use merak_analysis::validation::{Schema, Validity, path_text};
use merak_base::{Failure, Result};
use merak_client::catalog::{Item, ItemKind};
use merak_client::{Connection, Reply};
use merak_wire::json::JsonBuf;
use merak_wire::text::clip;
use merak_wire::{Json, Revision};

use super::LoadPlan;
use super::replies::ReplyKind;
use super::template::Template;
use crate::call::{may_write, whole_list};
use crate::saved::{Expectations, SavedCall};

/// A server that announces a change with every call must not be loaded with listings too.
const PAUSE_BETWEEN_LISTINGS: Duration = Duration::from_secs(1);
const PAUSE_BETWEEN_LOOKS: Duration = Duration::from_millis(10);

pub struct Step {
    pub name: String,
    pub item: Item,
    pub template: Template,
    pub meta: Option<JsonBuf>,
    /// Only where more is expected than that there is no error.
    expect: Option<Expectations>,
    /// The expected values that have placeholders, by their place.
    varying: Vec<(usize, Template)>,
    revision: Option<Revision>,
    checks_frame: bool,
    checks_shape: bool,
    fails_unchecked: bool,
    output_schema: Option<Schema>,
    /// The latest result that clients would take, so that its repeats need no second look.
    last_sound_result: String,
}

impl Step {
    pub async fn prepare_all(connection: &Connection, calls: &[SavedCall], plan: &LoadPlan) -> Result<Vec<Self>> {
        if calls.is_empty() {
            return Err(Failure::usage("A load test needs at least one call"));
        }
        let mut steps = Vec::new();
        for call in calls {
            if !connection.catalog().listing(call.kind).is_fetched {
                whole_list(connection, call.kind).await?;
            }
            steps.push(Self::prepare(connection, call)?);
        }
        steps.iter().try_for_each(|step| require_consent(&step.item, plan)).map(|()| steps)
    }

    fn prepare(connection: &Connection, call: &SavedCall) -> Result<Self> {
        let key = call.call().filled_key(connection)?;
        if call.kind == ItemKind::Resource && key.contains("{{") {
            return Err(Failure::usage(format!("A load test fills in nothing in the URI {key}"))
                .fix("Name the resource's template, and put the placeholder into its arguments."));
        }
        let item = connection.catalog().find(call.kind, &key).cloned();
        let unlisted = || Failure::not_found(format!("The server lists no {} {:?}", call.kind, call.key));
        let item = item.or_else(|| Item::unlisted_resource(call.kind, &key)).ok_or_else(unlisted)?;
        if item.task_support().as_deref() == Some("required") {
            return Err(Failure::usage(format!("{} runs only as a task, which a load test does not follow", call.key)));
        }
        let (given, options) = call.call().filled(connection)?;
        let schema = item.input_schema();
        let template = Template::new(given.json(), schema.as_ref().map(JsonBuf::json))?;
        // Counting tokens would make Merak the limit.
        let expect = Expectations { max_tokens: None, ..call.expect.clone() };
        let mut varying = Vec::new();
        for (place, expected) in expect.values.iter().enumerate().filter(|(_, expected)| expected.value.contains("{{"))
        {
            varying.push((place, template.of_expected(Json::parse(&expected.value).map_err(Failure::internal)?)?));
        }
        let expects_more = expect.must_fail || expect.max_ms.is_some() || !expect.values.is_empty();
        let revision = connection.status().handshake.and_then(|handshake| handshake.revision.parse().ok());
        let has_schemas = revision.is_none_or(Revision::has_output_schemas);
        let output_schema =
            item.raw.json().get("outputSchema").filter(|schema| has_schemas && schema.is_object()).map(Schema::compile);
        Ok(Self {
            revision,
            checks_frame: true,
            checks_shape: true,
            fails_unchecked: true,
            output_schema,
            last_sound_result: String::new(),
            name: call.name.clone(),
            item,
            template,
            meta: options.meta,
            expect: expects_more.then_some(expect),
            varying,
        })
    }

    pub fn mute(&mut self, rule: &str) {
        self.checks_frame &= rule != "flawed-frame";
        self.checks_shape &= rule != "result-shape";
        self.fails_unchecked &= rule != "not-checked";
        self.output_schema.take_if(|_| rule == "output-schema");
    }

    /// With the reason, where the reply itself does not give it. `round` is what the arguments were filled in with.
    pub fn judge(
        &mut self,
        reply: &Reply,
        round: u64,
        time: Duration,
        connection: &Connection,
    ) -> (ReplyKind, Option<String>) {
        if let Some(flaw) = reply.flaw.filter(|_| self.checks_frame) {
            return (ReplyKind::Failure, Some(format!("The reply {flaw}, so strict hosts drop it")));
        }
        let is_unfinished = |text: &str| text.contains("\"input_required\"") || text.contains("\"task\"");
        if is_unfinished(reply.content().text())
            && reply.content().get("resultType").and_then(|kind| kind.string()).is_some_and(|kind| kind != "complete")
        {
            let why = "The call asked for input or became a task, which a load test does not follow";
            return (ReplyKind::Failure, Some(why.into()));
        }
        let miss = self.expect.as_ref().and_then(|expect| {
            let mut expect = Cow::Borrowed(expect);
            for (place, template) in &self.varying {
                template.fill(round, &mut expect.to_mut().values[*place].value);
            }
            // The time is left out of the sentence, so that all slow calls are one group.
            let too_slow = expect.max_ms.filter(|&most| time > Duration::from_millis(most.into()));
            let first = expect.misses(reply, Duration::ZERO, |text| connection.mask(text)).into_iter().next();
            first.or(too_slow.map(|most| format!("Expected a reply within {most} ms")))
        });
        match miss {
            Some(miss) => (ReplyKind::Failure, Some(miss)),
            None if self.expect.as_ref().is_some_and(|expect| expect.must_fail) => (ReplyKind::Ok, None),
            None if reply.is_error => (ReplyKind::Failure, None),
            None if self.item.summary.kind == ItemKind::Tool && reply.is_tool_error() => (ReplyKind::ToolError, None),
            None => self.refusal_by_clients(reply).map_or((ReplyKind::Ok, None), |why| (ReplyKind::Failure, Some(why))),
        }
    }

    /// The official clients turn a malformed result into an error.
    fn refusal_by_clients(&mut self, reply: &Reply) -> Option<String> {
        let result = reply.content();
        if result.text() == self.last_sound_result {
            return None;
        }
        let method = self.item.summary.kind.words().use_method;
        let misshapen = self.checks_shape.then(|| error_in_result(method, result, self.revision)).flatten();
        let refusal =
            misshapen.map(|why| format!("The result is malformed: {why}")).or_else(|| self.breach_of_schema(reply));
        if refusal.is_none() {
            result.text().clone_into(&mut self.last_sound_result);
        }
        refusal
    }

    fn breach_of_schema(&self, reply: &Reply) -> Option<String> {
        let schema = self.output_schema.as_ref()?;
        let Some(structured) = reply.content().get("structuredContent") else {
            return Some("The result lacks the structuredContent that its outputSchema promises".into());
        };
        let mismatches = match schema.validate(structured) {
            Validity::Invalid(mismatches) => mismatches,
            Validity::NotChecked(reason) if self.fails_unchecked => {
                return Some(format!("The result was not held to its outputSchema: {reason}"));
            }
            Validity::NotChecked(_) | Validity::Valid => return None,
        };
        let first = mismatches.first()?;
        Some(format!(
            "The result breaks its outputSchema at {}: {}",
            path_text("structuredContent", &first.path),
            first.sentence
        ))
    }
}

fn require_consent(item: &Item, plan: &LoadPlan) -> Result<()> {
    let (name, shown) = (&item.summary.key, clip(&item.summary.key, 80));
    if !may_write(item) {
        Ok(())
    } else if plan.allowed_to_write.as_ref().is_some_and(|allowed| !allowed.contains(name)) {
        Err(Failure::usage(format!("{shown} no longer says that it only reads, so it was not called"))
            .fix("Restart the server to see its tools as they are now, and start the test again."))
    } else if plan.has_consent {
        Ok(())
    } else {
        let cause = match item.is_name_shared {
            true => "another tool has the same name",
            false => "it does not declare readOnlyHint or is destructive",
        };
        let message = format!("{shown} may write, since {cause}, so it was not called");
        Err(Failure::usage(message).fix("A load test calls it many times. Agree to that with --yes."))
    }
}

/// Ends once the server has announced that one of the called tools may write, and there is no consent for that.
pub async fn loss_of_consent(connection: &Connection, calls: &[SavedCall], plan: &LoadPlan) -> Failure {
    let is_called = |tool: &&Item| calls.iter().any(|call| call.kind == ItemKind::Tool && call.key == tool.summary.key);
    loop {
        if connection.take_list_change(ItemKind::Tool) {
            let tools = whole_list(connection, ItemKind::Tool).await.unwrap_or_default();
            if let Some(tool) = tools.iter().filter(is_called).find(|tool| require_consent(tool, plan).is_err()) {
                let shown = clip(&tool.summary.key, 80);
                return Failure::usage(format!("The test was ended, since {shown} no longer says that it only reads"));
            }
            tokio::time::sleep(PAUSE_BETWEEN_LISTINGS).await;
        }
        tokio::time::sleep(PAUSE_BETWEEN_LOOKS).await;
    }
}
