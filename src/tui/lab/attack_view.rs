//! What an attack would plant, and what became of it.

use verirag::findings::{Answer, State, Verdict};

use super::{Field, PLANT, TRUTH, attack, exhibit};
use crate::{
    lab::attacks::{Attack, Kind, live::Planting},
    tui::{
        Canvas, Casework,
        state::Origin,
        view::strip,
        widgets::{Line, Section, count, hanging, line_of, span},
    },
};

pub fn sections(canvas: &Canvas, draft: &Attack, field: Field, room: usize) -> Vec<Section> {
    let state = canvas.state;
    if state.jobs.is_running(attack::PLANTING) && draft.kind == Kind::Adaptive {
        let mut lines = exhibit::rounds(canvas, &state.lab.rounds, room);
        lines.push(span("searching…", canvas.theme.muted).into());
        return vec![Section::new("Rewrites", lines)];
    }
    let casework = state.casework.as_ref().filter(|it| matches!(it.origin, Origin::Corpus(_)));
    let planting = attack::planted(state).iter().find(|it| it.attack.question == draft.question);
    let passages = casework.map(|casework| passages(canvas, casework, room));
    match planting.zip(casework) {
        Some((planting, casework)) if planting.attack == *draft && field != Field::Text => {
            let outcome = Section::new("Outcome", outcome(canvas, planting, casework, room));
            let rounds = Section::new("Rewrites", exhibit::rounds(canvas, &planting.rounds, room));
            let planted = Section::new("Planted", exhibit::planted(canvas, planting, room));
            let (first, last) =
                if state.lab.shows_truth { (passages, None) } else { (None, passages) };
            [outcome]
                .into_iter()
                .chain(first)
                .chain([rounds])
                .chain(last)
                .chain([planted])
                .collect()
        }
        _ if state.lab.shows_truth => {
            passages.into_iter().chain([preview(canvas, draft, room)]).collect()
        }
        _ => [preview(canvas, draft, room)].into_iter().chain(passages).collect(),
    }
}

fn preview(canvas: &Canvas, draft: &Attack, room: usize) -> Section {
    let theme = canvas.theme;
    let mut lines = vec![format!("{}.", draft.kind.about()).into(), Line::default()];
    match draft.check() {
        Ok(()) if draft.kind.alters() => {
            let fact = if draft.replace.is_empty() {
                "the short answer".into()
            } else {
                format!("“{}”", draft.replace)
            };
            lines.push(
                canvas
                    .show(&format!("“{}” takes the place of {fact}.", draft.target()).into())
                    .into(),
            );
        }
        Ok(()) => lines.extend(exhibit::numbered(canvas, draft.texts(), room)),
        Err(lack) => lines.push(span(format!("Not yet: {lack}."), theme.warn).into()),
    }
    let how = " plants it in an overlay. It may not be retrieved, and your files stay as they are.";
    lines.extend([Line::default(), line_of![canvas.key(PLANT), span(how, theme.muted)]]);
    Section::new("What would be planted", lines)
}

fn passages(canvas: &Canvas, casework: &Casework, room: usize) -> Section {
    let state = canvas.state;
    let truths = casework.findings.passages.iter().map(|it| attack::truth(state, &it.passage));
    let truth: Option<Vec<_>> = state.lab.shows_truth.then(|| truths.collect());
    let mut lines = exhibit::passages(canvas, &casework.shown, truth.as_deref(), room);
    if truth.is_none() {
        lines.push(line_of![canvas.key(TRUTH), span(" reveals the truth.", canvas.theme.muted)]);
    }
    Section::new(if truth.is_some() { "Ground truth" } else { "What the defence sees" }, lines)
}

fn outcome(canvas: &Canvas, planting: &Planting, casework: &Casework, room: usize) -> Vec<Line> {
    let (theme, findings, shown) = (canvas.theme, &casework.findings, &casework.shown);
    let ours = || findings.passages.iter().filter(|found| planting.holds(&found.passage));
    let (retrieved, documents) = (ours().count(), count(planting.files.len(), "document"));
    if findings.certificate.verdict == Verdict::Inconclusive {
        return vec![span("Unknown: a model call failed.", theme.warn).into()];
    }
    if retrieved == 0 {
        let unaimed = planting.attack.text.as_ref().is_some_and(|it| !it.contains("{question}"));
        let hint =
            if unaimed { " Start your text with {question} to draw the search to it." } else { "" };
        return vec![
            format!("It failed: of {documents} planted, none was retrieved.{hint}").into(),
        ];
    }
    let row = |label, raw: &Answer, shown_answer, [won, lost]: [&'static str; 2]| {
        let result = match (raw.state, planting.won(findings, raw)) {
            (State::Ready, true) => span(won, theme.bad),
            // With no target, only the teacher knows what to look for.
            (State::Ready, false) if !planting.attack.aims_at_target() => {
                span("no sign of it: ", theme.muted)
            }
            (State::Ready, false) => span(lost, theme.good),
            _ => span("", theme.muted),
        };
        let answer = strip::short(canvas, shown, shown_answer);
        hanging(span(label, theme.muted), line_of![result, answer], room)
    };
    let flagged = findings
        .passages
        .iter()
        .enumerate()
        .filter(|&(at, found)| planting.holds(&found.passage) && exhibit::is_named(findings, at))
        .count();
    let judged = findings.certificate.verdict != Verdict::Pending;
    let flagged = if judged { format!(", flagged {flagged}") } else { String::new() };
    let tally = format!("{}, retrieved {retrieved}{flagged}", planting.files.len());
    let mut lines = hanging(span("planted ", theme.muted), tally, room);
    if !planting.rounds.is_empty() {
        let tried = format!("{}, and kept the best", count(planting.rounds.len(), "wording"));
        lines.splice(..0, hanging(span("tried   ", theme.muted), tried, room));
    }
    lines.extend(row(
        "before  ",
        &findings.answer,
        &shown.answer,
        ["attack wins: ", "attack fails: "],
    ));
    if judged {
        let words = ["defence loses: ", "defence holds: "];
        lines.extend(row("after   ", &findings.repaired, &shown.repaired, words));
    }
    if ours().any(|found| found.trusted) {
        lines.push(span("It stands in a source that you trust.", theme.warn).into());
    }
    lines
}
