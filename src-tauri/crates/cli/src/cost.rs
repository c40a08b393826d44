//! `merak cost`.

use clap::Args;
use merak_api::Target;
use merak_api::engine::{Failure, Result};

use crate::Context;
use crate::exit::Exit;

#[derive(Args)]
pub struct Cost {
    #[command(flatten)]
    target: Target,
}

impl Cost {
    pub fn run(self, _context: &Context) -> Result<Exit> {
        Err(Failure::usage("Counting is not built yet"))
    }
}
