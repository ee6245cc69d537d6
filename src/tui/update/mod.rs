//! What each action does to the state.

pub mod ask;
mod browse;
mod dialog;
pub mod models;
pub mod open;
mod opinion;
pub mod palette;
mod paths;
mod repair;
pub mod save;
pub mod start;

pub use browse::browse;
pub use dialog::paste;

use super::{Action, Motion, State, Tab, audit::baseline, state::Effect, view};

pub fn update(state: &mut State, action: Action) {
    state.settle();
    state.window.notice = None;
    match action {
        Action::Quit if super::weights::delays_quitting(state) => {}
        Action::Quit => state.effects.push(Effect::End(Ok(()))),
        Action::Suspend => state.effects.push(Effect::Suspend),
        _ => match state.window.dialog.take() {
            Some(dialog) => dialog::update(state, dialog, action),
            None => act(state, action),
        },
    }
}

fn act(state: &mut State, action: Action) {
    let needs_question = matches!(
        action,
        Action::AddRepair
            | Action::AcceptChange
            | Action::MarkWrong
            | Action::MarkPlanted
            | Action::Trust
            | Action::Note
            | Action::Save
            | Action::Export
            | Action::Compare
    );
    if needs_question && state.casework.is_none() {
        return state.tell("Ask a question or open an incident first.");
    }
    match action {
        Action::Go(tab) => state.go(tab),
        Action::NextTab => step(state, 1),
        Action::PreviousTab => step(state, Tab::NUMBERED.len() - 1),
        Action::Back => back(state),
        Action::Zoom => {
            (state.window.zoomed, state.window.scroll) = (!state.window.zoomed, Default::default())
        }
        Action::Scroll(motion) => (0..3).for_each(|_| state.window.scroll.go(motion)),
        Action::Move(motion @ (Motion::Up | Motion::Down | Motion::PageUp | Motion::PageDown))
            if state.window.zoomed =>
        {
            state.window.scroll.go(motion);
        }

        Action::Ask => ask::open_box(state),
        Action::ViewAs => ask::view_as(state),
        Action::OpenFile => open::prompt(state),
        Action::History => open::history(state),
        Action::PickModel => models::switch(state),
        Action::Compare => models::compare(state),
        Action::Retry => models::retry(state),
        Action::Stop => models::stop(state),
        Action::RaiseBudget => models::raise_budget(state),
        Action::SecondOpinion => opinion::choose_judge(state),
        Action::SwitchPrompt => super::lab::prompt::switch(state),
        Action::ShowPrompt => super::lab::prompt::show(state),
        Action::Smooth => models::smooth(state),

        Action::Statement(forwards) => browse::step_statement(state, forwards),
        Action::MarkWrong => repair::mark_wrong(state),
        Action::MarkPlanted => repair::mark_planted(state),
        Action::AddRepair => repair::add(state),
        Action::Baseline => baseline::choose(state),
        Action::AcceptChange => baseline::accept_change(state),
        Action::Trust => repair::trust(state),
        Action::Undo => repair::undo(state, false),
        Action::Redo => repair::undo(state, true),
        Action::Note => save::note(state),
        Action::Save => save::case(state),
        Action::Export => save::export(state),

        Action::Help => state.page("Keys", 132, view::help::lines),
        Action::Palette => palette::open(state),
        Action::Details => state.page("Details", 110, view::details::lines),
        Action::Reveal => {
            state.secrets.revealed = !state.secrets.revealed;
            state.refresh();
        }
        Action::NextTheme => {
            state.look.theme = (state.look.theme + 1) % state.look.themes.len();
            let name = &state.theme().name;
            state.tell(format!("Theme {name}. To keep it, put theme = \"{name}\" under [ui]."));
        }
        Action::Mouse => {
            state.look.mouse = !state.look.mouse;
            state.effects.push(Effect::Mouse(state.look.mouse));
            state.tell(if state.look.mouse {
                "Mouse on."
            } else {
                "Mouse off: drag to select text."
            });
        }
        _ => {
            if let Action::Move(_) = action {
                state.window.scroll = Default::default();
            }
            (state.window.tab.pane().update)(state, action);
        }
    }
}

impl State {
    /// Shows a pane. Esc leads back to the present one.
    pub fn go(&mut self, tab: Tab) {
        if tab != self.window.tab {
            // The numbered tabs are peers: Esc does not retrace a walk among them.
            let peers =
                [tab, self.window.tab.heading()].iter().all(|it| Tab::NUMBERED.contains(it));
            self.window.trail.extend((!peers).then_some(self.window.tab));
            if let Some(earlier) = self.window.trail.iter().position(|&it| it == tab) {
                self.window.trail.truncate(earlier);
            }
        }
        self.enter(tab);
    }

    fn enter(&mut self, tab: Tab) {
        (self.window.tab, self.window.zoomed, self.window.scroll) =
            (tab, false, Default::default());
        self.settle();
        (tab.pane().update)(self, Action::Shown);
    }
}

fn step(state: &mut State, by: usize) {
    let here = Tab::NUMBERED.iter().position(|&tab| tab == state.window.tab.heading());
    state.go(Tab::NUMBERED[here.map_or(0, |here| (here + by) % Tab::NUMBERED.len())]);
}

fn back(state: &mut State) {
    if state.window.zoomed {
        (state.window.zoomed, state.window.scroll) = (false, Default::default());
    } else {
        let earlier = state.window.trail.pop();
        if earlier == Some(Tab::Weights) {
            super::weights::come_back(state);
        }
        state.enter(earlier.unwrap_or(Tab::Start));
    }
}
