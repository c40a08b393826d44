//! The three searches. Nothing is cached: each reads and parses the files as they are now, in parallel.

use std::mem::take;
use std::path::Path;

use rayon::prelude::*;
use rmcp::schemars::{self, JsonSchema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Result;
use crate::pattern::Pattern;
use crate::project::{self, Project};
use crate::scopes::{Definition, definitions};
use crate::size::{FRAME_BYTES, REPLY_BYTES, first_that_fit, json_bytes, start_that_fits};
use crate::tree::{Node, Printed, Tree};

const MAX_LIMIT: usize = 1000;
const MAX_BYTES_FROM: usize = 8 << 10;
const MAX_BYTES_TO: usize = 64 << 20;
const SKIPPED_SHOWN: usize = 10;

#[derive(Deserialize, JsonSchema)]
pub struct PatternSearch {
    /// A node pattern, such as `(send nil :raise ...)` or `(def /^test_/)`.
    pattern: String,
    #[serde(flatten)]
    within: Within,
    /// Adds the tree with each node's byte range, then its selector's.
    #[serde(default)]
    show_ranges: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct MethodSearch {
    /// Such as `save`. `self.save` finds only singleton methods.
    method_name: String,
    /// The class or module that the method is written in, such as `User` or `Admin::User`.
    class_name: Option<String>,
    #[serde(flatten)]
    within: Within,
}

#[derive(Deserialize, JsonSchema)]
pub struct ClassSearch {
    /// Such as `User`, `Admin::User`, or `::User` for the top level only.
    class_name: String,
    #[serde(flatten)]
    within: Within,
}

#[derive(Deserialize, JsonSchema)]
struct Within {
    /// Files or folders, from the project's root. `.` is all of it.
    paths: Vec<String>,
    /// Adds each match's tree, which is also a pattern for it.
    #[serde(default)]
    show_ast: bool,
    /// How many matches to skip.
    #[serde(default)]
    offset: usize,
    /// How many matches to return.
    #[serde(default = "default_limit")]
    #[schemars(range(max = MAX_LIMIT))]
    limit: usize,
    /// Goes on with a match that was cut. Take it from that match's `rest`.
    #[serde(default)]
    text_offset: usize,
    /// The most that the reply may take. A page ends early to stay within it.
    #[serde(default = "default_max_bytes")]
    #[schemars(range(min = MAX_BYTES_FROM, max = MAX_BYTES_TO))]
    max_bytes: usize,
}

fn default_max_bytes() -> usize {
    REPLY_BYTES
}

fn default_limit() -> usize {
    20
}

#[derive(Serialize)]
struct Found {
    file: String,
    line_start: usize,
    line_end: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    scope: Option<String>,
    code: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    ast: Option<String>,
    /// If its text is cut, the arguments that fetch the next part.
    #[serde(skip_serializing_if = "Option::is_none")]
    rest: Option<Value>,
}

impl Found {
    /// Keeps what fits in `room` of its code and then its tree, from `text_offset` bytes into the two.
    fn part(mut self, offset: usize, text_offset: usize, room: usize) -> Result<Self> {
        let (code, ast) = (take(&mut self.code), self.ast.as_mut().map(take).unwrap_or_default());
        let later = code.get(text_offset.min(code.len())..).zip(ast.get(text_offset.saturating_sub(code.len())..));
        let (code, ast) = later.ok_or("text_offset does not fit this match. Take it from the match's rest.")?;
        let mut room = room.saturating_sub(json_bytes(&self));
        self.code = start_that_fits(code, &mut room).into();
        let shown_ast = if self.code.len() == code.len() { start_that_fits(ast, &mut room) } else { "" };
        self.ast = self.ast.map(|_| shown_ast.into());
        let shown = self.code.len() + shown_ast.len();
        self.rest =
            (shown < code.len() + ast.len()).then(|| json!({ "offset": offset, "text_offset": text_offset + shown }));
        Ok(self)
    }
}

/// A node to report, and the name of its scope if that is wanted.
type Hit<'t> = (&'t Node, Option<String>);
type Find<'q> = Box<dyn for<'t> Fn(&'t Tree<'t>) -> Vec<Hit<'t>> + Sync + 'q>;

struct Query<'q> {
    /// Text without which a file cannot match, so that it need not be parsed.
    needle: &'q str,
    find: Find<'q>,
    ranges: bool,
    advice: &'q str,
}

impl PatternSearch {
    pub fn run(self, project: &Project) -> Result<Value> {
        let pattern = Pattern::parse(&self.pattern)?;
        let advice = "To see how code is written as a tree, search for a wider pattern with show_ast. \
            _ does not match an absent receiver or scope (?_ does), a&.b is csend, and def self.x is defs.";
        let find: Find = Box::new(|tree| pattern.outermost(tree).iter().map(|found| (found.node, None)).collect());
        self.within.search(project, &Query { needle: "", find, ranges: self.show_ranges, advice })
    }
}

impl MethodSearch {
    pub fn run(self, project: &Project) -> Result<Value> {
        let given = named("method_name", &self.method_name)?;
        let (name, only_singleton) = given.strip_prefix("self.").map_or((given, false), |name| (name, true));
        let class = self.class_name.as_deref().map(str::trim).filter(|class| !class.is_empty());
        let find = definitions_where(|found| {
            found.method_name() == Some(name.as_bytes())
                && (found.is_singleton || !only_singleton)
                && class.is_none_or(|class| found.scope.is_named(class))
        });
        let advice = match class {
            Some(_) => "class_name is the innermost class or module around the def. Try without it.",
            None => "Give the bare name. Only def is found, not attr_reader, define_method and their like.",
        };
        self.within.search(project, &Query { needle: name, find, ranges: false, advice })
    }
}

