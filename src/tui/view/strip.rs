//! Before, after and verdict, beneath every tab.

use ratatui::layout::{Constraint, Layout, Margin, Rect};
use verirag::findings::{Answer, Findings, State, Verdict};

use super::certificate;
use crate::tui::{
    Action, Canvas, Tab,
    widgets::{Line, Span, count, fit_left, fit_path, line_of, span, wrap},
};

pub fn height(window: Rect) -> u16 {
    match window.height {
        ..5 => 0,
        _ if window.width < 60 => 1,
        5..20 => 1,
        20..32 => 4,
        32..48 => 5,
        _ => 6,
    }
}

pub fn draw(canvas: &mut Canvas, area: Rect, findings: &Findings) {
    let theme = canvas.theme;
    let certificate = &findings.certificate;
    let (mut verdict, mut frame) =
        (certificate::headline(certificate, theme), theme.verdict(certificate.verdict).1);
    let mut reason = canvas.show(&certificate.reason);
    if canvas.state.inquiry.as_ref().is_some_and(|inquiry| inquiry.doubt().is_some()) {
        (verdict, frame) = (span("! CASE NOT VERIFIED", theme.bad.bold()).into(), theme.bad);
        reason = format!("it claims: {}", certificate.verdict.name());
    } else if let (Verdict::Certified, Some(after), ..5) =
        (certificate.verdict, &certificate.after, area.height)
    {
        reason = format!(
            "trusted · ε {} {:.2}",
            if after.exhaustive { "=" } else { "≤" },
            after.epsilon
        );
    }
    if area.height < 3 {
        let [before, after] =
            [&findings.answer, &findings.repaired].map(|it| short(canvas, findings, it));
        let line = line_of![verdict.spans[0].clone(), "  ", before, " → ", after];
        return canvas.line(area.inner(Margin::new(1, 0)), line);
    }
    let shares =
        [Constraint::Fill(5), Constraint::Fill(6), Constraint::Length((area.width / 3).max(27))];
    let [before, after, sealed] = Layout::horizontal(shares).areas(area);

    let title = if findings.reported.is_some() { "Reported" } else { "Before" };
    let inner = answer(canvas, before, title.into(), findings, &findings.answer);
    if findings.reported.as_ref().is_some_and(|it| it.reproduced == Some(false)) {
        canvas.footnote(inner, span("not reproduced", theme.warn));
    }
    let title = match findings.repairs.iter().filter(|repair| repair.enabled).count() {
        0 if findings.repaired.state == State::Pending => "After".into(),
        0 => "After: no repair".into(),
        repairs => format!("After {}", count(repairs, "repair")),
    };
    answer(canvas, after, title, findings, &findings.repaired);

    let inner = canvas.framed(sealed, "Certificate", frame);
    canvas.text(inner, [verdict, span(reason, theme.muted).into()]);
    canvas.on_click(sealed, Action::Go(Tab::Certificate));
}

fn answer(
    canvas: &mut Canvas,
    area: Rect,
    title: String,
    findings: &Findings,
    answer: &Answer,
) -> Rect {
    let theme = canvas.theme;
    let inner = canvas.panel(area, title);
    canvas.on_click(area, Action::Go(Tab::Answer));
    if let Some(text) = canvas.state.stream_of(answer) {
        let tail = usize::from(inner.width.saturating_sub(8) * inner.height);
        canvas.text(inner, [fit_left(format!("{}▌", canvas.show(text)), tail)]);
        return inner;
    }
    let headline = Line::from(short(canvas, findings, answer));
    let rows = wrap(headline.clone(), inner.width.into()).len();
    let mut lines = vec![headline];
    let source = answer.citations().next().and_then(|citation| {
        let finding = findings.passage(citation.passage)?;
        let place = canvas.show(&finding.passage.location_of(citation.sentence));
        Some(fit_path(span(place, theme.muted), inner.width.into()))
    });
    let source = source.filter(|_| answer.short.is_some());
    let says_more = answer.short.as_ref() != Some(&answer.text) && answer.state != State::Pending;
    if rows < inner.height.into() {
        let spare = rows + usize::from(source.is_some()) < inner.height.into();
        lines.extend(source);
        if says_more && spare {
            lines.push(span(canvas.show(&answer.text), theme.muted).into());
        }
    }
    canvas.text(inner, lines);
    inner
}

/// The bare answer: alarming if it rests on a suspect passage, and reassuring only if certified.
pub fn short(canvas: &Canvas, findings: &Findings, answer: &Answer) -> Span {
    let (theme, verdict) = (canvas.theme, findings.certificate.verdict);
    let is_repaired = std::ptr::eq(answer, &findings.repaired);
    // The culprits are those of the investigated answer, which the model's own may not repeat.
    let investigated = findings
        .reported
        .as_ref()
        .is_none_or(|it| it.reproduced == Some(true) || !std::ptr::eq(answer, &it.own));
    let tainted = match is_repaired {
        true => verdict == Verdict::Failed,
        false => {
            !answer.flags.is_empty()
                || investigated && findings.passages.iter().any(|it| it.culprit && it.harmful)
        }
    };
    match (answer.state, &answer.short) {
        (State::Pending, _) => span("…", theme.muted),
        (State::Failed, _) => span("call failed", theme.bad),
        (State::Skipped, _) => span("not run", theme.muted),
        (_, Some(short)) if tainted => span(canvas.show(short), theme.bad.bold()),
        (_, Some(short)) if is_repaired && verdict == Verdict::Certified => {
            span(canvas.show(short), theme.good.bold())
        }
        (_, Some(short)) => span(canvas.show(short), theme.strong),
        (_, None) if is_repaired && verdict == Verdict::Contested => {
            span("withheld", theme.warn.bold())
        }
        (_, None) => span("no answer", theme.warn.bold()),
    }
}
