//! Calls that are kept to be made again, and what their replies are expected to be.

mod comparison;
mod expect;
pub mod file;
mod from_capture;
mod kept;
mod origins;
mod path;
pub mod placeholders;
mod runner;
mod saved_call;
mod store;

pub use self::comparison::Comparison;
pub use self::expect::{Expectations, ExpectedValue};
pub use self::from_capture::from_rows;
pub use self::kept::KeptValues;
pub use self::path::value_at;
pub use self::runner::{Outcome, Runner};
pub use self::saved_call::SavedCall;
pub use self::store::SavedCallStore;
