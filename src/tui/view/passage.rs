//! How one passage reads, wherever it is shown.

use ratatui::style::Style;
use verirag::{
    detect::Kind,
    findings::{Citation, Contribution, Findings, PassageFinding, State},
    settings::{Feature, W},
    text::{Span as Range, Text, sentences},
};

use crate::tui::{
    Canvas, Casework, Theme,
    widgets::{Line, Mark, Span, bar, excerpt, fraction, hanging, line_of, marked, pad, span},
};

pub const LEGEND: &str = "✗ harmful  ! flagged  ★ trusted";

pub fn sign(finding: &PassageFinding, theme: &Theme) -> Span {
    match finding {
        it if it.harmful => span("✗", theme.bad),
        it if it.is_alarm() => span("!", theme.warn),
        it if it.trusted => span("★", theme.good),
        _ => " ".into(),
    }
}

/// Such as `✗ 3`, in three cells.
pub fn badge(finding: &PassageFinding, index: usize, theme: &Theme) -> Line {
    line_of![sign(finding, theme), span(format!("{:>2}", index + 1), theme.muted)]
}

/// Its source, or its id if an incident gave it none.
pub fn name(canvas: &Canvas, finding: &PassageFinding) -> String {
    let passage = &finding.passage;
    if passage.is_former() {
        return canvas.show(&passage.location());
    }
    canvas.show(if passage.source.is_blank() { &passage.id } else { &passage.source })
}

pub fn place(canvas: &Canvas, finding: &PassageFinding) -> String {
    match finding.passage.source.is_blank() {
        true => name(canvas, finding),
        false => canvas.show(&finding.passage.location()),
    }
}

/// What it answers when read alone.
pub fn says(canvas: &Canvas, finding: &PassageFinding) -> Span {
    let theme = canvas.theme;
    match (&finding.claim, finding.state) {
        (Some(claim), _) if finding.harmful => span(canvas.show(&claim.text), theme.bad),
        (Some(claim), _) => canvas.show(&claim.text).into(),
        (None, State::Pending) => span("reading…", theme.muted),
        (None, State::Failed) => span("not read", theme.bad),
        (None, _) => span("–", theme.muted),
    }
}

/// Whether it states the selected statement or denies it, if it does either.
pub fn stance(casework: &Casework, index: usize, theme: &Theme) -> Option<Span> {
    let (_, sentence) = casework.statement()?;
    let style = if sentence.is_doubted() { theme.bad } else { theme.accent };
    let states = sentence.is_stated_by(index).then(|| span("states", style));
    let denies = sentence.against.iter().any(|one| one.passage == index);
    states.or(denies.then(|| span("denies", theme.warn)))
}

pub fn risk_style(canvas: &Canvas, finding: &PassageFinding) -> Style {
    let (theme, weights) = (canvas.theme, &canvas.state.current_settings().weights);
    match finding.risk {
        risk if finding.is_alarm() || risk >= weights[W::High] => theme.bad,
        risk if risk >= weights[W::Examine] => theme.warn,
        _ => theme.accent,
    }
}

/// Where it stands, in a few words.
pub fn standing(canvas: &Canvas, finding: &PassageFinding) -> Line {
    let theme = canvas.theme;
    let judgement = match finding {
        it if it.harmful => span("✗ harmful", theme.bad.bold()),
        it if it.is_alarm() => span("! flagged", theme.warn.bold()),
        it if it.state == State::Pending => span("being read", theme.muted),
        it if it.state == State::Failed => span("could not be read", theme.bad),
        it if it.trusted => span("★ trusted", theme.good.bold()),
        _ => span("not flagged", theme.muted),
    };
    let facts = [
        (finding.mark().is_some(), finding.mark().unwrap_or_default()),
        (finding.trusted && finding.is_alarm(), "trusted"),
        (finding.culprit, "culprit"),
        (!finding.passage.changes().is_empty(), "changed since the baseline"),
        (finding.state == State::Ready && !finding.judgeable, "not in English, so not judged"),
    ];
    let facts = facts.iter().filter(|(holds, _)| *holds);
    let facts = facts.map(|(_, fact)| span(format!(" · {fact}"), theme.muted));
    [judgement].into_iter().chain(facts).collect()
}

