//! The recorded form of an HTTP head: a start line, then one header a line.

pub fn write<'a>(start_line: &str, headers: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Vec<u8> {
    let mut head = format!("{start_line}\r\n").into_bytes();
    for (name, value) in headers {
        head.extend([name.as_bytes(), b": ", value, b"\r\n"].concat());
    }
    head
}

/// The start line, split after its first word: a verb and a URL, or a version and a status.
pub fn start_line(head: &[u8]) -> (String, String) {
    let text = String::from_utf8_lossy(head);
    let line = text.lines().next().unwrap_or_default();
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    (first.into(), rest.into())
}
