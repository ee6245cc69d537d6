//! The outcome of a fit.

use crate::{
    lab::{evaluation::output::Format, tuning::Fit},
    tui::{
        Canvas,
        widgets::{Line, span},
    },
};

/// How each way of fitting did on cases that it had not seen, and what was made of that.
pub fn lines(canvas: &Canvas, fit: &Fit) -> Vec<Line> {
    let table = fit.table().render(Format::Text);
    let mut lines: Vec<Line> = table.lines().map(|row| row.to_owned().into()).collect();
    lines.extend([Line::default(), span(fit.verdict(), canvas.theme.strong).into()]);
    lines.extend(fit.changed.iter().map(|change| format!("  {change}").into()));
    lines.extend(fit.lack.map(|lack| span(lack, canvas.theme.warn).into()));
    let caveat = "The tab's own figures are on the cases that it was fitted to, and flatter it.";
    lines.extend(fit.weights.as_ref().map(|_| caveat.into()));
    lines
}
