//! What every reader of a text is given.

use typed_arena::Arena;

use crate::Mode;

#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub mode: Mode,
    /// How many JSON strings the text lies within.
    pub depth: usize,
    arena: &'a Arena<String>,
}

impl<'a> Reading<'a> {
    pub fn new(mode: Mode, arena: &'a Arena<String>) -> Self {
        Self { mode, depth: 0, arena }
    }

    /// Lets text that was made while reading be borrowed like the original.
    pub fn hold(self, text: String) -> &'a str {
        self.arena.alloc(text)
    }
}
