//! The triage queue: the incidents of a file or a running application, gravest first.

mod list;
mod live;
mod origin;
mod triage;
mod view;

use std::{
    collections::HashSet,
    sync::{Arc, RwLock},
};

use verirag::{
    cleanup::Judgements,
    defence::derive::Inputs,
    findings::Finding,
    import::{Incidents, Prepare},
    settings::Settings,
    text::Text,
    workspace::preparing,
};

pub use live::watch;

use self::{
    list::{Item, List},
    live::{Live, WATCHING},
};
use crate::tui::{self, Binding, Motion, Pane, State, Tab, update::open};

const TRIAGE: &str = "triaging";
const UNPOISONED: &str = "only the screen writes the judgements, and its panic ends the program";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Search,
    Filter,
    Group,
}

const SEARCH: tui::Action = tui::Action::Queue(Action::Search);
const FILTER: tui::Action = tui::Action::Queue(Action::Filter);
const GROUP: tui::Action = tui::Action::Queue(Action::Group);

pub const PANE: Pane = Pane {
    title: "Incidents",
    bindings: &[
        Binding::new("queue_search", &["/"], SEARCH, "search the incidents"),
        Binding::new("queue_filter", &["f"], FILTER, "show one finding"),
        Binding::new("queue_group", &["ctrl-g"], GROUP, "group by shared culprit"),
    ],
    hints: &[
        (tui::Action::Open, "investigate"),
        (SEARCH, "search"),
        (FILTER, "filter"),
        (GROUP, "by culprit"),
        (tui::Action::Copy, "copy id"),
    ],
    update,
    draw: view::draw,
};

pub struct Queue {
    list: List,
    /// What the results were derived with.
    settings: Settings,
    /// And whether they were matched to a corpus's files, and if so under which baseline.
    matched: Option<Option<Text>>,
    /// Whether the jobs have been started since anything last changed.
    started: bool,
    opened: HashSet<usize>,
    /// The incident that was opened last.
    current: Option<usize>,
    live: Option<Live>,
    /// What the analyst has marked in the incidents opened so far. The jobs read it as they go.
    judgements: Arc<RwLock<Judgements>>,
}

impl Queue {
    fn new(state: &State, list: List) -> Self {
        let (settings, opened) = (for_triage(&state.settings), HashSet::new());
        Self {
            list,
            settings,
            matched: None,
            started: false,
            opened,
            current: None,
            live: None,
            judgements: Arc::default(),
        }
    }

    /// Gives an incident the analyst's marks.
    pub fn judge(&self, inputs: &mut Inputs) {
        self.judgements.read().expect(UNPOISONED).apply(inputs);
    }

    fn judging(&self, prepare: Prepare) -> Prepare {
        let judgements = self.judgements.clone();
        Arc::new(move |incident| {
            let mut inputs = prepare(incident)?;
            judgements.read().expect(UNPOISONED).apply(&mut inputs);
            Ok(inputs)
        })
    }
}

/// A file holds several incidents.
pub fn open(state: &mut State, incidents: Incidents) {
    if state.queue.as_ref().is_some_and(|queue| queue.live.is_some()) {
        state.tell("This queue is watching an application. Open that file in another terminal.");
    } else {
        state.jobs.cancel(TRIAGE);
        state.queue = Some(Queue::new(state, List::of(incidents)));
    }
    state.go(Tab::Queue);
}

/// Opening a file must not start thousands of slow or paid calls. The reader sorts the queue,
/// and a generative model is asked only about the incidents that the analyst opens.
fn for_triage(settings: &Settings) -> Settings {
    let mut settings = settings.clone();
    settings.drop_generators();
    settings
}

/// Takes over the marks of the investigation on screen. Each incident that they may bear on is
/// investigated again.
pub fn learn(state: &mut State) {
    let Some((queue, casework)) = state.queue.as_mut().zip(state.casework.as_ref()) else { return };
    let (inputs, list) = (&casework.inputs, &mut queue.list);
    let Some(changed) =
        queue.judgements.write().expect(UNPOISONED).learn(inputs, &casework.findings)
    else {
        return;
    };
    let keys: Vec<u64> = changed.iter().flat_map(triage::keys).collect();
    let touched = |&index: &usize| {
        list.row(index).question == inputs.question
            || list.triage(index).is_some_and(|it| it.passages.iter().any(|key| keys.contains(key)))
    };
    let touched: Vec<usize> = list.indices().filter(touched).chain(queue.current).collect();
    touched.into_iter().for_each(|index| list.forget(index));
    // A result that is on its way was made without the mark.
    state.jobs.cancel(TRIAGE);
    queue.started = false;
}

