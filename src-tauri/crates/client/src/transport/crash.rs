//! Explaining why a server's process ended.

use std::path::Path;

use merak_base::process::Program;
use merak_base::{Failure, FailureCode};
use merak_wire::{MissingCode, ProcessEvent, Side};

/// The line of stderr that says most. Node ends a stack trace with its own version, which explains nothing.
pub fn most_useful_line(stderr: &[String]) -> Option<&String> {
    stderr.iter().rfind(|line| line.contains("Error")).or(stderr.last())
}

pub fn explain(program: &Program, code: Option<i32>, signal: Option<&str>, stderr: Vec<String>) -> Failure {
    let ending = ProcessEvent::ending(code, signal);
    let message = match code {
        Some(code) => format!("The server exited with code {code}"),
        None => format!("The server ended with {ending}"),
    };
    let crash = Failure { exit: Some(ending), ..Failure::new(FailureCode::Crashed, message) };
    let crash = match (most_useful_line(&stderr).and_then(|line| MissingCode::named_by(line)), code) {
        (Some(missing), _) => crash.side(Side::Setup).fix(advise(program, &missing)),
        _ if !stderr.is_empty() => crash.fix("Its last stderr lines should say why."),
        (_, Some(0)) => {
            crash.fix("A stdio server must keep running until its stdin closes. Does it need a flag such as --stdio?")
        }
        _ => crash.fix("It wrote nothing to stderr. Run the command in a terminal to learn more."),
    };
    crash.detail(stderr)
}

/// Names the program that was found, and a virtual environment in the working folder or above the script.
fn advise(program: &Program, missing: &MissingCode) -> String {
    let (executable, folder) = (program.executable().unwrap_or_default(), program.working_folder().unwrap_or_default());
    let advice = format!("Merak started {}. {}", executable.display(), missing.fix());
    let script = program.args.iter().map(|arg| folder.join(arg)).find(|path| path.is_file());
    let places = script.iter().flat_map(|script| script.ancestors().skip(1).take(3)).chain([folder.as_path()]);
    let python = Path::new(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    let mut pythons = places.flat_map(|place| [".venv", "venv"].map(|name| place.join(name).join(python)));
    match pythons.find(|python| python.is_file() && python.parent() != executable.parent()) {
        Some(python) if matches!(missing, MissingCode::PythonPackage(_)) => {
            format!("{advice} Try {}", python.display())
        }
        _ => advice,
    }
}
