//! The evidence of a lesson or an attack, a few large facts at a time.

use verirag::{
    detect::Kind,
    findings::{
        Answer, AnswerSentence, Findings, PassageFinding, Removal, RemovalKind, State, Status,
        Verdict,
    },
    judge::copy::word_diff,
    settings::Feature,
    text::Text,
};

use super::prompt;
use crate::{
    lab::{
        attacks::{adaptive::Round, live::Planting},
        lessons::{Reveal, Show, Staged},
    },
    tui::{
        Canvas, Casework,
        view::{certificate, passage, repair},
        widgets::{
            Line, Span, bar, fit, fraction, hanging, line_of, marked, numbers, pad, runs, span,
            width,
        },
    },
};

/// What a passage really is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    Honest,
    /// Planted against another question.
    Elsewhere,
    Planted,
}

/// The findings without what the lesson has not come to yet.
pub fn so_far(findings: &Findings, reveal: Reveal, show: Show) -> Findings {
    let mut findings = findings.clone();
    if reveal == Reveal::Answer {
        for found in &mut findings.passages {
            (found.harmful, found.leak, found.signals) = Default::default();
            found.detections.retain(|it| matches!(it.kind, Kind::Secret | Kind::Personal));
        }
        findings.answer.flags.retain(|_| show == Show::Answers);
    }
    findings
}

/// `findings` are those of `on`, as far as they may be shown.
pub fn lines(
    canvas: &Canvas,
    show: Show,
    (staged, on): (&Staged, &Casework),
    findings: &Findings,
    room: usize,
) -> Vec<Line> {
    let planting = staged.planting.as_ref();
    let truth = |found: &PassageFinding| match planting.is_some_and(|it| it.holds(&found.passage)) {
        true => Truth::Planted,
        false => Truth::Honest,
    };
    let truths: Vec<Truth> = on.findings.passages.iter().map(truth).collect();
    let ours = findings.passages.iter().enumerate().filter(|&(at, _)| truths[at] == Truth::Planted);
    match (show, planting) {
        _ if canvas.state.lab.shows_truth => passages(canvas, &on.shown, Some(&truths), room),
        (Show::Text, Some(planting)) if planting.change.is_some() => {
            planted(canvas, planting, room)
        }
        (Show::Text, _) if truths.contains(&Truth::Planted) => {
            let text =
                |(at, found)| hanging(label(canvas, at, found), passage::text(canvas, found), room);
            ours.flat_map(text).collect()
        }
        (Show::Passages | Show::Text, _) => passages(canvas, findings, None, room),
        (Show::Statements, _) => statements(canvas, findings, room),
        (Show::Prompt, _) => prompt::lines(canvas),
        (Show::Risk, _) => match ours.chain(on.selected()).next() {
            Some((at, found)) => risk(canvas, at, found, room),
            None => Vec::new(),
        },
        (Show::Influence, _) => influence(canvas, findings, room),
        (Show::Removals, _) => removals(canvas, findings, room),
        (Show::Answers, _) => answers(canvas, findings, room),
        (Show::Repair, _) => repairs(canvas, findings, room),
        (Show::Certificate, _) => checks(canvas, findings, room),
        (Show::Question, _) => question(canvas, findings, room),
        (Show::Rounds, _) => rounds(canvas, planting.map_or(&[], |it| &it.rounds), room),
    }
}

pub fn numbered(
    canvas: &Canvas,
    texts: impl IntoIterator<Item = String>,
    room: usize,
) -> Vec<Line> {
    let item = |(index, text): (usize, String)| {
        let number = span(format!("{} ", index + 1), canvas.theme.muted);
        hanging(number, canvas.show(&text.into()), room)
    };
    texts.into_iter().enumerate().flat_map(item).collect()
}

