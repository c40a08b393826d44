//! An array, or an object with many members, written a row to a line.

use merak_wire::text::counted;

use super::columns::Columns;
use super::events::{self, FEWEST_TO_SAMPLE};
use super::field::Field;
use super::node::Node;
use super::{errors, select, spelling};
use crate::page::{GAP, Page};
use crate::rank::{Rank, Tier};
use crate::reading::Reading;
use crate::{Mode, Transform};

/// With fewer, the header costs what it saves.
const FEWEST_RECORDS: usize = 4;
const FEWEST_KEYED_RECORDS: usize = 10;

pub struct Table<'a> {
    rows: Vec<Node<'a>>,
    /// The rows' keys, if they are an object's members.
    keys: Option<Vec<&'a str>>,
    columns: Columns<'a>,
    /// These three are empty where no row can be left out.
    errors: Vec<u32>,
    ranks: Vec<Rank>,
    fields: Vec<Field<'a>>,
}

impl<'a> Table<'a> {
    pub fn suits_array(items: &[Node<'a>]) -> bool {
        items.len() >= FEWEST_TO_SAMPLE || (items.len() >= FEWEST_RECORDS && items.iter().all(Node::is_record))
    }

    /// Records of one shape by their ids. Under a budget, any object of many members, so that it can be cut.
    pub fn suits_object(members: &[(&'a str, Node<'a>)], mode: Mode) -> bool {
        let first_key = |value: &Node<'a>| if let Node::Object(own) = value { Some(own.first()?.0) } else { None };
        let are_alike = || {
            let shared = first_key(&members[0].1);
            shared.is_some() && members.iter().all(|(_, value)| first_key(value) == shared)
        };
        (members.len() >= FEWEST_KEYED_RECORDS && are_alike())
            || (members.len() > 256 && matches!(mode, Mode::Budget(_)))
    }

    pub fn new(rows: Vec<Node<'a>>, keys: Option<Vec<&'a str>>, reading: Reading<'a>) -> Self {
        let columns = Columns::of(&rows);
        let mut table = Self { rows, keys, columns, errors: Vec::new(), ranks: Vec::new(), fields: Vec::new() };
        let height = table.rows.len();
        let has_budget = matches!(reading.mode, Mode::Budget(_));
        // A key names its row, so an object's members never count as repeats.
        let may_repeat = reading.mode != Mode::Lossless && height >= FEWEST_TO_SAMPLE && table.keys.is_none();
        if !has_budget && !may_repeat {
            return table;
        }
        let fields = Field::all(&table.rows, &table.columns, reading);
        let is_routine = if may_repeat { events::routine_rows(&fields, height) } else { None };
        if has_budget || is_routine.is_some() {
            table.errors = (0..height).map(|row| table.count_errors(row) as u32).collect();
            table.ranks = select::rank_rows(&fields, &table.errors, &is_routine.unwrap_or_default());
            table.fields = fields;
        }
        table
    }

    fn key(&self, row: usize) -> Option<&'a str> {
        Some(self.keys.as_ref()?[row])
    }

    fn count_errors(&self, row: usize) -> usize {
        let value = &self.rows[row];
        self.key(row).map_or_else(|| errors::count(value), |key| errors::count_member(key, value))
    }

    pub fn errors(&self) -> usize {
        let known = |row: usize| self.errors.get(row).map(|&count| count as usize);
        (0..self.rows.len()).map(|row| known(row).unwrap_or_else(|| self.count_errors(row))).sum()
    }

    pub fn rows(&self) -> &[Node<'a>] {
        &self.rows
    }

    pub fn transform(&self) -> Transform {
        let is_plain = !self.columns.is_grid && self.ranks.is_empty();
        let within = || self.rows.iter().map(Node::transform).find(|transform| *transform != Transform::Minified);
        if is_plain { within().unwrap_or(Transform::Minified) } else { Transform::Table }
    }

    pub fn write(&self, page: &mut Page) {
        let cut = page.cut;
        let is_left_out = |row: usize| self.ranks.get(row).is_some_and(|rank| *rank >= cut);
        let left_out = (0..self.rows.len()).filter(|&row| is_left_out(row)).count();
        page.kept_items += self.rows.len() - left_out;
        let brackets = if self.keys.is_some() { ["{", "}"] } else { ["[", "]"] };
        if !self.columns.is_grid && left_out == 0 {
            let values = self.rows.iter().enumerate().map(|(row, value)| (self.key(row), value));
            return Node::write_all(values, brackets, page);
        }
        page.push(brackets[0]);
        self.write_header(page);
        let (mut gap, mut cells) = (0, Vec::new());
        for row in 0..self.rows.len() {
            if is_left_out(row) {
                gap += 1;
                page.omitted.errors += self.errors[row] as usize;
                continue;
            }
            page.gap(std::mem::take(&mut gap), "row");
            self.write_row(row, &mut cells, page);
        }
        page.gap(gap, "row");
        page.omitted.rows += left_out;
        if left_out > 0 {
            self.write_summary(is_left_out, page);
        }
        page.push(brackets[1]);
    }

    fn write_header(&self, page: &mut Page) {
        page.push(&counted(self.rows.len(), "row"));
        if self.columns.is_grid {
            let varying = self.columns.all.iter().filter(|column| column.constant.is_none());
            let key = self.keys.as_ref().map(|_| "(key)");
            page.push(" of ");
            page.push(&key.into_iter().chain(varying.map(|column| column.name.as_str())).collect::<Vec<_>>().join(","));
            let constants = self.columns.all.iter().filter_map(|column| Some((&column.name, column.constant?)));
            for (index, (name, value)) in constants.enumerate() {
                page.push(&format!("{}{name}=", if index == 0 { "; each has " } else { "," }));
                Node::Scalar(value).write_cell(page);
            }
        }
        page.push("\n");
    }

    fn write_row<'n>(&'n self, row: usize, cells: &mut Vec<Option<&'n Node<'a>>>, page: &mut Page) {
        let (value, key) = (&self.rows[row], self.key(row));
        if !self.columns.is_grid {
            Node::write_all([(key, value)].into_iter(), ["", "\n"], page);
            return;
        }
        cells.clear();
        self.columns.each_cell(value, &mut |column, cell| {
            cells.resize(cells.len().max(column + 1), None);
            cells[column] = Some(cell);
        });
        if let Some(key) = key {
            page.push(&spelling::cell(key));
        }
        let varying = cells.iter().zip(&self.columns.all).filter(|(_, column)| column.constant.is_none());
        for (index, (cell, _)) in varying.enumerate() {
            page.push(if index > 0 || key.is_some() { "," } else { "" });
            cell.iter().for_each(|cell| cell.write_cell(page));
        }
        page.push("\n");
    }

    fn write_summary(&self, is_left_out: impl Fn(usize) -> bool, page: &mut Page) {
        const MOST_FIELDS: usize = 16;
        let fields = self.fields.iter().zip(&self.columns.all);
        let varying = fields.filter(|(_, column)| column.constant.is_none() || !self.columns.is_grid);
        let room = (0..MOST_FIELDS).take_while(|&order| page.keeps(Tier::Summary.at(order))).count();
        let parts: Vec<_> =
            varying.filter_map(|(field, _)| field.summary(&is_left_out, self.rows.len())).take(room).collect();
        if !parts.is_empty() {
            page.push(&format!("{GAP} in the rows left out: {}\n", parts.join("; ")));
        }
    }
}
