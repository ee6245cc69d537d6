//! A list with columns and a selected row. Only the rows on screen are built.

use ratatui::layout::Rect;

use super::{Canvas, Cursor, Line, fit_path, pad, span};
use crate::tui::{Action, Motion};

#[derive(Clone, Copy, Debug)]
pub struct Column {
    title: &'static str,
    /// Cells, or a share of what the fixed columns leave.
    size: usize,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Fixed,
    Number,
    Fill,
    Path,
}

impl Column {
    /// A width of 0 leaves the column out.
    pub const fn fixed(title: &'static str, width: usize) -> Self {
        Self { title, size: width, kind: Kind::Fixed }
    }

    /// Fixed, and aligned to the right.
    pub const fn number(title: &'static str, width: usize) -> Self {
        Self { title, size: width, kind: Kind::Number }
    }

    pub const fn fill(title: &'static str, share: usize) -> Self {
        Self { title, size: share, kind: Kind::Fill }
    }

    /// Fills, and loses its outer folders first.
    pub const fn path(title: &'static str, share: usize) -> Self {
        Self { title, size: share, kind: Kind::Path }
    }

    fn fills(&self) -> bool {
        matches!(self.kind, Kind::Fill | Kind::Path)
    }
}

/// One cell for each column, and the lines that go beneath them if rows are tall enough.
#[derive(Default)]
pub struct Row {
    pub cells: Vec<Line>,
    pub beneath: Vec<Line>,
}

impl From<Vec<Line>> for Row {
    fn from(cells: Vec<Line>) -> Self {
        Self { cells, beneath: Vec::new() }
    }
}

impl Canvas<'_> {
    /// Fills the inside of a panel. There is a heading row if any column has a title. A click
    /// on a row sends `Move(To(row))`.
    pub fn table(
        &mut self,
        area: Rect,
        columns: &[Column],
        cursor: &Cursor,
        len: usize,
        row: impl Fn(&Canvas, usize) -> Vec<Line>,
    ) {
        self.tall_table(area, columns, cursor, (len, 1), |canvas, index| row(canvas, index).into());
    }

    /// A table of `len` rows that are each `height` lines high.
    pub fn tall_table(
        &mut self,
        area: Rect,
        columns: &[Column],
        cursor: &Cursor,
        (len, height): (usize, u16),
        row: impl Fn(&Canvas, usize) -> Row,
    ) {
        if area.is_empty() {
            return;
        }
        let widths = widths(columns, area.width.into());
        let mut body = area;
        if area.height > 2 && columns.iter().any(|column| !column.title.is_empty()) {
            let titles = columns.iter().map(|column| span(column.title, self.theme.muted).into());
            self.line(area, lay_out(columns, &widths, titles.collect()));
            (body.y, body.height) = (body.y + 1, body.height - 1);
        }
        let height = height.clamp(1, body.height);
        let shown = cursor.window(len, (body.height / height).into());
        for (index, y) in shown.clone().zip((body.y..).step_by(height.into())) {
            let Row { cells, beneath } = row(self, index);
            let place = Rect { y, height, ..body };
            // The selection reaches into the panel's padding.
            let band = Rect { x: place.x.saturating_sub(1), width: place.width + 2, height: 1, y };
            if index == cursor.within(len) {
                self.buffer.set_style(band, self.theme.selected);
                self.line(band, span("▸", self.theme.key));
            }
            let lines = [lay_out(columns, &widths, cells)].into_iter().chain(beneath);
            place.rows().zip(lines).for_each(|(area, line)| self.line(area, line));
            self.on_click(Rect { height, ..band }, Action::Move(Motion::To(index)));
        }
        if shown.len() < len {
            self.scrollbar(area, shown, len);
            self.footnote(
                area,
                span(format!("{} of {len}", cursor.within(len) + 1), self.theme.muted),
            );
        }
    }
}

fn widths(columns: &[Column], room: usize) -> Vec<usize> {
    let gaps = columns.iter().filter(|column| column.size > 0).count().saturating_sub(1);
    let total =
        |fills| columns.iter().filter(|c| c.fills() == fills).map(|c| c.size).sum::<usize>();
    let (mut spare, mut shares) = (room.saturating_sub(total(false) + gaps), total(true));
    let width = |column: &Column| {
        if !column.fills() || column.size == 0 {
            return column.size;
        }
        let width = spare * column.size / shares;
        (spare, shares) = (spare - width, shares - column.size);
        width
    };
    columns.iter().map(width).collect()
}

fn lay_out(columns: &[Column], widths: &[usize], cells: Vec<Line>) -> Line {
    let mut line = Line::default();
    for ((column, &width), cell) in columns.iter().zip(widths).zip(cells) {
        if width > 0 {
            line.extend((!line.spans.is_empty()).then_some(span(" ", Default::default())));
            line.extend(match column.kind {
                Kind::Number => pad(cell.right_aligned(), width),
                Kind::Path => pad(fit_path(cell, width), width),
                Kind::Fixed | Kind::Fill => pad(cell, width),
            });
        }
    }
    line
}
