//! The finding in one plain sentence, or what is being waited for.

use ratatui::layout::{Margin, Rect};

use super::header;
use crate::tui::{
    Action, Canvas,
    widgets::{Line, bar, count, fit_left, line_of, span, take_bottom, width, wrap},
};

/// Takes its rows from the bottom of the area.
pub fn draw(canvas: &mut Canvas, area: &mut Rect) {
    let room = usize::from(area.width.saturating_sub(2));
    let finding = finding(canvas).map(|line| wrap(line, room)).unwrap_or_default();
    let activity = activity(canvas, room);
    let asked = canvas.state.inquiry.is_some() || canvas.state.asking().is_some();
    let least = if asked { 2 } else { 0 };
    let height = (finding.len().min(3) + usize::from(activity.is_some())).max(least);
    let mut place = take_bottom(area, height as u16).inner(Margin::new(1, 0));
    if let Some(activity) = activity {
        let place = take_bottom(&mut place, 1);
        canvas.line(place, activity);
    }
    canvas.on_click(place, Action::Details);
    canvas.text(place, finding);
}

fn finding(canvas: &Canvas) -> Option<Line> {
    let (theme, findings) = (canvas.theme, &canvas.state.inquiry.as_ref()?.shown);
    if let Some(error) = findings.errors.first() {
        return Some(span(canvas.show(error), theme.bad).into());
    }
    (!findings.summary.is_blank())
        .then(|| span(canvas.show(&findings.summary), theme.strong).into())
}

fn activity(canvas: &Canvas, room: usize) -> Option<Line> {
    let (state, theme) = (canvas.state, canvas.theme);
    let working = |text: String| line_of![span("◌ ", theme.accent), span(text, theme.muted)];
    if let Some((label, share)) = state.download().or_else(|| state.jobs.progress()) {
        let mut line = working(format!("{} ", canvas.show(&label.into())));
        line.extend(
            share.map(|share| bar(share, room / 4, theme.accent, theme)).unwrap_or_default(),
        );
        return Some(line);
    }
    let waiting = state.inquiry.as_ref().map_or(0, |inquiry| inquiry.wanted.len());
    let spent = state.inquiry.as_ref().and_then(|inquiry| header::usage(&inquiry.shown.usage));
    if waiting == 0 {
        let job = state.jobs.running().map(|job| working(format!("{job}…")));
        return job.or(spent.map(|spent| span(spent, theme.muted).into()));
    }
    if state.stopped {
        return Some(
            span(format!("Stopped with {} to go.", count(waiting, "call")), theme.warn).into(),
        );
    }
    let spent = spent.map(|spent| format!(", after {spent}")).unwrap_or_default();
    let mut line = working(format!("{} to go{spent}  ", count(waiting, "call")));
    if let Some(text) = state.latest_stream() {
        line.extend(fit_left(format!("{}▌", canvas.show(text)), room.saturating_sub(width(&line))));
    }
    Some(line)
}
