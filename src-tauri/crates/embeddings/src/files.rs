//! The model's files, and putting them into the data folder whole or not at all.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use merak_base::{Failure, FailureCode, Home, Result};
use ring::digest::{Context, SHA256};

pub struct ModelRelease {
    pub name: &'static str,
    /// On Hugging Face.
    pub repository: &'static str,
    pub revision: &'static str,
    pub files: [ModelFile; 3],
}

pub struct ModelFile {
    pub name: &'static str,
    pub bytes: u64,
    sha256: &'static str,
}

/// The thresholds of likeness are set for this very model, so no other is taken.
pub const MODEL: ModelRelease = ModelRelease {
    name: "all-MiniLM-L6-v2",
    repository: "sentence-transformers/all-MiniLM-L6-v2",
    revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    files: [
        ModelFile {
            name: "config.json",
            bytes: 612,
            sha256: "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
        },
        ModelFile {
            name: "tokenizer.json",
            bytes: 466_247,
            sha256: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
        },
        ModelFile {
            name: "model.safetensors",
            bytes: 90_868_376,
            sha256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        },
    ],
};

impl ModelRelease {
    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|file| file.bytes).sum()
    }
}

/// Where the model lies, or would lie, in the data folder.
#[derive(Debug, Clone)]
pub struct ModelFolder {
    parent: PathBuf,
}

impl ModelFolder {
    pub fn new(home: &Home) -> Self {
        Self { parent: home.path("embeddings") }
    }

    pub fn path(&self) -> PathBuf {
        self.parent.join(MODEL.name)
    }

    /// The number changes with anything that would change a text's vector.
    pub(crate) fn cache_path(&self) -> PathBuf {
        self.parent.join(format!("{}.vectors-1", MODEL.name))
    }

    pub fn is_installed(&self) -> bool {
        self.path().is_dir()
    }

    /// Reads every file, and compares its checksum.
    pub fn is_intact(&self) -> bool {
        MODEL.files.iter().all(|file| self.read(file).is_ok())
    }

    pub(crate) fn read(&self, file: &ModelFile) -> Result<Vec<u8>> {
        let bytes = self.read_unchecked(file)?;
        self.check(file, &bytes).map(|()| bytes)
    }

    pub(crate) fn read_unchecked(&self, file: &ModelFile) -> Result<Vec<u8>> {
        fs::read(self.path().join(file.name)).map_err(|error| self.unusable(file, error))
    }

    /// A damaged weight would give wrong likenesses without any error, so each reading is checked.
    pub(crate) fn check(&self, file: &ModelFile, bytes: &[u8]) -> Result<()> {
        let is_whole = hex(ring::digest::digest(&SHA256, bytes).as_ref()) == file.sha256;
        if is_whole { Ok(()) } else { Err(self.unusable(file, "it is damaged")) }
    }

    fn unusable(&self, file: &ModelFile, cause: impl std::fmt::Display) -> Failure {
        Failure::storage(&self.path().join(file.name), cause).fix("Install the model again: merak embeddings install")
    }

    pub fn begin_installing(&self) -> Result<Installation> {
        let (lock, unfinished) = (self.lock()?, self.parent.join("unfinished"));
        // An installation that was killed has left it behind.
        let made = remove_folder(&unfinished).and_then(|()| fs::create_dir(&unfinished));
        made.map_err(|error| Failure::storage(&unfinished, error))?;
        Ok(Installation { unfinished, destination: self.path(), _lock: lock })
    }

    /// Removes the model and the vectors that it has made.
    pub fn remove(&self) -> Result<()> {
        let _lock = self.lock()?;
        remove_folder(&self.path()).map_err(|error| Failure::storage(&self.path(), error))?;
        unless_missing(fs::remove_file(self.cache_path())).map_err(|error| Failure::storage(&self.cache_path(), error))
    }

