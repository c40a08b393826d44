//! `merak schema`.

use clap::{Args, ValueEnum};
use merak_operations::{eval, saved};

use crate::exit::Exit;
use crate::output;

#[derive(Args)]
pub struct Schema {
    /// The kind of file
    file: TestFile,
}

#[derive(Clone, Copy, ValueEnum)]
enum TestFile {
    /// Saved calls, for `merak run`
    Calls,
    /// Cases, for `merak eval`
    Evals,
}

impl Schema {
    pub fn run(self) -> Exit {
        let format = match self.file {
            TestFile::Calls => saved::file::FORMAT,
            TestFile::Evals => eval::file::FORMAT,
        };
        output::json(format.schema.trim_end());
        Exit::Done
    }
}
