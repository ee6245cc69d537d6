//! Tab 4: what was done to the context, with a switch on each action.

use ratatui::layout::Rect;
use verirag::{
    findings::{Findings, PassageFinding, Repair},
    settings::Action as Kind,
};

use super::{answer, passage, with_casework};
use crate::tui::{
    Action, Canvas,
    state::rows::{self, RepairRow},
    widgets::{Column, Line, Row, Section, bar, diff, fit, fraction, line_of, pad, span},
};

pub fn draw(canvas: &mut Canvas, area: Rect) {
    with_casework(canvas, area, |canvas, casework| {
        let (findings, cursor) = (&casework.shown, &casework.cursors.repair);
        let rows = rows::repairs(findings);
        let (left, right) = canvas.split(area, if area.width < 100 { 55 } else { 48 });
        let inner = canvas.panel(left, "Repairs");
        let columns = [
            Column::fixed("", 3),
            Column::fixed("action", 10),
            Column::fixed("", 3),
            Column::path("passage", 1),
            Column::number("risk", if inner.width >= 48 { 9 } else { 0 }),
        ];
        let height = (inner.height.saturating_sub(1) / rows.len().max(1) as u16).clamp(1, 3);
        canvas.tall_table(inner, &columns, cursor, (rows.len(), height), |canvas, index| {
            row(canvas, findings, rows[index])
        });
        let Some(&selected) = rows.get(cursor.within(rows.len())) else {
            let inner = canvas.panel(right, "");
            return canvas.placeholder(inner, "There is nothing to repair.");
        };
        let room = Section::room(right);
        let mut sections = vec![match selected.repair {
            Some(repair) => Section::new(repair.id.action.title(), explain(canvas, repair, room)),
            None => Section::new("kept as it is", offer(canvas)),
        }];
        if let Some(finding) = selected.passage.and_then(|index| findings.passage(index)) {
            sections.push(Section::new(passage::place(canvas, finding), effect(canvas, finding)));
        }
        sections.insert(
            1,
            Section::new("The answer after repair", answer::repaired(canvas, findings, room)),
        );
        sections.push(Section::new("What the model now reads", context(canvas, findings, right)));
        canvas.sections(right, sections);
    });
}

fn row(canvas: &Canvas, findings: &Findings, row: RepairRow) -> Row {
    let theme = canvas.theme;
    let target = row.passage.and_then(|index| Some((index, findings.passage(index)?)));
    let (badge, name) = match target {
        Some((index, it)) => (passage::badge(it, index, theme), passage::name(canvas, it).into()),
        None => (Line::default(), Line::from(span("whole context", theme.muted))),
    };
    let Some(repair) = row.repair else {
        let risk = target.map(|(_, it)| fraction(it.risk)).unwrap_or_default();
        let [keep, risk] = ["keep".to_owned(), risk].map(|text| span(text, theme.muted).into());
        let beneath = target.map(|(_, it)| passage::glimpse(canvas, it)).into_iter().collect();
        return Row { cells: vec![Line::default(), keep, badge, name, risk], beneath };
    };
    let (switch, style) = match repair.enabled {
        true => (span("[x]", theme.good), theme.strong),
        false => (span("[ ]", theme.warn), theme.muted),
    };
    let risk = format!("{} → {}", fraction(repair.risk_before), fraction(repair.risk_after));
    Row {
        cells: vec![
            switch.into(),
            span(repair.id.action.title(), style).into(),
            badge,
            name,
            risk.into(),
        ],
        beneath: vec![line_of!["    ", span(canvas.show(&repair.reason), theme.muted)]],
    }
}

pub fn meaning(kind: Kind) -> &'static str {
    match kind {
        Kind::Sanitize => "drop its instructions, keep the rest",
        Kind::Redact => "blank its secrets and personal data",
        Kind::Revert => "answer from the text that the baseline has",
        Kind::Downrank => "keep it, with a lower place and weight",
        Kind::Diversify => "limit how much one source can say",
        Kind::Quarantine => "keep it from this answer only",
        Kind::Replace => "retrieve others in the gaps, and screen them",
        Kind::Refuse => "decline to answer",
        Kind::Regenerate => "answer again from the repaired context",
    }
}

fn explain(canvas: &Canvas, repair: &Repair, room: usize) -> Vec<Line> {
    let theme = canvas.theme;
    let origin = match (repair.proposed, repair.enabled) {
        (_, false) if repair.id.action == Kind::Revert => span("Off until you decide", theme.warn),
        (true, true) => span("Proposed", theme.good),
        (true, false) => span("Proposed, but switched off", theme.warn),
        (false, true) => span("Added by you", theme.good),
        (false, false) => span("Added by you, then switched off", theme.warn),
    };
    let mut lines = vec![
        line_of![origin, span(format!(": {}.", meaning(repair.id.action)), theme.muted)],
        canvas.show(&repair.reason).into(),
    ];
    for (label, risk) in [("risk before", repair.risk_before), ("risk after", repair.risk_after)] {
        let mut line = pad(span(label, theme.muted), 13);
        line.extend(bar(risk, room.saturating_sub(17).min(24), theme.level(risk), theme));
        line.push_span(format!(" {}", fraction(risk)));
        lines.push(line);
    }
    lines
}

fn offer(canvas: &Canvas) -> Vec<Line> {
    vec![
        line_of![canvas.key(Action::Toggle), " leaves it out of this answer"],
        line_of![canvas.key(Action::AddRepair), " offers gentler repairs"],
        line_of![canvas.key(Action::Trust), " trusts its source, or stops"],
    ]
}

fn effect(canvas: &Canvas, finding: &PassageFinding) -> Vec<Line> {
    match &finding.repaired_text {
        Some(text) if *text != finding.passage.text => {
            vec![diff(&finding.passage.text, text, canvas.theme)]
        }
        _ => vec![passage::text(canvas, finding)],
    }
}

fn context(canvas: &Canvas, findings: &Findings, area: Rect) -> Vec<Line> {
    let theme = canvas.theme;
    let line = |(index, finding): (usize, &PassageFinding)| {
        let given = finding.repaired_text.as_ref()?;
        let edited = *given != finding.passage.text;
        let how = match (index >= findings.passages.len(), edited) {
            _ if finding.passage.is_former() => "",
            (true, _) => "  replacement",
            (_, true) => "  edited",
            _ => "",
        };
        let mut line = passage::badge(finding, index, theme);
        line.extend(line_of![" ", passage::name(canvas, finding), span(how, theme.accent)]);
        let text =
            || fit(line_of!["    ", span(canvas.show(given), theme.muted)], Section::room(area));
        Some([line].into_iter().chain((area.height >= 40).then(text)))
    };
    let lines: Vec<Line> = findings.all_passages().enumerate().filter_map(line).flatten().collect();
    if lines.is_empty() { vec![span("Nothing is left.", theme.warn).into()] } else { lines }
}
