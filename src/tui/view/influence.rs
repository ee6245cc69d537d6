//! Tab 2: each removal, the answer that it gives, and how the passages interact.

use ratatui::{layout::Rect, style::Style};
use verirag::findings::{Answer, Findings, Removal, RemovalKind, State};

use super::{heat_map, passage, with_casework};
use crate::tui::{
    Action, Canvas, Casework,
    widgets::{
        Column, Line, Section, Span, bar, diff, fit_path, fraction, hanging, line_of, numbers, pad,
        span, take_bottom,
    },
};

pub fn draw(canvas: &mut Canvas, area: Rect) {
    with_casework(canvas, area, |canvas, casework| {
        let findings = &casework.shown;
        let removals = &findings.attribution.removals;
        let selected = removals.get(casework.cursors.influence.within(removals.len()));
        let (left, mut right) = canvas.split(area, if area.width < 100 { 52 } else { 40 });
        list(canvas, left, casework);
        let room = Section::room(right);
        let Some(removal) = selected else {
            let inner = canvas.panel(right, "");
            return canvas.placeholder(inner, "There is nothing to remove yet.");
        };
        let title = match removal.kind {
            RemovalKind::Alone => format!("With only {}", numbers(&removal.passages)),
            RemovalKind::Smallest => {
                format!("The least that must go: {}", numbers(&removal.passages))
            }
            _ => format!("Without {}", numbers(&removal.passages)),
        };
        let share_title = if findings.answer.has_several() {
            "Share of the statement"
        } else {
            "Share of the answer"
        };
        let mut sections = vec![
            Section::new(title, outcome(canvas, findings, removal)),
            Section::new(share_title, shares(canvas, findings, removal, room)),
        ];
        // Short of room, the Shapley values come first, and the heat map only when it is asked for.
        let map = heat_map::height(findings, right.height).min(right.height.saturating_sub(5));
        let beside = Section::all_fit(&sections, Rect { height: right.height - map, ..right });
        // Its key goes round the two measures, and through no map at all where that is the start.
        let unasked = usize::from(beside || removal.kind == RemovalKind::Pair);
        let turn = unasked + casework.heat_map_turns % (3 - unasked);
        if map >= 5 && !canvas.state.window.zoomed && turn > 0 {
            heat_map::draw(canvas, take_bottom(&mut right, map), findings, selected, turn == 2);
        } else if !Section::all_fit(&sections, right) {
            sections.reverse();
        }
        let named =
            removal.passages.iter().filter_map(|&index| Some((index, findings.passage(index)?)));
        let quotes = named.flat_map(|(index, finding)| {
            let mut badge = passage::badge(finding, index, canvas.theme);
            badge.push_span(" ");
            hanging(badge, passage::gist(canvas, finding), room)
        });
        let title =
            if removal.kind == RemovalKind::Alone { "What is left" } else { "What was removed" };
        Section::fill(&mut sections, [Section::new(title, quotes.collect())], right);
        canvas.sections(right, sections);
    });
}

fn list(canvas: &mut Canvas, area: Rect, casework: &Casework) {
    let inner = canvas.panel(area, "Removals");
    let removals = &casework.shown.attribution.removals;
    let cells = if inner.width >= 60 { 8 } else { 0 };
    let columns = [
        Column::fixed("context", 7),
        Column::fill("", 2),
        Column::fill("answer", 3),
        Column::fixed("", cells),
        Column::number("change", 6),
    ];
    canvas.table(inner, &columns, &casework.cursors.influence, removals.len(), |canvas, index| {
        let (theme, removal) = (canvas.theme, &removals[index]);
        let kind = match removal.kind {
            RemovalKind::Alone => "only",
            RemovalKind::Smallest => "must go",
            _ => "without",
        };
        let changed = removal.change.is_some_and(|change| change >= 0.5);
        let style = if changed { theme.warn } else { theme.muted };
        vec![
            span(kind, theme.muted).into(),
            numbers(&removal.passages).into(),
            short(canvas, removal).patch_style(if changed { style } else { Style::new() }).into(),
            removal.change.map(|change| bar(change, cells, style, theme)).unwrap_or_default(),
            span(removal.change.map(fraction).unwrap_or_default(), style).into(),
        ]
    });
}

