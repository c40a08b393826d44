//! Keeping a reply small enough for a model to read.

use serde::Serialize;

/// About 10,000 tokens of Ruby, past which hosts begin to warn or to cut.
pub const REPLY_BYTES: usize = 32 << 10;
/// Room for the counts and the names of fields around a list.
pub const FRAME_BYTES: usize = 256;

pub fn json_bytes(value: &impl Serialize) -> usize {
    serde_json::to_string(value).map_or(0, |text| text.len())
}

/// The start of a list, as far as its JSON fits in `room`, which is left with the remainder.
pub fn first_that_fit<T: Serialize>(items: impl IntoIterator<Item = T>, room: &mut usize) -> Vec<T> {
    let fits = |item: &T| room.checked_sub(json_bytes(item) + 1).inspect(|left| *room = *left).is_some();
    items.into_iter().take_while(fits).collect()
}

/// The same for a text.
pub fn start_that_fits<'t>(text: &'t str, room: &mut usize) -> &'t str {
    for (index, character) in text.char_indices() {
        let quotes = 2;
        let Some(left) = room.checked_sub(json_bytes(&character) - quotes) else { return &text[..index] };
        *room = left;
    }
    text
}
