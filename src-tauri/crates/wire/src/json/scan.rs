//! Finding where a value ends in text that is known to be JSON. Checking it again would cost several times as much.

use wide::u8x32;

const BLOCK_BYTES: usize = 32;

/// The length of the value at the start of `bytes`, and how many levels deep it nests.
pub fn measure(bytes: &[u8]) -> (usize, usize) {
    if !matches!(bytes.first(), Some(b'{' | b'[')) {
        return (token_length(bytes), 0);
    }
    let (mut depth, mut deepest, mut starts_in_string) = (0, 0, false);
    for block in blocks(bytes) {
        let in_strings = between(block.quotes) ^ if starts_in_string { Places::MAX } else { 0 };
        starts_in_string = in_strings >> (BLOCK_BYTES - 1) == 1;
        let opening = places_of(block.bytes, b'{') | places_of(block.bytes, b'[');
        let closing = places_of(block.bytes, b'}') | places_of(block.bytes, b']');
        let mut brackets = (opening | closing) & !in_strings;
        while brackets != 0 {
            let place = brackets.trailing_zeros();
            if opening >> place & 1 == 1 {
                depth += 1;
                deepest = deepest.max(depth);
            } else if depth == 1 {
                return (block.start + place as usize + 1, deepest);
            } else {
                depth -= 1;
            }
            brackets &= brackets - 1;
        }
    }
    (bytes.len(), deepest)
}

/// The length of the punctuation mark, string or scalar at the start of `bytes`.
pub fn token_length(bytes: &[u8]) -> usize {
    let ends_scalar = |byte: &u8| matches!(byte, b',' | b']' | b'}' | b' ' | b'\t' | b'\r' | b'\n');
    match bytes {
        [b'{' | b'}' | b'[' | b']' | b',' | b':', ..] => 1,
        [b'"', rest @ ..] => {
            let last = blocks(rest).find(|block| block.quotes != 0);
            last.map_or(bytes.len(), |block| block.start + block.quotes.trailing_zeros() as usize + 2)
        }
        _ => bytes.iter().position(ends_scalar).unwrap_or(bytes.len()),
    }
}

/// A bit for each byte of a block, the lowest for the first.
type Places = u32;

/// Bytes that the processor compares all at once.
struct Block {
    start: usize,
    bytes: u8x32,
    /// Those that open or close a string.
    quotes: Places,
}

fn blocks(bytes: &[u8]) -> impl Iterator<Item = Block> {
    let mut starts_escaped = false;
    bytes.chunks(BLOCK_BYTES).enumerate().map(move |(number, chunk)| {
        let bytes = u8x32::from_array(chunk.try_into().unwrap_or_else(|_| padded(chunk)));
        // One bit wider, for an escape that reaches into the next block.
        let mut escaped = u64::from(starts_escaped);
        let mut backslashes = u64::from(places_of(bytes, b'\\')) & !escaped;
        while backslashes != 0 {
            let first_of_each_run = backslashes & !(backslashes << 1);
            escaped |= first_of_each_run << 1;
            backslashes &= !(first_of_each_run | escaped);
        }
        starts_escaped = escaped >> BLOCK_BYTES == 1;
        Block { start: number * BLOCK_BYTES, bytes, quotes: places_of(bytes, b'"') & !(escaped as Places) }
    })
}

fn padded(chunk: &[u8]) -> [u8; BLOCK_BYTES] {
    let mut block = [0; BLOCK_BYTES];
    block[..chunk.len()].copy_from_slice(chunk);
    block
}

fn places_of(bytes: u8x32, wanted: u8) -> Places {
    bytes.simd_eq(u8x32::splat(wanted)).to_bitmask()
}

/// The places from the first mark up to the second, from the third up to the fourth, and so on.
fn between(marks: Places) -> Places {
    [1, 2, 4, 8, 16].into_iter().fold(marks, |places, shift| places ^ places << shift)
}
