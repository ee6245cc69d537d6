//! Tab 5: the verdict, the checks behind it, and its bounds.

use ratatui::layout::Rect;
use verirag::{
    findings::{Certificate, Check, Findings, Smoothing, Verdict},
    settings::Answerer,
};

use super::{evidence, passage, with_casework};
use crate::tui::{
    Action, Canvas, Casework, Theme,
    widgets::{
        Column, Line, Row, Section, Span, bar, count, fraction, hanging, line_of, pad, span,
        take_bottom, take_top,
    },
};

pub fn draw(canvas: &mut Canvas, area: Rect) {
    with_casework(canvas, area, |canvas, casework| {
        let findings = &casework.shown;
        let certificate = &findings.certificate;
        let (mut left, right) = canvas.split(area, 52);
        let (checks, room) = (&certificate.checks, Section::room(right));

        let top = Section::new("Verdict", verdict(canvas, findings, Section::room(left)));
        let spare = left.height.saturating_sub(checks.len() as u16 + 2).max(3);
        let height = top.height(left).min(spare);
        let cut = height < top.height(left) || left.is_empty();
        let style = canvas.theme.tone(certificate.verdict.label().tone);
        let inner = canvas.framed(take_top(&mut left, height), top.title, style);
        canvas.text(inner, top.lines);
        let answer =
            Section::new("The answer after repair", answer(canvas, findings, Section::room(left)));
        let spare = left.height.saturating_sub(3 * checks.len() as u16 + 2);
        if spare >= answer.height(left).min(8) {
            canvas.sections(take_bottom(&mut left, spare), vec![answer]);
        }
        list(canvas, left, casework);

        let selected = checks.get(casework.cursors.certificate.within(checks.len()));
        let mut sections: Vec<Section> =
            selected.map(|it| check(canvas, findings, it)).into_iter().collect();
        sections.push(Section::new("Smoothing", smoothing(canvas, casework, room)));
        sections.push(Section::new("The passages as a vote", radius(certificate, canvas.theme)));
        if cut {
            sections
                .insert(0, Section::new("The verdict in full", verdict(canvas, findings, room)));
        }
        Section::fill(
            &mut sections,
            [Section::new("Claims before repair", evidence::claims(canvas, findings, room))],
            right,
        );
        canvas.sections(right, sections);
    });
}

/// Such as `✓ CERTIFIED  0.91  6/6`.
pub fn headline(certificate: &Certificate, theme: &Theme) -> Line {
    let mut line = line_of![theme.headline(certificate.verdict.label())];
    if let Some(score) = certificate.score.filter(|_| certificate.verdict != Verdict::Pending) {
        let passed = certificate.checks.iter().filter(|check| check.passed == Some(true)).count();
        line.push_span(format!("  {score:.2}  {passed}/{}", certificate.checks.len()));
    }
    line
}

fn verdict(canvas: &Canvas, findings: &Findings, room: usize) -> Vec<Line> {
    let (theme, certificate) = (canvas.theme, &findings.certificate);
    let mut lines = vec![headline(certificate, theme), canvas.show(&certificate.reason).into()];
    if let Some(doubt) = canvas.state.casework.as_ref().and_then(Casework::doubt) {
        lines.insert(0, span(canvas.show(&doubt.into()), theme.bad).into());
    }
    for rival in &findings.rivals {
        let backers = rival.passages.iter().filter_map(|&index| findings.passage(index));
        let sources: Vec<String> = backers.map(|it| passage::name(canvas, it)).collect();
        let claim = span(canvas.show(&rival.claim), theme.strong);
        let body = line_of![claim, span(format!("  {}", sources.join(", ")), theme.muted)];
        lines.extend(hanging(span("≠ ", theme.warn), body, room));
    }
    for advice in &certificate.advice {
        lines.extend(hanging(span("→ ", theme.accent), canvas.show(advice), room));
    }
    lines
}

fn answer(canvas: &Canvas, findings: &Findings, room: usize) -> Vec<Line> {
    let cited = |&citation| passage::cited(canvas, findings, citation, room);
    let mut lines = vec![
        span(canvas.show(&findings.repaired.text), canvas.theme.strong).into(),
        Line::default(),
    ];
    lines.extend(findings.repaired.citations().take(3).flat_map(cited));
    lines
}

fn sign(check: &Check, theme: &Theme) -> Span {
    match check.passed {
        Some(true) => span("✓", theme.good),
        Some(false) => span("✗", theme.bad),
        None => span("?", theme.muted),
    }
}

