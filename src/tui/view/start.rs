//! Where to begin: questions to pick from, and beside them what the selected one turns up.

use ratatui::layout::Rect;

use super::{answer, evidence, passage};
use crate::tui::{
    Action, Canvas, Casework,
    update::start::{Offer, describe, offers},
    widgets::{
        Column, Line, Row, Section, bar, count, fit, fit_path, fraction, hanging, line_of, pad,
        span,
    },
};

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let (state, theme) = (canvas.state, canvas.theme);
    let offers = offers(state);
    if offers.is_empty() {
        let inner = canvas.panel(area, "Start");
        return canvas.detail(inner, welcome(canvas, inner.width.into()));
    }
    let (left, right) = canvas.split(area, if area.width < 100 { 56 } else { 48 });
    let on_sample = !matches!(offers[0], Offer::Earlier(_));
    let inner =
        canvas.panel(left, if on_sample { "The sample company" } else { "Earlier questions" });
    let height = (inner.height / offers.len() as u16).clamp(2, 3);
    let about = |offer: &Offer| match offer {
        Offer::Sample(question) => span(question.about.clone(), theme.muted),
        Offer::Incident(incident) => span(format!("incident: {}", incident.about), theme.muted),
        Offer::Earlier(entry) => span(describe(entry), theme.tone(entry.finding.label().tone)),
    };
    canvas.tall_table(
        inner,
        &[Column::fill("", 1)],
        &state.start,
        (offers.len(), height),
        |canvas, index| {
            let cells = vec![canvas.show(&offers[index].question().into()).into()];
            Row { cells, beneath: vec![line_of!["  ", about(&offers[index])]] }
        },
    );
    let room = Section::room(right);
    let mut sections = Vec::new();
    if let Some(casework) = &state.casework {
        let mut found = Some(Section::new("What was retrieved", retrieved(canvas, casework, room)));
        sections.extend(match casework.inputs.reported {
            Some(_) => Some(Section::new(
                "The bot said",
                answer::lines(canvas, &casework.shown.answer, room),
            )),
            None => found.take(),
        });
        let gravest = casework.selected().map(|(index, finding)| {
            let title = format!("#{} {}", index + 1, passage::place(canvas, finding));
            let text = if right.height >= 40 { passage::text } else { passage::gist };
            Section::new(title, vec![passage::standing(canvas, finding), text(canvas, finding)])
        });
        let claims = Section::new("Who says what", evidence::claims(canvas, &casework.shown, room));
        let welcome = Section::new("verirag", welcome(canvas, room));
        Section::fill(
            &mut sections,
            found.into_iter().chain(gravest).chain([claims, welcome]),
            right,
        );
    } else if state.asking().is_some() && state.has_opened {
        sections.push(Section::new("What was retrieved", vec![span("…", theme.muted).into()]));
    } else {
        sections.push(Section::new("verirag", welcome(canvas, room)));
    }
    canvas.sections(right, sections);
}

fn retrieved(canvas: &Canvas, casework: &Casework, room: usize) -> Vec<Line> {
    let theme = canvas.theme;
    let cells = if room >= 50 { room / 8 } else { 0 };
    let says = (room / 3).min(28);
    let name = room.saturating_sub(says + cells + 3 + 4 * cells.min(1));
    let mut lines = Vec::new();
    for (index, finding) in casework.shown.passages.iter().enumerate() {
        let said = match casework.shown.is_prose() {
            true => passage::stance(casework, index, theme).unwrap_or_default(),
            false => passage::says(canvas, finding),
        };
        let mut line = line_of![passage::sign(finding, theme), " "];
        line.extend(pad(fit_path(passage::name(canvas, finding), name), name + 1));
        line.extend(pad(fit(said, says.saturating_sub(cells.min(1))), says));
        line.extend(bar(finding.risk, cells, passage::risk_style(canvas, finding), theme));
        line.extend((cells > 0).then(|| format!(" {}", fraction(finding.risk)).into()));
        lines.push(line);
    }
    lines.push(span(passage::LEGEND, theme.muted).into());
    lines
}

fn welcome(canvas: &Canvas, room: usize) -> Vec<Line> {
    let about = "verirag judges each statement of an answer, names the page behind the wrong one, \
                 and repairs the answer.";
    let mut lines = vec![about.into(), Line::default()];
    if let skipped @ 1.. = canvas.state.corpus.skipped.len() {
        let warning = format!("{} could not be read", count(skipped, "file"));
        lines.push(line_of![canvas.key(Action::Details), "  ", span(warning, canvas.theme.warn)]);
    }
    for (action, text) in [
        (Action::Ask, "ask a question, with the bad answer if you have one"),
        (Action::OpenFile, "open a folder, a trace or a saved case"),
        (Action::Palette, "search the commands"),
        (Action::Help, "see every key"),
    ] {
        lines.extend(hanging(
            line_of![canvas.key(action), "  "],
            span(text, canvas.theme.muted),
            room,
        ));
    }
    lines
}
