//! What the files of saved calls and of evals share: they live in a user's project, and people edit them.

use std::path::Path;

use merak_base::{Failure, Result};
use merak_wire::Json;
use merak_wire::json::{JsonBuf, Object};
use serde::Deserialize;
use serde_json::json;

use crate::output_file::replace_file;

const VERSION: u32 = 1;

/// One kind of test file.
pub struct TestFormat {
    /// The member that lists its entries.
    pub list: &'static str,
    /// Beside the list, these would seem to hold for every entry.
    pub keys_of_an_entry: &'static [&'static str],
    pub schema_name: &'static str,
    /// A JSON Schema for editors.
    pub schema: &'static str,
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Header {
    #[serde(default)]
    version: u32,
}

impl TestFormat {
    /// The same for a file that the window has linked, which a change of branch may have taken away.
    pub fn read_linked<T>(&self, path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        let fix = "Put the file back, or choose Unlink the file in this view's menu.";
        self.read(path, parse).map_err(|failure| if path.exists() { failure } else { failure.fix(fix) })
    }

    /// Gives `parse` the file's text, and names the file in what goes wrong.
    pub fn read<T>(&self, path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        let bytes = std::fs::read(path).map_err(|error| Failure::storage(path, error))?;
        let text =
            String::from_utf8(bytes).map_err(|_| Failure::storage(path, "it is not UTF-8").fix("Save it as UTF-8."))?;
        let text = text.trim_start_matches('\u{feff}');
        let parsed = parse_json(text).and_then(|Header { version }| {
            let newer = || Failure::usage(format!("it was written by a newer Merak (format {version})"));
            if version > VERSION {
                Err(newer().fix("Update Merak."))
            } else {
                self.check_top(text).and_then(|()| parse(text))
            }
        });
        parsed.map_err(|failure| Failure { message: format!("{}: {failure}", path.display()), ..failure })
    }

    fn check_top(&self, text: &str) -> Result<()> {
        let members = Json::parse(text).map(Json::members).unwrap_or_default();
        match self.keys_of_an_entry.iter().find(|key| members.get(key).is_some()) {
            Some(key) => Err(Failure::usage(format!("{key:?} counts only within each of the {}", self.list))),
            None => Ok(()),
        }
    }

    /// The line on which the entry at `index` begins.
    pub fn line_of(&self, text: &str, index: usize) -> usize {
        let entry = Json::parse(text).ok().and_then(|file| file.get(self.list)?.items().get(index).copied());
        text[..entry.map_or(0, |entry| entry.offset_in(text))].matches('\n').count() + 1
    }

    /// Replaces the file in one step. Its other members, such as `$schema`, stay.
    pub fn write(&self, path: &Path, entries: &[JsonBuf]) -> Result<()> {
        let old = std::fs::read_to_string(path).unwrap_or_default();
        let old = Json::parse(old.trim_start_matches('\u{feff}')).ok().filter(|old| old.get(self.list).is_some());
        self.write_over(old.map(Object::of).unwrap_or_default(), path, entries)
    }

    /// Makes a file that names its schema, and puts that beside it.
    pub fn create(&self, path: &Path, entries: &[JsonBuf]) -> Result<()> {
        replace_file(&path.with_file_name(self.schema_name), self.schema)?;
        self.write_over(Object::new().with_string("$schema", &format!("./{}", self.schema_name)), path, entries)
    }

    fn write_over(&self, old: Object, path: &Path, entries: &[JsonBuf]) -> Result<()> {
        let file = old.with("version", JsonBuf::from(json!(VERSION)).json());
        let file = file.with(self.list, JsonBuf::array(entries.iter().map(JsonBuf::json)).json());
        replace_file(path, &(file.build().json().pretty() + "\n"))
    }
}

/// A mistake is named with its line.
pub fn parse_json<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        let failure = Failure::usage(error.to_string());
        if error.is_data() { failure } else { failure.fix("It is plain JSON, with no comments or trailing commas.") }
    })
}

/// The place of the test that an edit began with. An editor may have changed it since, or put another under its name.
pub fn place_if_unchanged<T: PartialEq>(tests: &[T], opened: &T, name: &str) -> Result<usize> {
    tests.iter().position(|test| test == opened).ok_or_else(|| {
        Failure::usage(format!("{name:?} has been changed elsewhere meanwhile, so it was left as it is"))
            .fix("Look at it as it is now, and try again.")
    })
}
