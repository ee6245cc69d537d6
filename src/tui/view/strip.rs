//! Before, after and verdict, beneath every tab: as three panels, or in a low window as lines.

use ratatui::layout::{Constraint, Layout, Margin, Rect};
use verirag::findings::{Answer, AnswerSentence, Findings, State, Tone, Verdict};

use super::{certificate, statement};
use crate::tui::{
    Action, Canvas, Tab,
    widgets::{
        Line, Span, count, fit, fit_left, fit_path, line_of, span, take_bottom, take_top, width,
        wrap,
    },
};

/// Takes its rows from the bottom of the area.
pub fn draw(canvas: &mut Canvas, area: &mut Rect, findings: &Findings) {
    let window = canvas.buffer.area;
    match window.height {
        ..5 => {}
        32.. if window.width >= 100 => panels(canvas, area, findings),
        20.. if window.width >= 60 => lines(canvas, area, findings),
        _ => {
            let (verdict, _) = verdict(canvas, findings);
            let mut line = line_of![verdict.spans[0].clone(), "  "];
            if findings.finding.is_alarm() {
                let then = span(", after repair ", canvas.theme.muted);
                line.spans.splice(..0, [canvas.theme.headline(findings.finding.label()), then]);
            }
            line.extend(change(canvas, findings, window.width.into()));
            canvas.line(take_bottom(area, 1).inner(Margin::new(1, 0)), line);
        }
    }
    if window.height >= 20 && canvas.state.window.tab.follows_statement() {
        selected(canvas, area);
    }
}

/// The verdict and its reason.
fn verdict(canvas: &Canvas, findings: &Findings) -> (Line, String) {
    let (theme, certificate) = (canvas.theme, &findings.certificate);
    if canvas.state.casework.as_ref().is_some_and(|casework| casework.doubt().is_some()) {
        let claim = format!("it claims: {}", certificate.verdict.name());
        return (span("! CASE NOT VERIFIED", theme.bad.bold()).into(), claim);
    }
    (certificate::headline(certificate, theme), canvas.show(&certificate.reason))
}

/// The verdict is about the repaired answer, and must not read as one on the answer before.
fn verdict_title(findings: &Findings) -> &'static str {
    if findings.repaired.text == findings.answer.text { "Verdict" } else { "Verdict after repair" }
}

fn titles(canvas: &Canvas, findings: &Findings) -> [String; 2] {
    let reported = canvas.state.casework.as_ref().is_some_and(|it| it.inputs.reported.is_some());
    let before = if reported { "Reported" } else { "Before" };
    let after = match findings.repairs.iter().filter(|repair| repair.enabled).count() {
        0 if findings.repaired.state == State::Pending => "After".into(),
        0 => "After no repair".into(),
        repairs => format!("After {}", count(repairs, "repair")),
    };
    [before.into(), after]
}

/// The statement that this tab explains, where the answer has others.
fn selected(canvas: &mut Canvas, area: &mut Rect) {
    let Some(casework) = canvas.state.casework.as_ref() else { return };
    let (findings, theme) = (&casework.shown, canvas.theme);
    let answer = &findings.answer;
    let Some(index) = findings.in_question.filter(|_| answer.has_several()) else { return };
    let Some(sentence) = answer.sentences.get(index) else { return };
    let place = take_top(area, 1).inner(Margin::new(1, 0));
    let line = line_of![
        canvas.key(Action::Statement(false)),
        span(format!(" statement {} of {} ", index + 1, answer.sentences.len()), theme.muted),
        canvas.key(Action::Statement(true)),
        " ",
        statement::sign(sentence, theme),
        " ",
        statement::words(canvas, answer, sentence),
    ];
    canvas.line(place, line);
    canvas.on_click(place, Action::Go(Tab::Answer));
}

/// `Before 7 days → After 2 repairs 30 days`, each half cut to its share of the room.
fn change(canvas: &Canvas, findings: &Findings, room: usize) -> Line {
    let [before, after] = titles(canvas, findings);
    let half = |title: String, answer: &Answer| {
        let said = match canvas.state.stream_of(answer) {
            Some(text) => fit_left(format!("{}▌", canvas.show(text)), room / 3),
            None => short(canvas, findings, answer).into(),
        };
        let title = span(format!("{title}: "), canvas.theme.muted);
        Line::from_iter([title].into_iter().chain(said))
    };
    let (before, after) = (half(before, &findings.answer), half(after, &findings.repaired));
    let mut line = fit(before, (room / 2).max(room.saturating_sub(width(&after) + 3)));
    line.push_span(span(" → ", canvas.theme.muted));
    line.extend(after);
    line
}

