//! The originals, in one SQLite file that any number of processes share.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use merak_wire::text::clip;
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior, params};

use crate::{Compressed, Limits, Mode};

const VERSION: u32 = 1;
/// "MRKO", which tells this store from any other SQLite file.
const APPLICATION_ID: i32 = 0x4d52_4b4f;
/// How many keys are remembered after their text has gone, to say why it went.
const REMEMBERED: usize = 10_000;

// Texts lie apart, so that marking one as used does not write it again. `used` counts up, which no clock can upset.
const SCHEMA: &str = "
    CREATE TABLE entries (hash TEXT PRIMARY KEY, bytes INTEGER NOT NULL, expires INTEGER NOT NULL,
        used INTEGER NOT NULL, items INTEGER NOT NULL, kept_items INTEGER NOT NULL,
        retrievals INTEGER NOT NULL DEFAULT 0, gone TEXT);
    CREATE INDEX entries_by_use ON entries (used);
    CREATE INDEX entries_held ON entries (expires, bytes) WHERE gone IS NULL;
    CREATE TABLE texts (hash TEXT PRIMARY KEY, text TEXT NOT NULL);
    CREATE TRIGGER forget AFTER UPDATE OF gone ON entries WHEN new.gone IS NOT NULL
        BEGIN DELETE FROM texts WHERE hash = new.hash; END;";

#[derive(Debug, Clone)]
pub struct Store {
    path: PathBuf,
    pub limits: Limits,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Original {
    pub hash: String,
    pub text: String,
    /// Its rows or lines, and how many of them its latest compression kept.
    pub items: usize,
    pub kept_items: usize,
    /// Including this one.
    pub retrievals: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Usage {
    pub entries: usize,
    pub bytes: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{0:?} is not a hash, which has 16 hex digits")]
    NotAHash(String),
    #[error("No original is stored under {0}")]
    Unknown(String),
    #[error("The original {0} has expired")]
    Expired(String),
    #[error("The original {0} was evicted to keep the store within its size")]
    Evicted(String),
    #[error("The text has {bytes} bytes, and the store of originals holds {limit} at most")]
    TooLarge { bytes: usize, limit: usize },
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
}

impl StoreError {
    pub fn fix(&self) -> &'static str {
        match self {
            Self::NotAHash(_) => "Give the digits after hash= on the last line of the compressed text.",
            Self::Unknown(_) => "Check the hash, and that MERAK_HOME is the same as when the text was compressed.",
            Self::Expired(_) => "Run the tool or command again. --ttl keeps originals longer.",
            Self::Evicted(_) => "Run the tool or command again. --store-mib makes the store larger.",
            Self::TooLarge { .. } => "Make the store larger with --store-mib.",
            Self::File { .. } => {
                "Merak has left the file untouched. Make room if its disk is full, or else move it away."
            }
        }
    }
}

type Result<T> = std::result::Result<T, StoreError>;
type AnyError = Box<dyn std::error::Error>;

impl Store {
    /// In Merak's data folder.
    pub const FILE_NAME: &str = "originals.sqlite";

    /// The file is made at first use.
    pub fn new(path: PathBuf, limits: Limits) -> Self {
        Self { path, limits }
    }

