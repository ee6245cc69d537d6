//! A plain list for panes that have several, and so cannot leave clicks and selection to a table.

use ratatui::layout::Rect;

use super::{Canvas, Cursor, Line, span};
use crate::tui::Action;

impl Canvas<'_> {
    /// Fills the inside of a panel with lines, each with what a click on it does. The cursor's
    /// row is marked only if the list is `focused`.
    pub fn picks(
        &mut self,
        area: Rect,
        (cursor, focused): (&Cursor, bool),
        len: usize,
        row: impl Fn(&Canvas, usize) -> (Line, Action),
    ) {
        if area.is_empty() {
            return;
        }
        let shown = cursor.window(len, area.height.into());
        for (index, place) in shown.clone().zip(area.rows()) {
            let (line, click) = row(self, index);
            let band = Rect { x: place.x.saturating_sub(1), width: place.width + 2, ..place };
            if focused && index == cursor.within(len) {
                self.buffer.set_style(band, self.theme.selected);
                self.line(band, span("▸", self.theme.key));
            }
            self.line(place, line);
            self.on_click(band, click);
        }
        self.scrollbar(area, shown, len);
    }
}
