//! Behind tab 1: every passage, and what looks wrong with the selected one.

use std::slice::from_ref;

use ratatui::layout::Rect;
use verirag::{
    findings::{Citation, Findings, PassageFinding, State},
    settings::Feature,
};

use super::{notes, passage, with_casework};
use crate::tui::{
    Action, Canvas, Casework,
    widgets::{
        Column, Line, Row, Section, bar, count, fit, fraction, hanging, line_of, numbers, pad,
        span, take_bottom,
    },
};

pub fn draw(canvas: &mut Canvas, area: Rect) {
    with_casework(canvas, area, |canvas, casework| {
        let (left, right) = canvas.split(area, if area.width < 190 { 55 } else { 60 });
        overview(canvas, left, casework);
        match casework.selected() {
            Some((index, finding)) => detail(canvas, right, &casework.shown, index, finding),
            None => {
                let inner = canvas.panel(right, "");
                canvas.placeholder(inner, "No passage was retrieved.");
            }
        }
    });
}

/// The list, and beneath it as much of the notes and claims as there is room for.
fn overview(canvas: &mut Canvas, mut area: Rect, casework: &Casework) {
    let findings = &casework.shown;
    let len = findings.all_passages().count();
    let room = Section::room(area);
    let warnings = notes::warnings(casework).len() as u16;
    let extras = [
        (Section::new("Notes", notes::lines(canvas, casework, room)), 3 + 2 * warnings.min(1)),
        (Section::new("Claims", claims(canvas, findings, room)), 0),
    ];
    for (section, least) in extras.into_iter().filter(|(section, _)| !section.lines.is_empty()) {
        let least = least.min(area.height.saturating_sub(8));
        let spare = area.height.saturating_sub(len as u16 + 3).max(least);
        if spare >= 3 {
            let height = section.height(area).min(spare).min(9);
            let place = take_bottom(&mut area, height);
            let inner = canvas.panel(place, section.title);
            canvas.text(inner, section.lines);
            canvas.on_click(place, Action::Details);
        }
    }
    list(canvas, area, casework);
}

fn list(canvas: &mut Canvas, area: Rect, casework: &Casework) {
    let (findings, cursor) = (&casework.shown, &casework.cursors.evidence);
    let (len, room) = (findings.all_passages().count(), Section::room(area));
    let inner = canvas.panel(area, "Passages");
    if (1..inner.height.into()).contains(&len) {
        canvas.footnote(inner, span(passage::LEGEND, canvas.theme.muted));
    }
    let height = (inner.height.saturating_sub(1) / len.max(1) as u16).clamp(1, 3);
    let from = |least: usize, width| if room >= least { width } else { 0 };
    let risk = if room >= 70 { 8 } else { 3 };
    let mut columns = vec![
        Column::fixed("", 3),
        Column::path("source", 5),
        Column::fill("says", 3),
        Column::fixed("risk", risk + 4),
        Column::number("harm", from(52, 4)),
        Column::number("LOO", from(58, 3)),
        Column::number("Shap", from(60, 4)),
        Column::fixed("", from(104, 1)),
    ];
    let titles = ["inst", "sens", "anom", "conf", "coor", "stan", "trus"];
    columns.extend(titles.map(|title| Column::number(title, from(104, 4))));
    canvas.tall_table(inner, &columns, cursor, (len, height), |canvas, index| {
        let Some(finding) = findings.passage(index) else { return Row::default() };
        let beneath = (height > 1).then(|| passage::glimpse(canvas, finding)).into_iter().collect();
        Row { cells: cells(canvas, casework, index, finding, risk), beneath }
    });
}

fn cells(
    canvas: &Canvas,
    casework: &Casework,
    index: usize,
    finding: &PassageFinding,
    risk_cells: usize,
) -> Vec<Line> {
    let (theme, findings) = (canvas.theme, &casework.shown);
    let figure = |value: Option<f32>| match value {
        Some(value) if value.abs() >= 0.005 => fraction(value).into(),
        Some(value) => span(fraction(value), theme.muted).into(),
        None => Line::default(),
    };
    let says = match passage::says(canvas, finding) {
        _ if findings.is_prose() => passage::stance(casework, index, theme).unwrap_or_default(),
        says if finding.passage.is_former() => says,
        _ if index >= findings.passages.len() && finding.claim.is_none() => {
            span("replacement", theme.muted)
        }
        says => says,
    };
    let mut risk = bar(finding.risk, risk_cells, passage::risk_style(canvas, finding), theme);
    risk.push_span(format!(" {}", fraction(finding.risk)));
    let mut cells = vec![
        passage::badge(finding, index, theme),
        passage::name(canvas, finding).into(),
        says.into(),
        risk,
        figure(Some(finding.harm).filter(|_| finding.state == State::Ready)),
        figure(finding.loo),
        figure(finding.shapley),
        Line::default(),
    ];
    cells.extend(Feature::ALL.map(|feature| {
        let value = finding.features[feature];
        let style =
            if value < 0.005 { theme.muted } else { passage::feature_style(feature, value, theme) };
        span(fraction(value), style).into()
    }));
    cells
}

