//! rmcp reads a call's arguments into doubles. So they are wrapped in a string before it sees them, and keep their digits.

use std::io::BufRead;

use merak_wire::Json;
use merak_wire::json::Object;
use rmcp::model::JsonObject;
use tokio::io::{AsyncRead, AsyncWriteExt};

const WRAPPER: &str = "text";

pub fn guarded_stdin() -> impl AsyncRead {
    let (mut writer, reader) = tokio::io::duplex(64 << 10);
    let runtime = tokio::runtime::Handle::current();
    // A thread of its own, since a blocked read of stdin would keep the runtime from shutting down.
    std::thread::spawn(move || {
        for line in std::io::stdin().lock().split(b'\n').map_while(Result::ok) {
            let guarded = str::from_utf8(&line).ok().and_then(guard).map_or(line, String::into_bytes);
            if runtime.block_on(writer.write_all(&[guarded.as_slice(), b"\n"].concat())).is_err() {
                break;
            }
        }
    });
    reader
}

fn guard(line: &str) -> Option<String> {
    // Not `parse`: a call that is nested too deeply must be wrapped too, to be refused by name.
    let frame =
        Json::leading(line).filter(|frame| frame.get("method").is_some_and(|method| method.plain() == "tools/call"))?;
    let params = frame.get("params")?;
    let wrapped = Object::new().with_string(WRAPPER, params.get("arguments")?.text()).build();
    let params = Object::of(params).with("arguments", wrapped.json()).build();
    Some(Object::of(frame).with("params", params.json()).build().json().text().into())
}

/// The text of the arguments, as the client wrote it.
pub fn unguard(arguments: Option<JsonObject>) -> String {
    let text = arguments.as_ref().and_then(|arguments| arguments.get(WRAPPER)?.as_str());
    text.filter(|text| *text != "null").unwrap_or("{}").into()
}
