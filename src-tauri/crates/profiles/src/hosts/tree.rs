//! A config as one kind of tree, whether it was JSON, TOML or YAML. Each value knows its line, and numbers stay text.

use std::sync::LazyLock;

use indexmap::IndexMap;
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use merak_base::{Failure, Result};
use regex::Regex;
use saphyr::{MarkedYaml, ScalarStyle, YamlData, YamlLoader};
use toml::de::{DeTable, DeValue};

/// Goose fills these in before it parses a recipe, so they need no quotes there.
static TEMPLATE_PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{( *\w+ *)\}\}").expect("the pattern is fixed"));
/// They stand for its braces during parsing. Unicode keeps them for a program's own use.
const STAND_IN_BRACES: [&str; 2] = ["\u{fdd0}", "\u{fdd1}"];

#[derive(Debug, Clone)]
pub(super) struct Node {
    pub line: usize,
    pub value: Value,
}

#[derive(Debug, Clone)]
pub(super) enum Value {
    Null,
    Text(String),
    /// A number or a boolean, as it was spelled.
    Literal(String),
    List(Vec<Node>),
    Table(Vec<(String, Node)>),
}

impl Node {
    pub fn from_json(text: &str) -> Result<Self> {
        let lines = Lines::of(text);
        let options = jsonc_parser::ParseOptions { allow_missing_commas: false, ..Default::default() };
        let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &options)
            .map_err(|error| at_line(error.line_display(), error.kind()))?;
        Ok(parsed.value.map_or(Self { line: 1, value: Value::Table(Vec::new()) }, |root| {
            let line = lines.at(root.start());
            lines.json(root, line)
        }))
    }

    pub fn from_toml(text: &str) -> Result<Self> {
        let lines = Lines::of(text);
        let root = DeTable::parse(text)
            .map_err(|error| at_line(lines.at(error.span().unwrap_or_default().start), error.message()))?;
        Ok(lines.toml(DeValue::Table(root.into_inner()), 1))
    }

    pub fn from_yaml(text: &str) -> Result<Self> {
        let [opening, closing] = STAND_IN_BRACES;
        let text = TEMPLATE_PARAMETER.replace_all(text, format!("{opening}${{1}}{closing}"));
        let mut loader = YamlLoader::<MarkedYaml<'_>>::default();
        loader.early_parse(false);
        let parsed = saphyr_parser::Parser::new_from_str(&text).load(&mut loader, false);
        if let Some(error) = parsed.as_ref().err().or(loader.error()) {
            let line = error.marker().line();
            let faulty = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
            let has_template = faulty.contains("{%") || faulty.contains("{{");
            let hint = if has_template { ". Only its host can fill in a template outside quotes" } else { "" };
            return Err(at_line(line, format!("{}{hint}", error.info())));
        }
        let root = loader.into_documents().into_iter().next();
        let mut root = root.map_or(Self { line: 1, value: Value::Table(Vec::new()) }, |root| of_yaml(root, 1));
        root.rewrite_texts(&mut |text| text.replace(opening, "{{").replace(closing, "}}"));
        Ok(root)
    }

    /// Another value that counts as standing on this one's line.
    pub fn beside(&self, value: Value) -> Self {
        Self { line: self.line, value }
    }

    pub fn remove(&mut self, key: &str) -> Option<Self> {
        let found = self.get(key).cloned();
        if let Value::Table(members) = &mut self.value {
            members.retain(|(name, _)| name != key);
        }
        found
    }

    pub fn set(&mut self, key: &str, value: Value) {
        self.remove(key);
        let node = self.beside(value);
        if let Value::Table(members) = &mut self.value {
            members.push((key.into(), node));
        }
    }

    pub fn rename(&mut self, from: &str, to: &str) {
        if let Value::Table(members) = &mut self.value {
            members.iter_mut().filter(|(name, _)| name == from).for_each(|(name, _)| *name = to.into());
        }
    }

    /// Puts the members of the table under `key` in its place.
    pub fn lift(&mut self, key: &str) {
        let inner = self.get(key).is_some_and(Self::is_table).then(|| self.remove(key)).flatten();
        if let (Value::Table(members), Some(Value::Table(lifted))) = (&mut self.value, inner.map(|inner| inner.value)) {
            members.extend(lifted);
        }
    }

    /// Rewrites each string, at any depth.
    pub fn rewrite_texts(&mut self, rewrite: &mut impl FnMut(&str) -> String) {
        match &mut self.value {
            Value::Text(text) => *text = rewrite(text),
            Value::List(items) => items.iter_mut().for_each(|item| item.rewrite_texts(rewrite)),
            Value::Table(members) => members.iter_mut().for_each(|(_, member)| member.rewrite_texts(rewrite)),
            Value::Null | Value::Literal(_) => {}
        }
    }

    pub fn text_list(&self, texts: impl IntoIterator<Item = String>) -> Value {
        Value::List(texts.into_iter().map(|text| self.beside(Value::Text(text))).collect())
    }

    pub fn text_table(&self, pairs: impl IntoIterator<Item = (String, String)>) -> Value {
        Value::Table(pairs.into_iter().map(|(name, text)| (name, self.beside(Value::Text(text)))).collect())
    }

    pub fn items_of(&self, key: &str) -> &[Node] {
        self.get(key).map(Self::items).unwrap_or_default()
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.text_of(key) == Some("true")
    }

    pub fn members(&self) -> &[(String, Node)] {
        if let Value::Table(members) = &self.value { members } else { &[] }
    }

    pub fn items(&self) -> &[Node] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    pub fn is_table(&self) -> bool {
        matches!(self.value, Value::Table(_))
    }

    /// The last of repeated keys wins, as in the hosts. A null counts as absent.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let (_, node) = self.members().iter().rfind(|(name, _)| name == key)?;
        (!matches!(node.value, Value::Null)).then_some(node)
    }

    pub fn at(&self, path: &[&str]) -> Option<&Node> {
        path.iter().try_fold(self, |node, key| node.get(key))
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) | Value::Literal(text) = &self.value { Some(text) } else { None }
    }

    pub fn text_of(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    pub fn lists(&self, path: &[&str], text: &str) -> bool {
        self.at(path).is_some_and(|list| list.items().iter().any(|item| item.text() == Some(text)))
    }

    /// Compact JSON, with the digits that were written.
    pub fn json(&self) -> String {
        let quote = merak_wire::json::quote;
        match &self.value {
            Value::Null => "null".into(),
            Value::Text(text) => quote(text),
            Value::Literal(text) => text.clone(),
            Value::List(items) => format!("[{}]", items.iter().map(Self::json).collect::<Vec<_>>().join(",")),
            Value::Table(members) => {
                let members = members.iter().map(|(key, node)| format!("{}:{}", quote(key), node.json()));
                format!("{{{}}}", members.collect::<Vec<_>>().join(","))
            }
        }
    }

    pub fn fault(&self, problem: impl std::fmt::Display) -> Failure {
        at_line(self.line, problem)
    }
}