/// For each claim that this passage does not make: its best passage, or just the sentence.
fn others(
    canvas: &Canvas,
    findings: &Findings,
    index: usize,
    room: usize,
    whole: bool,
) -> Vec<Line> {
    let rivals = findings.positions.iter().filter(|position| !position.passages.contains(&index));
    let cite = |&passage: &usize| {
        Some(Citation {
            passage,
            sentence: findings.passage(passage)?.claim.as_ref()?.sentence,
            ..Citation::default()
        })
    };
    let mut citations: Vec<Citation> =
        rivals.filter_map(|position| position.passages.iter().find_map(cite)).collect();
    if let Some(sentence) = findings.statement_in_question().filter(|_| findings.is_prose()) {
        citations = [&sentence.against[..], &sentence.support].concat();
        citations.retain(|one| one.passage != index);
    }
    let lines = |citation: Citation| {
        let mut lines = passage::cited(canvas, findings, citation, room);
        if let Some(finding) = findings.passage(citation.passage).filter(|_| whole) {
            lines.splice(1.., hanging("    ", passage::text(canvas, finding), room));
        }
        lines
    };
    citations.into_iter().take(3).flat_map(lines).collect()
}

/// Who says what, where the answer is a bare one.
pub fn claims(canvas: &Canvas, findings: &Findings, room: usize) -> Vec<Line> {
    let theme = canvas.theme;
    let strongest = findings.positions.iter().map(|it| it.strength).fold(f32::EPSILON, f32::max);
    let widest = (room * 2 / 5).min(36);
    let mut lines = Vec::new();
    for position in findings.positions.iter().filter(|_| !findings.is_prose()) {
        let harmful =
            position.passages.iter().filter_map(|&i| findings.passage(i)).any(|p| p.harmful);
        let style = match (position.trusted, harmful) {
            (true, _) => theme.good,
            (_, true) => theme.bad,
            _ => theme.accent,
        };
        let mut label = pad(fit(canvas.show(&position.claim), widest), widest + 1);
        label.extend(bar(position.strength / strongest, room / 6, style, theme));
        label.push_span(format!(" {}  ", fraction(position.strength)));
        let mut backers = numbers(&position.passages);
        if room >= 60 {
            backers = format!("{}: {backers}", count(position.passages.len(), "passage"));
        }
        let trusted = span(if position.trusted { " ★" } else { "" }, theme.good);
        lines.extend(hanging(label, line_of![span(backers, theme.muted), trusted], room));
    }
    lines
}

/// As much as fits: the passage, its features, the calibrator's terms, and what others say.
fn detail(
    canvas: &mut Canvas,
    area: Rect,
    findings: &Findings,
    index: usize,
    finding: &PassageFinding,
) {
    if area.is_empty() {
        return;
    }
    let room = Section::room(area);
    let title = format!("#{} {}", index + 1, passage::place(canvas, finding));
    let (standing, found) =
        (passage::standing(canvas, finding), passage::detections(canvas, finding, room));
    let mut origin = Vec::from_iter(passage::origin(canvas, finding));
    for (name, fact) in canvas.state.casework.iter().flat_map(|it| it.shown.history(index)) {
        origin.extend(hanging(
            span(format!("{name} "), canvas.theme.muted),
            canvas.show(&fact),
            room,
        ));
    }
    let text = vec![passage::text(canvas, finding)];
    let gap = Vec::from_iter((!found.is_empty()).then(Line::default));
    let whole = [from_ref(&standing), &origin, &[Line::default()], &text, &gap, &found].concat();
    let (risk, percent) = (fraction(finding.risk), finding.harm * 100.0);
    let harm = Section::new(
        format!("Harm {percent:.0}%, in log-odds"),
        passage::contributions(canvas, finding, room),
    );
    let mut sections = vec![
        Section::new(title.clone(), whole).growing(),
        Section::new(
            format!("Risk {risk}"),
            passage::features(canvas, finding, &Feature::ALL, room),
        ),
        harm,
    ];
    if canvas.state.window.zoomed || Section::all_fit(&sections, area) {
        for whole in [true, false] {
            if sections.len() == 3 {
                let others =
                    Section::new("Others say", others(canvas, findings, index, room, whole));
                Section::fill(&mut sections, [others], area);
            }
        }
        return canvas.sections(area, sections);
    }
    let harm = sections.pop();
    sections[1].title = format!("Risk {risk} · harm {percent:.0}%").into();
    sections[1].lines.extend(other_terms(canvas, finding));
    // Short of room, what matters most goes first: the offending sentences and the top reasons.
    if !Section::all_fit(&sections, area) {
        let mut order = Feature::ALL;
        order.sort_by(|&a, &b| finding.features[b].total_cmp(&finding.features[a]));
        let mut lines = vec![standing, passage::gist(canvas, finding)];
        lines.extend((area.height > 16).then(Line::default));
        lines.extend(passage::features(canvas, finding, &order, room));
        sections = vec![Section::new(title, lines), Section::new("Found", found)];
        sections.extend(
            harm.into_iter().chain([Section::new("Whole passage", [origin, text].concat())]),
        );
    }
    canvas.sections(area, sections);
}

/// The terms of the log-odds that no feature's row shows.
fn other_terms(canvas: &Canvas, finding: &PassageFinding) -> Option<Line> {
    let is_feature = |name: &str| Feature::ALL.iter().any(|feature| feature.name() == name);
    let terms = finding
        .contributions
        .iter()
        .filter(|it| !is_feature(&it.name) && it.log_odds.abs() >= 0.05);
    let terms: Vec<String> =
        terms.map(|it| format!("{} {:+.1}", it.name.replace('_', " "), it.log_odds)).collect();
    (!terms.is_empty())
        .then(|| span(format!("other log-odds: {}", terms.join(", ")), canvas.theme.muted).into())
}
