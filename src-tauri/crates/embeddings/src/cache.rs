//! The vectors that have been computed, by a hash of their text, in a file that several programs append to.
//!
//! All of it can be computed again. So a record that is damaged is dropped, and a failure to write is no failure.

use std::collections::HashMap;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use merak_analysis::meaning::{DIMENSIONS, Meaning};
use ring::digest::{SHA256, digest};

const KEY: usize = 16;
const CHECK: usize = 4;
/// A record is a key, a vector, and the start of the hash of those two.
const RECORD: usize = KEY + DIMENSIONS + CHECK;
/// 16 MB. Past it, the older half goes.
const MOST_RECORDS: usize = 40_000;

pub struct Cache {
    path: PathBuf,
    meanings: HashMap<[u8; KEY], Arc<Meaning>>,
}

impl Cache {
    pub fn open(path: PathBuf) -> Self {
        let bytes = fs::read(&path).unwrap_or_default();
        let is_whole = |record: &&[u8; RECORD]| record[RECORD - CHECK..] == hash::<CHECK>(&record[..RECORD - CHECK]);
        let mut records: Vec<_> = bytes.as_chunks::<RECORD>().0.iter().filter(is_whole).collect();
        if records.len() > MOST_RECORDS {
            records.drain(..records.len() - MOST_RECORDS / 2);
        }
        let entry = |record: &&[u8; RECORD]| {
            let (key, rest) = record.split_first_chunk::<KEY>()?;
            Some((*key, Arc::new(Meaning::from_bytes(rest.first_chunk()?))))
        };
        let cache = Self { path, meanings: records.iter().filter_map(entry).collect() };
        if records.len() * RECORD != bytes.len() {
            let _ = cache.replace_file(&records.into_iter().flatten().copied().collect::<Vec<_>>());
        }
        cache
    }

    pub fn get(&self, text: &str) -> Option<&Arc<Meaning>> {
        self.meanings.get(&hash(text.as_bytes()))
    }

    pub fn add(&mut self, texts: &[&str], meanings: Vec<Meaning>) {
        let mut records = Vec::new();
        for (text, meaning) in texts.iter().zip(meanings) {
            let key = hash::<KEY>(text.as_bytes());
            let record = [&key[..], &meaning.to_bytes()].concat();
            records.extend([&record[..], &hash::<CHECK>(&record)].concat());
            self.meanings.insert(key, Arc::new(meaning));
        }
        let _ =
            OpenOptions::new().create(true).append(true).open(&self.path).and_then(|mut file| file.write_all(&records));
    }

    fn replace_file(&self, records: &[u8]) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(self.path.parent().unwrap_or(&self.path))?;
        file.write_all(records)?;
        merak_base::put_in_place(file, &self.path)
    }
}

fn hash<const BYTES: usize>(bytes: &[u8]) -> [u8; BYTES] {
    let whole = digest(&SHA256, bytes);
    std::array::from_fn(|place| whole.as_ref()[place])
}
