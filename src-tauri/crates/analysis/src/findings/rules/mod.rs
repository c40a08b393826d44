//! The one table of rules, for live traffic and for captures. One that reads the capture has a file of its own.

/// Declares each rule as a constant, and all of them as a list.
macro_rules! rules {
    ($list:ident: $($name:ident = $rule:expr;)+) => {
        $(pub const $name: Rule = $rule;)+
        pub(super) static $list: &[Rule] = &[$($name),+];
    };
}

mod answered_notification;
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
mod invalid_pattern;
mod invalid_schema;
mod invisible_characters;
mod large_integer;
mod large_result;
mod lifecycle_order;
mod list_cursor;
mod list_shape;
mod lone_surrogate;
mod long_description;
mod look_alike_tools;
mod malformed_frame;
mod misleading_annotation;
mod missing_annotations;
mod missing_description;
mod noted;
mod output_schema;
mod paged_tools;
mod params_shape;
mod probed;
mod redirect;
mod refused_list;
mod refused_ping;
mod result_shape;
mod reused_id;
mod rust_sdk_models;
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
mod unsatisfiable_schema;
mod unstable_order;
mod unused_definitions;
mod vague_description;
mod volatile_definition;
mod wrong_method;

pub use self::answered_notification::RULE as ANSWERED_NOTIFICATION;
pub use self::bad_arguments::RULE as BAD_ARGUMENTS;
pub use self::bad_list_item::RULE as BAD_LIST_ITEM;
pub use self::bad_server_request::RULE as BAD_SERVER_REQUEST;
pub use self::batch::RULE as BATCH;
pub use self::changed_id::RULE as CHANGED_ID;
pub use self::completion_shape::RULE as COMPLETION_SHAPE;
pub use self::content_type::RULE as CONTENT_TYPE;
pub use self::flawed_frame::RULE as FLAWED_FRAME;
pub use self::handshake::RULE as HANDSHAKE;
pub use self::http_status::KEEP_THE_SESSION;
pub use self::list_cursor::RULE as LIST_CURSOR;
pub use self::list_shape::RULE as LIST_SHAPE;
pub use self::malformed_frame::RULE as MALFORMED_FRAME;
pub use self::noted::*;
pub use self::output_schema::RULE as OUTPUT_SCHEMA;
pub use self::probed::*;
pub use self::redirect::RULE as REDIRECT;
pub use self::refused_ping::RULE as REFUSED_PING;
pub use self::result_shape::{RULE as RESULT_SHAPE, misshapen_for_sdk};
pub use self::server_crash::RULE as SERVER_CRASH;
pub use self::server_request::RULE as SERVER_REQUEST;
pub use self::session_expired::RULE as SESSION_EXPIRED;
pub use self::stdout_noise::RULE as STDOUT_NOISE;
pub use self::task_shape::RULE as TASK_SHAPE;
pub use self::undeclared_capability::RULE as UNDECLARED_CAPABILITY;
pub use self::unfinished_line::RULE as UNFINISHED_LINE;
pub use self::unknown_id::RULE as UNKNOWN_ID;
use super::Rule;

static READING: &[Rule] = &[
    stdout_noise::RULE,
    malformed_frame::RULE,
    flawed_frame::RULE,
    unfinished_line::RULE,
    batch::RULE,
    bad_id::RULE,
    reused_id::RULE,
    changed_id::RULE,
    unknown_id::RULE,
    answered_notification::RULE,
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
    refused_ping::RULE,
    bad_list_item::RULE,
    invalid_schema::RULE,
    output_schema::RULE,
    bad_arguments::RULE,
    bad_progress::RULE,
    unanswered_request::RULE,
    SERVER_CRASH,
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
    invalid_pattern::RULE,
    rust_sdk_models::RULE,
    text_beside_structured::RULE,
    large_integer::RULE,
    lone_surrogate::RULE,
    slow_answer::RULE,
    get_refusal::RULE,
    redirect::RULE,
    missing_description::RULE,
    vague_description::RULE,
    look_alike_tools::RULE,
    unsatisfiable_schema::RULE,
    unused_definitions::RULE,
    misleading_annotation::RULE,
    missing_annotations::RULE,
    large_result::RULE,
    volatile_definition::RULE,
    unstable_order::RULE,
    changed_definition::RULE,
    invisible_characters::RULE,
];

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    READING.iter().chain(probed::PROBED).chain(noted::NOTED)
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
    pub use crate::findings::coverage::Subject;
    pub use crate::findings::event::{Event, Message, Reply, What};
    pub use crate::findings::hosts::Aspect;
    pub use crate::findings::lists::{Definition, Listed, list_of};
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