pub(super) fn at_line(line: usize, problem: impl std::fmt::Display) -> Failure {
    Failure::usage(format!("line {line}: {problem}"))
}

fn of_yaml(yaml: MarkedYaml<'_>, line: usize) -> Node {
    let value = match yaml.data {
        YamlData::Representation(text, ScalarStyle::Plain, _) => match text.as_ref() {
            "" | "~" | "null" => Value::Null,
            "true" | "false" => Value::Literal(text.into_owned()),
            _ if text.parse::<serde_json::Number>().is_ok() => Value::Literal(text.into_owned()),
            _ => Value::Text(text.into_owned()),
        },
        YamlData::Representation(text, ..) => Value::Text(text.into_owned()),
        YamlData::Sequence(items) => {
            let placed = items.into_iter().map(|item| (item.span.start.line(), item));
            Value::List(placed.map(|(line, item)| of_yaml(item, line)).collect())
        }
        YamlData::Mapping(mapping) => {
            let mut members = Vec::new();
            for (key, member) in mapping {
                let line = key.span.start.line();
                let (key, member) = (of_yaml(key, line), of_yaml(member, line));
                match key.text() {
                    // The members that are merged in go first, since the last of repeated keys wins.
                    Some("<<") => {
                        let sources = member.items().iter().rev().chain([&member]);
                        members.splice(..0, sources.flat_map(Node::members).cloned());
                    }
                    name => members.push((name.unwrap_or_default().into(), member)),
                }
            }
            Value::Table(members)
        }
        YamlData::Tagged(_, inner) => return of_yaml(*inner, line),
        YamlData::Value(_) | YamlData::Alias(_) | YamlData::BadValue => Value::Null,
    };
    Node { line, value }
}

/// The offsets of a text's line ends.
struct Lines(Vec<usize>);

impl Lines {
    fn of(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(offset, _)| offset).collect())
    }

    fn at(&self, offset: usize) -> usize {
        self.0.partition_point(|&end| end < offset) + 1
    }

    fn json(&self, value: ast::Value<'_>, line: usize) -> Node {
        let member = |member: ast::ObjectProp<'_>| {
            let line = self.at(member.start());
            (member.name.into_string(), self.json(member.value, line))
        };
        let item = |item: ast::Value<'_>| {
            let line = self.at(item.start());
            self.json(item, line)
        };
        let value = match value {
            ast::Value::NullKeyword(_) => Value::Null,
            ast::Value::StringLit(text) => Value::Text(text.value.into_owned()),
            ast::Value::NumberLit(number) => Value::Literal(number.value.into()),
            ast::Value::BooleanLit(flag) => Value::Literal(flag.value.to_string()),
            ast::Value::Array(list) => Value::List(list.elements.into_iter().map(item).collect()),
            ast::Value::Object(table) => {
                let last_of_each_name: IndexMap<_, _> = table.properties.into_iter().map(member).collect();
                Value::Table(last_of_each_name.into_iter().collect())
            }
        };
        Node { line, value }
    }

    fn toml(&self, value: DeValue<'_>, line: usize) -> Node {
        let child = |start: usize, child: toml::Spanned<DeValue<'_>>| self.toml(child.into_inner(), self.at(start));
        let value = match value {
            DeValue::String(text) => Value::Text(text.into_owned()),
            DeValue::Integer(number) => Value::Literal(number.to_string()),
            DeValue::Float(number) => Value::Literal(number.to_string()),
            DeValue::Boolean(flag) => Value::Literal(flag.to_string()),
            DeValue::Datetime(time) => Value::Text(time.to_string()),
            DeValue::Array(list) => Value::List(list.into_iter().map(|item| child(item.span().start, item)).collect()),
            DeValue::Table(table) => {
                let mut members: Vec<_> = table.into_iter().collect();
                members.sort_by_key(|(key, _)| key.span().start);
                let members = members.into_iter().map(|(key, item)| (key.span().start, key.into_inner(), item));
                Value::Table(members.map(|(start, key, item)| (key.into_owned(), child(start, item))).collect())
            }
        };
        Node { line, value }
    }
}