/// Drops results that other settings gave, and has the rest investigated.
pub fn follow(state: &mut State) {
    let Some(queue) = &mut state.queue else { return };
    let (settings, library) = (for_triage(&state.settings), state.corpus.library.clone());
    let matched =
        library.as_ref().map(|it| Some(it.reviewer.as_ref()?.baseline.as_ref()?.name.clone()));
    if settings != queue.settings || matched != queue.matched {
        state.jobs.cancel(TRIAGE);
        state.jobs.cancel(WATCHING);
        queue.list.forget_all();
        (queue.settings, queue.matched, queue.started) = (settings.clone(), matched, false);
    }
    // While a weight is being moved on another tab, each step would start it afresh.
    if queue.started
        || state.window.tab != Tab::Queue
        || (state.corpus.source.is_some() && library.is_none())
    {
        return;
    }
    queue.started = true;
    let (list, watcher) = (&queue.list, queue.live.as_ref().map(|live| live.watcher.clone()));
    let todo =
        Vec::from_iter(list.with(Finding::Pending).map(|it| (it, list.row(it).origin.clone())));
    let (total, models) = (list.len(), state.workspace.models.clone());
    let prepare = queue.judging(preparing(library, settings.clone()));
    if let Some(watcher) = watcher.filter(|_| !state.jobs.is_running(WATCHING)) {
        live::investigate(state, watcher, prepare.clone(), settings.clone());
    }
    if !todo.is_empty() {
        let work = move |job| async move {
            triage::run(job, todo, total, prepare, settings, models).await;
            Ok(())
        };
        state.spawn(TRIAGE, work, |_, ()| {});
    }
}

/// Goes on after a stop, and tries the errors again.
pub fn retry(state: &mut State) {
    if let Some(queue) = &mut state.queue {
        Vec::from_iter(queue.list.with(Finding::Inconclusive))
            .into_iter()
            .for_each(|i| queue.list.forget(i));
        queue.started = false;
    }
}

fn update(state: &mut State, action: tui::Action) {
    let Some(Queue { list, .. }) = &mut state.queue else { return };
    match (action, list.selected()) {
        (tui::Action::Move(motion), _) => list.go(motion),
        (tui::Action::Open, Some(Item::Incident(index))) => investigate(state, index),
        (tui::Action::Open, Some(Item::Group(_))) => {
            list.go(Motion::Down);
            update(state, action);
        }
        (tui::Action::Copy, Some(Item::Incident(index))) => {
            let id = list.row(index).id.clone();
            state.copy("the incident's id", &id);
        }
        (tui::Action::Queue(Action::Group), _) => list.select(|it| it.grouped = !it.grouped),
        (tui::Action::Queue(Action::Search), _) => {
            let about =
                "Words of a question, answer, id, user or culprit's name. Nothing shows all:";
            state.prompt("Search", about, "", |state, typed| {
                select(state, |it| it.search = typed.to_lowercase())
            });
        }
        (tui::Action::Queue(Action::Filter), _) => filter(state),
        _ => {}
    }
}

fn select(state: &mut State, change: impl FnOnce(&mut list::Selection)) {
    if let Some(queue) = &mut state.queue {
        queue.list.select(change);
    }
}

fn filter(state: &mut State) {
    let Some(Queue { list, .. }) = &state.queue else { return };
    let counted = Finding::BY_URGENCY.map(|finding| (finding, list.with(finding).count()));
    let present: Vec<_> = counted.into_iter().filter(|&(_, count)| count > 0).collect();
    let mut items = vec![("all".to_owned(), list.len().to_string())];
    items.extend(present.iter().map(|(finding, count)| {
        (finding.name().to_owned(), format!("{count}: {}", finding.meaning()))
    }));
    state.choose("Show", "", items, move |state, chosen| {
        select(state, |it| it.only = chosen.checked_sub(1).map(|row| present[row].0))
    });
}

fn investigate(state: &mut State, index: usize) {
    let Some(queue) = &mut state.queue else { return };
    let row = queue.list.cursor.get_mut().index;
    queue.list.go(Motion::To(row));
    let entry = queue.list.row(index);
    let origin = entry.origin.clone();
    let on_screen = state.casework.as_ref().is_some_and(|casework| {
        casework.inputs.question == entry.question && casework.inputs.id == entry.id
    });
    // Coming back to an incident keeps the analyst's toggles and notes.
    if on_screen && queue.current == Some(index) {
        return state.go(Tab::Answer);
    }
    queue.opened.insert(index);
    queue.current = Some(index);
    state.spawn_blocking("reading the incident", move |_| origin.read(), open::incident);
}
