//! Which test helper a worker loads. A fork starts after the boot, so it is faithful only to tests that do nothing
//! before they require their helper.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::paths::{Framework, Selection};

const MINITEST_HELPER: &str = "test/test_helper.rb";
const RSPEC_HELPER: &str = "spec/rails_helper.rb";
/// Helpers may require each other, and so in a circle.
const LONGEST_CHAIN: usize = 8;

static REQUIRE: LazyLock<Regex> = LazyLock::new(|| {
    let call = r"require(?<relative>_relative)?[ (]+(?:File\.expand_path\()?";
    let path = r#"["'](?<path>[^"'#]+?)(?:\.rb)?["']"#;
    Regex::new(&format!(r"^{call}{path}(?:, *(?<base>__dir__|__FILE__)\))?\)?\s*(?:#.*)?$")).expect("a valid pattern")
});
static REQUIRES_RSPEC_HELPER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)^[^#\n]*(--require|-r)[ =]*["']?rails_helper\b"#).expect("a valid pattern"));
static SETS_A_VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    let text = r#"["'][^"'#]*["']"#;
    Regex::new(&format!(r"^ENV(\[{text}\] *(\|\|)?= *{text}|\.delete\({text}\))$")).expect("a valid pattern")
});

/// How a worker reaches the app's boot. The runs that have the same entry share a worker.
#[derive(Clone, PartialEq)]
pub struct Entry {
    pub framework: Framework,
    /// Relative to the app. RSpec may need none, since its options can load files.
    pub helper: Option<String>,
}

impl Entry {
    /// The error says why these tests cannot run in a fork.
    pub fn for_tests(root: &Path, selection: &Selection) -> Result<Self, String> {
        let framework = selection.framework;
        let first = selection.first_file().unwrap_or_default();
        let helper = match framework {
            Framework::RSpec if REQUIRES_RSPEC_HELPER.is_match(&text_of(&root.join(".rspec"))) => {
                Some(RSPEC_HELPER.into())
            }
            _ => helper_of(root, first, framework),
        };
        if helper.is_none() && framework == Framework::Minitest {
            return Err(format!("{first} does not begin by requiring a test helper"));
        }
        Ok(Self { framework, helper })
    }

    /// A look-up writes nothing, so it shares the tests' worker only if their helper just sets variables before the boot.
    pub fn for_look_ups(root: &Path) -> Self {
        let source = text_of(&root.join(MINITEST_HELPER));
        let first_other = code_lines(&source).find(|line| !SETS_A_VARIABLE.is_match(line));
        let loads_app = first_other
            .and_then(|line| REQUIRE.captures(line))
            .is_some_and(|require| require["path"].ends_with("../config/environment"));
        let helper = if loads_app { MINITEST_HELPER } else { "config/environment.rb" };
        Self { framework: Framework::Minitest, helper: Some(helper.into()) }
    }
}

/// Follows each file's first line, as from a system test to its base class and on to test_helper.rb.
fn helper_of(root: &Path, test: &str, framework: Framework) -> Option<String> {
    let mut helper = None;
    for _ in 0..LONGEST_CHAIN {
        let Some(next) = required_first(root, helper.as_deref().unwrap_or(test), framework) else { break };
        let is_last = next.ends_with("test_helper.rb") || next.ends_with("rails_helper.rb");
        helper = Some(next);
        if is_last {
            break;
        }
    }
    helper
}

fn required_first(root: &Path, file: &str, framework: Framework) -> Option<String> {
    let file = root.join(file);
    let source = text_of(&file);
    let require = REQUIRE.captures(code_lines(&source).next()?)?;
    let (base, path) = match require.name("base").map(|base| base.as_str()) {
        // The file itself stands for a folder here, which the path's first `..` leaves.
        Some("__FILE__") => (file.parent()?.into(), require["path"].strip_prefix("../")?),
        None if require.name("relative").is_none() => (root.join(framework.folder()), &require["path"]),
        _ => (file.parent()?.into(), &require["path"]),
    };
    let required = dunce::canonicalize(base.join(format!("{path}.rb"))).ok()?;
    Some(required.strip_prefix(root).ok()?.to_str()?.replace('\\', "/"))
}

fn code_lines(source: &str) -> impl Iterator<Item = &str> {
    source
        .trim_start_matches('\u{feff}')
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn text_of(file: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default()).into()
}
