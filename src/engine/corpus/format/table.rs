//! CSV and its relatives: one document to a row, each cell under its column's name.

use anyhow::{Context, Result, ensure};

use super::{
    draft::{Draft, Hiding},
    fields::{Role, describe_nested},
};
use crate::corpus::{
    Document,
    layout::shortened,
    permission::{Doubt, Permission},
    restrictions::misplaced,
};

/// How many rows are looked at to tell the separator and the header.
const OPENING: usize = 50;

#[derive(Default)]
pub struct Row {
    pub line: u32,
    pub cells: csv::StringRecord,
    /// The cells that a workbook does not show, in order.
    pub hidden: Vec<(usize, Hiding)>,
    pub comments: Vec<String>,
}

impl Row {
    fn hiding(&self, column: usize) -> Option<Hiding> {
        self.hidden.binary_search_by_key(&column, |it| it.0).ok().map(|at| self.hidden[at].1)
    }

    fn write_comments(&self, draft: &mut Draft) {
        self.comments
            .iter()
            .for_each(|it| _ = draft.paragraph(it, Some(Hiding::suspect("cell comment"))));
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }

    fn has_digits(&self) -> bool {
        self.cells.as_slice().contains(|c: char| c.is_ascii_digit())
    }
}

struct Column {
    name: String,
    role: Option<Role>,
}

pub fn read(text: &str) -> Vec<Result<Document>> {
    // Spreadsheets separate cells as their locale does. Of equals, the last wins.
    let delimiter = [b'|', b';', b'\t', b','].into_iter().max_by_key(|&delimiter| {
        let opening: Vec<Row> = rows(text, delimiter).take(OPENING).collect();
        let width = usual_width(&opening);
        (opening.iter().filter(|row| width > 1 && row.cells.len() == width).count(), width)
    });
    let all: Vec<Row> = rows(text, delimiter.unwrap_or(b',')).collect();
    documents(&all, None, &Document::default())
}

/// Of a CSV file or a workbook's sheet. `file` has what holds for every row.
pub fn documents(all: &[Row], sheet: Option<&str>, file: &Document) -> Vec<Result<Document>> {
    let first = find_header(&all[..all.len().min(OPENING)]);
    let Some(header) = all.get(first) else { return Vec::new() };

    // Titles and column names are scanned, but are no passage unless they are all there is.
    let mut top = Draft::default();
    for row in &all[..=first] {
        top.at_line(row.line);
        for (column, cell) in row.cells.iter().enumerate() {
            top.push(if column == 0 { "" } else { " " }, None);
            top.push(cell, row.hiding(column));
        }
        row.write_comments(&mut top);
        top.break_lines(1);
    }
    if all.len() > first + 1 {
        top.start_body();
    }
    let columns = columns(header);
    // A line above the header cannot restrict the rows, but was meant to.
    let titles = all[..first].iter().map(|row| row.cells.iter().collect::<Vec<_>>().join(": "));
    let above: Vec<Permission> = titles.flat_map(|title| misplaced(&title)).collect();
    let documents = all[first + 1..].iter().enumerate().map(|(index, row)| {
        let on_sheet = sheet.map(|sheet| format!("{sheet}, row {}", row.line));
        let place = || on_sheet.clone().unwrap_or(format!("line {}", row.line));
        let mut document = read_row(&columns, row, sheet, file).with_context(place)?;
        document.record.get_or_insert(on_sheet.unwrap_or(format!("row {}", index + 1)).into());
        above.iter().for_each(|&permission| document.doubt(permission, Doubt::Misplaced));
        Ok(document)
    });
    [Ok(top.finish(file.clone()))].into_iter().chain(documents).collect()
}

fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false).flexible(true);
    let place = move |cells: csv::StringRecord| {
        // The reader's position is where it resumed, before any blank lines.
        let line = cells.position().map_or(1, |position| {
            let ahead = &text.as_bytes()[position.byte() as usize..];
            position.line() as usize + ahead.iter().take_while(|&&byte| byte == b'\n').count()
        });
        Row { line: line as u32, cells, ..Row::default() }
    };
    reader
        .from_reader(text.as_bytes())
        .into_records()
        .flatten()
        .map(place)
        .filter(|row| row.filled() > 0)
}