impl ClassSearch {
    pub fn run(self, project: &Project) -> Result<Value> {
        let name = named("class_name", &self.class_name)?;
        let find = definitions_where(|found| found.method_name().is_none() && found.scope.is_named(name));
        let (needle, advice) = (name.rsplit("::").next().unwrap_or(name), "Try the last part of the name alone.");
        self.within.search(project, &Query { needle, find, ranges: false, advice })
    }
}

fn named<'n>(parameter: &str, name: &'n str) -> Result<&'n str> {
    Some(name.trim()).filter(|name| !name.is_empty()).ok_or_else(|| format!("{parameter} is empty."))
}

fn definitions_where<'q>(is_wanted: impl Fn(&Definition) -> bool + Sync + 'q) -> Find<'q> {
    Box::new(move |tree| {
        let wanted = definitions(tree).into_iter().filter(&is_wanted);
        wanted.map(|found| (found.node, found.scope.full_name())).collect()
    })
}

impl Within {
    fn search(&self, project: &Project, query: &Query) -> Result<Value> {
        if self.paths.is_empty() {
            return Err("paths is empty. Give \".\" to search the whole project.".into());
        }
        if self.limit > MAX_LIMIT {
            return Err(format!("limit is at most {MAX_LIMIT}. Use offset for the rest."));
        }
        if !(MAX_BYTES_FROM..=MAX_BYTES_TO).contains(&self.max_bytes) {
            return Err(format!("max_bytes is {MAX_BYTES_FROM} to {MAX_BYTES_TO}, not {}.", self.max_bytes));
        }
        let paths = self.paths.iter().map(|path| project.resolve(path)).collect::<Result<Vec<_>>>()?;
        let project::Listing { files, failures: mut skipped } = project::ruby_files(&paths);
        let outcomes: Vec<_> = files.par_iter().map(|file| self.search_file(project, file, query)).collect();
        let mut found = Vec::new();
        for (file, outcome) in files.iter().zip(outcomes) {
            match outcome {
                Ok(matches) => found.extend(matches),
                Err(reason) => skipped.push((file.clone(), reason)),
            }
        }
        let shown = skipped.iter().take(SKIPPED_SHOWN);
        let shown = shown.map(|(file, why)| json!({ "file": project.name_of(file), "reason": why }));
        let shown = first_that_fit(shown, &mut (self.max_bytes / 2));
        let total = found.len();
        let mut reply = self.page(found, self.max_bytes - json_bytes(&shown) - FRAME_BYTES)?;
        if !skipped.is_empty() {
            reply["skipped"] = shown.into();
            reply["skipped_total"] = skipped.len().into();
        }
        if total == 0 {
            reply["hint"] = match files.len() {
                0 => "These paths hold no Ruby files. Hidden and git-ignored files count only when named.".into(),
                count => format!("No match. Files searched: {count}. {}", query.advice).into(),
            };
        }
        Ok(reply)
    }

    /// Only the first match of a page is ever cut. A later one that does not fit starts the next page.
    fn page(&self, found: Vec<Found>, mut room: usize) -> Result<Value> {
        let total = found.len();
        let mut wanted = found.into_iter().skip(self.offset).take(self.limit);
        let wanted_count = wanted.len();
        let mut page =
            Vec::from_iter(wanted.next().map(|first| first.part(self.offset, self.text_offset, room)).transpose()?);
        room = room.saturating_sub(json_bytes(&page));
        page.extend(first_that_fit(wanted, &mut room));
        // So that offset plus limit is always where the next page starts.
        let limit = if page.len() < wanted_count { page.len() } else { self.limit };
        let next_offset = self.offset.saturating_add(limit);
        let has_more = next_offset < total;
        let mut reply =
            json!({ "matches": page, "total": total, "offset": self.offset, "limit": limit, "has_more": has_more });
        if has_more {
            reply["next_offset"] = next_offset.into();
        }
        Ok(reply)
    }

    fn search_file(&self, project: &Project, file: &Path, query: &Query) -> Result<Vec<Found>> {
        let source = project::read(file).map_err(|error| error.to_string())?;
        if memchr::memmem::find(&source, query.needle.as_bytes()).is_none() {
            return Ok(Vec::new());
        }
        let tree = Tree::parse(&source)?;
        let mut hits = (query.find)(&tree);
        // In the tree, the condition of `a if b` comes first.
        hits.sort_by_key(|(node, _)| node.span.start);
        let describe = |(node, scope): Hit| {
            let span = tree.with_heredocs(node.span);
            Found {
                file: project.name_of(file),
                line_start: tree.line_of(span.start),
                line_end: tree.line_of(span.end.saturating_sub(1).max(span.start)),
                scope,
                code: tree.encoding.decode(tree.text(span)).into(),
                ast: (self.show_ast || query.ranges).then(|| Printed { node, ranges: query.ranges }.to_string()),
                rest: None,
            }
        };
        Ok(hits.into_iter().map(describe).collect())
    }
}
