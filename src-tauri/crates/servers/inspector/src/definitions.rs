//! The tools as a model reads them. Every word here is paid for in each of its conversations.

use merak_operations::apps::render::Theme;
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};

use crate::events::EventType;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Names {
    Nothing,
    Target,
    Session,
    /// A session, or a target to visit once.
    Either,
}

pub fn all(profiles_only: bool) -> Vec<Tool> {
    use Names::{Either, Nothing, Session, Target};
    let (text, number, object) =
        (json!({ "type": "string" }), json!({ "type": "integer" }), json!({ "type": "object" }));
    let reads = |tool: Tool| tool.annotate(ToolAnnotations::new().read_only(true));
    let tool = |name: &'static str, description: &'static str, names: Names, own: Value, required: &[&str]| {
        Tool::new(name, description, schema(names, profiles_only, own, required))
    };
    let listing = |name, description| reads(tool(name, description, Either, json!({}), &[]));
    let timeout = json!({ "type": "number", "description": "Default 60" });
    let event_filters = json!({
        "since": { "type": "integer", "description": "Epoch ms, exclusive. Default: the last restart" },
        "until": { "type": "integer", "description": "Epoch ms, exclusive; pages back" },
        "types": { "type": "array", "items": { "type": "string", "enum": EventType::ALL } },
        "limit": { "type": "integer", "description": "Newest N; default 50" },
    });
    vec![
        tool(
            "insp_connect",
            "Start a session with an MCP server, to keep its state between calls. Give one of command (stdio), url or \
             profile (saved in Merak). A failed start still returns a session_id to diagnose. Tools that take these \
             same parameters connect once if given no session_id.",
            Target,
            json!({ "timeout_seconds": timeout }),
            &[],
        ),
        tool(
            "insp_disconnect",
            "End a session and stop its server when you are done with it.",
            Session,
            json!({}),
            &[],
        ),
        tool(
            "insp_restart",
            "After editing a server's source, restart it in place. Returns what changed in its tools.",
            Session,
            if profiles_only {
                json!({})
            } else {
                json!({ "env": { "type": "object", "description": "Variables to add or change" } })
            },
            &[],
        ),
        reads(tool(
            "insp_list_sessions",
            "Show the open sessions, and the saved profiles that you can connect to.",
            Nothing,
            json!({}),
            &[],
        )),
        reads(tool(
            "insp_read_events",
            "Find out why something failed: a session's traffic, stderr, stray stdout, errors and findings, oldest first.",
            Session,
            event_filters,
            &[],
        )),
        tool(
            "insp_inject_steering",
            "Queue a message for a session's next reply, to steer the agent that uses it. Default: the last active one.",
            Nothing,
            json!({ "message": text, "session_id": text }),
            &["message"],
        ),
        listing("insp_tools_list", "See which tools a server offers, with their input schemas."),
        listing("insp_resources_list", "See which resources, by URI, a server can give you to read."),
        listing("insp_resources_templates", "Get the URI patterns of a server's parameterised resources."),
        listing("insp_prompts_list", "Browse a server's prompts and the arguments that each takes."),
        tool(
            "insp_tools_call",
            "Run one of a server's tools and return its result, with its stderr if it fails.",
            Either,
            json!({ "tool_name": text, "tool_args": object, "timeout_seconds": timeout }),
            &["tool_name"],
        ),
        tool(
            "insp_render_app",
            "See a tool's MCP App: calls the tool and returns a picture of its app, with findings and console.",
            Either,
            json!({ "tool_name": text, "tool_args": object, "theme": { "type": "string", "enum": Theme::ALL }, "width": number }),
            &["tool_name"],
        ),
        reads(tool(
            "insp_resources_read",
            "Fetch the contents of one resource by its URI.",
            Either,
            json!({ "uri": text, "timeout_seconds": timeout }),
            &["uri"],
        )),
        reads(tool(
            "insp_prompts_get",
            "Render one prompt into its messages.",
            Either,
            json!({ "prompt_name": text, "prompt_args": object, "timeout_seconds": timeout }),
            &["prompt_name"],
        )),
        listing("insp_check", "Before shipping, lint a server for protocol faults and host limits. Calls no tool."),
        listing("insp_cost", "Count the context tokens that each tool definition costs a model."),
        reads(tool(
            "insp_read_more",
            "Continue a reply or event that was cut, from its handle and next_offset.",
            Nothing,
            json!({ "handle": text, "offset": number }),
            &["handle"],
        )),
    ]
}

fn schema(names: Names, profiles_only: bool, own: Value, required: &[&str]) -> JsonObject {
    let (text, object) = (json!({ "type": "string" }), json!({ "type": "object" }));
    let takes_target = matches!(names, Names::Target | Names::Either);
    let groups = [
        (matches!(names, Names::Session | Names::Either), json!({ "session_id": text })),
        (true, own),
        (takes_target, json!({ "profile": text })),
        (
            takes_target && !profiles_only,
            json!({
                "command": text,
                "args": { "type": "array", "items": text },
                "env": object,
                "cwd": text,
                "url": text,
                "transport": { "type": "string", "enum": ["stdio", "sse", "http"] },
                "headers": object,
            }),
        ),
    ];
    let members = |group: Value| if let Value::Object(members) = group { members } else { JsonObject::new() };
    let properties: JsonObject =
        groups.into_iter().filter(|(applies, _)| *applies).flat_map(|(_, group)| members(group)).collect();
    let required = [required, if names == Names::Session { &["session_id"] } else { &[] }].concat();
    let mut schema = members(json!({ "type": "object", "properties": properties }));
    schema.extend((!required.is_empty()).then(|| ("required".into(), json!(required))));
    schema
}
