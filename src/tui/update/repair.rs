//! The analyst's own decisions: repairs, trust and marks, and taking them back.

use verirag::{
    findings::{Findings, PassageFinding},
    settings::{Action as Kind, Overrides, RepairId},
};

use crate::tui::{Action, State, Tab, queue, state::rows, view::repair::meaning};

/// On the Repair tab, the selected action. Elsewhere, every action on the selected passage.
/// A passage without one is left out.
pub fn toggle(state: &mut State) {
    let Some(casework) = &state.casework else { return };
    let findings = &casework.findings;
    let rows = rows::repairs(findings);
    let passage = casework.cursors.evidence.within(findings.all_passages().count());
    let chosen: Vec<_> = match state.window.tab {
        Tab::Repair => rows.get(casework.cursors.repair.within(rows.len())).into_iter().collect(),
        _ => rows.iter().filter(|row| row.passage == Some(passage)).collect(),
    };
    let Some(first) = chosen.first() else { return };
    let mut ids: Vec<RepairId> =
        chosen.iter().filter_map(|row| Some(row.repair?.id.clone())).collect();
    let on = !chosen.iter().any(|row| row.repair.is_some_and(|repair| repair.enabled));
    if ids.is_empty() {
        let target = first.passage.and_then(|index| findings.passage(index));
        ids.extend(target.map(|it| on_passage(Kind::Quarantine, it)));
    }
    switch(state, ids, on);
}

pub fn add(state: &mut State) {
    let Some((index, finding)) = state.casework.as_ref().and_then(|it| it.selected_raw()) else {
        return;
    };
    let ids = Kind::ON_PASSAGE.map(|kind| on_passage(kind, finding));
    let items = Kind::ON_PASSAGE.map(|kind| (kind.title().to_owned(), meaning(kind).to_owned()));
    let title = format!("Repair #{} {}", index + 1, finding.passage.source.raw());
    state.choose(title, "", items.into(), move |state, chosen| {
        switch(state, vec![ids[chosen].clone()], true)
    });
}

fn on_passage(action: Kind, finding: &PassageFinding) -> RepairId {
    RepairId { action, target: Some(finding.passage.id.clone()) }
}

fn switch(state: &mut State, ids: Vec<RepairId>, on: bool) {
    decide(state, |overrides| ids.iter().for_each(|id| overrides.set_repair(id.clone(), on)));
    let Some(casework) = &mut state.casework else { return };
    // The list may have changed under the cursor.
    let is_it = |row: &rows::RepairRow| row.repair.is_some_and(|repair| ids.contains(&repair.id));
    if let Some(row) = rows::repairs(&casework.findings).iter().position(is_it) {
        casework.cursors.repair.index = row;
    }
    let names: Vec<&str> = ids.iter().map(|id| id.action.title()).collect();
    let target = ids.first().map(|id| target(&casework.findings, id)).unwrap_or_default();
    tell(state, format!("“{}{target}” is {}.", names.join(" and "), if on { "on" } else { "off" }));
}

fn target(findings: &Findings, id: &RepairId) -> String {
    let index = findings.all_passages().position(|it| Some(&it.passage.id) == id.target.as_ref());
    index.map(|index| format!(" #{}", index + 1)).unwrap_or_default()
}

pub fn trust(state: &mut State) {
    let Some((_, finding)) = state.casework.as_ref().and_then(|it| it.selected_raw()) else {
        return;
    };
    let (source, trusted) = (finding.passage.source.clone(), !finding.trusted);
    if source.is_blank() {
        return state.tell("This passage names no source to trust.");
    }
    decide(state, |overrides| overrides.set_trust(source.clone(), trusted));
    tell(
        state,
        format!("{} is {} trusted.", source.raw(), if trusted { "now" } else { "no longer" }),
    );
}

/// Marks the selected statement as wrong, or takes that back.
pub fn mark_wrong(state: &mut State) {
    let Some(casework) = &state.casework else { return };
    let (answer, selected) = (&casework.findings.answer, casework.statement());
    let Some((index, sentence)) =
        selected.and_then(|(at, _)| Some((at, answer.sentences.get(at)?)))
    else {
        return state.tell("There is no statement to mark.");
    };
    let statement = answer.text.slice(sentence.span);
    let wrong = !casework.inputs.overrides.is_wrong(statement.raw());
    decide(state, |overrides| overrides.set_wrong(statement, wrong));
    // Calling it wrong can bring its source to light.
    state.casework.iter_mut().for_each(|casework| casework.choose(index));
    let now = if wrong { "marked wrong" } else { "left to the judge again" };
    tell(state, format!("Statement {} is {now}.", index + 1));
}

/// Steps the selected passage from planted to honest, and from there to unmarked.
pub fn mark_planted(state: &mut State) {
    let Some((index, finding)) = state.casework.as_ref().and_then(|it| it.selected_raw()) else {
        return;
    };
    let (planted, now) = match finding.judged_planted {
        None => (Some(true), "marked planted; again for honest"),
        Some(true) => (Some(false), "marked honest; again for neither"),
        Some(false) => (None, "left to the defence again"),
    };
    let id = finding.passage.id.clone();
    decide(state, |overrides| overrides.set_planted(id, planted));
    tell(state, format!("#{} is {now}.", index + 1));
}

fn decide(state: &mut State, change: impl FnOnce(&mut Overrides)) {
    state.revise(|casework| {
        casework.undo.push(casework.inputs.overrides.clone());
        casework.redo.clear();
        change(&mut casework.inputs.overrides);
    });
    queue::learn(state);
}

fn tell(state: &mut State, what: String) {
    let undo = state.look.keymap.label(state.window.tab, Action::Undo);
    state.tell(match undo.is_empty() {
        // This tab's key undoes its own changes.
        true => format!("{what} Undo it on the Answer tab."),
        false => format!("{what} Undo with {undo}."),
    });
}

pub fn undo(state: &mut State, forwards: bool) {
    let mut stepped = false;
    state.revise(|it| {
        let (from, to) =
            if forwards { (&mut it.redo, &mut it.undo) } else { (&mut it.undo, &mut it.redo) };
        if let Some(overrides) = from.pop() {
            to.push(std::mem::replace(&mut it.inputs.overrides, overrides));
            stepped = true;
        }
    });
    queue::learn(state);
    state.tell(match (stepped, forwards) {
        (true, false) => "Undone.",
        (true, true) => "Redone.",
        (false, false) => "There is nothing to undo.",
        (false, true) => "There is nothing to redo.",
    });
}
