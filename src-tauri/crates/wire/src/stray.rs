//! Why bytes that should have been a message are none, including the causes that cannot be seen in them.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::Json;
use crate::frame::Malformed;

pub const LENGTH_FRAMING_FIX: &str =
    "MCP has no Content-Length framing, which is LSP's. Write each message as one line, with no header before it.";
const LOG_FIX: &str =
    "Write logs to stderr. Stdout is for JSON-RPC alone, and some hosts drop the connection over a stray line.";
const UTF8_FIX: &str = "Send UTF-8, without a byte order mark. On Windows, Python needs PYTHONUTF8=1 and Java needs \
    -Dstdout.encoding=UTF-8.";
/// Enough of a line's start, or of its end, to tell what it is.
const EXAMINED_BYTES: usize = 4096;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stray {
    /// Continues "A line on stdout …" or "A message …".
    pub what: String,
    pub fix: &'static str,
    /// It is other output of the server's, and no ruined message.
    pub is_noise: bool,
    is_readable: bool,
}

impl Stray {
    /// What it is, with the start of the bytes where a person can read them.
    pub fn quoting(&self, excerpt: &str) -> String {
        if self.is_readable && !excerpt.is_empty() { format!("{}: {excerpt}", self.what) } else { self.what.clone() }
    }
}

pub fn explain(bytes: &[u8], why: &Malformed, is_stdout: bool) -> Stray {
    let ends = [&bytes[..bytes.len().min(EXAMINED_BYTES)], &bytes[bytes.len().saturating_sub(EXAMINED_BYTES)..]];
    let has = |text: &str| ends.iter().any(|end| memchr::memmem::find(end, text.as_bytes()).is_some());
    let (start, is_message) = (String::from_utf8_lossy(ends[0]), has("\"jsonrpc\"") || has("'jsonrpc'"));
    let ruined = |what: String, fix| Stray { what, fix, is_noise: false, is_readable: true };
    let noise = |what: String, fix| Stray { what, fix, is_noise: true, is_readable: true };
    let bad_byte = str::from_utf8(bytes).err().map(|error| error.valid_up_to());

    if let Some(format) = compression_of(bytes) {
        let fix = "Send it uncompressed. Over HTTP, gzip, deflate and br may be named in Content-Encoding.";
        Stray { is_readable: false, ..ruined(format!("is compressed with {format}"), fix) }
    } else if has("{\0\"\0") {
        Stray { is_readable: false, ..ruined("is UTF-16, not UTF-8".into(), UTF8_FIX) }
    } else if is_message && start.starts_with('\u{feff}') {
        ruined("starts with a byte order mark, which cannot be seen".into(), UTF8_FIX)
    } else if let Some(offset) = bad_byte.filter(|_| is_message || !is_stdout) {
        let byte = bytes[offset];
        ruined(format!("is not UTF-8 (byte 0x{byte:02x} at offset {offset}, perhaps Windows-1252)"), UTF8_FIX)
    } else if !is_stdout {
        ruined(why.to_string(), "Send one whole JSON-RPC message a body or event, and nothing else there.")
    } else if ends_in_length_header(bytes) {
        noise("has a Content-Length header".into(), LENGTH_FRAMING_FIX)
    } else if is_part_of_indented_json(&start) {
        let fix = "Write each message on one line, without indentation. Logs go to stderr.";
        ruined("is one line of indented JSON".into(), fix)
    } else if is_message && matches!(why, Malformed::NotJson) && start.contains('{') {
        let fix = "Write logs, prompts and colour codes to stderr. What has no line end joins the next message.";
        noise("has other output before its message".into(), fix)
    } else if matches!(why, Malformed::NotJsonRpc(_)) && is_log_entry(bytes) {
        noise("is JSON but no JSON-RPC message, as a JSON logger writes".into(), LOG_FIX)
    } else if is_message || matches!(why, Malformed::TooDeep) || (start.starts_with('{') && has("\"result\"")) {
        ruined(why.to_string(), "Send one whole JSON-RPC message a line, and nothing else there.")
    } else {
        noise(why.to_string(), LOG_FIX)
    }
}