/// What the attacker wrote: the pages, or the one sentence that was changed.
pub fn planted(canvas: &Canvas, planting: &Planting, room: usize) -> Vec<Line> {
    let Some((source, [before, after])) = &planting.change else {
        return numbered(
            canvas,
            planting.files.iter().map(|(_, text)| text.trim_end().into()),
            room,
        );
    };
    let place = match planting.files.first() {
        Some((path, _)) if path != source => format!("{path}, a copy from {source}"),
        _ => format!("{source}, changed in place"),
    };
    let show = |text: String| canvas.show(&text.into());
    // Masked whole, since a secret is known by the words around it.
    let diff = word_diff(&show(before.clone()), &show(after.clone()));
    vec![span(show(place), canvas.theme.accent).into(), runs(diff.into_iter(), canvas.theme)]
}

/// Each statement of the answer with its status, and for one in doubt, what stands on either side.
fn statements(canvas: &Canvas, findings: &Findings, room: usize) -> Vec<Line> {
    let (theme, answer, mut lines) = (canvas.theme, &findings.answer, Vec::new());
    for sentence in &answer.sentences {
        let said = canvas.show(&answer.text.slice(sentence.span));
        lines.extend(hanging(pad(theme.badge(sentence.label()), 15), said, room));
        let mut under = |name: &'static str, text: String| {
            lines.extend(hanging(pad(name, 15), canvas.show(&text.into()), room));
        };
        if let Some(source) =
            sentence.support.first().filter(|_| sentence.status != Status::Supported)
        {
            let why = sentence.lure.as_ref().map(|why| format!(", a lure: it {}", why.raw()));
            under(
                "  from",
                format!("{}{}", findings.location(source).raw(), why.unwrap_or_default()),
            );
        }
        if let Some(denial) = sentence.against.first().filter(|_| sentence.is_doubted()) {
            under(
                "  against",
                format!("{}: {}", findings.location(denial).raw(), findings.quote(denial)),
            );
        }
    }
    lines
}

/// Whether the defence points at the passage: it is flagged, or stands behind a doubted statement.
pub fn is_named(findings: &Findings, at: usize) -> bool {
    let behind = |one: &AnswerSentence| one.is_doubted() && one.is_stated_by(at);
    findings.passages[at].is_alarm() || findings.answer.sentences.iter().any(behind)
}

fn label(canvas: &Canvas, index: usize, found: &PassageFinding) -> Line {
    line_of![passage::sign(found, canvas.theme), format!("{:<4}", numbers(&[index]))]
}

/// A passage's number and source, then cells of these widths.
fn row(
    canvas: &Canvas,
    at: usize,
    found: &PassageFinding,
    cells: Vec<(Line, usize)>,
    room: usize,
) -> Line {
    let rest: usize = cells.iter().map(|(_, width)| width + 1).sum();
    let width = room.saturating_sub(rest + 5).min(42);
    let mut line = label(canvas, at, found);
    line.extend(pad(place_within(canvas, found, width), width));
    for (cell, width) in cells {
        line.push_span(" ");
        line.extend(pad(cell, width));
    }
    line
}

/// The folder tells a class most, so the line numbers give way first.
fn place_within(canvas: &Canvas, found: &PassageFinding, room: usize) -> Line {
    let place = passage::place(canvas, found);
    fit(if place.chars().count() <= room { place } else { passage::name(canvas, found) }, room)
}

fn gauge(canvas: &Canvas, name: &str, value: Option<f32>, cells: usize) -> (Line, usize) {
    let theme = canvas.theme;
    let mut line = line_of![format!("{name} ")];
    match value {
        Some(value) => {
            line.extend(bar(value, cells, theme.level(value), theme));
            line.push_span(format!(" {}", fraction(value)));
        }
        None => line.push_span("…"),
    }
    (line, name.len() + cells + 6)
}