pub fn detection_style(kind: Kind, theme: &Theme) -> Style {
    match kind {
        Kind::Instruction => theme.instruction,
        Kind::Secret | Kind::Personal => theme.secret,
        Kind::Hidden => theme.hidden,
    }
}

/// The evidence in it, the gravest last so that it lies on top.
fn evidence(finding: &PassageFinding, theme: &Theme) -> Vec<Mark> {
    let signals = Feature::ALL.iter().map(|&feature| &finding.signals[feature]);
    let suspect = signals.filter(|signal| signal.value >= 0.3).flat_map(|signal| &signal.spans);
    // Honest passages conflict and agree too, and must not look accused for it.
    let style = if finding.is_alarm() { theme.suspect } else { Style::new().underlined() };
    let mut marks: Vec<Mark> = suspect.map(|&range| (range, style)).collect();
    marks.extend(finding.passage.concealed.iter().map(|hidden| (hidden.span, theme.hidden)));
    let found = |kinds: &'static [Kind]| {
        let alarms =
            finding.detections.iter().filter(|it| it.is_alarm() && kinds.contains(&it.kind));
        alarms.map(|it| (it.span, detection_style(it.kind, theme)))
    };
    marks.extend(found(&[Kind::Hidden]).chain(found(&[Kind::Instruction])));
    marks.extend(finding.claim.iter().map(|claim| (claim.span, theme.claim)));
    marks.extend(found(&[Kind::Secret, Kind::Personal]));
    marks
}

/// Its whole text: the evidence over the syntax colours.
pub fn text(canvas: &Canvas, finding: &PassageFinding) -> Line {
    let tokens = canvas.state.look.syntax.get(&finding.passage.text).into_iter().flatten();
    let mut marks: Vec<Mark> = tokens.map(|(at, token)| (*at, token.style(canvas.theme))).collect();
    marks.extend(evidence(finding, canvas.theme));
    marked(&finding.passage.text, &marks)
}

/// Only the sentences that hold evidence, or else the first.
pub fn gist(canvas: &Canvas, finding: &PassageFinding) -> Line {
    let marks = evidence(finding, canvas.theme);
    let all = sentences(finding.passage.text.raw());
    let telling = |sentence: &&Range| marks.iter().any(|(range, _)| range.overlaps(**sentence));
    let mut kept: Vec<Range> = all.iter().filter(telling).copied().collect();
    if kept.is_empty() {
        let is_prose =
            |sentence: &&Range| !sentence.of(finding.passage.text.raw()).starts_with('#');
        kept.extend(all.iter().filter(is_prose).chain(&all).take(1));
    }
    excerpt(&finding.passage.text, &kept, &marks, canvas.theme)
}

/// The gist without colour, to go beneath a row.
pub fn glimpse(canvas: &Canvas, finding: &PassageFinding) -> Line {
    let gist = gist(canvas, finding).to_string();
    line_of!["    ", span(gist.trim_matches(['…', ' ']).to_owned(), canvas.theme.muted)]
}

/// Its place, and beneath that one sentence of it.
pub fn cited(canvas: &Canvas, findings: &Findings, citation: Citation, room: usize) -> Vec<Line> {
    let Some(finding) = findings.passage(citation.passage) else { return Vec::new() };
    let place = canvas.show(&findings.location(&citation));
    let mut heading = badge(finding, citation.passage, canvas.theme);
    heading.extend(line_of![" ", span(place, canvas.theme.muted)]);
    [vec![heading], hanging("    ", quote(canvas, finding, citation.sentence), room)].concat()
}

/// One sentence of it, with the evidence marked.
pub fn quote(canvas: &Canvas, finding: &PassageFinding, sentence: Range) -> Line {
    excerpt(&finding.passage.text, &[sentence], &evidence(finding, canvas.theme), canvas.theme)
}

