//! Every rule. One that reads the capture has a file of its own.

mod argument_name;
mod bad_arguments;
mod bad_id;
mod bad_list_item;
mod bad_progress;
mod bad_server_request;
mod bad_session_id;
mod batch;
mod changed_definition;
mod changed_id;
mod completion_shape;
mod content_type;
mod flawed_frame;
mod get_refusal;
mod handshake;
mod http_headers;
mod http_status;
mod invalid_schema;
mod invisible_characters;
mod large_integer;
mod large_result;
mod lifecycle_order;
mod list_cursor;
mod list_shape;
mod long_description;
mod look_alike_tools;
mod malformed_frame;
mod missing_description;
mod noted;
mod output_schema;
mod paged_tools;
mod params_shape;
mod redirect;
mod refused_list;
mod result_shape;
mod reused_id;
mod schema_feature;
mod server_crash;
mod server_request;
mod session_expired;
mod slow_answer;
mod stdout_noise;
mod task_shape;
mod text_beside_structured;
mod tool_count;
mod tool_name;
mod unanswered_request;
mod undeclared_capability;
mod unfinished_line;
mod unknown_id;
mod unstable_order;
mod vague_description;
mod volatile_definition;
mod wrong_method;

use super::Rule;

static RULES: &[Rule] = &[
    stdout_noise::RULE,
    malformed_frame::RULE,
    flawed_frame::RULE,
    unfinished_line::RULE,
    batch::RULE,
    bad_id::RULE,
    reused_id::RULE,
    changed_id::RULE,
    unknown_id::RULE,
    handshake::RULE,
    lifecycle_order::RULE,
    wrong_method::RULE,
    undeclared_capability::RULE,
    server_request::RULE,
    bad_server_request::RULE,
    params_shape::RULE,
    result_shape::RULE,
    completion_shape::RULE,
    task_shape::RULE,
    list_shape::RULE,
    list_cursor::RULE,
    refused_list::RULE,
    bad_list_item::RULE,
    invalid_schema::RULE,
    output_schema::RULE,
    bad_arguments::RULE,
    bad_progress::RULE,
    unanswered_request::RULE,
    server_crash::RULE,
    http_status::RULE,
    content_type::RULE,
    http_headers::RULE,
    bad_session_id::RULE,
    session_expired::RULE,
    tool_name::RULE,
    argument_name::RULE,
    tool_count::RULE,
    paged_tools::RULE,
    long_description::RULE,
    schema_feature::RULE,
    text_beside_structured::RULE,
    large_integer::RULE,
    slow_answer::RULE,
    get_refusal::RULE,
    redirect::RULE,
    missing_description::RULE,
    vague_description::RULE,
    look_alike_tools::RULE,
    large_result::RULE,
    volatile_definition::RULE,
    unstable_order::RULE,
    changed_definition::RULE,
    invisible_characters::RULE,
];

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    RULES.iter().chain(noted::RULES)
}

pub fn rule_named(id: &str) -> Option<&'static Rule> {
    rules().find(|rule| rule.id == id)
}

/// What rules are written with.
mod prelude {
    pub use merak_wire::json::JsonKind;
    pub use merak_wire::text::{clip, excerpt};
    pub use merak_wire::{Channel, Direction, Json, Revision, Severity};

    pub use crate::StarKind;
    pub use crate::findings::event::{Event, Message, Reply, What};
    pub use crate::findings::hosts::Aspect;
    pub use crate::findings::offer::{Definition, Offer, list_of};
    pub(in crate::findings) use crate::findings::rule::{Basis, Check, Hits};
    pub use crate::findings::session::Phase;
    pub use crate::findings::{Rule, RuleGroup};
    pub(in crate::findings) use crate::findings::{hosts, protocol, schemas};

    /// Where a record travelled, for a fault that belongs to no message.
    pub fn place_of(event: &Event<'_>) -> String {
        match (event.exchange, event.sender()) {
            (Some(exchange), Direction::Out) => format!("{}: body", exchange.label()),
            (Some(exchange), _) => format!("{}: response", exchange.label()),
            (None, Direction::Out) => "stdin".into(),
            (None, _) => "stdout".into(),
        }
    }
}
