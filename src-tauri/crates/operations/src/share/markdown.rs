//! A report as Markdown. All that is not Merak's own wording stands in code, where it makes no link, image or mention.

use super::{Report, credit};

pub fn write(report: &Report) -> String {
    let sources: Vec<_> = report.sources.iter().map(|source| format!("- {}", span(source))).collect();
    let mut blocks = vec![credit(), sources.join("\n")];
    for entry in &report.entries {
        blocks.extend([format!("### {}", span(&entry.title)), span(&entry.facts)]);
        if !entry.findings.is_empty() {
            blocks.extend(["**Findings**".into(), fenced("text", &entry.findings.join("\n"))]);
        }
        for part in &entry.parts {
            blocks.extend([format!("**{}**", part.heading), fenced(part.language, &part.text)]);
        }
    }
    blocks.join("\n\n") + "\n"
}

fn span(text: &str) -> String {
    let (ticks, line) = (ticks_around(text, 1), text.replace('\n', " "));
    let padding = if line.is_empty() || line.contains('`') { " " } else { "" };
    format!("{ticks}{padding}{line}{padding}{ticks}")
}

fn fenced(language: &str, text: &str) -> String {
    let fence = ticks_around(text, 3);
    format!("{fence}{language}\n{text}\n{fence}")
}

/// More backticks than the text has in a row, so that it cannot end its own code.
fn ticks_around(text: &str, fewest: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(fewest.max(longest + 1))
}
