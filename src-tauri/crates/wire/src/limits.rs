//! The stated limits. Input past one is refused with a message that names it.

pub const MESSAGE_BYTES: usize = 128 << 20;
pub const RESPONSE_HEADERS: usize = 1000;
pub const NESTING_LEVELS: usize = 128;
pub const LIST_PAGES: usize = 10_000;
