//! The values of one column, sorted into kinds.

use std::cmp::Reverse;

use merak_wire::text::clip;

use super::columns::Columns;
use super::node::Node;
use super::spelling::{self, inside};
use crate::reading::Reading;
use crate::template::{Tally, write_template};

/// With more distinct values than this, a column's kinds are its templates.
const MOST_EXACT_KINDS: usize = 32;
/// How many kinds a summary names.
pub const NAMED_KINDS: usize = 8;

pub struct Field<'a> {
    pub name: String,
    /// The rows that have this column, in order. `cells`, `kinds` and `numbers` run parallel to it.
    pub rows: Vec<u32>,
    pub cells: Vec<&'a str>,
    pub kinds: Vec<u32>,
    /// Empty unless the column is numeric. NaN where a cell is no number.
    pub numbers: Vec<f64>,
    pub tally: Tally,
    /// The kinds, commonest first.
    pub by_count: Vec<usize>,
    pub has_exact_kinds: bool,
}

impl<'a> Field<'a> {
    /// One for each column.
    pub fn all(rows: &[Node<'a>], columns: &Columns<'a>, reading: Reading<'a>) -> Vec<Self> {
        let mut gathered = vec![(Vec::new(), Vec::new()); columns.all.len()];
        for (index, row) in rows.iter().enumerate() {
            columns.each_cell(row, &mut |column, value| {
                gathered[column].0.push(index as u32);
                gathered[column].1.push(value.scalar().unwrap_or_else(|| reading.hold(outline(value))));
            });
        }
        let fields = columns.all.iter().zip(gathered);
        fields.map(|(column, (rows, cells))| Self::new(column.name.clone(), rows, cells)).collect()
    }

    fn new(name: String, rows: Vec<u32>, cells: Vec<&'a str>) -> Self {
        let number = |cell: &&str| inside(cell).parse().ok().filter(|number: &f64| number.is_finite());
        let mut numbers: Vec<f64> = cells.iter().map(|cell| number(cell).unwrap_or(f64::NAN)).collect();
        if numbers.iter().filter(|number| !number.is_nan()).count() * 2 <= cells.len() {
            numbers = Vec::new();
        }
        let exact = exact_kinds(&cells);
        let has_exact_kinds = exact.is_some();
        let (tally, kinds) = exact.unwrap_or_else(|| template_kinds(&cells, &numbers));
        let mut by_count: Vec<_> = (0..tally.counts.len()).collect();
        by_count.sort_by_key(|&kind| Reverse(tally.counts[kind]));
        Self { name, rows, cells, kinds, numbers, tally, by_count, has_exact_kinds }
    }

    /// The rows of the cells that are wanted, by their place in this column.
    pub fn rows_where(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.rows.len()).filter(|&at| is_wanted(at)).map(|at| self.rows[at] as usize).collect()
    }

    /// Whether a few kinds cover all but a tenth of a table of `height` rows.
    pub fn is_repetitive(&self, height: usize) -> bool {
        let uncommon = self.by_count.iter().skip((height / 5).min(40));
        uncommon.map(|&kind| self.tally.counts[kind]).sum::<usize>() * 10 <= height
    }

