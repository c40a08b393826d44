//! Which rows of a table are routine events. Only those are left out without a budget; any other row may be the answer.

use heck::ToSnakeCase;

use super::columns::VALUE_COLUMN;
use super::field::Field;
use super::spelling::inside;
use crate::HashSet;
use crate::figures::{figures, names_a_measure};
use crate::log::is_routine_log_line;
use crate::words::{Pattern, pattern};

/// A shorter table is cut only by a budget.
pub const FEWEST_TO_SAMPLE: usize = 30;

/// What marks a row as routine.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Marker {
    Level,
    /// An HTTP status beside an HTTP method.
    Request,
    PassingTest,
    Status,
}

/// For each row, whether it is a routine event that holds no data. `None` if the table is not one of events.
pub fn routine_rows(fields: &[Field<'_>], height: usize) -> Option<Vec<bool>> {
    let markers = [Marker::Level, Marker::Request, Marker::PassingTest, Marker::Status];
    let mut candidates = markers.into_iter().flat_map(|marker| fields.iter().map(move |field| (marker, field)));
    let (marker, marked) = candidates.find_map(|(marker, field)| {
        let rows = marked_rows(marker, field, fields);
        (rows.len() * 2 > height).then_some((marker, rows))
    })?;
    let has_few_kinds = || fields.iter().all(|field| field.is_repetitive(height));
    let are_events = match marker {
        Marker::PassingTest => true,
        Marker::Level | Marker::Request => has_few_kinds(),
        Marker::Status => has_few_kinds() && !fields.iter().any(|field| names_things(field, height)),
    };
    if !are_events {
        return None;
    }
    let mut is_routine = vec![false; height];
    marked.into_iter().for_each(|row| is_routine[row] = true);
    fields.iter().flat_map(|field| rows_with_data(field, marker)).for_each(|row| is_routine[row] = false);
    is_routine.contains(&true).then_some(is_routine)
}

fn marked_rows(marker: Marker, field: &Field<'_>, fields: &[Field<'_>]) -> Vec<usize> {
    static LEVEL_KEY: Pattern = pattern!(r"(?i) level | lvl | severity | priority | ^@l$");
    static LEVEL: Pattern = pattern!(r"(?i) ^(?:trace|verbose|debug|info|information(?:al)?|notice|warn(?:ing)?)$");
    static HTTP_KEY: Pattern = pattern!(r"(?i) status(?:_?code)?$ | (?:http|response)_?code$");
    static HTTP_SUCCESS: Pattern = pattern!(r"^[23]\d\d$");
    static HTTP_METHOD: Pattern = pattern!(r#"^"(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)\b"#);
    static STATUS_KEY: Pattern = pattern!(r"(?i) (?:status|state|result|outcome|conclusion|health|action)$");
    static STATUS: Pattern = pattern!(r"(?i) ^(?:ok|success|succeeded|healthy|pass(?:ed)?)$");
    static PASSED: Pattern = pattern!(r"(?i) ^pass(?:ed)?$");
    static OF_TESTS: Pattern = pattern!(
        r"(?:^|[^A-Za-z])(?i: (?:py|unit|vi)?test|r?spec|suite|assert|nodeid|duration )(?:s|cases?|name|suites?|ions?|id)?(?:[^a-z]|$)
        | [a-z](?:Test|Spec|Suite|Duration)"
    );

    let name = field.name.as_str();
    let where_value = |is_marked: &dyn Fn(&str) -> bool| {
        let is_kind_marked = |kind| field.has_exact_kinds && is_marked(inside(field.tally.text(kind)));
        let marked: Vec<bool> = (0..field.by_count.len()).map(is_kind_marked).collect();
        field.rows_where(|at| marked[field.kinds[at] as usize])
    };
    let is_http_success = |value: &str| HTTP_KEY.matches(name) && HTTP_SUCCESS.matches(value);
    match marker {
        // The levels of pino and Bunyan.
        Marker::Level if name == "level" && !field.numbers.is_empty() => {
            let has_message = fields.iter().any(|other| other.name == "msg");
            where_value(&|value| has_message && matches!(value, "10" | "20" | "30" | "40"))
        }
        Marker::Level if field.cells.iter().take(5).any(|cell| is_routine_log_line(inside(cell))) => {
            field.rows_where(|at| is_routine_log_line(inside(field.cells[at])))
        }
        Marker::Level => {
            where_value(&|value| LEVEL.matches(value) && (LEVEL_KEY.matches(name) || value == value.to_uppercase()))
        }
        Marker::Request => where_value(&|value| {
            is_http_success(value) && fields.iter().any(|other| HTTP_METHOD.matches(other.cells[0]))
        }),
        Marker::PassingTest => where_value(&|value| {
            let is_of_tests = |other: &Field<'_>| OF_TESTS.matches(&other.name) || OF_TESTS.matches(other.cells[0]);
            PASSED.matches(value) && fields.iter().any(is_of_tests)
        }),
        Marker::Status => {
            where_value(&|value| is_http_success(value) || (STATUS_KEY.matches(name) && STATUS.matches(value)))
        }
    }
}

/// "User 1" and "User 2" share a template, but whoever listed the users wants each of them.
fn names_things(field: &Field<'_>, height: usize) -> bool {
    static NAMING: Pattern = pattern!(
        r"(?i) (?:name|title|e?mail|login|path|file|ur[li]|slug|sku|label
        |host|pod|node|server|service|device|package|repo|product|customer|city|country)$"
    );
    !field.has_exact_kinds
        && (NAMING.matches(&field.name) || field.name == VALUE_COLUMN)
        && field.cells.iter().collect::<HashSet<_>>().len() * 2 > height
}

