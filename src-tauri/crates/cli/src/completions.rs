//! `merak completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::exit::Exit;
use crate::{Cli, output};

#[derive(Args)]
pub struct Completions {
    pub shell: Shell,
}

impl Completions {
    pub fn run(self) -> Exit {
        // Into a buffer, because the generator panics when its reader has left.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "merak", &mut script);
        output::json(String::from_utf8_lossy(&script).trim_end());
        Exit::Done
    }
}
