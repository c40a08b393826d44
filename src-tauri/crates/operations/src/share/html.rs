//! A report as one HTML file, which loads nothing and runs nothing.

use super::{Entry, Report, credit};

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title>MCP traffic</title>
<style>
:root { color-scheme: light dark; }
body { max-width: 960px; margin: 24px auto; padding: 0 16px; font: 14px/1.5 system-ui, sans-serif; }
h1 { font-size: 20px; }
h2 { margin: 12px 0 4px; font-size: 12px; text-transform: uppercase; opacity: 0.7; }
details { padding: 8px 0; border-top: 1px solid #8884; }
summary { cursor: pointer; overflow-wrap: anywhere; }
summary > span, p, li { opacity: 0.7; }
code, pre { font: 12.5px/1.5 ui-monospace, monospace; }
pre { margin: 0; padding: 8px 10px; border-radius: 6px; background: #8882; white-space: pre-wrap; overflow-wrap: anywhere; }
.failed > summary > code { color: #e5484d; }
</style>
<h1>MCP traffic</h1>
"#;

/// Of more rows than this, only those with a failure or a finding start open.
const MOST_OPEN: usize = 5;

pub fn write(report: &Report) -> String {
    let sources: String = report.sources.iter().map(|source| ["<li>", &escape(source), "</li>"].concat()).collect();
    let is_short = report.entries.len() <= MOST_OPEN;
    let entries: String = report.entries.iter().map(|entry| write_entry(entry, is_short)).collect();
    format!("{HEAD}<p>{}</p>\n<ul>{sources}</ul>\n{entries}</html>\n", credit())
}

fn write_entry(Entry { title, facts, has_failed, findings, parts }: &Entry, is_short: bool) -> String {
    let class = if *has_failed { r#" class="failed""# } else { "" };
    let open = if is_short || *has_failed || !findings.is_empty() { " open" } else { "" };
    let findings = Some(findings.join("\n")).filter(|text| !text.is_empty());
    let texts =
        findings.iter().map(|text| ("Findings", text)).chain(parts.iter().map(|part| (part.heading, &part.text)));
    let sections: Vec<_> =
        texts.map(|(heading, text)| format!("<h2>{heading}</h2><pre>{}</pre>\n", escape(text))).collect();
    let summary = format!("<summary><code>{}</code> <span>{}</span></summary>", escape(title), escape(facts));
    format!("<details{class}{open}>{summary}\n{}</details>\n", sections.concat())
}

/// For the content of an element. No text goes into an attribute.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
