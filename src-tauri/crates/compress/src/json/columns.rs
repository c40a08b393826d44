//! The columns of a table: every path to a value in any of its rows, in order of first appearance.

use super::node::Node;
use super::spelling;
use crate::HashMap;

const MOST_COLUMNS: usize = 256;
const WIDEST_TUPLE: usize = 32;
/// The path of a row itself, which is a column when some row is not a record.
const ROOT: usize = 0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

pub struct Columns<'a> {
    pub all: Vec<Column<'a>>,
    paths: Vec<Path>,
    children: HashMap<(usize, Step<'a>), usize>,
    /// Objects deeper than this stay whole in their cell.
    levels: usize,
    /// Whether rows are written as cells. If not, the columns serve only to judge the rows.
    pub is_grid: bool,
}

pub struct Column<'a> {
    pub name: String,
    /// The value, if every row has the same one.
    pub constant: Option<&'a str>,
    filled: usize,
}

#[derive(Default)]
struct Path {
    name: String,
    column: Option<usize>,
    last_row: Option<usize>,
}

pub const VALUE_COLUMN: &str = "(value)";

impl<'a> Columns<'a> {
    pub fn of(rows: &[Node<'a>]) -> Self {
        let are_records = rows.iter().filter(|row| row.is_record()).count() * 10 >= rows.len() * 8;
        // Nested objects keyed by ids make too many columns, and records of many shapes too many empty cells.
        let flattened = [4, 1].into_iter().find_map(|levels| Self::flattening(rows, levels, are_records));
        flattened.or_else(|| Self::flattening(rows, 0, false)).expect("whole rows make one column")
    }

    fn flattening(rows: &[Node<'a>], levels: usize, is_grid: bool) -> Option<Self> {
        let mut columns =
            Self { all: Vec::new(), paths: vec![Path::default()], children: HashMap::default(), levels, is_grid };
        let mut slots = 0;
        for (index, row) in rows.iter().enumerate() {
            slots += columns.learn(index, row, ROOT, 0)? + 1;
        }
        let filled: usize = columns.all.iter().map(|column| column.filled).sum();
        for column in &mut columns.all {
            column.constant = column.constant.filter(|_| column.filled == rows.len());
        }
        if columns.all.iter().all(|column| column.constant.is_some()) {
            columns.all.iter_mut().for_each(|column| column.constant = None);
        }
        (filled * 4 >= slots).then_some(columns)
    }

    /// Gives the last column that the value fills. Fails on too many columns, and on a key that an object repeats.
    fn learn(&mut self, row: usize, value: &Node<'a>, path: usize, level: usize) -> Option<usize> {
        if self.paths[path].last_row.replace(row) == Some(row) {
            return None;
        }
        let mut last = None;
        for (step, part) in self.parts(value, level) {
            let child = self.child(path, step);
            last = last.max(Some(self.learn(row, part, child, level + 1)?));
        }
        last.or_else(|| self.fill(path, value))
    }

    fn child(&mut self, parent: usize, step: Step<'a>) -> usize {
        *self.children.entry((parent, step)).or_insert_with(|| {
            let above = &self.paths[parent].name;
            let name = match step {
                Step::Key(key) if parent == ROOT => spelling::key(key).into(),
                Step::Key(key) => format!("{above}.{}", spelling::key(key)),
                Step::Index(index) => format!("{above}[{index}]"),
            };
            self.paths.push(Path { name, ..Path::default() });
            self.paths.len() - 1
        })
    }

    fn fill(&mut self, path: usize, value: &Node<'a>) -> Option<usize> {
        let Path { name, column, .. } = &mut self.paths[path];
        let index = *column.get_or_insert_with(|| {
            let name = if path == ROOT { VALUE_COLUMN.into() } else { name.clone() };
            self.all.push(Column { name, constant: value.scalar(), filled: 0 });
            self.all.len() - 1
        });
        let column = &mut self.all[index];
        column.filled += 1;
        column.constant = column.constant.filter(|&constant| value.scalar() == Some(constant));
        (index < MOST_COLUMNS).then_some(index)
    }

    /// What a value is taken apart into. Nothing, if it fills a cell.
    fn parts<'n>(
        &self,
        value: &'n Node<'a>,
        level: usize,
    ) -> impl Iterator<Item = (Step<'a>, &'n Node<'a>)> + use<'a, 'n> {
        let (members, items): (&[_], &[_]) = match value {
            _ if level == self.levels => (&[], &[]),
            Node::Object(members) => (members, &[]),
            Node::Array(items) if level == 0 && !self.is_grid && items.len() <= WIDEST_TUPLE => (&[], items),
            _ => (&[], &[]),
        };
        let members = members.iter().map(|(key, value)| (Step::Key(key), value));
        members.chain(items.iter().enumerate().map(|(index, item)| (Step::Index(index), item)))
    }

    /// Calls `visit` with each cell of one of the rows, and its column.
    pub fn each_cell<'n>(&self, row: &'n Node<'a>, visit: &mut impl FnMut(usize, &'n Node<'a>)) {
        self.descend(row, ROOT, 0, visit);
    }

    fn descend<'n>(&self, value: &'n Node<'a>, path: usize, level: usize, visit: &mut impl FnMut(usize, &'n Node<'a>)) {
        let mut is_cell = true;
        for (step, part) in self.parts(value, level) {
            is_cell = false;
            self.descend(part, self.children[&(path, step)], level + 1, visit);
        }
        if let Some(column) = self.paths[path].column.filter(|_| is_cell) {
            visit(column, value);
        }
    }
}