    /// What this column holds in the rows that were left out: a range, or the commonest values with their counts.
    pub fn summary(&self, is_left_out: impl Fn(usize) -> bool, height: usize) -> Option<String> {
        let left_out = || (0..self.rows.len()).filter(|&at| is_left_out(self.rows[at] as usize));
        let range = |least: usize, most: usize| {
            Some(format!("{} {} to {}", self.name, brief(self.cells[least]), brief(self.cells[most])))
        };
        let has_many_kinds = !self.has_exact_kinds || self.by_count.len() > NAMED_KINDS;
        if !self.numbers.is_empty() && has_many_kinds {
            let numbers = || left_out().filter(|&at| !self.numbers[at].is_nan());
            let by_value = |one: &usize, other: &usize| self.numbers[*one].total_cmp(&self.numbers[*other]);
            return range(numbers().min_by(by_value)?, numbers().max_by(by_value)?);
        }
        if !self.has_exact_kinds && self.by_count.len() == 1 {
            // Dates sort as text. The range of random ids would say nothing.
            let is_date =
                |at: usize| inside(self.cells[at]).as_bytes().get(4) == Some(&b'-') && is_year(self.cells[at]);
            let least = left_out().min_by_key(|&at| self.cells[at]).filter(|&at| is_date(at))?;
            return range(least, left_out().max_by_key(|&at| self.cells[at])?);
        }
        if !self.is_repetitive(height) {
            return None;
        }
        let mut counts = vec![0; self.by_count.len()];
        left_out().for_each(|at| counts[self.kinds[at] as usize] += 1);
        let mut present = self.by_count.iter().filter(|&&kind| counts[kind] > 0);
        let named = present.by_ref().take(NAMED_KINDS);
        let mut parts: Vec<_> =
            named.map(|&kind| format!("{} ×{}", brief(self.tally.text(kind)), counts[kind])).collect();
        let others: usize = present.map(|&kind| counts[kind]).sum();
        parts.extend((others > 0).then(|| format!("others ×{others}")));
        (!parts.is_empty()).then(|| format!("{} {}", self.name, parts.join(", ")))
    }
}

fn is_year(cell: &str) -> bool {
    inside(cell).bytes().take(4).all(|byte| byte.is_ascii_digit())
}

fn brief(cell: &str) -> String {
    clip(&spelling::cell(cell), 80).into_owned()
}

fn exact_kinds(cells: &[&str]) -> Option<(Tally, Vec<u32>)> {
    let (mut tally, most) = (Tally::default(), (cells.len() / 4).clamp(2, MOST_EXACT_KINDS));
    let kinds = cells.iter().map(|cell| Some(tally.add(cell)).filter(|&kind| kind < most).map(|kind| kind as u32));
    let kinds = kinds.collect::<Option<_>>()?;
    Some((tally, kinds))
}

fn template_kinds(cells: &[&str], numbers: &[f64]) -> (Tally, Vec<u32>) {
    let (mut tally, mut template) = (Tally::default(), String::new());
    let kind = |(at, cell): (usize, &&str)| {
        template.clear();
        let is_number = numbers.get(at).is_some_and(|number| !number.is_nan());
        write_template(if is_number { "0" } else { cell }, &mut template);
        tally.add(&template) as u32
    };
    let kinds = cells.iter().enumerate().map(kind).collect();
    (tally, kinds)
}

/// The start of a nested value, which is enough to tell it from others.
fn outline(value: &Node<'_>) -> String {
    const LONGEST: usize = 400;
    fn write(value: &Node<'_>, text: &mut String) {
        let mut each = |key: &str, value: &Node<'_>| {
            if !text.ends_with(['[', '{']) {
                text.push(',');
            }
            text.push_str(key);
            text.push_str(if key.is_empty() { "" } else { ":" });
            write(value, text);
            text.len() < LONGEST
        };
        match value {
            Node::Scalar(scalar) => text.push_str(&scalar[..scalar.floor_char_boundary(LONGEST)]),
            // Its text is not at hand, and must not pass for a short value.
            Node::Embedded(_) => text.push_str("a text of 1000 bytes or more"),
            Node::Array(items) => _ = items.iter().all(|item| each("", item)),
            Node::Table(table) => _ = table.rows().iter().all(|row| each("", row)),
            Node::Object(members) => _ = members.iter().all(|(key, value)| each(key, value)),
        }
    }
    let [open, close] = if matches!(value, Node::Object(_)) { ['{', '}'] } else { ['[', ']'] };
    let mut text = String::from(open);
    write(value, &mut text);
    text.push(close);
    text
}
