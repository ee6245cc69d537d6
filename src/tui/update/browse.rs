//! Moving about the findings. The selected passage follows from tab to tab.

use verirag::{findings::RemovalKind, text::Text};

use super::repair;
use crate::tui::{Action, Casework, Motion, State, Tab, state::rows, widgets::Cursor};

pub fn browse(state: &mut State, action: Action) {
    let tab = state.window.tab;
    let Some(casework) = &mut state.casework else { return };
    let about = passages_by_row(casework, tab);
    let row = cursor(casework, tab).within(about.len());
    match (action, tab) {
        (Action::Shown, Tab::Answer) => {}
        (Action::Shown, _) => follow(casework, tab, &about),
        (Action::Move(Motion::Right) | Action::Open, Tab::Answer) => state.go(Tab::Evidence),
        (Action::Move(Motion::Left), Tab::Evidence) => state.go(Tab::Answer),
        (Action::OpenPassage(index), _) => {
            (casework.cursors.evidence.index, casework.steered) = (index, true);
            state.go(Tab::Evidence);
        }
        (Action::Move(motion), Tab::Answer) => {
            casework.cursors.answer.go(motion, about.len());
            casework.choose(casework.cursors.answer.index);
        }
        (Action::Move(motion), _) => {
            let motion = sideways(casework, tab, row, motion);
            cursor(casework, tab).go(motion, about.len());
            let passages = about.get(cursor(casework, tab).index).map_or(&[][..], Vec::as_slice);
            if !passages.contains(&casework.cursors.evidence.index) {
                casework.cursors.evidence.index =
                    *passages.first().unwrap_or(&casework.cursors.evidence.index);
            }
            casework.steered = true;
        }
        (Action::SwitchHeatMap, _) => casework.heat_map_turns += 1,
        (Action::Toggle, Tab::Provenance) => fold(casework, row),
        (Action::Toggle, _) => repair::toggle(state),
        (Action::Open, Tab::Evidence) => super::act(state, Action::Zoom),
        (Action::Open, _) => match about.get(row).and_then(|passages| passages.first()) {
            Some(&first) => {
                if !about[row].contains(&casework.cursors.evidence.index) {
                    casework.cursors.evidence.index = first;
                }
                casework.steered = true;
                state.window.trail.retain(|&earlier| earlier != tab);
                state.window.trail.push(tab);
                state.enter(Tab::Evidence);
            }
            None if tab == Tab::Provenance => fold(casework, row),
            None => super::act(state, Action::Zoom),
        },
        (Action::Copy, _) => {
            if let Some((what, text)) = selection(casework, tab, row) {
                state.copy(what, &text);
            }
        }
        _ => {}
    }
}

/// Selects the next statement or the one before, and has the tab follow.
pub fn step_statement(state: &mut State, forwards: bool) {
    let Some(casework) = &mut state.casework else { return };
    let Some((index, _)) = casework.statement() else { return };
    casework.choose(if forwards { index + 1 } else { index.saturating_sub(1) });
    if state.window.tab.follows_statement() {
        state.enter(state.window.tab);
    } else {
        state.go(Tab::Answer);
    }
}

fn cursor(casework: &mut Casework, tab: Tab) -> &mut Cursor {
    let cursors = &mut casework.cursors;
    match tab {
        Tab::Influence => &mut cursors.influence,
        Tab::Provenance => &mut cursors.provenance,
        Tab::Repair => &mut cursors.repair,
        Tab::Certificate => &mut cursors.certificate,
        Tab::Answer => &mut cursors.answer,
        Tab::Compare => &mut cursors.compare,
        _ => &mut cursors.evidence,
    }
}