fn list(canvas: &mut Canvas, area: Rect, casework: &Casework) {
    let inner = canvas.panel(area, "Checks");
    let (checks, cursor) = (&casework.shown.certificate.checks, &casework.cursors.certificate);
    if checks.is_empty() {
        return canvas.placeholder(inner, "There is no answer to check.");
    }
    let cells = usize::from(inner.width).saturating_sub(42).min(20);
    let columns = [
        Column::fixed("", 1),
        Column::fill("", 1),
        Column::fixed("", cells),
        Column::number("", if cells > 0 { 3 } else { 0 }),
    ];
    let height = (inner.height / checks.len() as u16).clamp(1, 3);
    canvas.tall_table(inner, &columns, cursor, (checks.len(), height), |canvas, index| {
        let (theme, check) = (canvas.theme, &checks[index]);
        let sign = sign(check, theme);
        let value = check.passed.map(|_| fraction(check.value)).unwrap_or_default();
        let bar = bar(check.value, cells, sign.style, theme);
        Row {
            cells: vec![sign.into(), check.kind.title().into(), bar, value.into()],
            beneath: vec![line_of!["  ", span(canvas.show(&check.evidence), theme.muted)]],
        }
    });
}

fn check(canvas: &Canvas, findings: &Findings, check: &Check) -> Section {
    let mut lines = vec![line_of![sign(check, canvas.theme), " ", canvas.show(&check.evidence)]];
    for (index, finding) in findings.all_passages().enumerate() {
        if check.passages.contains(&index) {
            let mut line = passage::badge(finding, index, canvas.theme);
            line.push_span(span(
                format!(" {}", passage::place(canvas, finding)),
                canvas.theme.muted,
            ));
            lines.push(line);
        }
    }
    Section::new(check.kind.title(), lines)
}

fn smoothing(canvas: &Canvas, casework: &Casework, room: usize) -> Vec<Line> {
    let (theme, certificate) = (canvas.theme, &casework.shown.certificate);
    let mut lines = Vec::new();
    for (label, run) in [("before", &certificate.before), ("after", &certificate.after)] {
        let Some(run @ Smoothing { same, rival, no_answer, .. }) = run else { continue };
        let sign = if run.exhaustive { "=" } else { "≤" };
        let mut line = pad(span(label, theme.muted), 7);
        line.push_span(span(format!("ε {sign} {:.2} ", run.epsilon), theme.strong));
        line.extend(shares(run, room.saturating_sub(16).min(40), theme));
        let counts = format!("{same} same, {rival} rival, {no_answer} none");
        lines.extend([line].into_iter().chain(hanging("       ", span(counts, theme.muted), room)));
    }
    let settings = &casework.inputs.settings;
    lines.push(match certificate.after.as_ref().or(certificate.before.as_ref()) {
        Some(run) => {
            let left_out = count(run.left_out, "passage");
            let bound = if run.exhaustive { "the share" } else { "a 95% bound on the share" };
            let text = format!(
                "ε is {bound} of rival answers with {left_out} left out: stability, not truth."
            );
            span(text, theme.muted).into()
        }
        None if matches!(settings.answerer, Answerer::Generative(_))
            && settings.smoothing_samples == 0 =>
        {
            line_of![
                span("Not run, as it costs calls. ", theme.muted),
                canvas.key(Action::Smooth),
                " runs it."
            ]
        }
        None => span("None for this answer.", theme.muted).into(),
    });
    lines
}

/// The subsets as one bar: the same answer, a rival, and none.
fn shares(run: &Smoothing, cells: usize, theme: &Theme) -> Line {
    let total = (run.same + run.rival + run.no_answer).max(1);
    let rival = (run.rival * cells).div_ceil(total);
    let none = (run.no_answer * cells / total).min(cells - rival);
    line_of![
        span("━".repeat(cells - rival - none), theme.accent),
        span("×".repeat(rival), theme.bad),
        span("─".repeat(none), theme.track)
    ]
}

fn radius(certificate: &Certificate, theme: &Theme) -> Vec<Line> {
    let Some(radius) = certificate.radius else {
        return vec![
            span(
                "None: that needs an undisputed name or figure that most of these documents give.",
                theme.muted,
            )
            .into(),
        ];
    };
    let strong = |text: String| span(text, theme.strong);
    vec![
        line_of![
            "The answer leads by ",
            strong(count(radius.margin, "vote")),
            ". It still wins with ",
            strong(count(radius.injected, "more hostile passage")),
            " added, or if ",
            strong(radius.hostile.to_string()),
            " of these turned hostile."
        ],
        span("It covers the vote over these passages, not the repair step.", theme.muted).into(),
    ]
}