fn lines(canvas: &mut Canvas, area: &mut Rect, findings: &Findings) {
    let room = usize::from(area.width - 2);
    let (verdict, reason) = verdict(canvas, findings);
    let mut line = line_of![span(format!("{}: ", verdict_title(findings)), canvas.theme.muted)];
    line.extend(verdict);
    if !matches!(canvas.state.window.tab, Tab::Certificate | Tab::Weights) {
        line.push_span(span(format!("  {reason}"), canvas.theme.muted));
    }
    let rows = wrap(line, room);
    let place = take_bottom(area, rows.len().min(3) as u16).inner(Margin::new(1, 0));
    canvas.text(place, rows);
    canvas.on_click(place, Action::Go(Tab::Certificate));
    let place = take_bottom(area, 1).inner(Margin::new(1, 0));
    canvas.line(place, change(canvas, findings, room));
    canvas.on_click(place, Action::Go(Tab::Answer));
}

fn panels(canvas: &mut Canvas, area: &mut Rect, findings: &Findings) {
    let theme = canvas.theme;
    let (verdict, reason) = verdict(canvas, findings);
    let widest = area.width * 2 / 5;
    let rows = wrap(reason.clone(), usize::from(widest - 4)).len().clamp(2, 4) as u16;
    let shares = [Constraint::Fill(1), Constraint::Fill(1), Constraint::Length(widest)];
    let [before, after, sealed] = Layout::horizontal(shares).areas(take_bottom(area, rows + 3));

    let [title_before, title_after] = titles(canvas, findings);
    let inner = answer(canvas, before, title_before, findings, &findings.answer);
    let differs = findings.reported.as_ref().is_some_and(|it| it.reproduced == Some(false));
    if differs && (canvas.state.is_generative() || !findings.is_prose()) {
        canvas.footnote(inner, span("not reproduced", theme.warn));
    }
    answer(canvas, after, title_after, findings, &findings.repaired);

    let frame = verdict.spans[0].style.not_bold();
    let inner = canvas.framed(sealed, verdict_title(findings), frame);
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
    let source =
        answer.citations().next().filter(|_| answer.short.is_some() && !findings.is_prose());
    if let Some(citation) = source.filter(|_| rows < inner.height.into()) {
        let place = span(canvas.show(&findings.location(citation)), theme.muted);
        lines.push(fit_path(place, inner.width.into()));
    }
    // Of several statements: those in doubt, and those that repair put in their place.
    let telling = answer.sentences.iter().filter(|one| one.is_doubted() || one.quoted);
    let words =
        |one: &AnswerSentence| span(canvas.show(&answer.text.slice(one.span)), theme.muted).into();
    lines.extend(telling.filter(|_| findings.is_prose()).take(inner.height.into()).map(words));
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
                || answer.sentences.iter().any(|one| one.label().tone == Tone::Bad)
                || investigated && findings.passages.iter().any(|it| it.culprit && it.harmful)
        }
    };
    let said = match &answer.short {
        Some(_) if findings.is_prose() && !answer.sentences.is_empty() => Some(answer.tally()),
        short => short.as_ref().map(|short| canvas.show(short)),
    };
    match (answer.state, said) {
        (State::Pending, _) => span("…", theme.muted),
        (State::Failed, _) => span("call failed", theme.bad),
        (State::Skipped, _) => span("not run", theme.muted),
        (_, Some(said)) if tainted => span(said, theme.bad.bold()),
        (_, Some(said)) if is_repaired && verdict == Verdict::Certified => {
            span(said, theme.good.bold())
        }
        (_, Some(said)) => span(said, theme.strong),
        (_, None) if is_repaired && verdict == Verdict::Contested => {
            span("withheld", theme.warn.bold())
        }
        (_, None) => span("no answer", theme.warn.bold()),
    }
}
