//! Refusing the edits at a match that would lose, or change the meaning of, what the pattern did not name.

use std::collections::{HashMap, HashSet};

use super::literals::LiteralParts;
use super::removals::Removable;
use super::{Edit, Piece};
use crate::Result;
use crate::pattern::Match;
use crate::tree::{self, Node, Span, Tree};

pub struct Guard<'t> {
    tree: &'t Tree<'t>,
    literal_parts: LiteralParts<'t>,
    removable: Removable,
    /// The literal block of each call that has one, by the call's span.
    blocks: HashMap<Span, &'t Node>,
    /// Where each `elsif` begins. Its node starts with the keyword, which belongs to the `if` around it.
    elsif_starts: HashSet<usize>,
}

impl<'t> Guard<'t> {
    pub fn new(tree: &'t Tree<'t>) -> Self {
        let (mut blocks, mut elsif_starts) = (HashMap::new(), HashSet::new());
        tree.walk(&mut |node| {
            blocks.extend(node.node_at(0).filter(|_| is_block(node)).map(|call| (call.span, node)));
            elsif_starts.extend((node.kind == "if" && is_elsif(tree.text(node.span))).then_some(node.span.start));
            true
        });
        Self { tree, literal_parts: LiteralParts::of(tree), removable: Removable::of(tree), blocks, elsif_starts }
    }

    /// `edits` are all those of one match. The error says why they are not made.
    pub fn admit(&self, found: &Match, mut edits: Vec<Edit>) -> Result<Vec<Edit>> {
        let kept: Vec<_> = edits.iter().flat_map(Edit::quoted).collect();
        let refilled: Vec<_> = edits
            .iter()
            .filter(|edit| edit.written().next().is_some() && !edit.is_blank())
            .map(|edit| edit.span)
            .collect();
        for edit in edits.iter_mut().filter(|edit| !edit.changes_nothing()) {
            let is_dropped = |span: Span| edit.span.contains(span) && !kept.iter().any(|kept| kept.contains(span));
            if let Some(node) = found.unnamed.iter().find(|node| node.span != edit.span && is_dropped(node.span)) {
                return Err(format!(
                    "it would drop `{}`, which the pattern does not name; end the list in $... to keep it, or ... to drop it",
                    self.tree.excerpt(node.span)
                ));
            }
            let comments = self.tree.comments_in(edit.span).iter();
            if let Some(comment) = comments.copied().find(|span| is_dropped(*span) && !self.repeats(edit, *span)) {
                return Err(format!("it would drop the comment `{}`", self.tree.excerpt(comment)));
            }
            self.literal_parts.check_moved(self.tree, edit)?;
            self.literal_parts.fit(self.tree, edit)?;
            self.check_block(edit)?;
            self.check_elsif(edit)?;
            self.check_rest_of_line(edit)?;
            if !refilled.contains(&edit.span) {
                self.removable.check(edit)?;
            }
        }
        Ok(edits)
    }

    fn repeats(&self, edit: &Edit, comment: Span) -> bool {
        edit.written().any(|text| memchr::memmem::find(text, self.tree.text(comment).trim_ascii_end()).is_some())
    }

    /// A block is no part of its call's node, so it stays behind whatever takes the call's place.
    fn check_block(&self, edit: &Edit) -> Result<()> {
        let Some(block) = self.blocks.get(&edit.span) else { return Ok(()) };
        let is_whole_call = |piece: &Piece| matches!(piece, Piece::Source(span) if *span == edit.span);
        let after_call = edit.pieces.iter().position(is_whole_call).map(|index| &edit.pieces[index + 1..]);
        let stays_with_call = match after_call.and_then(<[Piece]>::first) {
            // Text may lengthen the name or add arguments.
            Some(Piece::Text(text)) => text[0].is_ascii_alphanumeric() || b"_!?(".contains(&text[0]),
            Some(Piece::Source(_)) => false,
            None => true,
        };
        let call = edit.text(self.tree);
        let empty_block: &[u8] = if self.tree.text(block.span).ends_with(b"}") { b" {}" } else { b" do end" };
        let with_block = [&call[..], empty_block].concat();
        let takes_block = match Tree::parse(&with_block) {
            Ok(parsed) => match edit.placed_pieces().find(|(piece, _)| is_whole_call(piece)) {
                Some((_, place)) => has_block_for_call_at(&parsed, place),
                None => parsed.root.is_some_and(|root| is_block(&root)),
            },
            // Without its body a heredoc does not parse.
            Err(_) => !self.tree.heredocs_opened_in(edit.span).is_empty(),
        };
        if stays_with_call && takes_block {
            return Ok(());
        }
        Err("the call would lose its block; match (block CALL ...) to rewrite both".into())
    }

    fn check_elsif(&self, edit: &Edit) -> Result<()> {
        if !self.elsif_starts.contains(&edit.span.start) {
            return Ok(());
        }
        let text = edit.text(self.tree);
        if text.trim_ascii().is_empty() || is_elsif(&text) || starts_with_word(&text, b"else") {
            return Ok(());
        }
        Err("it would drop `elsif`, and its code would join the branch before it".into())
    }

    fn check_rest_of_line(&self, edit: &Edit) -> Result<()> {
        if !edit.written().any(|text| text.contains(&b'#')) {
            return Ok(());
        }
        let next = self.tree.source[edit.span.end..].iter().find(|byte| !b" \t\r".contains(byte));
        if next.is_some_and(|byte| !b"\n#".contains(byte)) && tree::ends_in_comment(&edit.text(self.tree)) {
            return Err("the replacement's comment would swallow the rest of the line".into());
        }
        Ok(())
    }
}

/// Whether the block that ends the code belongs to the call that is written at `place`, and not to one before it.
fn has_block_for_call_at(code: &Tree, place: Span) -> bool {
    let mut has_block = false;
    code.walk(&mut |node| {
        let call = node.node_at(0).filter(|_| is_block(node) && node.span.end == code.source.len());
        has_block |= call.is_some_and(|call| place.range().contains(&call.selector.unwrap_or(call.span).start));
        !has_block
    });
    has_block
}

fn is_block(node: &Node) -> bool {
    matches!(node.kind, "block" | "numblock" | "itblock")
}

fn is_elsif(code: &[u8]) -> bool {
    starts_with_word(code, b"elsif")
}

fn starts_with_word(code: &[u8], word: &[u8]) -> bool {
    let goes_on = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    code.trim_ascii_start().strip_prefix(word).is_some_and(|rest| !rest.first().is_some_and(goes_on))
}
