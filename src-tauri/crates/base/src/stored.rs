//! A versioned JSON file that several processes may change at once, and that no crash can leave half written.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Failure, Result, put_in_place};

#[derive(Debug, Clone)]
pub struct StoredFile<T> {
    path: PathBuf,
    version: u32,
    migrate: fn(T) -> T,
    text_steps: Option<TextSteps>,
}

#[derive(Debug, Clone, Copy)]
struct TextSteps {
    before_parsing: fn(&str) -> String,
    before_writing: fn(old: &str, new: &str) -> String,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    /// Zero in a file that a person started by hand.
    #[serde(default)]
    version: u32,
    #[serde(flatten)]
    content: T,
}

impl<T: Serialize + DeserializeOwned + Default> StoredFile<T> {
    pub fn new(path: PathBuf, version: u32) -> Self {
        Self { path, version, migrate: |content| content, text_steps: None }
    }

    /// For a file that people edit, where the text holds more than serde keeps of it.
    #[must_use]
    pub fn with_text_steps(self, before_parsing: fn(&str) -> String, before_writing: fn(&str, &str) -> String) -> Self {
        Self { text_steps: Some(TextSteps { before_parsing, before_writing }), ..self }
    }

    /// `migrate` is given what a file of an earlier version holds. The file itself changes with the next update.
    #[must_use]
    pub fn migrated_by(self, migrate: fn(T) -> T) -> Self {
        Self { migrate, ..self }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn read(&self) -> Result<T> {
        let text = match fs::read_to_string(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(T::default()),
            read => read.map_err(|error| Failure::storage(&self.path, error))?,
        };
        let text = text.trim_start_matches('\u{feff}');
        let damaged = |error: serde_json::Error| {
            Failure::storage(&self.path, format!("it is damaged: {error}"))
                .fix("Mend the file or move it away. Merak has left it untouched.")
        };
        let found = serde_json::from_str::<Versioned<()>>(text).map_err(damaged)?.version;
        if found > self.version {
            return Err(Failure::storage(&self.path, format!("it was written by a newer Merak (format {found})"))
                .fix("Update Merak. The file was left untouched."));
        }
        let prepared = self.text_steps.map(|steps| (steps.before_parsing)(text));
        let content =
            serde_json::from_str::<Versioned<T>>(prepared.as_deref().unwrap_or(text)).map_err(damaged)?.content;
        Ok(if found < self.version { (self.migrate)(content) } else { content })
    }

    /// Reads, changes and replaces the file under a lock. Nothing is written if reading or `change` fails.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let _lock = self.lock().map_err(|error| Failure::storage(&self.path, error))?;
        let mut content = self.read()?;
        let outcome = change(&mut content)?;
        self.replace(content).map_err(|error| Failure::storage(&self.path, error))?;
        Ok(outcome)
    }

    fn lock(&self) -> io::Result<File> {
        fs::create_dir_all(self.path.parent().unwrap_or(&self.path))?;
        let file = File::create(self.path.with_extension("lock"))?;
        file.lock()?;
        Ok(file)
    }

    fn replace(&self, content: T) -> io::Result<()> {
        // Through a symbolic link, so that a file kept among dotfiles stays where it is.
        let path = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        // Temporary files are made owner-only, which the secrets file relies on.
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        let mut text = serde_json::to_string_pretty(&Versioned { version: self.version, content })?;
        if let Some(steps) = self.text_steps
            && let Ok(old) = fs::read_to_string(&path)
        {
            text = (steps.before_writing)(old.trim_start_matches('\u{feff}'), &text);
        }
        writeln!(file, "{text}")?;
        file.as_file().sync_all()?;
        put_in_place(file, &path)
    }
}