    /// Compresses a text and keeps its original.
    pub fn compress<'a>(&self, text: &'a str, mode: Mode) -> Result<Compressed<'a>> {
        self.check_size(text)?;
        let compressed = crate::compress(text, mode);
        self.keep(text, &compressed).map(|()| compressed)
    }

    fn check_size(&self, text: &str) -> Result<()> {
        let (bytes, limit) = (text.len(), self.limits.bytes);
        if bytes > limit { Err(StoreError::TooLarge { bytes, limit }) } else { Ok(()) }
    }

    /// Keeps the original of `compressed`. Keeping it again renews its time to live.
    pub fn keep(&self, text: &str, compressed: &Compressed<'_>) -> Result<()> {
        self.check_size(text)?;
        let Compressed { hash, kept_items, omitted, .. } = compressed;
        self.transact(|db| {
            let expires = now().saturating_add(self.limits.time_to_live.as_millis().try_into().unwrap_or(i64::MAX));
            db.execute(
                "INSERT INTO entries (hash, bytes, expires, items, kept_items, used)
                 VALUES (?1, ?2, ?3, ?4, ?5, (SELECT coalesce(max(used), 0) + 1 FROM entries))
                 ON CONFLICT DO UPDATE SET used = excluded.used, gone = NULL,
                    items = excluded.items, kept_items = excluded.kept_items,
                    expires = iif(gone IS NULL, max(expires, excluded.expires), excluded.expires)",
                params![hash, text.len(), expires, kept_items + omitted.rows + omitted.lines, kept_items],
            )?;
            if usage(db)?.bytes > self.limits.bytes {
                db.execute(
                    "UPDATE entries SET gone = 'evicted' WHERE hash IN (SELECT hash FROM
                        (SELECT hash, sum(bytes) OVER (ORDER BY used DESC) AS newer FROM entries WHERE gone IS NULL)
                     WHERE newer > ?1)",
                    [self.limits.bytes],
                )?;
            }
            db.execute(
                "DELETE FROM entries WHERE gone IS NOT NULL AND used < (SELECT max(used) FROM entries) - ?1",
                [REMEMBERED],
            )?;
            db.execute("INSERT OR IGNORE INTO texts VALUES (?1, ?2)", [hash.as_str(), text]).map(drop)
        })
    }

    pub fn retrieve(&self, hash: &str) -> Result<Original> {
        let hash = hash.trim().trim_start_matches("hash=").to_ascii_lowercase();
        if hash.len() != 16 || !hash.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(StoreError::NotAHash(clip(&hash, 40).into()));
        }
        self.transact(|db| {
            let gone = db.query_row("SELECT gone FROM entries WHERE hash = ?1", [&hash], |row| row.get(0));
            let gone: Option<Option<String>> = gone.optional()?;
            match gone.as_ref().map(Option::as_deref) {
                None => return Ok(Err(StoreError::Unknown(hash))),
                Some(Some("evicted")) => return Ok(Err(StoreError::Evicted(hash))),
                Some(Some(_)) => return Ok(Err(StoreError::Expired(hash))),
                Some(None) => {}
            }
            let touch = "UPDATE entries SET retrievals = retrievals + 1, used = (SELECT max(used) + 1 FROM entries)
                WHERE hash = ?1 RETURNING items, kept_items, retrievals";
            let (items, kept_items, retrievals) = db.query_row(touch, [&hash], |row| row.try_into())?;
            let text = db.query_row("SELECT text FROM texts WHERE hash = ?1", [&hash], |row| row.get(0))?;
            Ok(Ok(Original { hash, text, items, kept_items, retrievals }))
        })?
    }

    pub fn usage(&self) -> Result<Usage> {
        self.transact(usage)
    }

    /// Does `work` alone, after whatever has expired is gone.
    fn transact<T>(&self, work: impl FnOnce(&Transaction<'_>) -> rusqlite::Result<T>) -> Result<T> {
        let attempt = || -> std::result::Result<T, AnyError> {
            let mut db = open(&self.path)?;
            let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
            check_format(&transaction)?;
            transaction.execute("UPDATE entries SET gone = 'expired' WHERE gone IS NULL AND expires <= ?1", [now()])?;
            let outcome = work(&transaction)?;
            transaction.commit()?;
            Ok(outcome)
        };
        attempt().map_err(|cause| StoreError::File { path: self.path.clone(), cause: cause.to_string() })
    }
}

fn open(path: &Path) -> std::result::Result<Connection, AnyError> {
    if !path.exists() {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let mut options = fs::OpenOptions::new();
        // Tool output can hold anything, so only its owner may read it.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.append(true).create(true).open(path)?;
    }
    let db = Connection::open(path)?;
    db.busy_timeout(Duration::from_secs(60))?;
    // Lets the file shrink as texts go. It can be set only before the first table is made.
    if fs::metadata(path)?.len() == 0 {
        db.execute_batch("PRAGMA auto_vacuum = FULL")?;
    }
    db.execute_batch("PRAGMA secure_delete = ON")?;
    Ok(db)
}

fn check_format(db: &Transaction<'_>) -> std::result::Result<(), AnyError> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
        FROM pragma_application_id, pragma_user_version";
    match db.query_row(query, [], |row| <(i32, u32, u32)>::try_from(row))? {
        (APPLICATION_ID, VERSION, _) => Ok(()),
        (APPLICATION_ID, version, _) => Err(format!("it was written by a newer Merak (format {version})").into()),
        (0, 0, 0) => {
            let marks = format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION};");
            Ok(db.execute_batch(&(marks + SCHEMA))?)
        }
        _ => Err("it is not a store of originals".into()),
    }
}

fn usage(db: &Transaction<'_>) -> rusqlite::Result<Usage> {
    let query = "SELECT count(*), coalesce(sum(bytes), 0) FROM entries WHERE gone IS NULL";
    db.query_row(query, [], |row| Ok(Usage { entries: row.get(0)?, bytes: row.get(1)? }))
}

fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64)
}
