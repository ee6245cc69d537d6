//! What the weights do to the labelled cases: the figures, the curve, and the cases that moved.

use ratatui::layout::Rect;

use super::{Action, cases, own};
use crate::{
    lab::tuning::{Change, Score, Tally},
    tui::{
        self, Canvas, Motion, Theme,
        widgets::{Line, Span, count, line_of, pad, span, take_bottom, take_top},
    },
};

/// A name, how to read it off a score, and whether more is better.
type Figure = (&'static str, fn(&Score) -> Option<f32>, bool);

const FIGURES: [Figure; 4] = [
    ("precision", |score| score.total.precision(), true),
    ("recall", |score| score.total.recall(), true),
    ("false alarms", |score| score.total.false_alarms(), false),
    ("curve's area", Score::average_precision, true),
];

const FIGURES_WIDTH: u16 = 26;

pub fn scores(canvas: &mut Canvas, area: Rect) {
    let (state, theme) = (canvas.state, canvas.theme);
    let Some(now) = &state.tuner.now else {
        let inner = canvas.panel(area, "Labelled cases");
        let busy = state.jobs.is_running(cases::EXAMINING) || !state.tuner.bench.cases().is_empty();
        let hint = match busy {
            true => line_of!["Getting the cases ready…"],
            false => line_of![
                canvas.key(own(Action::Load)),
                " loads your cases or the sample's, for precision, recall and fitting."
            ],
        };
        return canvas.placeholder(inner, hint);
    };
    let (before, total) = (state.tuner.before.as_ref().map(|it| &it.score), now.score.total);
    let name = canvas.show(&state.tuner.name.as_str().into());
    let mut inner =
        canvas.panel(area, format!("{name} · {}", count(now.score.cases.len(), "case")));
    let (planted, honest) = (total.caught + total.missed, total.accused + total.cleared);
    canvas.footnote(inner, span(format!("{planted} planted, {honest} honest"), theme.muted));
    let figures = FIGURES.map(|figure| line(figure, &now.score, before, theme));
    if inner.width < FIGURES_WIDTH + 24 && inner.height >= 8 {
        canvas.text(take_top(&mut inner, FIGURES.len() as u16), figures);
    } else {
        let width = FIGURES_WIDTH.min(inner.width);
        canvas.text(Rect { width, ..inner }, figures);
        (inner.x, inner.width) = (inner.x + width, inner.width - width);
    }
    curve(canvas, inner, &now.score, before);
}

fn line(
    (name, read, more_is_better): Figure,
    now: &Score,
    before: Option<&Score>,
    theme: &Theme,
) -> Line {
    let mut line = pad(name, 12);
    let Some(value) = read(now) else { return line_of![line.to_string(), "     –"] };
    line.push_span(span(format!("{:>6.1}%", value * 100.0), theme.strong));
    let moved = before.and_then(read).map(|before| (value - before) * 100.0);
    line.extend(moved.filter(|points| points.abs() >= 0.05).map(|points| {
        let style = if (points > 0.0) == more_is_better { theme.good } else { theme.bad };
        span(format!(" {points:+.1}"), style)
    }));
    line
}

/// Precision against recall. `◆` marks the present threshold, and dots the curve before.
fn curve(canvas: &mut Canvas, mut area: Rect, score: &Score, before: Option<&Score>) {
    const THIRDS: [&str; 3] = ["▁", "━", "▔"];
    let theme = canvas.theme;
    if area.width < 8 || area.height < 3 || score.curve.is_empty() {
        return;
    }
    let axis = take_bottom(&mut area, 1);
    let (columns, rows) = (usize::from(area.width) - 2, usize::from(area.height));
    let cell = |share: f32, cells: usize| ((share * cells as f32) as usize).min(cells - 1);
    let here = score.total.recall().zip(score.total.precision());
    let here = here.map(|(recall, precision)| (cell(recall, columns), cell(precision, rows)));
    let third = |Score { curve, .. }: &Score, column: usize| {
        let recall = (column as f32 + 0.5) / columns as f32;
        let point = curve.get(curve.partition_point(|(reached, _)| *reached < recall));
        point.map(|&(_, precision)| cell(precision, 3 * rows))
    };
    for (row, area) in (0..rows).rev().zip(area.rows()) {
        let mut line = line_of![span(if row + 1 == rows { "1┤" } else { " │" }, theme.muted)];
        let crosses = |score, column| third(score, column).filter(|third| third / 3 == row);
        line.extend((0..columns).map(|column| match crosses(score, column) {
            _ if here == Some((column, row)) => span("◆", theme.warn.bold()),
            Some(third) => span(THIRDS[third % 3], theme.accent),
            None if before.is_some_and(|it| crosses(it, column).is_some()) => span("·", theme.warn),
            None => " ".into(),
        }));
        canvas.line(area, line);
    }
    let label = if columns >= 26 { " precision by recall " } else { "recall" };
    canvas.line(axis, span(format!("0└{label:─^width$}1", width = columns - 1), theme.muted));
}

pub fn changes(canvas: &mut Canvas, area: Rect) {
    let (tuner, theme) = (&canvas.state.tuner, canvas.theme);
    let listed = cases::listed(tuner);
    let fixed = listed.iter().filter(|change| change.is_fix()).count();
    let moved = format!("fixed {fixed}, broke {}", listed.len() - fixed);
    let title = match (&tuner.preset, &tuner.before) {
        _ if tuner.now.is_none() || (tuner.reference().is_some() && tuner.before.is_none()) => {
            let inner = canvas.panel(area, "Cases");
            return canvas.placeholder(inner, "Not judged under these thresholds yet.");
        }
        (Some((name, _)), _) => format!("Against {}: {moved}", canvas.show(&name.as_str().into())),
        (None, Some(_)) => format!("This change {moved}"),
        (None, None) => format!("Misjudged: {}", count(listed.len(), "case")),
    };
    let inner = canvas.panel(area, title);
    if listed.is_empty() {
        let nothing =
            if tuner.before.is_some() { "No case is judged differently." } else { "None." };
        return canvas.placeholder(inner, nothing);
    }
    let room = usize::from(inner.width);
    let id_of = |change: &Change| tuner.bench.cases()[change.case].inputs.id.raw().chars().count();
    let ids = listed.iter().map(id_of).max().unwrap_or(0).min(room / 2);
    canvas.picks(inner, (&tuner.case, true), listed.len(), |canvas, index| {
        let (change, case) = (listed[index], &tuner.bench.cases()[listed[index].case]);
        let [sign, state] = describe(&change, theme);
        let mut line = line_of![sign];
        line.extend(pad(canvas.show(&case.inputs.id), ids));
        line.push_span(span(format!(" {} ", state.content), theme.muted));
        line.push_span(canvas.show(&case.inputs.question));
        (line, own(Action::Case(Motion::To(index))))
    });
    let [up, down] = [Motion::Up, Motion::Down].map(|way| canvas.key(own(Action::Case(way))));
    let open = canvas.key(tui::Action::Open);
    canvas.footnote(
        inner,
        line_of![up, " ", down, span(" move  ", theme.muted), open, span(" open", theme.muted)],
    );
}

fn describe(change: &Change, theme: &Theme) -> [Span; 2] {
    let Tally { missed, accused, .. } = change.after;
    let sign = if change.is_fix() { span("✓ ", theme.good) } else { span("✗ ", theme.bad) };
    let state = match (missed, accused) {
        (0, 0) => "all right".to_owned(),
        (_, 0) => format!("{missed} missed"),
        (0, _) => count(accused, "false alarm"),
        _ => format!("{missed} missed, {accused} false"),
    };
    [sign, state.into()]
}