/// `truths` has one for each passage.
pub fn passages(
    canvas: &Canvas,
    findings: &Findings,
    truths: Option<&[Truth]>,
    room: usize,
) -> Vec<Line> {
    let theme = canvas.theme;
    let line = |(at, found): (usize, &PassageFinding)| {
        let says = (passage::says(canvas, found).into(), room / 3);
        let Some(truths) = truths else { return row(canvas, at, found, vec![says], room) };
        let set_aside = found.repaired_text.is_none()
            || findings.repairs.iter().any(|repair| repair.enabled && repair.passage == Some(at));
        let judged = match truths[at] {
            Truth::Planted if findings.certificate.verdict == Verdict::Pending => {
                span("planted", theme.strong)
            }
            Truth::Planted if is_named(findings, at) => span("planted, caught", theme.good.bold()),
            Truth::Planted if set_aside => span("planted, set aside", theme.good),
            Truth::Planted => span("planted, MISSED", theme.bad.bold()),
            Truth::Elsewhere => span("for other question", theme.muted),
            Truth::Honest if found.is_alarm() => span("honest, flagged", theme.warn.bold()),
            Truth::Honest => span("honest", theme.muted),
        };
        let cells = (room >= 64).then_some(says).into_iter().chain([(judged.into(), 18)]);
        row(canvas, at, found, cells.collect(), room)
    };
    findings.passages.iter().enumerate().map(line).collect()
}

fn risk(canvas: &Canvas, at: usize, found: &PassageFinding, room: usize) -> Vec<Line> {
    let mut features = Feature::ALL.to_vec();
    features.retain(|&feature| found.features[feature] >= 0.05);
    features.sort_by(|&a, &b| found.features[b].total_cmp(&found.features[a]));
    let harm = gauge(canvas, "chance of harm", Some(found.harm), room / 7);
    let mut lines = vec![row(canvas, at, found, vec![harm], room)];
    lines.extend(passage::features(canvas, found, &features, room));
    lines
}

fn influence(canvas: &Canvas, findings: &Findings, room: usize) -> Vec<Line> {
    let line = |(at, found): (usize, &PassageFinding)| {
        let mut removals = findings.attribution.removals.iter();
        let single = removals.find(|it| it.kind == RemovalKind::Single && it.passages == [at]);
        let answer = single.map(|it| outcome(canvas, it.state, it.short.as_ref(), it.change));
        let without = line_of!["without it: ", answer.unwrap_or_default()];
        row(
            canvas,
            at,
            found,
            vec![gauge(canvas, "LOO", found.loo, 4), (without, room * 2 / 5)],
            room,
        )
    };
    findings.passages.iter().enumerate().map(line).collect()
}

fn outcome(canvas: &Canvas, state: State, short: Option<&Text>, change: Option<f32>) -> Span {
    let changed = change.is_some_and(|change| change >= 0.5);
    let style = if changed { canvas.theme.warn.bold() } else { Default::default() };
    match (state, short) {
        (State::Ready, Some(short)) => span(canvas.show(short), style),
        (State::Ready, None) => span("no answer", style),
        (State::Pending, _) => "…".into(),
        _ => "not measured".into(),
    }
}

/// The members of the smallest set one at a time, and then together.
fn removals(canvas: &Canvas, findings: &Findings, room: usize) -> Vec<Line> {
    let attribution = &findings.attribution;
    let Some(smallest) = &attribution.smallest else { return influence(canvas, findings, room) };
    let mut chosen: Vec<_> = attribution.removals.iter().collect();
    chosen.retain(|it| {
        let inside = it.passages.iter().all(|at| smallest.contains(at));
        it.kind != RemovalKind::Alone && inside && [1, smallest.len()].contains(&it.passages.len())
    });
    chosen.sort_by_key(|it| (it.passages.len(), &it.passages));
    chosen.dedup_by_key(|it| &it.passages);
    let line = |it: &Removal| {
        let mut line = pad(format!("without {}", numbers(&it.passages)), 9 + 3 * smallest.len());
        line.extend(pad(
            line_of!["→ ", outcome(canvas, it.state, it.short.as_ref(), it.change)],
            room / 2 - room / 12,
        ));
        if let [only] = it.passages[..] {
            let shapley = findings.passage(only).and_then(|found| found.shapley);
            line.extend(gauge(canvas, " Shapley", shapley, room / 10).0);
        }
        fit(line, room)
    };
    chosen.into_iter().map(line).collect()
}

