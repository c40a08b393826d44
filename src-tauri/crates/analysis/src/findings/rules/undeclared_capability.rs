use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "undeclared-capability",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "One side uses or serves a feature whose capability was not declared.",
    fix: "Check the client's capabilities first, and do without what it lacks.",
    basis: Basis::Legacy("basic/lifecycle"),
    subject: Subject::Messages,
    check: Check::Traffic(check),
};

const DECLARE: &str = "Declare the capability in the greeting. Hosts leave alone what is not declared.";

fn check(event: &Event<'_>, hits: &mut Hits) {
    match &event.what {
        What::Message(message) if message.id.is_none() => notification(event, message, hits),
        What::Message(message) if event.sender() == Direction::In && !event.session.is_modern() => {
            question(event, message.method, message.params, message.method, hits);
        }
        What::Reply(reply) if event.sender() == Direction::In => {
            for (place, method, params) in reply.outcome.map(protocol::input_requests).unwrap_or_default() {
                question(event, &method, params, &place, hits);
            }
            answer(event, reply, hits);
        }
        _ => {}
    }
}

fn notification(event: &Event<'_>, message: &Message<'_>, hits: &mut Hits) {
    let Some(method) = protocol::method(message.method, message.revision) else { return };
    let is_own = method.result.is_none() && method.sender == Some(event.sender());
    if let Some(needed) = method.needs.filter(|needed| is_own && event.session.lacks(event.sender(), needed)) {
        let hit = hits.add(format!("{} sent {} and has not declared {needed}", event.who(), method.name));
        hit.at(method.name).by(event.sender()).only(Severity::Warning).fix(DECLARE);
    }
}

fn question(event: &Event<'_>, method: &str, params: Json<'_>, place: &str, hits: &mut Hits) {
    let params = params.members();
    let needed = match method {
        "roots/list" => "roots",
        "elicitation/create" if params.string("mode").as_deref() == Some("url") => "elicitation.url",
        "elicitation/create" => "elicitation.form",
        "sampling/createMessage" if params.get("tools").or(params.get("toolChoice")).is_some() => "sampling.tools",
        "sampling/createMessage" => "sampling",
        _ => return,
    };
    if event.session.lacks(Direction::Out, needed) && !event.session.is_shared {
        hits.add(format!("The server asked for {needed}, which the client did not declare")).at(place);
    }
}

/// Whose fault a request for something undeclared is shows only in the answer.
fn answer(event: &Event<'_>, reply: &Reply<'_>, hits: &mut Hits) {
    let Some(method) = reply.asked.and_then(|asked| protocol::method(&asked.method, reply.revision)) else { return };
    let Some(needed) = method.needs.filter(|needed| event.session.lacks(Direction::In, needed)) else { return };
    let list = list_of(method.name);
    match reply.outcome {
        Ok(result) if list.is_none_or(|words| !result.items(words.member).is_empty()) => {
            let hit = hits.add(format!("The server answers {} and has not declared {needed}", method.name));
            hit.at(method.name).fix(DECLARE).only(if list.is_some() { Severity::Error } else { Severity::Warning });
        }
        // Merak asks for a list on purpose, to see whether there is one.
        Err(_) if event.is_tap || list.is_none() => {
            let hit = hits.add(format!("The client sent {}, and the server has not declared {needed}", method.name));
            hit.at(method.name)
                .by(Direction::Out)
                .only(Severity::Warning)
                .fix("Check the server's capabilities first.");
        }
        _ => {}
    }
}