/// For each row of a tab's list, the passages that it is about.
fn passages_by_row(casework: &Casework, tab: Tab) -> Vec<Vec<usize>> {
    let findings = &casework.shown;
    match tab {
        Tab::Influence => {
            findings.attribution.removals.iter().map(|it| it.passages.clone()).collect()
        }
        Tab::Provenance => {
            casework.tree.rows.iter().map(|it| Vec::from_iter(it.node.passage)).collect()
        }
        Tab::Repair => {
            rows::repairs(findings).iter().map(|it| Vec::from_iter(it.passage)).collect()
        }
        Tab::Certificate => {
            findings.certificate.checks.iter().map(|it| it.passages.clone()).collect()
        }
        Tab::Answer => vec![Vec::new(); findings.answer.sentences.len()],
        Tab::Compare => (0..findings.passages.len()).map(|index| vec![index]).collect(),
        _ => (0..findings.all_passages().count()).map(|index| vec![index]).collect(),
    }
}

/// Puts a tab's cursor on a row about the selected passage. Before the analyst has chosen one,
/// Influence opens on the removal that explains the most. The tree opens on the statement.
fn follow(casework: &mut Casework, tab: Tab, about: &[Vec<usize>]) {
    let selected = casework.cursors.evidence.index;
    let removals = &casework.shown.attribution.removals;
    let smallest = removals.iter().position(|it| {
        Some(&it.passages) == casework.shown.attribution.smallest.as_ref()
            && it.kind != RemovalKind::Alone
    });
    let telling = smallest.filter(|_| tab == Tab::Influence && !casework.steered);
    let states = casework
        .statement()
        .is_some_and(|(_, it)| it.is_stated_by(selected) || it.support.is_empty());
    let telling =
        telling.or(casework.tree.statement().filter(|_| tab == Tab::Provenance && states));
    let cursor = cursor(casework, tab);
    let on_it = about.get(cursor.index).is_some_and(|passages| passages.contains(&selected));
    let first = about.iter().position(|passages| passages.contains(&selected));
    if let Some(row) = telling.or(first.filter(|_| !on_it && tab != Tab::Certificate)) {
        cursor.index = row;
    }
}

/// What Left and Right mean on this tab, as a move in its list.
fn sideways(casework: &mut Casework, tab: Tab, row: usize, motion: Motion) -> Motion {
    let removals = &casework.shown.attribution.removals;
    let mut starts =
        (0..removals.len()).filter(|&at| at == 0 || removals[at].kind != removals[at - 1].kind);
    let open = casework.tree.rows.get(row).and_then(|it| it.open);
    let target = match (tab, motion, open) {
        (Tab::Influence, Motion::Right, _) => starts.find(|&start| start > row),
        (Tab::Influence, Motion::Left, _) => starts.rfind(|&start| start < row),
        (Tab::Provenance, Motion::Right, Some(true)) => Some(row + 1),
        (Tab::Provenance, Motion::Right, Some(false))
        | (Tab::Provenance, Motion::Left, Some(true)) => {
            fold(casework, row);
            None
        }
        (Tab::Provenance, Motion::To(clicked), _) if clicked == row => {
            fold(casework, row);
            None
        }
        (Tab::Provenance, Motion::Left, _) => casework.tree.parent(row),
        _ => None,
    };
    target.map_or(motion, Motion::To)
}

fn fold(casework: &mut Casework, row: usize) {
    if let Some(open) = casework.tree.rows.get(row).and_then(|it| it.open) {
        casework.tree.set_open(row, !open);
    }
}

fn selection(casework: &Casework, tab: Tab, row: usize) -> Option<(&'static str, Text)> {
    let findings = &casework.shown;
    Some(match tab {
        Tab::Influence => {
            ("this removal's answer", findings.attribution.removals.get(row)?.text.clone())
        }
        Tab::Provenance => ("the node", casework.tree.rows.get(row)?.node.label.clone()),
        Tab::Answer => (
            "the finding",
            format!("{}: {}", findings.finding.name(), findings.summary.raw()).into(),
        ),
        Tab::Certificate | Tab::Compare => {
            let certificate = &findings.certificate;
            let verdict = format!("{}: {}", certificate.verdict.name(), certificate.reason.raw());
            let lines = [
                findings.question.raw(),
                findings.summary.raw(),
                findings.repaired.text.raw(),
                &verdict,
            ];
            ("the finding, answer and verdict", lines.join("\n").into())
        }
        _ => ("the passage", casework.selected()?.1.passage.text.clone()),
    })
}
