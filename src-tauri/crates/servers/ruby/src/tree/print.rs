//! A tree as an s-expression on one line. Without ranges it is also a pattern that matches the tree.

use std::fmt::{self, Display, Formatter, Write};

use super::{Child, Node};
use crate::symbols::is_name;

pub struct Printed<'t> {
    pub node: &'t Node,
    /// Writes `(send@0-9@4-7 …`: the node's bytes, then its selector's.
    pub ranges: bool,
}

impl Display for Printed<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "({}", self.node.kind)?;
        if self.ranges {
            for span in [self.node.span].into_iter().chain(self.node.selector) {
                write!(out, "@{}-{}", span.start, span.end)?;
            }
        }
        for child in &self.node.children {
            out.write_char(' ')?;
            match child {
                Child::Absent => out.write_str("nil")?,
                Child::Node(node) => Printed { node, ranges: self.ranges }.fmt(out)?,
                Child::Number(digits, _) => out.write_str(digits)?,
                Child::Text(text, _) => quote(text, out)?,
                Child::Symbol(name) => {
                    out.write_char(':')?;
                    match str::from_utf8(name) {
                        Ok(name) if is_name(name) => out.write_str(name)?,
                        _ => quote(name, out)?,
                    }
                }
            }
        }
        out.write_char(')')
    }
}

fn quote(text: &[u8], out: &mut Formatter) -> fmt::Result {
    out.write_char('"')?;
    for chunk in text.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '"' | '\\' => write!(out, "\\{character}")?,
                '\n' => out.write_str("\\n")?,
                '\t' => out.write_str("\\t")?,
                _ if character.is_ascii_control() => write!(out, "\\x{:02X}", character as u8)?,
                _ => out.write_char(character)?,
            }
        }
        chunk.invalid().iter().try_for_each(|byte| write!(out, "\\x{byte:02X}"))?;
    }
    out.write_char('"')
}
