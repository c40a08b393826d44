//! What the user thinks of each place, kept in a file. Errors are sentences for the user.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use merak_base::StoredFile;
use rmcp::schemars::{self, JsonSchema};
use serde::{Deserialize, Serialize};

const LONGEST_NAME: usize = 80;

pub struct Journal(StoredFile<Pages>);

#[derive(Default, Serialize, Deserialize)]
struct Pages {
    places: BTreeMap<String, Verdict>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    /// Zero until the place is rated.
    pub stars: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drink: Option<Drink>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub enum Drink {
    Espresso,
    Cappuccino,
    Latte,
    Mocha,
    Matcha,
}

impl Journal {
    pub fn at(path: PathBuf) -> Self {
        Self(StoredFile::new(path, 1))
    }

    pub fn places(&self) -> Result<BTreeMap<String, Verdict>, String> {
        self.0.read().map(|pages| pages.places).map_err(|failure| failure.message)
    }

    pub fn verdict(&self, place: &str) -> Result<Verdict, String> {
        Ok(self.places()?.get(name(place)?).copied().unwrap_or_default())
    }

    pub fn change(&self, place: &str, edit: impl FnOnce(&mut Verdict)) -> Result<Verdict, String> {
        let place = name(place)?;
        let changed = self.0.update(|pages| {
            let verdict = pages.places.entry(place.into()).or_default();
            edit(verdict);
            Ok(*verdict)
        });
        changed.map_err(|failure| failure.message)
    }
}

fn name(place: &str) -> Result<&str, String> {
    let name = Some(place.trim()).filter(|name| (1..=LONGEST_NAME).contains(&name.chars().count()));
    name.ok_or_else(|| format!("The name of a place has 1 to {LONGEST_NAME} characters."))
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.stars {
            0 => write!(formatter, "I have not rated it yet.")?,
            stars => write!(formatter, "I gave it {stars} of 5 stars.")?,
        }
        self.drink.map_or(Ok(()), |drink| write!(formatter, " My favourite there: {drink:?}."))
    }
}
