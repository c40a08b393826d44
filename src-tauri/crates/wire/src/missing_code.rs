//! Telling from its last words that a server died of a package or file that is not there, which is no fault of its own.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum MissingCode {
    PythonPackage(String),
    NodePackage(String),
    RubyGem(String),
    File(String),
}

impl MissingCode {
    pub fn named_by(stderr_line: &str) -> Option<Self> {
        static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
            let words =
                "No module named|can't open file|Cannot find module|Cannot find package|cannot load such file --";
            Regex::new(&format!(r"({words}) (?:'([^']+)'|(\S+))")).expect("the pattern is fixed")
        });
        let (_, [words, name]) = COMPLAINT.captures(stderr_line)?.extract();
        let is_path = name.starts_with(['/', '.']) || name.contains(":\\");
        Some(match words {
            _ if is_path => Self::File(name.into()),
            "can't open file" => Self::File(name.into()),
            "No module named" => Self::PythonPackage(name.into()),
            "cannot load such file --" => Self::RubyGem(name.into()),
            _ => Self::NodePackage(name.into()),
        })
    }

    pub fn fix(&self) -> String {
        match self {
            Self::PythonPackage(name) => format!(
                "This Python does not have {name}. Name the python of the server's virtual environment as the \
                command, or start the server with `uv run`."
            ),
            Self::NodePackage(name) => format!("Node cannot find {name}. Run `npm install` in the server's folder."),
            Self::RubyGem(name) => format!("This Ruby does not have {name}. Start the server with `bundle exec`."),
            Self::File(path) => {
                format!("There is no {path}. Check the path and the working folder, or build the server.")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::MissingCode::{self, *};

    #[test]
    fn each_runtime_is_understood() {
        for (line, expected) in [
            ("ModuleNotFoundError: No module named 'mcp'", Some(PythonPackage("mcp".into()))),
            ("/usr/bin/python3: No module named shop", Some(PythonPackage("shop".into()))),
            ("python3: can't open file '/my shop/s.py': [Errno 2]", Some(File("/my shop/s.py".into()))),
            ("Error: Cannot find module '/shop/dist/index.js'", Some(File("/shop/dist/index.js".into()))),
            ("Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'zod' imported", Some(NodePackage("zod".into()))),
            ("in `require': cannot load such file -- mcp (LoadError)", Some(RubyGem("mcp".into()))),
            ("KeyError: 'API_KEY'", None),
        ] {
            assert_eq!(MissingCode::named_by(line), expected);
        }
    }
}
