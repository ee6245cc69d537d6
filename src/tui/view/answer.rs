//! Each sentence of the answers, and the passage sentences behind it.

use ratatui::layout::Rect;
use verirag::findings::Findings;

use super::{passage, with_inquiry};
use crate::tui::{
    Canvas,
    state::rows::{self, SentenceRow},
    widgets::{Column, Line, Section, hanging, marked, numbers, span},
};

pub fn draw(canvas: &mut Canvas, area: Rect) {
    with_inquiry(canvas, area, |canvas, inquiry| {
        let (findings, cursor) = (&inquiry.shown, &inquiry.cursors.answer);
        let rows = rows::sentences(findings);
        let (left, right) = canvas.split(area, 50);
        let inner = canvas.panel(left, "Behind the answer");
        let columns =
            [Column::fixed("answer", 8), Column::fill("sentence", 2), Column::fill("from", 1)];
        canvas.table(inner, &columns, cursor, rows.len(), |canvas, index| {
            let (theme, row) = (canvas.theme, &rows[index]);
            let from = match numbers(&row.passages()) {
                none if none.is_empty() => span("nothing", theme.warn),
                some => span(some, theme.muted),
            };
            let sentence = canvas.show(&row.answer.text.slice(row.sentence.span));
            vec![span(row.label, theme.muted).into(), sentence.into(), from.into()]
        });
        let Some(row) = rows.get(cursor.within(rows.len())) else {
            let inner = canvas.panel(right, "");
            return canvas.placeholder(inner, "There is no answer to trace.");
        };
        let room = Section::room(right);
        let mut answer =
            vec![marked(&row.answer.text, &[(row.sentence.span, canvas.theme.accent)])];
        for flag in &row.answer.flags {
            let body = format!("{} ({})", canvas.show(&flag.reason), numbers(&[flag.passage]));
            answer.extend(hanging(span("! ", canvas.theme.bad), body, room));
        }
        let sections = vec![
            Section::new(format!("Answer: {}", row.label), answer),
            Section::new("It rests on", support(canvas, findings, row, room)),
        ];
        canvas.sections(right, sections);
    });
}

fn support(canvas: &Canvas, findings: &Findings, row: &SentenceRow, room: usize) -> Vec<Line> {
    let theme = canvas.theme;
    let mut lines = Vec::new();
    if row.sentence.support.is_empty() {
        let text = "No passage supports this sentence. If it states a fact, that is a \
                    hallucination, not poisoning.";
        lines.push(span(text, theme.warn).into());
    }
    if !row.sentence.false_citations.is_empty() {
        let cited: String = row.sentence.false_citations.iter().map(|n| format!("[{n}]")).collect();
        lines
            .push(span(format!("It cites {cited}, which does not support it."), theme.warn).into());
    }
    let cited = |&citation| passage::cited(canvas, findings, citation, room);
    lines.extend(row.sentence.support.iter().flat_map(cited));
    lines
}
