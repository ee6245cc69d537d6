//! CSV and its relatives: one document to a row, each cell under its column's name.

use anyhow::{Context, Result, ensure};

use super::{
    draft::Draft,
    fields::{Role, describe},
};
use crate::corpus::Document;

struct Row {
    line: u32,
    cells: csv::StringRecord,
}

impl Row {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }

    fn has(&self, wanted: impl Fn(Role) -> bool) -> bool {
        self.cells.iter().filter_map(Role::of).any(wanted)
    }
}

pub fn read(text: &str) -> Vec<Result<Document>> {
    // Spreadsheets separate cells as their locale does. Of equals, the last wins.
    let delimiter = [b'|', b';', b'\t', b','].into_iter().max_by_key(|&delimiter| {
        let opening: Vec<Row> = rows(text, delimiter).take(50).collect();
        let width = usual_width(&opening);
        (opening.iter().filter(|row| width > 1 && row.cells.len() == width).count(), width)
    });
    let all: Vec<Row> = rows(text, delimiter.unwrap_or(b',')).collect();
    let opening = &all[..all.len().min(50)];
    let width = usual_width(opening);
    let fullest = opening.iter().map(Row::filled).filter(|&n| n <= width).max().unwrap_or(0);
    let names_columns = |row: &Row| {
        (row.has(|role| role == Role::Text) && row.has(Role::is_permission))
            || (row.cells.len() >= width && row.filled() * 2 > fullest)
    };
    let first = all.iter().position(names_columns).unwrap_or(0);
    let Some(header) = all.get(first) else { return Vec::new() };

    // Titles and column names are scanned, but are no passage unless they are all there is.
    let mut top = Draft::default();
    for row in &all[..=first] {
        top.at_line(row.line);
        top.push(&row.cells.iter().collect::<Vec<_>>().join(" "), None);
        top.break_lines(1);
    }
    if all.len() > first + 1 {
        top.start_body();
    }
    let documents = all[first + 1..].iter().enumerate().map(|(index, row)| {
        read_row(header, row, index + 1).with_context(|| format!("line {}", row.line))
    });
    [Ok(top.finish(Document::default()))].into_iter().chain(documents).collect()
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
        Row { line: line as u32, cells }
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

fn read_row(header: &Row, row: &Row, number: usize) -> Result<Document> {
    // Only an export of documents has metadata. In any other table, "tenant" or "date" is data.
    let export = header.has(|role| role == Role::Text);
    if export && header.has(Role::is_permission) {
        let named = |index| header.cells.get(index).is_some_and(|name| !name.trim().is_empty());
        let stray =
            row.cells.iter().enumerate().any(|(i, cell)| !named(i) && i > 0 && !cell.is_empty());
        let short = (row.cells.len()..header.cells.len()).any(named);
        ensure!(
            !stray && !short,
            "its cells do not match the columns, so its permissions are unclear"
        );
    }
    let mut document = Document::default();
    let mut cells = Vec::new();
    let mut line = row.line;
    for (index, cell) in row.cells.iter().enumerate() {
        let name = header.cells.get(index).unwrap_or_default().trim();
        let role = Role::of(name).filter(|_| export);
        if export {
            describe(&mut document, name, &cell.into())?;
        }
        if !cell.trim().is_empty() {
            if role == Some(Role::Id) {
                document.record = Some(cell.trim().into());
            }
            cells.push((role, name, cell.trim(), line));
        }
        line += cell.matches('\n').count() as u32;
    }
    document.record.get_or_insert_with(|| format!("row {number}").into());

    let mut draft = Draft::default();
    for in_body in [false, true] {
        for &(role, name, cell, line) in &cells {
            if in_body != matches!(role, None | Some(Role::Text)) {
                continue;
            }
            draft.at_line(line);
            if role != Some(Role::Text) && !name.is_empty() {
                draft.push(&format!("{name}: "), None);
            }
            for (line, part) in (line..).zip(cell.split_inclusive('\n')) {
                draft.at_line(line);
                draft.push(part, None);
            }
            draft.break_lines(1);
        }
        if !in_body {
            draft.start_body();
        }
    }
    let mut document = draft.finish(document);
    super::markdown::find_concealed(&mut document);
    Ok(document)
}