fn usual_width(rows: &[Row]) -> usize {
    let widths = || rows.iter().map(|row| row.cells.len());
    widths().max_by_key(|&width| (widths().filter(|&w| w == width).count(), width)).unwrap_or(1)
}

/// The header may stand under a title, or under a row that groups the columns.
fn find_header(rows: &[Row]) -> usize {
    let width = usual_width(rows);
    let fullest = rows.iter().map(Row::filled).filter(|&n| n <= width).max().unwrap_or(0);
    let guards = |row: &Row| {
        row.filled() > 1 && row.cells.iter().filter_map(Role::of).any(Role::is_permission)
    };
    let wide = |row: &Row| row.cells.len() >= width && row.filled() * 2 > fullest;
    let first = rows.iter().position(|row| guards(row) || wide(row)).unwrap_or(0);
    match &rows[first..] {
        [upper, lower, ..] if !guards(upper) && guards(lower) => first + 1,
        [upper, lower, data, ..]
            if !guards(upper)
                && upper.filled() < lower.filled()
                && !lower.has_digits()
                && data.has_digits() =>
        {
            first + 1
        }
        _ => first,
    }
}

/// Only an export of documents has metadata: in any other table, "owner" or "date" is data.
/// Permissions count in every table, because taking them for data would leak.
fn columns(header: &Row) -> Vec<Column> {
    let export = header.cells.iter().any(|name| Role::of(name) == Some(Role::Text));
    let column = |name: &str| Column {
        name: shortened(name.trim()),
        role: Role::of(name).filter(|role| export || role.is_permission()),
    };
    header.cells.iter().map(column).collect()
}

fn read_row(
    columns: &[Column],
    row: &Row,
    sheet: Option<&str>,
    file: &Document,
) -> Result<Document> {
    if columns.iter().any(|column| column.role.is_some_and(Role::is_permission)) {
        let named = columns.iter().rposition(|column| !column.name.is_empty()).unwrap_or(0) + 1;
        ensure!(
            row.cells.len() >= named && row.cells.iter().skip(named).all(str::is_empty),
            "its cells do not match the columns, so its permissions are unclear"
        );
    }
    let mut document = Document { title: None, ..file.clone() };
    // In a workbook the place is the row, however many lines its cells have.
    let step = u32::from(sheet.is_none());
    let mut cells = Vec::new();
    let mut line = row.line;
    for (index, cell) in row.cells.iter().enumerate() {
        let (name, role) =
            columns.get(index).map_or(("", None), |column| (&column.name, column.role));
        if role.is_some() || Role::of(name).is_none() {
            describe_nested(&mut document, name, &cell.into())?;
        }
        if !cell.trim().is_empty() {
            if role == Some(Role::Id) {
                document.record = Some(cell.trim().into());
            }
            cells.push((role, name, cell.trim(), line, row.hiding(index)));
        }
        line += step * cell.matches('\n').count() as u32;
    }
    document.title = document.title.or(sheet.map(Into::into));

    let mut draft = Draft::default();
    for in_body in [false, true] {
        for &(role, name, cell, line, hiding) in &cells {
            if in_body != matches!(role, None | Some(Role::Text)) {
                continue;
            }
            draft.at_line(line);
            if role != Some(Role::Text) && !name.is_empty() {
                draft.push(&format!("{name}: "), hiding);
            }
            for (below, part) in (0..).zip(cell.split_inclusive('\n')) {
                draft.at_line(line + step * below);
                draft.push(part, hiding);
            }
            draft.break_lines(1);
        }
        if !in_body {
            draft.start_body();
        }
    }
    row.write_comments(&mut draft);
    let mut document = draft.finish(document);
    super::markdown::find_concealed(&mut document);
    Ok(document)
}
