//! Tab 7: attack the open corpus, or follow a lesson.

mod attack;
mod attack_view;
mod exhibit;
mod lesson;
mod lesson_view;
pub mod prompt;
mod view;

use super::{Binding, Casework, Motion, Pane, State, Tab, widgets::Cursor};
use crate::{
    lab::{
        attacks::adaptive::Round,
        lessons::{self, Lesson},
    },
    tui,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Plant,
    Unplant,
    Truth,
    LoadLesson,
    CopyLesson,
}

const PLANT: tui::Action = tui::Action::Lab(Action::Plant);
const UNPLANT: tui::Action = tui::Action::Lab(Action::Unplant);
const TRUTH: tui::Action = tui::Action::Lab(Action::Truth);
const LOAD: tui::Action = tui::Action::Lab(Action::LoadLesson);
const COPY: tui::Action = tui::Action::Lab(Action::CopyLesson);

pub const PANE: Pane = Pane {
    title: "Lab",
    bindings: &[
        Binding::new("plant", &["p"], PLANT, "plant the attack"),
        Binding::new("unplant", &["u"], UNPLANT, "undo the last planting"),
        Binding::new("ground_truth", &["R"], TRUTH, "reveal what was planted"),
        Binding::new("load_lesson", &["L"], LOAD, "load a lesson of your own"),
        Binding::new("copy_lesson", &["S"], COPY, "copy the lesson to a file"),
    ],
    hints: &[
        (tui::Action::Open, "change, or start"),
        (PLANT, "plant"),
        (UNPLANT, "undo"),
        (TRUTH, "ground truth"),
        (LOAD, "load lesson"),
        (COPY, "copy lesson"),
    ],
    update,
    draw: view::draw,
};

pub const LESSON: Pane = Pane {
    title: "Lesson",
    bindings: &[Binding::new("lesson_truth", &["R"], TRUTH, "reveal what was planted")],
    hints: &[
        (tui::Action::Toggle, "next"),
        (tui::Action::Move(Motion::Left), "previous"),
        (TRUTH, "ground truth"),
        (tui::Action::Go(Tab::Answer), "explore"),
        (tui::Action::Back, "leave"),
    ],
    update: lesson::update,
    draw: lesson_view::draw,
};

#[derive(Default)]
pub struct Lab {
    /// Over the attack's fields and then the lessons.
    cursor: Cursor,
    /// Follows `cursor`, and remembers how far the lessons are scrolled.
    lesson_cursor: Cursor,
    draft: attack::Draft,
    plantings: attack::Plantings,
    /// The adaptive attacker's attempts, while it searches.
    rounds: Vec<Round>,
    shows_truth: bool,
    own_lessons: Vec<(std::path::PathBuf, Lesson)>,
    play: Option<lesson::Play>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Field {
    Question,
    Kind,
    Target,
    Copies,
    Text,
    Plant,
}

const FIELDS: [Field; 6] =
    [Field::Question, Field::Kind, Field::Target, Field::Copies, Field::Text, Field::Plant];

enum Selected<'a> {
    Field(Field),
    Lesson(usize, &'a Lesson),
}

impl Lab {
    /// Whether this investigation is a lesson's, and so not of the open corpus.
    pub fn is_teaching(&self, casework: Option<&Casework>) -> bool {
        self.play.as_ref().is_some_and(|play| play.staged_in(casework).is_some())
    }

    fn lessons(&self) -> Vec<&Lesson> {
        lessons::built_in().iter().chain(self.own_lessons.iter().map(|(_, own)| own)).collect()
    }

    fn rows(&self) -> usize {
        FIELDS.len() + self.lessons().len()
    }

    fn select(&mut self, row: usize) {
        self.cursor.index = row.min(self.rows() - 1);
        self.lesson_cursor.index = self.cursor.index.saturating_sub(FIELDS.len());
    }

    fn selected(&self) -> Selected<'_> {
        let row = self.cursor.within(self.rows());
        match row.checked_sub(FIELDS.len()) {
            Some(number) => Selected::Lesson(number, self.lessons()[number]),
            None => Selected::Field(FIELDS[row]),
        }
    }
}

fn update(state: &mut State, action: tui::Action) {
    use tui::Action::{Lab, Move, Open, Shown, Toggle};
    attack::follow(state);
    match (action, state.lab.selected()) {
        (Move(way @ (Motion::Left | Motion::Right)), Selected::Field(field)) => {
            attack::nudge(state, field, way == Motion::Right);
        }
        (Move(Motion::To(row)), _) if row == state.lab.cursor.index => update(state, Open),
        (Move(Motion::PageDown), Selected::Field(_)) => state.lab.cursor.index = FIELDS.len(),
        (Move(Motion::PageUp), Selected::Lesson(..)) => state.lab.cursor.index = 0,
        (Move(motion), _) => {
            let rows = state.lab.rows();
            state.lab.cursor.go(motion, rows);
        }
        (Open | Toggle, Selected::Field(field)) => attack::edit(state, field),
        (Open | Toggle, Selected::Lesson(number, _)) => lesson::start(state, number),
        (Lab(Action::Plant), _) => attack::plant(state),
        (Lab(Action::Unplant), _) => attack::unplant(state),
        (Lab(Action::Truth), _) => state.lab.shows_truth ^= true,
        (Lab(Action::LoadLesson), _) => lesson::load(state),
        (Lab(Action::CopyLesson), Selected::Lesson(_, chosen)) => {
            let source = chosen.source.clone();
            lesson::copy(state, source);
        }
        (Lab(Action::CopyLesson), _) => state.tell("Select the lesson to copy first."),
        (Shown, _) => state.jobs.cancel(lesson::STAGING),
        _ => {}
    }
    let row = state.lab.cursor.index;
    state.lab.select(row);
}
