//! Telling logs and test output from source code, search results and prose. In doubt, a text is none of them.

use super::line::{Class, FRAME, Line, PASS, PROGRESS};
use super::packages::mark_package_steps;
use super::rspec::mark_rspec_listing;
use crate::figures::figures;
use crate::template::{Tally, write_template};
use crate::words::{Pattern, pattern};

const FEWEST_LINES: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Tests,
    /// A build or an installation, with a line for each step.
    Progress,
    /// A logger's lines, each with a time or a level.
    Stamped,
    /// A program's bare reports, such as "Copied batch 12".
    Chatter,
}

pub fn recognise(text: &str) -> Option<(Kind, Vec<Line<'_>>)> {
    // A manual may quote any of them.
    if text.lines().nth(FEWEST_LINES - 1).is_none() || text.lines().any(|line| line.starts_with("```")) {
        return None;
    }
    let mut lines: Vec<_> = text.lines().map(Line::read).collect();
    if is_search_result(&lines) {
        return None;
    }
    mark_rspec_listing(&mut lines);
    mark_tap_details(&mut lines);
    unmark_checklist(&mut lines);
    unmark_failure_reports(&mut lines);
    mark_package_steps(&mut lines);
    mark_rails_rules(&mut lines);
    mark_diffs(&mut lines);
    forget_stray_markers(&mut lines);
    let written = || lines.iter().filter(|line| line.class != Class::Blank);
    let count = |class: Class| lines.iter().filter(|line| line.class == class).count();
    let (total, routine) = (written().count(), count(Class::Routine));
    let ends_in_totals = written().rev().take(12).any(|line| line.class == Class::Totals);
    let stamped = written().filter(|line| line.is_stamped).count();
    let is_mostly_routine = routine * if count(Class::Totals) > 0 { 4 } else { 2 } > total;
    let passes = written().filter(|line| line.class == Class::Routine && PASS.matches(line.text)).count();
    let is_of_tests = is_mostly_routine && (count(Class::Totals) > 0 || passes * 2 > routine);
    let kind = if is_of_tests || (ends_in_totals && (routine > 0 || stamped > 0 || count(Class::Error) > 0)) {
        mark_headings(&mut lines);
        Kind::Tests
    } else if stamped * 5 >= total && stamped * 2 > written().filter(|line| line.indent() == 0).count() {
        Kind::Stamped
    } else if is_mostly_routine || (routine - passes >= FEWEST_LINES && routine * 5 > total) {
        Kind::Progress
    } else if is_chatter(&lines, total) {
        Kind::Chatter
    } else {
        return None;
    };
    Some((kind, lines))
}

