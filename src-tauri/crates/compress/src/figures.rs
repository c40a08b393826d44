//! The numbers in a text that are data, such as a price or a version, as opposed to those that come with any event.

use crate::words::{Pattern, pattern};

/// Times, durations, sizes, addresses, ids and counters.
static INCIDENTAL: Pattern = pattern!(
    r#"\d{4}[-./]\d\d[-./]\d\d(?:[-T_\x20]\d\d[:.]\d\d[:.]\d\d(?:[.,]\d+)?)? | \b\d\d?:\d\d(?::\d\d?(?:[.,]\d+)?)?\b
    | \b(?:Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec)\x20+\d\d?\x20[\d:]{8}(?:\x20\d{4})?
    | \b\d{1,3}(?:[.-]\d{1,3}){3}\b(?::\d+)? | \b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b
    | \b\d+(?:\.\d+)?\x20?(?:ms|µs|us|ns|s|secs?|seconds?|millis(?:econds)?|[kKMGT]i?B|B|bytes)\b
    | \b(?i:time|took|duration|latency|elapsed|port|[pu]?id|batch|item|job|chunk|record|page|step|task|stage|attempt|status)
        "?[=:\x20]+\#?\d+(?:\.\d+)?
    | (?: (?:\b|_)(?i: [pugt]?id|ts|time|timestamp|ms|dur|duration|latency|elapsed|port|line|code|status|state|flags|size|bytes|len
            |length|count|rows|items|errors|attempts?|retry|retries|seq|offset|index|partition|shard|thread|worker|user|req|request )
        | [a-z](?:Id|ID|Time|Ms|Code|State|Size|Count) ) "?\x20?[=:]\x20?-?\d[\w.]*
    | \b\d+\x20?(?:/|of)\x20?\d+\b | \bof\x20\d+\b | \[\d+\] | (?:HTTP|[A-Z][A-Za-z]+)/[\d.]+ | [A-Za-z](?:[-/\#]\d+)+(?:[^.\d]|$)
    | \b(?i:progress|download(?:ing|ed)?|upload(?:ing|ed)?)\b.*\d% | \d+(?:\.\d+)?%\x20(?i:complete|done)"#
);

static FIGURE: Pattern = pattern!(
    r#"\bv?\d+(?:\.\d+)+ | \b(?i:commit|revision|rev|sha)[=:\x20]+[0-9a-f]{7,}\b
    | \b\d+\x20?(?:%|°|(?:[CFVW]|mV|mA|kWh?|[kMG]?Hz|hPa|psi|ppm|dBm?|(?i:rpm)|[km]?g|[kcm]m|mph)\b)
    | (?:\b|_)(?i: total|reading|value|rate|cpu|load|usage|version)"?[=:\x20]+v?-?\d[\d.]*
    | \b[0-9a-f]{40}\b | \w(?:\x20?=|":)\x20?-?\d+\b | \b\d+\x20?(?:[a-z]*/s(?:ec)?|dollars|euros|cents|degrees|percent)\b"#
);

/// A currency's sign, also as JSON escapes it, or its code.
const CURRENCY: &str = r"(?: \$|€|£|¥|₹|₩|₽|₺|₴|₪|₫|฿ | \\u(?i:20[ab][0-9a-f]|00a[35])
    | \b(?:USD|EUR|GBP|JPY|CHF|SEK|NOK|DKK|PLN|CZK|HUF|CAD|AUD|NZD|CNY|HKD|SGD|INR|KRW|BRL|MXN|ZAR|TRY|RUB|BTC|ETH) )";

static MONEY: Pattern = pattern!(&{
    let space = r"(?:\x20|\xC2\xA0|\\u00[aA]0)?";
    format!(r"{CURRENCY}{space}\d[\d,.]* | \b\d[\d,.]*{space}(?:{CURRENCY}|USD|EUR|GBP|JPY)")
});

/// A sentence that names one of these is about its numbers, wherever they stand.
static MEASURE: Pattern = pattern!(
    r"(?:\b|_)(?i: price|amount|cost|balance|revenue|quantity|qty|stock|inventory|temp|temperature|humidity|pressure|voltage
        |weight|speed|loss|accuracy|score|depth|measured|sold )(?:s?\b|_)"
);

/// A whole number that a sentence gives as a value. One that follows a noun, as in `order 7`, only names a thing.
static STATED_VALUE: Pattern = pattern!(
    r"\b(?i: is|are|was|were|now|at|to|has|have|had|holds|reads|reached|equals ):?\x20+-?\d+\b
    | [A-Za-z]:\x20+-?\d+\b | \b\d+\x20(?:[a-z]+\x20)?(?i:left|remain(?:s|ing)?|available|free)\b"
);

/// How something ended. Such a number is no data, but two events that differ in it are not alike.
static OUTCOME: Pattern = pattern!(
    r#"(?: (?:\b|_)(?i: code|status|rc ) | [a-z](?:Code|Status) ) "?[=:\x20]+-?\d{1,3}\b
    | (?:\b|_)(?i: errors|failures ) "?[=:\x20]+\d+\b | (?: HTTP/[\d.]+"? | -> ) \x20[1-5]\d\d\b
    | \b(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)\x20\S+\x20[1-5]\d\d\b
    | \b(?i:returned|completed)\x20[1-5]\d\d(?: $ | \x20[A-Z(] | \x20in\x20 )"#
);

static ANY_NUMBER: Pattern = pattern!(r"-?\bv?\d+(?:\.\d+)*");

pub fn names_a_measure(text: &str) -> bool {
    MEASURE.matches(text)
}

pub fn outcomes(text: &str) -> String {
    // Only the number, since a path before it may hold an id.
    let numbers = OUTCOME.find_all(text).into_iter().filter_map(|outcome| ANY_NUMBER.find_all(outcome).pop());
    numbers.collect::<Vec<_>>().join(" ")
}

/// Fractions, versions, commits, sums of money, and numbers that have a name or a unit or are stated as a value.
pub fn figures(text: &str) -> String {
    let whole_numbers = if names_a_measure(text) { &ANY_NUMBER } else { &STATED_VALUE };
    [&FIGURE, &MONEY, whole_numbers].map(|wanted| without_incidentals(wanted, text)).concat()
}

/// For a text that is less surely routine: every number that is not known to be incidental.
pub fn unexplained_numbers(text: &str) -> String {
    without_incidentals(&ANY_NUMBER, text) + &figures(text)
}

fn without_incidentals(wanted: &Pattern, text: &str) -> String {
    if wanted.matches(text) { wanted.find_all(&INCIDENTAL.blank_out(text)).join(" ") } else { String::new() }
}
