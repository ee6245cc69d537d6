//! A detail in several parts: a panel for each where all fit, and one scrolling panel otherwise.

use ratatui::layout::Rect;

use super::{Canvas, Line, span, wrap};

pub struct Section {
    pub title: Line,
    pub lines: Vec<Line>,
    grows: bool,
}

impl Section {
    pub fn new(title: impl Into<Line>, lines: Vec<Line>) -> Self {
        Self { title: title.into(), lines, grows: false }
    }

    /// It takes the spare height, which otherwise goes to the last.
    pub fn growing(self) -> Self {
        Self { grows: true, ..self }
    }

    /// The room inside a panel that fills this area.
    pub fn room(area: Rect) -> usize {
        area.width.saturating_sub(4).into()
    }

    /// As a panel as wide as the area, frame included.
    pub fn height(&self, area: Rect) -> u16 {
        let rows = self.lines.iter().map(|line| wrap(line.clone(), Self::room(area)).len());
        rows.sum::<usize>().min(10_000) as u16 + 2
    }

    pub fn all_fit(sections: &[Section], area: Rect) -> bool {
        let shown = sections.iter().filter(|section| !section.lines.is_empty());
        shown.map(|section| section.height(area)).fold(0, u16::saturating_add) <= area.height
    }

    /// Adds each of the extras that leaves room for all.
    pub fn fill(
        sections: &mut Vec<Section>,
        extras: impl IntoIterator<Item = Section>,
        area: Rect,
    ) {
        for extra in extras {
            sections.push(extra);
            if !Self::all_fit(sections, area) {
                sections.pop();
            }
        }
    }
}

impl Canvas<'_> {
    /// Sections without lines are left out.
    pub fn sections(&mut self, mut area: Rect, mut sections: Vec<Section>) {
        sections.retain(|section| !section.lines.is_empty());
        if area.is_empty() || sections.is_empty() {
            return;
        }
        if !Section::all_fit(&sections, area) {
            let first = sections.remove(0);
            let rest = sections.into_iter().flat_map(|Section { title, lines, .. }| {
                let title = span(title.to_string(), self.theme.strong).into();
                [Line::default(), title].into_iter().chain(lines)
            });
            let lines: Vec<Line> = first.lines.into_iter().chain(rest).collect();
            let inner = self.panel(area, first.title);
            return self.detail(inner, lines);
        }
        let heights: Vec<u16> = sections.iter().map(|section| section.height(area)).collect();
        let spare = area.height - heights.iter().sum::<u16>();
        let growing = sections.iter().position(|it| it.grows).unwrap_or(sections.len() - 1);
        for (index, section) in sections.into_iter().enumerate() {
            let extra = if index == growing { spare } else { 0 };
            let place = take_top(&mut area, heights[index] + extra);
            let inner = self.panel(place, section.title);
            self.text(inner, section.lines);
        }
    }
}

/// Cuts up to `height` rows off the top of an area.
pub fn take_top(area: &mut Rect, height: u16) -> Rect {
    let top = Rect { height: height.min(area.height), ..*area };
    (area.y, area.height) = (area.y + top.height, area.height - top.height);
    top
}

/// Cuts up to `height` rows off the bottom of an area.
pub fn take_bottom(area: &mut Rect, height: u16) -> Rect {
    let height = height.min(area.height);
    area.height -= height;
    Rect { y: area.bottom(), height, ..*area }
}