/// What grep, a diff and a numbered listing put before each line.
fn is_search_result(lines: &[Line<'_>]) -> bool {
    static QUOTED: Pattern =
        pattern!(r"^(?: [^\s:]*[\w]\.[A-Za-z]\w*(?::[^:]|-\d+-) | [^\s:]+:\d+: | \x20*\d+(?::|\t|→) )");
    static HUNK: Pattern = pattern!(r"^@@\x20-\d");
    let quoted = lines.iter().filter(|line| !line.is_stamped && QUOTED.matches(line.text)).count();
    let has_totals = || lines.iter().any(|line| line.class == Class::Totals);
    let is_patch = lines.iter().take(8).any(|line| HUNK.matches(line.text))
        || lines.iter().any(|line| line.text.starts_with("diff --git "));
    quoted * 10 >= lines.len() * 7 || (is_patch && !has_totals())
}

/// TAP follows each passing test with a block of YAML.
fn mark_tap_details(lines: &mut [Line<'_>]) {
    let (mut follows_pass, mut is_inside) = (false, false);
    for line in lines {
        let text = line.text.trim_ascii_start();
        is_inside = line.indent() > 0 && (is_inside || (follows_pass && text == "---"));
        follows_pass = line.class == Class::Routine;
        if is_inside && line.class == Class::Plain {
            line.class = Class::Routine;
        }
        is_inside &= text != "...";
    }
}

/// Without a runner's totals, "✓ node 20.1.0" is an item of a checklist and no passing test.
fn unmark_checklist(lines: &mut [Line<'_>]) {
    if lines.iter().any(|line| line.class == Class::Totals) {
        return;
    }
    for line in lines.iter_mut().filter(|line| line.text.trim_ascii_start().starts_with(['✓', '✔', '√'])) {
        if !figures(line.text).is_empty() {
            line.class = Class::Plain;
        }
    }
}

/// The report on a failure quotes its source and its output, which may read like a pass.
fn unmark_failure_reports(lines: &mut [Line<'_>]) {
    static START: Pattern = pattern!(r"^_{3,}\x20.+\x20_{3,}$ | ^----\x20.+\x20stdout\x20----$");
    static END: Pattern = pattern!(r"^={3,}\x20 | ^failures:$ | ^test\x20result:\x20");
    let mut is_inside = false;
    for line in lines {
        is_inside = START.matches(line.text) || (is_inside && !END.matches(line.text));
        if is_inside && line.class == Class::Routine {
            line.class = Class::Plain;
        }
    }
}

/// Rails' test.log draws a rule above and below the name of each test.
fn mark_rails_rules(lines: &mut [Line<'_>]) {
    for at in 2..lines.len() {
        let [above, name, below] = [2, 1, 0].map(|back| lines[at - back].text);
        if above == below && name.contains(": test_") && !above.is_empty() && above.bytes().all(|byte| byte == b'-') {
            (lines[at - 2].class, lines[at - 1].class, lines[at].class) =
                (Class::Routine, Class::Plain, Class::Routine);
        }
    }
}

/// A failure's diff may quote passing tests, a log or a trace. None of that is noise there.
fn mark_diffs(lines: &mut [Line<'_>]) {
    static START: Pattern = pattern!(
        r"^\s*(?: @@\x20-\d | Diff(?::$|\x20<) | [-+]{1,3}\x20(?i:expected|received|actual)\b ) | \(-\w+,?\x20\+\w+\):?$"
    );
    let mut margin = None;
    for line in lines.iter_mut().filter(|line| line.class != Class::Blank) {
        let first = line.text.trim_ascii_start();
        let has_sign = first.starts_with(['+', '-', '@', '?', '\\', '<', '>']);
        let is_after_diff = line.class == Class::Totals || FRAME.matches(line.text) || first.starts_with('❯');
        margin = margin
            .filter(|&margin| (line.indent() > margin && !is_after_diff) || (line.indent() == margin && has_sign));
        if margin.is_some() {
            *line = Line { class: Class::Plain, is_stamped: false, marker: None, is_in_diff: true, ..*line };
        } else if START.matches(line.text) {
            margin = Some(line.indent());
        }
    }
}

/// In a dated list, such as one of commits, a few lines may happen to say "DEBUG" or "done".
fn forget_stray_markers(lines: &mut [Line<'_>]) {
    let stamped = || lines.iter().filter(|line| line.is_stamped);
    if stamped().filter(|line| line.marker.is_some()).count() * 3 < stamped().count() {
        lines.iter_mut().filter(|line| line.is_stamped).for_each(|line| line.marker = None);
    }
}

/// The name of a group, above its passing tests.
fn mark_headings(lines: &mut [Line<'_>]) {
    for at in (1..lines.len()).rev() {
        let (below, line) = (lines[at], &mut lines[at - 1]);
        let is_name = line.class == Class::Plain && !line.is_stamped && !line.is_in_diff && !line.text.contains(": ");
        if is_name && below.class == Class::Routine && below.indent() > line.indent() && !PROGRESS.matches(below.text) {
            line.class = Class::Routine;
        }
    }
}

/// Nearly all lines are a few words that are neither code nor sentences, and of a few templates.
fn is_chatter(lines: &[Line<'_>], total: usize) -> bool {
    static REPORT: Pattern = pattern!(r"^(?:\[[^\]]+\]|[A-Za-z]+:?)\x20\S+(?:\x20|\.\.\.)");
    static CODE_OR_PROSE: Pattern = pattern!(
        r"[;{},:\\]$ | [^.][.!?]$ | \x20=\x20 | \w\( | ^(?:import|from|export|use|def|let|set|echo|alias|[A-Z]+\x20[A-Z]+)\x20"
    );
    let (mut tally, mut template) = (Tally::default(), String::new());
    for line in lines.iter().filter(|line| REPORT.matches(line.text) && !CODE_OR_PROSE.matches(line.text)) {
        template.clear();
        write_template(line.text, &mut template);
        tally.add(&template);
    }
    total >= 30 && tally.counts.iter().filter(|&&count| count >= 10).sum::<usize>() * 10 >= total * 8
}
