//! How a list of commands becomes both the dispatcher and the page's types.

use merak_base::{Failure, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::typescript::Declarations;

pub struct Command<Parts> {
    pub name: &'static str,
    pub run: fn(&Parts, serde_json::Value) -> Result<String>,
    /// Gives the command's TypeScript type, and declares the types that it mentions.
    pub describe: fn(&mut Declarations) -> String,
}

/// Declares `COMMANDS`. Each is `name(input) -> Output => work;`, where the work may block and may use `?`.
macro_rules! commands {
    ($parts:ident: $Parts:ty; $($name:ident($($field:ident: $input:ty),*) -> $output:ty => $work:expr;)*) => {
        const COMMANDS: &[$crate::command::Command<$Parts>] = &[$($crate::command::Command {
            name: stringify!($name),
            run: |$parts, input| {
                #[derive(serde::Deserialize)]
                #[serde(rename_all = "camelCase")]
                struct Input { $($field: $input),* }
                let (Input { $($field),* }, _) = ($crate::command::read(stringify!($name), input)?, $parts);
                $crate::command::write::<$output>(&$work)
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

pub fn write<T: Serialize>(output: &T) -> Result<String> {
    serde_json::to_string(output).map_err(Failure::internal)
}
