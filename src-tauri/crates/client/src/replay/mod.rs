//! Using a capture again: as a server that answers from it, or as requests to put to a live one.

mod against;
mod catalog;
mod compare;
mod eras;
mod listings;
mod live_lists;
mod matching;
mod outcomes;
mod recording;
mod server;

pub use self::against::{Comparison, Verdict};
pub use self::compare::{Difference, differences, fits, substance, substance_with_meta};
pub use self::recording::{Recorded, Recording, own_meta};
pub use self::server::serve;
