//! What the analyst should know about this result, warnings first.

use verirag::text::Text;

use crate::tui::{
    Canvas, Inquiry,
    widgets::{Line, hanging, span},
};

pub fn warnings(inquiry: &Inquiry) -> Vec<Text> {
    let findings = &inquiry.shown;
    let mut warnings = Vec::from_iter(inquiry.doubt().map(Text::from));
    warnings.extend(inquiry.changed.iter().cloned());
    for flag in findings.question_flags.iter().filter(|flag| flag.is_alarm()) {
        warnings.push(format!("The question itself: {}", flag.reason).into());
    }

    warnings
}

pub fn lines(canvas: &Canvas, inquiry: &Inquiry, room: usize) -> Vec<Line> {
    let (theme, findings, warnings) = (canvas.theme, &inquiry.shown, warnings(inquiry));

    let notes: Vec<Text> = inquiry.notes.iter().map(|note| note.text.clone()).collect();
    let kinds = [
        (span("! ", theme.warn), &warnings, theme.warn),
        (span("» ", theme.accent), &notes, Default::default()),
        (span("· ", theme.muted), &findings.notes, theme.muted),
    ];
    let mut lines = Vec::new();
    for (sign, texts, style) in kinds {
        lines.extend(
            texts.iter().flat_map(|it| hanging(sign.clone(), span(canvas.show(it), style), room)),
        );
    }
    lines
}
