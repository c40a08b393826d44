//! Which rows of a table matter most.

use super::events::FEWEST_TO_SAMPLE;
use super::field::{Field, NAMED_KINDS};
use super::series;
use crate::HashSet;
use crate::rank::{Queue, Rank, Tier};
use crate::words::tells_of_warning;

const ROWS_AT_EACH_END: usize = 2;
const ROWS_OF_A_RARE_VALUE: usize = 5;
const MOST_RARE_ROWS: usize = 100;
const MOST_CHANGES: usize = 8;

/// `errors` has a count for each row. Routine rows that nothing singles out are left out even without a budget.
pub fn rank_rows(fields: &[Field<'_>], errors: &[u32], is_routine: &[bool]) -> Vec<Rank> {
    let height = errors.len();
    let tier = |row: usize| if is_routine.get(row) == Some(&true) { Tier::Repeat } else { Tier::Ordinary };
    let mut ranks: Vec<_> = (0..height).map(|row| tier(row).at(row)).collect();
    for field in fields {
        let numeric = numeric_rows(field);
        for notable in [warnings(field), rare_rows(field, height), changes_of_kind(field), numeric.0, numeric.1] {
            notable.into_iter().enumerate().for_each(|(order, row)| ranks[row].raise_to(Tier::Notable.at(order)));
        }
    }
    for inward in 0..ROWS_AT_EACH_END.min(height) {
        let rank = if inward == 0 { Tier::End.at(0) } else { Tier::Notable.at(inward) };
        ranks[inward].raise_to(rank);
        ranks[height - 1 - inward].raise_to(rank);
    }
    let (mut queue, mut seen) = (Queue::default(), HashSet::default());
    let worded: Vec<_> = fields.iter().filter(|field| field.numbers.is_empty() || field.has_exact_kinds).collect();
    for row in (0..height).filter(|&row| errors[row] > 0) {
        // An error is of a new kind if one of its values is, among the errors.
        let kinds = worded.iter().enumerate().filter_map(|(column, field)| {
            let kind = field.kinds[field.rows.binary_search(&(row as u32)).ok()?];
            Some((column, kind))
        });
        let is_new = kinds.filter(|&kind| seen.insert(kind)).count() > 0;
        ranks[row] = queue.next(if is_new { Tier::Error } else { Tier::FurtherError });
    }
    ranks
}

/// The first few rows of each of `wanted`, a kind with how many of its rows to take: all the firsts, then the seconds.
fn examples(field: &Field<'_>, wanted: impl Iterator<Item = (usize, usize)>) -> Vec<usize> {
    let mut places = vec![None; field.by_count.len()];
    wanted.enumerate().for_each(|(order, (kind, most))| places[kind] = Some((order, 0..most)));
    let take = |(&kind, &row): (&u32, &u32)| {
        let (order, turns) = places[kind as usize].as_mut()?;
        Some((turns.next()?, *order, row as usize))
    };
    let mut found: Vec<_> = field.kinds.iter().zip(&field.rows).filter_map(take).collect();
    found.sort_unstable();
    found.into_iter().take(MOST_RARE_ROWS).map(|(.., row)| row).collect()
}

fn warnings(field: &Field<'_>) -> Vec<usize> {
    let kinds = field.by_count.iter().filter(|&&kind| tells_of_warning(field.tally.text(kind)));
    examples(field, kinds.map(|&kind| (kind, ROWS_OF_A_RARE_VALUE)))
}

/// Rows with a value or a key that few others have, or without a key that nearly all have.
fn rare_rows(field: &Field<'_>, height: usize) -> Vec<usize> {
    if !field.is_repetitive(height) {
        return Vec::new();
    }
    let is_rare = |count: usize| count <= (height / 50).max(1);
    let rare_cells: usize = field.tally.counts.iter().filter(|&&count| is_rare(count)).sum();
    let wanted = field.by_count.iter().enumerate().rev().filter_map(|(place, &kind)| {
        // Where many values are rare, none is.
        if is_rare(field.tally.counts[kind]) && rare_cells * 5 <= height {
            return Some((kind, ROWS_OF_A_RARE_VALUE));
        }
        (place >= NAMED_KINDS && !field.has_exact_kinds).then_some((kind, 1))
    });
    let mut rows = examples(field, wanted);
    if field.rows.len() < height && is_rare(height - field.rows.len()) {
        let lacking = (0..height).filter(|&row| field.rows.binary_search(&(row as u32)).is_err());
        rows.extend(lacking.take(ROWS_OF_A_RARE_VALUE));
    }
    rows
}

/// The rows on both sides of where a value that had held for a while gave way to one that held too.
fn changes_of_kind(field: &Field<'_>) -> Vec<usize> {
    const SHORTEST_STAY: usize = 5;
    let (mut end, mut stays) = (0, Vec::new());
    for run in field.kinds.chunk_by(|one, other| one == other) {
        end += run.len();
        if run.len() >= SHORTEST_STAY {
            stays.push((run[0], end - run.len()..end));
        }
    }
    let changes: Vec<_> = stays.windows(2).filter(|pair| pair[0].0 != pair[1].0).collect();
    // Values that come at random also stay now and then.
    let is_steady = stays.iter().map(|(_, run)| run.len()).sum::<usize>() * 10 >= field.kinds.len() * 9;
    if !is_steady || changes.len() > MOST_CHANGES {
        return Vec::new();
    }
    changes
        .into_iter()
        .flat_map(|pair| [pair[1].1.start, pair[0].1.end - 1])
        .map(|at| field.rows[at] as usize)
        .collect()
}

/// The outliers, and the rows on both sides of each change of level.
fn numeric_rows(field: &Field<'_>) -> (Vec<usize>, Vec<usize>) {
    let present = field.rows.iter().zip(&field.numbers).filter(|(_, number)| !number.is_nan());
    let (rows, values): (Vec<usize>, Vec<f64>) = present.map(|(&row, &number)| (row as usize, number)).unzip();
    let found = series::features(&values);
    // A few codes, such as 200 and 304, are kinds rather than amounts.
    let are_codes = field.has_exact_kinds && field.by_count.len() <= NAMED_KINDS && rows.len() >= FEWEST_TO_SAMPLE;
    let outliers = found.outliers.into_iter().filter(|_| !are_codes).map(|at| rows[at]);
    (outliers.collect(), found.changes.into_iter().flat_map(|at| [rows[at], rows[at - 1]]).collect())
}