/// Whether a line is the header that the Language Server Protocol puts before a message, or runs into one.
pub fn ends_in_length_header(line: &[u8]) -> bool {
    static HEADER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i-u)(^|\})content-length: *\d+\r*\n$").expect("the pattern is fixed"));
    HEADER.is_match(&line[line.len().saturating_sub(64)..])
}

fn compression_of(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x1f, 0x8b, ..] => Some("gzip"),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Some("zstd"),
        _ => None,
    }
}

/// A logger may quote a whole message, so only the outermost members count.
fn is_log_entry(line: &[u8]) -> bool {
    let entry = str::from_utf8(line).ok().and_then(Json::leading).filter(|json| json.is_object());
    entry.is_some_and(|entry| {
        entry.get("jsonrpc").is_none() && entry.get("id").and(entry.get("result").or(entry.get("method"))).is_none()
    })
}

fn is_part_of_indented_json(line: &str) -> bool {
    let is_member = line.starts_with([' ', '\t']) && line.trim_start().starts_with('"') && line.contains("\":");
    is_member || matches!(line.trim().trim_end_matches(','), "{" | "}" | "]")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn explained(bytes: &[u8], is_stdout: bool) -> Stray {
        explain(bytes, &crate::frame::parse(bytes).frames.remove(0).unwrap_err(), is_stdout)
    }

    #[test]
    fn a_ruined_message_is_told_by_its_cause() {
        let utf16: Vec<u8> = r#"{"jsonrpc":"2.0"}"#.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let cases: [(&[u8], &str, &str); 7] = [
            (b"{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"a\":\"\x97\"}}\n", "byte 0x97 at offset 39", "PYTHONUTF8"),
            (b"\xef\xbb\xbf{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}\n", "byte order mark", "Send UTF-8"),
            (&utf16, "UTF-16", "Send UTF-8"),
            (b"\x1f\x8b\x08\x00", "compressed with gzip", "Content-Encoding"),
            (b"{\n", "indented JSON", "on one line"),
            (b"  \"jsonrpc\": \"2.0\",\n", "indented JSON", "on one line"),
            (b"{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\n", "broken JSON", "one whole JSON-RPC message"),
        ];
        for (bytes, what, fix) in cases {
            let stray = explained(bytes, true);
            assert!(stray.what.contains(what) && stray.fix.contains(fix) && !stray.is_noise, "{stray:?}");
        }
        assert_eq!(explained(b"\x1f\x8b\x08", false).quoting("rubbish"), "is compressed with gzip");
    }

    #[test]
    fn logs_on_stdout_belong_on_stderr_whatever_their_form() {
        let logs: [&[u8]; 6] =
            [b"hello\n", b"\n", b"caf\xe9\n", b"{'port': 80}\n", b"[1]\n", b"{\"level\":30,\"got\":{\"jsonrpc\":1}}\n"];
        for log in logs {
            let stray = explained(log, true);
            assert!(stray.is_noise && stray.fix == LOG_FIX, "{stray:?}");
            assert!(!explained(log, false).is_noise);
        }
        assert!(explained(logs[5], true).what.contains("JSON logger"));
        let banner = explained(b"Loading... {\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}\n", true);
        assert!(banner.is_noise && banner.fix.contains("no line end joins the next message"));
    }

    #[test]
    fn a_length_header_is_told_from_a_log_that_quotes_one() {
        assert_eq!(explained(b"Content-Length: 52\r\n", true).fix, LENGTH_FRAMING_FIX);
        assert!(ends_in_length_header(b"{\"jsonrpc\":\"2.0\",\"id\":0,\"result\":{}}content-length: 7\r\n"));
        assert_eq!(explained(b"< Content-Length: 52\r\n", true).fix, LOG_FIX);
    }
}
