//! Replacing what a pattern matches, and making sure that the result is still Ruby.

mod diff;
mod shorthand;
mod splice;
mod template;

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};

pub use self::diff::changed_lines;
pub use self::splice::{Edit, Piece};
pub use self::template::{Template, piece_of};
use crate::Result;
use crate::pattern::{Match, Pattern};
use crate::project::Project;
use crate::tree::{self, Tree};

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

impl SourceRewrite {
    pub fn run(self) -> Result<Value> {
        let (rewritten, matches) = self.rule.apply(self.source.as_bytes(), "The source")?;
        let rewritten = String::from_utf8_lossy(&rewritten);
        let changed = rewritten != self.source;
        Ok(json!({ "original": self.source, "rewritten": rewritten, "changed": changed, "matches": matches }))
    }
}

impl FileRewrite {
    pub fn run(self, project: &Project) -> Result<Value> {
        let path = project.writable(&self.file)?;
        let writer = project.writer();
        let original = crate::project::read(&path).map_err(|why| format!("{} cannot be read: {why}", self.file))?;
        let (rewritten, matches) = self.rule.apply(&original, &self.file)?;
        let changed = rewritten != original;
        if changed {
            writer.replace(&path, &original, &rewritten)?;
        }
        let diff = changed_lines(&original, &rewritten);
        Ok(json!({ "file": self.file, "changed": changed, "matches": matches, "diff": diff }))
    }
}

impl Rule {
    /// The new source and the number of matches.
    fn apply(&self, source: &[u8], name: &str) -> Result<(Vec<u8>, usize)> {
        let pattern = Pattern::parse(&self.pattern)?;
        let template = Template::parse(&self.replacement, pattern.captures)?;
        let tree = Tree::parse(source).map_err(|why| format!("{name} cannot be parsed: {why}"))?;
        let edit = |found: &Match| Edit { kind: found.node.kind, span: found.node.span, pieces: template.fill(found) };
        let edits: Vec<_> = pattern.all(&tree).iter().map(edit).collect();
        let rewritten = apply(&tree, edits.iter()).map_err(|why| format!("Nothing was changed: {why}"))?;
        Ok((rewritten, edits.len()))
    }
}

/// The edited source, if it parses. Of edits to one span, the earlier is the outer.
pub fn apply<'e>(tree: &Tree, edits: impl Iterator<Item = &'e Edit>) -> Result<Vec<u8>> {
    let edits: Vec<_> = edits.collect();
    let spelled_out = shorthand::spell_out(tree, &edits);
    let rewritten = splice::splice(tree, edits.into_iter().chain(&spelled_out).collect())?;
    if let Err(why) = tree::check_as_file(&rewritten) {
        // A fragment, such as a bare `yield`, may stay one.
        let why = if tree::check_as_file(tree.source).is_ok() { Some(why) } else { Tree::parse(&rewritten).err() };
        if let Some(why) = why {
            let first = changed_lines(tree.source, &rewritten).into_iter().next();
            let shown = first.map(|change| format!("\nThe first changed line would read: {:.200}", change.after));
            return Err(format!("the result would not parse: {why}{}", shown.unwrap_or_default()));
        }
    }
    Ok(rewritten)
}