fn short(canvas: &Canvas, removal: &Removal) -> Span {
    let theme = canvas.theme;
    match (removal.state, &removal.short) {
        (State::Ready, Some(short)) => canvas.show(short).into(),
        (State::Ready, None) => span("no answer", theme.muted),
        (State::Pending, _) => span("waiting…", theme.muted),
        (State::Failed, _) => span("call failed", theme.bad),
        (State::Skipped, _) => span("not run", theme.muted),
    }
}

/// Otherwise the removals tell only which passages still state the statement.
fn is_asked_again(canvas: &Canvas, findings: &Findings) -> bool {
    match &findings.reported {
        Some(reported) => canvas.state.is_generative() && reported.reproduced == Some(true),
        None => true,
    }
}

/// The answer that removals are measured against: the model's own, even if another was reported.
fn baseline(findings: &Findings) -> &Answer {
    findings.reported.as_ref().map_or(&findings.answer, |reported| &reported.own)
}

fn outcome(canvas: &Canvas, findings: &Findings, removal: &Removal) -> Vec<Line> {
    let theme = canvas.theme;
    let before = baseline(findings);
    match removal.state {
        State::Pending => return vec![span("Waiting for the model…", theme.muted).into()],
        State::Failed => {
            let retry = line_of![canvas.key(Action::Retry), span(" tries again", theme.muted)];
            return vec![span(canvas.show(&removal.text), theme.bad).into(), retry];
        }
        State::Skipped => {
            let why = "Not run, to save calls. That is not the same as no influence.";
            return vec![span(why, theme.muted).into()];
        }
        State::Ready if !is_asked_again(canvas, findings) => {
            return vec![canvas.show(&removal.text).into()];
        }
        State::Ready => {}
    }
    let was = before.short.as_ref().map_or("no answer".into(), |short| canvas.show(short));
    let now = short(canvas, removal);
    let headline = match removal.change {
        Some(0.5..) => line_of![span(was, theme.muted), " → ", now.style(theme.warn.bold())],
        _ => line_of![span("unchanged: ", theme.muted), now.style(theme.strong)],
    };
    vec![headline, diff(&before.text, &removal.text, theme)]
}

/// Shapley values beside leave-one-out: where the two disagree, passages cover for each other.
fn shares(canvas: &Canvas, findings: &Findings, removal: &Removal, room: usize) -> Vec<Line> {
    let theme = canvas.theme;
    let cells = (room / 7).min(20);
    let name = room.saturating_sub(cells + 14).min(44);
    let mut lines = vec![pad("", name + 4)];
    lines[0].push_span(span(format!("{:<1$}  LOO", "Shapley", cells + 5), theme.muted));
    for (index, finding) in findings.passages.iter().enumerate() {
        let named = if removal.passages.contains(&index) { theme.key } else { Style::new() };
        let style = if finding.harmful { theme.bad } else { theme.accent };
        let [shapley, loo] = [finding.shapley, finding.loo].map(|v| v.map_or("?".into(), fraction));
        let mut line = passage::badge(finding, index, theme);
        line.push_span(" ");
        line.extend(pad(
            fit_path(span(passage::name(canvas, finding), named), name.saturating_sub(1)),
            name,
        ));
        line.extend(bar(finding.shapley.unwrap_or_default(), cells, style, theme));
        line.push_span(format!("{shapley:>5}{loo:>5}"));
        lines.push(line);
    }
    let attribution = &findings.attribution;
    let how = if attribution.exact {
        "Exact, over every subset."
    } else {
        "Shapley values are estimates."
    };
    let noise = attribution.noise.map(|share| {
        format!(" Asked again, the model changes its own answer {:.0}% of the time.", share * 100.0)
    });
    lines.push(span(format!("{how}{}", noise.unwrap_or_default()), theme.muted).into());
    lines
}