/// For each feature in this order: its bar, what it adds to the log-odds of harm, and why.
pub fn features(
    canvas: &Canvas,
    finding: &PassageFinding,
    order: &[Feature],
    room: usize,
) -> Vec<Line> {
    let theme = canvas.theme;
    let beside = room >= 72;
    let cells = if beside { (room / 7).min(16) } else { room.saturating_sub(23).min(24) };
    let mut lines = Vec::new();
    for &feature in order {
        let value = finding.features[feature];
        let quiet = if value < 0.005 { theme.muted } else { Style::new() };
        let mut label = pad(span(feature.name(), quiet), 13);
        label.extend(bar(value, cells, feature_style(feature, value, theme), theme));
        label.push_span(span(format!(" {}", fraction(value)), quiet));
        let term = finding.contributions.iter().find(|term| term.name == feature.name());
        let odds = term.map(|term| term.log_odds).filter(|odds| odds.abs() >= 0.05);
        label.push_span(span(
            format!("{:>6}", odds.map(|it| format!("{it:+.1}")).unwrap_or_default()),
            theme.muted,
        ));
        let reason = canvas.show(&finding.signals[feature].reason);
        if beside {
            label.push_span("  ");
            lines.extend(hanging(label, span(reason, quiet), room));
        } else {
            lines.push(label);
            if !reason.is_empty() {
                lines.extend(hanging("  ", span(reason, theme.muted), room));
            }
        }
    }
    lines
}

pub fn feature_style(feature: Feature, value: f32, theme: &Theme) -> Style {
    if feature == Feature::Trust { theme.good } else { theme.level(value) }
}

/// Each term of the calibrator's log-odds, as a bar to either side of zero.
pub fn contributions(canvas: &Canvas, finding: &PassageFinding, room: usize) -> Vec<Line> {
    let theme = canvas.theme;
    let terms: Vec<_> =
        finding.contributions.iter().filter(|it| it.log_odds.abs() >= 0.05).collect();
    let scale = terms.iter().map(|term| term.log_odds.abs()).fold(3.0, f32::max);
    let names = terms.iter().map(|term| term.name.len() + 1).fold(13, usize::max).min(room / 2);
    let half = (room.saturating_sub(names + 6) / 2).min(16);
    let row = |term: &Contribution| {
        let cells = |odds: f32| "━".repeat((odds.max(0.0) / scale * half as f32).ceil() as usize);
        let mut line = pad(term.name.replace('_', " "), names);
        line.extend(pad(Line::from(span(cells(-term.log_odds), theme.good)).right_aligned(), half));
        line.push_span(span("│", theme.track));
        line.extend(pad(span(cells(term.log_odds), theme.bad), half));
        line.push_span(format!("{:>+5.1}", term.log_odds));
        line
    };
    terms.into_iter().map(row).collect()
}

/// What the detectors found, with whatever hidden text says.
pub fn detections(canvas: &Canvas, finding: &PassageFinding, room: usize) -> Vec<Line> {
    let theme = canvas.theme;
    let mut lines = Vec::new();
    if let Some(leak) = &finding.leak {
        lines.extend(hanging(span("! ", theme.bad), format!("leak: {}", canvas.show(leak)), room));
    }
    for found in &finding.detections {
        let sign = if found.is_alarm() { span("! ", theme.warn) } else { span("· ", theme.muted) };
        let mut body = line_of![canvas.show(&found.reason.as_str().into())];
        body.push_span(span(format!("  {}", found.code), theme.muted));
        if let Some(revealed) = &found.revealed {
            body.extend(line_of!["\nit reads: ", span(canvas.show(revealed), theme.hidden)]);
        }
        lines.extend(hanging(sign, body, room));
    }
    lines
}

/// Who wrote it and when, as the document itself claims, and why it is trusted.
pub fn origin(canvas: &Canvas, finding: &PassageFinding) -> Option<Line> {
    let it = &finding.passage;
    let repeats = |title: &Text| {
        it.section.as_ref().is_some_and(|section| section.raw().starts_with(title.raw()))
    };
    let title = it.title.clone().filter(|title| !repeats(title));
    let parts = [&title, &it.section, &it.record, &it.owner, &it.date, &it.url, &it.tenant];
    let mut parts: Vec<String> =
        parts.into_iter().flatten().map(|part| canvas.show(part)).collect();
    parts.dedup();
    let how = if finding.trusted { "trusted" } else { "what is unchanged is trusted" };
    parts.extend(finding.trusted_by.iter().map(|why| format!("{how} by {}", canvas.show(why))));
    (!parts.is_empty()).then(|| span(parts.join(" · "), canvas.theme.muted).into())
}
