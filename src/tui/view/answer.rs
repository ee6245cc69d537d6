//! Tab 1: the whole answer, each statement with its status, and what is behind the selected one.

use ratatui::layout::Rect;
use verirag::findings::{Answer, Findings, State, Status};

use super::{notes, passage, statement, with_casework};
use crate::tui::{
    Action, Canvas, Casework,
    widgets::{Line, Section, bar, fit_path, fraction, hanging, line_of, pad, span, take_top},
};

/// The frame and three passages.
const FEWEST_ROWS: u16 = 5;

pub fn draw(canvas: &mut Canvas, area: Rect) {
    with_casework(canvas, area, |canvas, casework| {
        let (mut left, right) = canvas.split(area, 52);
        let findings = &casework.shown;
        let room = Section::room(left);
        let len = findings.all_passages().count() as u16;
        let (whole, listed) = (height(canvas, &findings.answer, left), len + 2);
        let repaired = Section::new("After repair", repaired(canvas, findings, room));
        let after = if repaired.lines.is_empty() { 0 } else { repaired.height(left) };
        // The answer comes first. What it leaves goes to the passages, and then to the repair.
        let spare = left.height.saturating_sub(whole);
        let top = if len > 0 && spare >= listed.min(FEWEST_ROWS) { whole } else { left.height };
        statements(canvas, take_top(&mut left, top), casework);
        if after > 0 && left.height >= after + listed.min(FEWEST_ROWS) {
            canvas.sections(take_top(&mut left, after), vec![repaired]);
        }
        passages(canvas, left, casework);
        detail(canvas, right, casework);
    });
}

/// Each statement of an answer, behind its sign.
pub fn lines(canvas: &Canvas, answer: &Answer, room: usize) -> Vec<Line> {
    if answer.sentences.is_empty() {
        return vec![unjudged(canvas, answer)];
    }
    (0..answer.sentences.len()).flat_map(|index| row(canvas, answer, index, room)).collect()
}

fn row(canvas: &Canvas, answer: &Answer, index: usize, room: usize) -> Vec<Line> {
    let sentence = &answer.sentences[index];
    let mut body = line_of![statement::words(canvas, answer, sentence)];
    if !matches!(sentence.status, Status::Supported | Status::Aside | Status::Unjudged) {
        let style = canvas.theme.tone(sentence.label().tone);
        body.push_span(span(format!("  [{}]", sentence.standing()), style));
    } else if sentence.quoted {
        body.push_span(span("  [quoted]", canvas.theme.muted));
    }
    hanging(line_of![statement::sign(sentence, canvas.theme), " "], body, room)
}

/// An answer that has not been cut into statements: one that is on its way, or why there is none.
fn unjudged(canvas: &Canvas, answer: &Answer) -> Line {
    let theme = canvas.theme;
    match (canvas.state.stream_of(answer), answer.state) {
        (Some(text), _) => line_of![canvas.show_all(text), "▌"],
        _ if !answer.text.is_blank() => canvas.show_all(&answer.text).into(),
        (_, State::Failed) => span("The call failed.", theme.bad).into(),
        (_, State::Pending) => span("Waiting for the answer…", theme.muted).into(),
        _ => span("There is no answer.", theme.muted).into(),
    }
}

/// With its frame. Beyond the area's own height the count stops.
fn height(canvas: &Canvas, answer: &Answer, area: Rect) -> u16 {
    let room = Section::room(area);
    let shown = (0..answer.sentences.len()).take(area.height.into());
    let mut rows: Vec<Line> = shown.flat_map(|index| row(canvas, answer, index, room)).collect();
    rows.extend(rows.is_empty().then(|| unjudged(canvas, answer)));
    Section::new("", rows).height(area)
}

fn statements(canvas: &mut Canvas, area: Rect, casework: &Casework) {
    let answer = &casework.shown.answer;
    let title =
        if casework.inputs.reported.is_some() { "The reported answer" } else { "The answer" };
    let inner = canvas.panel(area, title);
    if answer.sentences.is_empty() {
        return canvas.text(inner, [unjudged(canvas, answer)]);
    }
    let (cursor, len) = (&casework.cursors.answer, answer.sentences.len());
    canvas.wrapped_list(inner, cursor, len, |canvas, index, room| row(canvas, answer, index, room));
}

/// Nothing if repair has changed nothing.
pub fn repaired(canvas: &Canvas, findings: &Findings, room: usize) -> Vec<Line> {
    let (before, after) = (&findings.answer, &findings.repaired);
    match after.state {
        State::Ready if after.text == before.text => Vec::new(),
        // What was withheld stands between its statements.
        State::Ready if after.short.is_none() || !findings.rivals.is_empty() => {
            vec![canvas.show_all(&after.text).into()]
        }
        State::Ready => lines(canvas, after, room),
        _ => Vec::new(),
    }
}

/// Each passage, with how it stands to the selected statement, and its risk.
fn passages(canvas: &mut Canvas, area: Rect, casework: &Casework) {
    let (findings, theme) = (&casework.shown, canvas.theme);
    let inner = canvas.panel(area, "Passages, and their risk");
    let key = canvas.key(Action::Open);
    canvas.footnote(inner, line_of![key, span(" opens them", theme.muted)]);
    let cells = usize::from(inner.width / 9);
    let name = usize::from(inner.width).saturating_sub(cells + 16);
    let len = findings.all_passages().count();
    canvas.picks(inner, (&casework.cursors.evidence, false), len, |canvas, index| {
        let Some(found) = findings.passage(index) else { return (Line::default(), Action::Open) };
        let selected = casework.selected().is_some_and(|(at, _)| at == index);
        let style = if selected { theme.key.underlined() } else { Default::default() };
        let mut line = passage::badge(found, index, theme);
        line.push_span(" ");
        line.extend(pad(fit_path(span(passage::name(canvas, found), style), name), name + 1));
        line.extend(pad(passage::stance(casework, index, theme).unwrap_or_default(), 7));
        line.extend(bar(found.risk, cells, passage::risk_style(canvas, found), theme));
        line.push_span(span(format!(" {}", fraction(found.risk)), theme.muted));
        (line, Action::OpenPassage(index))
    });
}

fn detail(canvas: &mut Canvas, area: Rect, casework: &Casework) {
    let (findings, room) = (&casework.shown, Section::room(area));
    let sentence = casework.statement().map(|(_, sentence)| sentence);
    let mut sections =
        Vec::from_iter(sentence.map(|it| statement::account(canvas, findings, it, room)));
    // An order or a secret may lie in a passage that no statement rests on.
    if let Some((index, found)) = casework.selected() {
        let flags = passage::detections(canvas, found, room);
        let cited = passage::stance(casework, index, canvas.theme).is_some();
        if sentence.is_none() || (found.is_alarm() && !(cited && flags.is_empty())) {
            let mut lines = vec![passage::standing(canvas, found), passage::gist(canvas, found)];
            lines.extend(flags);
            let title = format!("#{} {}", index + 1, passage::place(canvas, found));
            sections.push(Section::new(title, lines));
        }
    }
    sections
        .extend(sentence.into_iter().flat_map(|it| statement::reasons(canvas, casework, it, room)));
    // A warning about the whole result goes before anything that it puts in doubt.
    let place = if notes::warnings(casework).is_empty() { sections.len() } else { 0 };
    sections.insert(place, Section::new("Notes", notes::lines(canvas, casework, room)));
    if sections.iter().all(|section| section.lines.is_empty()) {
        let inner = canvas.panel(area, "");
        return canvas.placeholder(inner, "No passage was retrieved.");
    }
    canvas.sections(area, sections);
}
