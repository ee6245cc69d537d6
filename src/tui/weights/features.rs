//! What the features are made from, and how each does alone on the labelled cases.

use verirag::{
    findings::{Findings, PassageFinding},
    settings::{Feature, KNOBS, Knob, W, harm::terms},
};

use crate::tui::{
    Canvas, State,
    view::passage,
    widgets::{Line, fraction, hanging, line_of, pad, span},
};

/// On how many of the planted passages, and of the honest ones, a weight's evidence fires.
pub fn hits(state: &State, knob: &Knob) -> Option<[String; 2]> {
    terms().find(|&(term, _)| term == knob.id && term != W::Baseline)?;
    let it = state.tuner.bench.hits(&state.current_settings().weights, knob.id)?;
    Some(
        [(it.caught, it.missed), (it.accused, it.cleared)]
            .map(|(on, off)| format!("{on}/{}", on + off)),
    )
}

pub fn lines(canvas: &Canvas, room: usize) -> Vec<Line> {
    let (state, theme) = (canvas.state, canvas.theme);
    let row = |name: &str, cells: [String; 2]| -> Line {
        format!("{name:<14}{:>16}{:>22}", cells[0], cells[1]).into()
    };
    let fired = |knob: &Knob| Some(row(knob.name(), hits(state, knob)?));
    let mut lines: Vec<Line> = KNOBS.iter().filter_map(fired).collect();
    lines.insert(
        0,
        match lines.is_empty() {
            true => {
                span("Load labelled cases to see each one's hits and false alarms.", theme.muted)
                    .into()
            }
            false => row("from .50 up", ["hits: planted", "false alarms: honest"].map(Into::into))
                .style(theme.strong),
        },
    );
    let Some(findings) = state.casework.as_ref().map(|casework| &casework.shown) else {
        return lines;
    };
    let mut order: Vec<_> = findings.passages.iter().enumerate().collect();
    order.sort_by(|(_, a), (_, b)| b.harm.total_cmp(&a.harm));
    for (index, found) in order {
        let mut heading = passage::badge(found, index, theme);
        heading.push_span(span(format!(" {}", passage::place(canvas, found)), theme.strong));
        heading.push_span(format!("  harm {}", fraction(found.harm)));
        let mut present = Feature::ALL.to_vec();
        present.retain(|&feature| found.features[feature] >= 0.05);
        lines.extend([Line::default(), heading]);
        lines.extend(passage::features(canvas, found, &present, room));
        lines.extend(comparisons(canvas, findings, (index, found), room));
    }
    lines
}

/// What the judge saw between the passage and the answer, from which `denied` and `conflict` come.
fn comparisons(
    canvas: &Canvas,
    findings: &Findings,
    (index, found): (usize, &PassageFinding),
    room: usize,
) -> Vec<Line> {
    let (theme, mut lines) = (canvas.theme, Vec::new());
    for (number, sentence) in (1..).zip(&findings.answer.sentences) {
        let ours = sentence.compared.iter().filter(|it| it.passage == index);
        for it in ours.filter(|it| it.states.max(it.denies) >= 0.05) {
            let chances =
                format!("states {}, denies {}: ", fraction(it.states), fraction(it.denies));
            let quote = canvas.show(&found.passage.text.slice(it.sentence));
            let label = pad(span(format!("statement {number}"), theme.accent), 13);
            lines.extend(hanging(label, line_of![chances, quote], room));
            let signs: Vec<String> =
                it.signs.iter().map(|(name, value)| format!("{name}={value:.2}")).collect();
            lines.extend(hanging(pad("", 13), span(signs.join("  "), theme.muted), room));
        }
    }
    lines
}