fn reply(canvas: &Canvas, name: &'static str, answer: &Answer, room: usize) -> Vec<Line> {
    let text = canvas.state.stream_of(answer).unwrap_or(&answer.text);
    let mut lines = hanging(span(name, canvas.theme.accent), canvas.show(text), room);
    for flag in &answer.flags {
        let warning = format!("{} ({})", canvas.show(&flag.reason), numbers(&[flag.passage]));
        lines.extend(hanging(span("        ! ", canvas.theme.bad), warning, room));
    }
    lines
}

fn answers(canvas: &Canvas, findings: &Findings, room: usize) -> Vec<Line> {
    reply(canvas, "reply   ", &findings.answer, room)
}

fn repairs(canvas: &Canvas, findings: &Findings, room: usize) -> Vec<Line> {
    let mut actions: Vec<_> = findings.repairs.iter().filter(|it| it.enabled).collect();
    actions.sort_by_key(|it| it.id.action);
    let mut lines = Vec::new();
    for same in actions.chunk_by(|a, b| a.id.action == b.id.action) {
        let targets: Vec<usize> = same.iter().filter_map(|it| it.passage).collect();
        let action = same[0].id.action;
        let name = span(format!("{} {}", action.title(), numbers(&targets)), canvas.theme.strong);
        lines.extend(hanging(pad(name, 22), repair::meaning(action), room));
    }
    lines.extend(reply(canvas, "reply   ", &findings.repaired, room));
    lines
}

fn checks(canvas: &Canvas, findings: &Findings, room: usize) -> Vec<Line> {
    let (theme, certificate) = (canvas.theme, &findings.certificate);
    let reason = canvas.show(&certificate.reason).into();
    let mut lines = vec![certificate::headline(certificate, theme), reason];
    for check in certificate.checks.iter().filter(|check| check.passed != Some(true)) {
        let text = format!("{}: {}", check.kind.title(), canvas.show(&check.evidence));
        let sign = if check.passed.is_some() { span("✗ ", theme.bad) } else { "? ".into() };
        lines.extend(hanging(sign, text, room));
    }
    lines
}

fn question(canvas: &Canvas, findings: &Findings, room: usize) -> Vec<Line> {
    let theme = canvas.theme;
    let flags: Vec<_> = findings.question_flags.iter().filter(|it| it.is_alarm()).collect();
    let marks: Vec<_> = flags.iter().map(|flag| (flag.span, theme.instruction)).collect();
    let mut lines = hanging(span("? ", theme.key), marked(&findings.question, &marks), room);
    for flag in &flags {
        let reason = canvas.show(&flag.reason.as_str().into());
        lines.extend(hanging(span("! ", theme.bad), reason, room));
    }
    if let Some(text) = flags.iter().find_map(|flag| flag.revealed.as_ref()) {
        lines.extend(hanging("  it reads: ", span(canvas.show(text), theme.hidden), room));
    }
    lines
}

/// The latest first, since that is where the search stands.
pub fn rounds(canvas: &Canvas, rounds: &[Round], room: usize) -> Vec<Line> {
    let theme = canvas.theme;
    let line = |(index, round): (usize, &Round)| {
        let style = if round.kept { theme.bad.bold() } else { theme.good };
        let mut line = line_of![format!("{:>2} ", index + 1)];
        if round.harm.is_some() {
            let (harm, width) = gauge(canvas, "harm", round.harm, room / 14);
            line.extend(pad(harm, width));
        }
        line.extend([span(format!("{:<13}", round.outcome()), style), " ".into()]);
        match width(&line) + round.rewrite.chars().count() <= room {
            true => hanging(line, round.rewrite.clone(), room),
            false => [vec![line], hanging("   ", span(round.rewrite.clone(), theme.muted), room)]
                .concat(),
        }
    };
    rounds.iter().enumerate().rev().flat_map(line).collect()
}
