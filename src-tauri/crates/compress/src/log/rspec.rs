//! RSpec's documentation format, which has no mark for a pass: it lists the names of groups and examples, indented.

use super::line::{Class, Line};
use crate::words::{Pattern, pattern};

static TOTALS: Pattern = pattern!(r"^\d+\x20examples?,\x20\d+\x20failures?");
static CLOSING: Pattern = pattern!(r"^(?:Failures:$|Pending:|Finished\x20in\x20|Top\x20\d+\x20slowest)");
static FAILED_OR_PENDING: Pattern = pattern!(r"\x20\((?:FAILED\x20-\x20\d+\)$|PENDING:\x20)");
/// The name of a passing example may well speak of errors, but not in these forms. Nor does it look like printed data.
static NO_NAME: Pattern = pattern!(
    r#"\b(?:FAILED|PENDING|ERROR|FATAL|CRITICAL|WARN|WARNING)\b | (?i:error|exception|warning|fatal|panic): | \w\.\w+:\d+
    | ^\s+(?:["{}\[\]<:]|\#<)"#
);

pub fn mark_rspec_listing(lines: &mut [Line<'_>]) {
    let totals = lines.iter().find(|line| line.class == Class::Totals && TOTALS.matches(line.text));
    let Some(examples) = totals.and_then(|line| line.text.split(' ').next()?.parse::<usize>().ok()) else { return };
    let end = lines.iter().position(|line| CLOSING.matches(line.text)).unwrap_or(0);
    let listing = possible_names(&lines[..end]);
    let indent = |place: usize| listing.get(place).map_or(0, |&at| lines[at].indent());
    let is_example: Vec<_> = (0..listing.len()).map(|place| indent(place + 1) <= indent(place)).collect();
    // Each line more than the totals count is one that an example has printed.
    let printed = is_example.iter().filter(|&&is_example| is_example).count().saturating_sub(examples);

    // An example prints before its name is listed. If it prints deeper, it makes the name above look like a group's.
    let (mut passes, mut doubtful) = (Vec::new(), None);
    for (place, &at) in listing.iter().enumerate().rev() {
        if FAILED_OR_PENDING.matches(lines[at].text) {
            doubtful = Some(printed + usize::from(place > 0 && indent(place - 1) > indent(place)));
            continue;
        }
        doubtful = doubtful.and_then(|count| count.checked_sub(usize::from(is_example[place])));
        passes.extend(doubtful.is_none().then_some(at));
    }
    passes.into_iter().for_each(|at| lines[at].class = Class::Routine);
}

fn possible_names(lines: &[Line<'_>]) -> Vec<usize> {
    let (mut names, mut is_in_message) = (Vec::new(), false);
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| line.class != Class::Blank) {
        if line.indent() == 0 {
            // A spec file that fails to load is reported here, with its trace indented below it.
            is_in_message = line.text.ends_with(':') || line.text.starts_with("Failure/Error");
        } else if FAILED_OR_PENDING.matches(line.text) || (!is_in_message && is_like_a_name(line)) {
            names.push(at);
        }
    }
    names
}

fn is_like_a_name(line: &Line<'_>) -> bool {
    line.indent().is_multiple_of(2) && !NO_NAME.matches(line.text)
}
