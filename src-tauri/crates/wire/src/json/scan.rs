//! Finding where a value ends in text that is known to be JSON. Checking it again would cost several times as much.

const BLOCK: usize = 32;

/// The length of the value at the start of `bytes`, and how many levels deep it nests.
pub fn measure(bytes: &[u8]) -> (usize, usize) {
    if !matches!(bytes.first(), Some(b'{' | b'[')) {
        return (token_length(bytes), 0);
    }
    let (mut at, mut depth, mut deepest) = (0, 0, 0);
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'"' => at += string_length(&bytes[at..]) - 1,
            b'{' | b'[' => {
                depth += 1;
                deepest = deepest.max(depth);
            }
            b'}' | b']' if depth == 1 => return (at + 1, deepest),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    (bytes.len(), deepest)
}

/// The length of the punctuation mark, string or scalar at the start of `bytes`.
pub fn token_length(bytes: &[u8]) -> usize {
    let ends_scalar = |byte: &u8| matches!(byte, b',' | b']' | b'}' | b' ' | b'\t' | b'\r' | b'\n');
    match bytes.first() {
        Some(b'{' | b'}' | b'[' | b']' | b',' | b':') => 1,
        Some(b'"') => string_length(bytes),
        _ => bytes.iter().position(ends_scalar).unwrap_or(bytes.len()),
    }
}

#[inline]
fn string_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    loop {
        let stop = at + 2 * BLOCK;
        while at < stop {
            let Some(word) = bytes[at.min(bytes.len())..].first_chunk() else { return short_tail(bytes, at) };
            let plain = plain_bytes(u64::from_le_bytes(*word));
            at += plain;
            match word.get(plain) {
                Some(b'"') => return at + 1,
                Some(_) => at += 2,
                None => {}
            }
        }
        at = skip_blocks(bytes, at.min(bytes.len()));
    }
}

/// How many of eight bytes come before the first quote or backslash.
fn plain_bytes(word: u64) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let marks = |wanted: u8| {
        let zeroed = word ^ (ONES * u64::from(wanted));
        zeroed.wrapping_sub(ONES) & !zeroed & (ONES << 7)
    };
    (marks(b'"') | marks(b'\\')).trailing_zeros() as usize / 8
}

fn short_tail(bytes: &[u8], mut at: usize) -> usize {
    while let Some(&byte) = bytes.get(at) {
        if byte == b'"' {
            return at + 1;
        }
        at += if byte == b'\\' { 2 } else { 1 };
    }
    bytes.len()
}

/// Passes the blocks in which the string cannot end. A result is often JSON inside a string, with an escaped quote
/// every few bytes, so stopping at each quote would be slow.
fn skip_blocks(bytes: &[u8], from: usize) -> usize {
    // Without branches, so that it compiles to vector instructions.
    let may_end = |window: &[u8; BLOCK + 2]| {
        let is_end = |at: usize| (window[at + 2] == b'"') & ((window[at + 1] != b'\\') | (window[at] == b'\\'));
        (0..BLOCK).fold(false, |found, at| found | is_end(at))
    };
    let mut at = from;
    while bytes[at - 2..].first_chunk().is_some_and(|window| !may_end(window)) {
        at += BLOCK;
    }
    // The last block may have ended in the middle of an escape.
    at + bytes[from..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2
}
