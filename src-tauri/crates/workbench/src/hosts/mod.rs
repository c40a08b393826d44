//! Other hosts: importing their servers, and copying servers and calls out.

pub mod copying;
pub mod importing;
