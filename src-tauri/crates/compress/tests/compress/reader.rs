//! Reads lossless output back, by the format as docs/compress.md gives it and with none of the crate's code.

use serde_json::{Map, Value};

pub fn read_back(text: &str) -> Value {
    let mut reader = Reader(text);
    let value = reader.value();
    assert_eq!(reader.0, "", "left over in {text}");
    value
}

/// Writes out the lines of a log that share a wording.
pub fn read_back_lines(text: &str) -> String {
    let mut wordings = Vec::new();
    let mut lines = String::new();
    for line in text.lines().filter(|line| !line.starts_with("[A line that starts with §")) {
        let Some(line) = line.strip_prefix('§') else {
            lines += &format!("{line}\n");
            continue;
        };
        if let Some((_, wording)) = line.split_once(" = ") {
            wordings.push(wording);
            continue;
        }
        let mut words = line.split(' ');
        let wording = wordings[words.next().unwrap().parse::<usize>().unwrap() - 1];
        lines += &words.fold(format!("{wording}\n"), |line, value| line.replacen("{}", value, 1));
    }
    lines
}

struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.0.strip_prefix(prefix).map(|rest| self.0 = rest).is_some()
    }

    fn until(&mut self, ends: &[char]) -> &'a str {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.find(ends).unwrap_or(self.0.len()));
        taken
    }

    fn string(&mut self) -> String {
        let mut strings = serde_json::Deserializer::from_str(self.0).into_iter();
        let string = strings.next().unwrap().unwrap();
        self.0 = &self.0[strings.byte_offset()..];
        string
    }

    fn value(&mut self) -> Value {
        if self.0.starts_with('"') {
            return self.string().into();
        }
        let is_object = self.eat("{");
        if !is_object && !self.eat("[") {
            return self.until(&[',', ']', '}', '\n']).parse().unwrap();
        }
        let is_table = self.0.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(" rows of ");
        let members = if is_table { self.table(is_object) } else { self.members(is_object) };
        if is_object {
            Value::Object(Map::from_iter(members))
        } else {
            members.into_iter().map(|(_, item)| item).collect()
        }
    }

    fn members(&mut self, has_keys: bool) -> Vec<(String, Value)> {
        let mut members = Vec::new();
        while !self.eat("]") && !self.eat("}") {
            self.eat(",");
            let key = if has_keys { self.string() } else { String::new() };
            self.eat(":");
            members.push((key, self.value()));
        }
        members
    }

    fn table(&mut self, has_keys: bool) -> Vec<(String, Value)> {
        let height: usize = self.until(&[' ']).parse().unwrap();
        assert!(self.eat(" rows of ") && self.eat("(key),") == has_keys);
        let mut paths = vec![self.path()];
        while self.eat(",") {
            paths.push(self.path());
        }
        let mut constants = Vec::new();
        while self.eat("; each has ") || self.eat(",") {
            let path = self.path();
            assert!(self.eat("="));
            constants.push((path, self.cell().unwrap()));
        }
        assert!(self.eat("\n"));
        let rows = (0..height).map(|_| self.row(has_keys, &paths, &constants)).collect();
        assert!(self.eat(if has_keys { "}" } else { "]" }));
        rows
    }

    fn row(&mut self, has_key: bool, paths: &[Vec<String>], constants: &[(Vec<String>, Value)]) -> (String, Value) {
        let key = if has_key { self.cell().unwrap().as_str().unwrap().into() } else { String::new() };
        let mut cells = constants.to_vec();
        for (index, path) in paths.iter().enumerate() {
            if (index == 0 && !has_key) || self.eat(",") {
                cells.extend(self.cell().map(|cell| (path.clone(), cell)));
            }
        }
        assert!(self.eat("\n"));
        let mut row = Value::Null;
        for (path, cell) in cells {
            *path.iter().fold(&mut row, |place, key| &mut place[key]) = cell;
        }
        (key, row)
    }

    fn path(&mut self) -> Vec<String> {
        let mut path = Vec::new();
        while !self.eat("(value)") && (path.is_empty() || self.eat(".")) {
            path.push(if self.0.starts_with('"') {
                self.string()
            } else {
                self.until(&['.', ',', ';', '=', '\n']).into()
            });
        }
        path
    }

    fn cell(&mut self) -> Option<Value> {
        if self.0.starts_with(['"', '[', '{']) {
            return Some(self.value());
        }
        let bare = self.until(&[',', '\n']);
        (!bare.is_empty()).then(|| bare.parse().unwrap_or_else(|_| bare.into()))
    }
}
