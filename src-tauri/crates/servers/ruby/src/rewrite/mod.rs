//! Replacing what a pattern matches, and making sure that the result is still Ruby.

mod diff;
mod edit;
mod guard;
mod literals;
mod removals;
mod shorthand;
mod splice;
mod template;

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};

pub use self::diff::{add_diff, changed_lines};
pub use self::edit::{Edit, Piece};
pub use self::guard::Guard;
pub use self::template::{Template, piece_of};
use crate::Result;
use crate::pattern::Pattern;
use crate::project::Project;
use crate::size::{FRAME_BYTES, REPLY_BYTES, first_that_fit, json_bytes};
use crate::tree::{self, SourceEncoding, Tree};

#[derive(Deserialize, JsonSchema)]
pub struct Rule {
    /// A node pattern, such as `(send $_ :update_attributes $...)`.
    pattern: String,
    /// Ruby to put in place of each match. `\1` is the first `$` capture and `\0` the whole match: `\1.update(\2)`.
    replacement: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct SourceRewrite {
    /// Ruby source code.
    source: String,
    #[serde(flatten)]
    rule: Rule,
}

#[derive(Deserialize, JsonSchema)]
pub struct FileRewrite {
    /// A file under the project's root.
    file: String,
    #[serde(flatten)]
    rule: Rule,
}

struct Rewritten {
    source: Vec<u8>,
    matches: usize,
    /// The first ones, each with its place and the reason.
    skipped: Vec<Value>,
    skipped_total: usize,
}

impl SourceRewrite {
    pub fn run(self) -> Result<Value> {
        // It came as JSON, whatever its magic comment says.
        let rewritten = self.rule.apply(self.source.as_bytes(), SourceEncoding::Utf8, "The source")?;
        let text = String::from_utf8_lossy(&rewritten.source);
        Ok(rewritten.reply(json!({ "original": self.source, "rewritten": text, "changed": text != self.source })))
    }
}

impl FileRewrite {
    pub fn run(self, project: &Project) -> Result<Value> {
        let path = project.resolve(&self.file)?;
        let writer = project.writer();
        let original = crate::project::read(&path).map_err(|why| format!("{} cannot be read: {why}", self.file))?;
        let encoding = SourceEncoding::of(&original);
        let rewritten = self.rule.apply(&original, encoding.clone(), &self.file)?;
        let changed = rewritten.source != original;
        if changed {
            writer.replace(&path, &original, &rewritten.source)?;
        }
        let mut reply = rewritten.reply(json!({ "file": self.file, "changed": changed }));
        let mut room = REPLY_BYTES.saturating_sub(json_bytes(&reply) + FRAME_BYTES);
        add_diff(&mut reply, &changed_lines(&original, &rewritten.source, &encoding), &mut room);
        Ok(reply)
    }
}

impl Rule {
    fn apply(&self, source: &[u8], encoding: SourceEncoding, name: &str) -> Result<Rewritten> {
        let pattern = Pattern::parse(&self.pattern)?;
        let template = Template::parse(&self.replacement, pattern.captures)?;
        let mut tree = Tree::parse(source).map_err(|why| format!("{name} cannot be parsed: {why}"))?;
        tree.encoding = encoding;
        let (matches, guard) = (pattern.all(&tree), Guard::new(&tree));
        let mut edits = Vec::new();
        let mut skipped = Vec::new();
        for found in &matches {
            let edit =
                template.fill(found, &tree.encoding).map(|pieces| Edit::new(found.node.kind, found.node.span, pieces));
            match edit.and_then(|edit| guard.admit(found, vec![edit])) {
                Ok(admitted) => edits.extend(admitted),
                Err(reason) => skipped.push((found.node.span, reason)),
            }
        }
        skipped.sort_by_key(|(span, _)| span.start);
        let places = skipped.iter().map(|(span, reason)| {
            let (line, column) = (tree.line_of(span.start), tree.column_of(span.start));
            json!({ "line": line, "column": column, "code": tree.excerpt(*span), "reason": reason })
        });
        Ok(Rewritten {
            source: apply(&tree, edits.iter()).map_err(|why| format!("Nothing was changed: {why}"))?,
            matches: matches.len(),
            skipped: first_that_fit(places, &mut (REPLY_BYTES / 2)),
            skipped_total: skipped.len(),
        })
    }
}

impl Rewritten {
    fn reply(&self, mut reply: Value) -> Value {
        reply["matches"] = self.matches.into();
        if self.skipped_total > 0 {
            reply["skipped"] = json!(self.skipped);
            reply["skipped_total"] = self.skipped_total.into();
        }
        reply
    }
}

/// The edited source, if it parses. Of edits to one span, the earlier is the outer.
pub fn apply<'e>(tree: &Tree, edits: impl Iterator<Item = &'e Edit>) -> Result<Vec<u8>> {
    let edits: Vec<_> = edits.collect();
    let written_out = shorthand::write_out(tree, &edits);
    let rewritten = splice::splice(tree, edits.into_iter().chain(&written_out).collect())?;
    if let Err(why) = tree::check_as_file(&rewritten) {
        // A fragment, such as a bare `yield`, may stay one.
        let why = if tree::check_as_file(tree.source).is_ok() { Some(why) } else { Tree::parse(&rewritten).err() };
        if let Some(why) = why {
            let first = changed_lines(tree.source, &rewritten, &tree.encoding).into_iter().next();
            let shown = first.map(|change| format!("\nThe first changed line would read: {:.200}", change.after));
            return Err(format!("the result would not parse: {why}{}", shown.unwrap_or_default()));
        }
    }
    Ok(rewritten)
}