/// The rows in which this column holds a measurement, a price, a version, a commit or records of its own.
fn rows_with_data(field: &Field<'_>, marker: Marker) -> Vec<usize> {
    static OF_ANY_EVENT: Pattern = pattern!(
        r"(?:^|_)(?: id|uuid|pid|tid|port|seq|time|timestamp|ts|at|date|ms|millis|seconds|secs?|duration
            |latency|elapsed|took|attempts?|retry|retries|status|code|line|lineno|line_number|thread|asserts|assertions )$
        | (?:^|_)(?:time|timestamp|ts|dur|duration|latency|elapsed|took)_[nu]s$ | ^(?:[nu]s|start|end|(?:log_)?level)$"
    );
    static OF_A_LOGGER: Pattern = pattern!(
        r"(?:^|_)(?:bytes|bytes_[a-z]+|size|len|length|count|rows|offset|index|partition|shard|batch|job|worker|user)$"
    );
    static OF_DATA: Pattern = pattern!(
        r"(?:^|_)(?:version|release|tag|commit|sha|revision|rev|price|amount|cost|p\d\d|avg|mean|median)(?:_|$) | (?:^|_)total$"
    );
    /// A log may span a deployment or two without being a list of versions.
    const MOST_INCIDENTAL_VERSIONS: usize = 3;

    let name = field.name.to_snake_case();
    let is_logged = matches!(marker, Marker::Level | Marker::Request);
    let every_row = || field.rows_where(|_| true);
    let is_nested_data = |cell: &str| {
        cell.starts_with(['[', '{'])
            && (cell.len() > 100 || cell.contains(|character: char| character.is_ascii_digit()))
    };
    let nested = field.rows_where(|at| is_nested_data(field.cells[at]));
    let kinds = if field.has_exact_kinds { field.by_count.len() } else { usize::MAX };
    let mut rows = if kinds == 1 || nested.len() == field.cells.len() {
        Vec::new()
    } else if OF_DATA.matches(&name) && field.numbers.is_empty() {
        let is_incidental = is_logged && kinds <= MOST_INCIDENTAL_VERSIONS && !names_a_measure(&name);
        if is_incidental { Vec::new() } else { every_row() }
    } else if OF_ANY_EVENT.matches(&name) && !OF_DATA.matches(&name) && !names_a_measure(&name) {
        Vec::new()
    } else if field.numbers.is_empty() {
        let found: Vec<String> = field.cells.iter().map(|cell| figures(inside(cell))).collect();
        let first = found.iter().find(|own| !own.is_empty());
        let do_vary = found.iter().any(|own| !own.is_empty() && Some(own) != first);
        field.rows_where(|at| do_vary && !found[at].is_empty())
    } else {
        // In a row that is an array, no name says what a number is.
        let is_unnamed_count = field.name.starts_with('[') && field.numbers.iter().all(|number| number.fract() == 0.0);
        let is_of_logger = OF_A_LOGGER.matches(&name) && !names_a_measure(&name);
        if is_logged && (is_of_logger || is_unnamed_count) { Vec::new() } else { every_row() }
    };
    rows.extend(nested);
    rows
}
