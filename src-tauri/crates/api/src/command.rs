//! How a list of commands becomes both the dispatcher and the page's types.

use merak_engine::{Failure, FailureCode, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Workbench;
use crate::typescript::Declarations;

pub struct Command {
    pub name: &'static str,
    pub run: fn(&Workbench, serde_json::Value) -> Result<String>,
    /// Gives the command's TypeScript type, and declares the types that it mentions.
    pub describe: fn(&mut Declarations) -> String,
}

/// Declares `COMMANDS`. Each calls the [`Workbench`] method of its name, which may block and returns a `Result`.
macro_rules! commands {
    ($($name:ident($($field:ident: $input:ty),*) -> $output:ty;)*) => {
        pub(crate) const COMMANDS: &[$crate::command::Command] = &[$($crate::command::Command {
            name: stringify!($name),
            run: |workbench, input| {
                #[derive(serde::Deserialize)]
                #[serde(rename_all = "camelCase")]
                struct Input { $($field: $input),* }
                let Input { $($field),* } = $crate::command::read(stringify!($name), input)?;
                $crate::command::write::<$output>(workbench.$name($($field),*)?)
            },
            describe: |declarations| {
                let fields = [$((stringify!($field), declarations.name::<$input>())),*];
                $crate::typescript::signature(&fields, &declarations.name::<$output>())
            },
        }),*];
    };
}

pub fn read<T: DeserializeOwned>(command: &str, input: serde_json::Value) -> Result<T> {
    serde_json::from_value(input).map_err(|error| Failure::usage(format!("Bad input for {command}: {error}")))
}

pub fn write<T: Serialize>(output: T) -> Result<String> {
    serde_json::to_string(&output).map_err(|error| Failure::new(FailureCode::Internal, error.to_string()))
}