    fn lock(&self) -> Result<File> {
        let path = self.parent.join("install.lock");
        let file = fs::create_dir_all(&self.parent).and_then(|()| File::create(&path));
        let file = file.map_err(|error| Failure::storage(&path, error))?;
        match file.try_lock() {
            Ok(()) => Ok(file),
            Err(TryLockError::WouldBlock) => {
                Err(Failure::usage("Another Merak is installing the model").fix("Wait for it to finish."))
            }
            Err(TryLockError::Error(error)) => Err(Failure::storage(&path, error)),
        }
    }
}

/// Files on their way in. Dropped before [`Self::finish`], it leaves nothing behind.
pub struct Installation {
    unfinished: PathBuf,
    destination: PathBuf,
    _lock: File,
}

impl Installation {
    /// `source` is where it comes from, for a failure to name.
    pub fn receive(&self, file: &'static ModelFile, source: String) -> Result<Arrival> {
        let path = self.unfinished.join(file.name);
        let output = File::create(&path).map_err(|error| Failure::storage(&path, error))?;
        Ok(Arrival { file, source, path, output, digest: Context::new(&SHA256), bytes: 0 })
    }

    pub fn copy_from(&self, folder: &Path) -> Result<()> {
        for file in &MODEL.files {
            let path = folder.join(file.name);
            let mut bytes = Vec::new();
            File::open(&path).and_then(|input| input.take(file.bytes * 2).read_to_end(&mut bytes)).map_err(
                |error| {
                    let names = MODEL.files.each_ref().map(|file| file.name).join(", ");
                    Failure::storage(&path, error)
                        .fix(format!("Give a folder that holds {names} of {}.", MODEL.repository))
                },
            )?;
            if file.name.ends_with(".json") {
                // Git on Windows changes the ends of lines.
                bytes = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n").into();
            }
            let mut arrival = self.receive(file, path.display().to_string())?;
            arrival.write(&bytes)?;
            arrival.finish()?;
        }
        Ok(())
    }

    /// Every file must have arrived.
    pub fn finish(self) -> Result<()> {
        let moved = remove_folder(&self.destination).and_then(|()| fs::rename(&self.unfinished, &self.destination));
        moved.map_err(|error| Failure::storage(&self.destination, error))
    }
}

impl Drop for Installation {
    fn drop(&mut self) {
        let _ = remove_folder(&self.unfinished);
    }
}

/// One file, which is checked as it is written.
pub struct Arrival {
    file: &'static ModelFile,
    source: String,
    path: PathBuf,
    output: File,
    digest: Context,
    bytes: u64,
}

impl Arrival {
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.bytes += bytes.len() as u64;
        if self.bytes > self.file.bytes {
            return Err(self.mismatch(format!("it has more than {} bytes", self.file.bytes)));
        }
        self.digest.update(bytes);
        self.output.write_all(bytes).map_err(|error| Failure::storage(&self.path, error))
    }

    pub fn finish(self) -> Result<()> {
        let sha256 = hex(self.digest.clone().finish().as_ref());
        if self.bytes < self.file.bytes {
            return Err(self.mismatch(format!("it has {} bytes, not {}", self.bytes, self.file.bytes)));
        }
        if sha256 != self.file.sha256 {
            return Err(self.mismatch(format!("its SHA-256 checksum is {sha256}, not {}", self.file.sha256)));
        }
        self.output.sync_all().map_err(|error| Failure::storage(&self.path, error))
    }

    fn mismatch(&self, how: String) -> Failure {
        Failure::new(FailureCode::Storage, format!("{} is not the file of {}: {how}", self.source, MODEL.name)).fix(
            format!(
                "Nothing was installed. Merak takes only {} at revision {}.",
                MODEL.repository,
                &MODEL.revision[..7]
            ),
        )
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn remove_folder(folder: &Path) -> io::Result<()> {
    unless_missing(fs::remove_dir_all(folder))
}

fn unless_missing(removal: io::Result<()>) -> io::Result<()> {
    removal.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
