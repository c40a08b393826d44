use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "bad-server-request",
    group: RuleGroup::Protocol,
    severity: Severity::Error,
    summary: "A server asks for something that no client answers, or with params of the wrong shape.",
    fix: "Ask with elicitation/create, sampling/createMessage or roots/list, and all the params they require.",
    basis: Basis::Legacy("schema"),
    subject: Subject::ServerRequests,
    check: Check::Traffic(check),
};

fn check(event: &Event<'_>, hits: &mut Hits) {
    match &event.what {
        _ if event.sender() != Direction::In => {}
        What::Message(message) if message.id.is_some() && !event.session.is_modern() => {
            let is_known = message.revision.is_none() || answerable(message.method, message.revision).is_some();
            // Some private method may have been agreed on.
            let is_plain = ["experimental", "extensions"].iter().all(|open| event.session.lacks(Direction::Out, open));
            let is_standard = protocol::in_any_revision(message.method);
            match is_standard {
                _ if is_known => protocol::report_params(event, message, hits),
                Some(method) if method.result.is_none() => {}
                None if !is_plain => {}
                _ => unanswerable(message.method, message.method, hits),
            }
        }
        What::Reply(Reply { outcome: Ok(result), asked: Some(asked), revision: Some(revision), .. }) => {
            for (place, method, params) in protocol::input_requests(result) {
                let Some(method) = answerable(&method, Some(*revision)) else {
                    unanswerable(&method, &place, hits);
                    continue;
                };
                let faults = method.params.faults(params, &format!("{place}.params"), *revision);
                protocol::report(faults, &asked.label(), Direction::In, Some(asked), hits);
            }
        }
        _ => {}
    }
}

fn answerable(name: &str, revision: Option<Revision>) -> Option<&'static protocol::Method> {
    protocol::method(name, revision).filter(|method| method.result.is_some() && method.sender != Some(Direction::Out))
}

fn unanswerable(method: &str, place: &str, hits: &mut Hits) {
    let message =
        format!("The server's request {:?} is nothing that a client of this revision answers", clip(method, 80));
    hits.add(message).at(clip(place, 120));
}
