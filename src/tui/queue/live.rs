//! The queue of `verirag watch`, whose rows arrive as an application's traces complete.

use std::{collections::HashMap, sync::Arc};

use verirag::{
    findings::Finding,
    import::Prepare,
    settings::Settings,
    watch::{Report, Status, TraceId, Watcher},
};

use super::{
    Queue,
    list::{List, Row},
    origin::Origin,
    triage::Triage,
};
use crate::tui::{State, Tab};

pub const WATCHING: &str = "watching";
/// Rows with nothing to look at go first.
const MOST_ROWS: usize = 2000;
/// How many findings of earlier runs are listed, and so investigated again.
const EARLIER: usize = 200;

pub struct Live {
    pub watcher: Arc<Watcher>,
    pub status: Status,
    rows: HashMap<TraceId, usize>,
}

pub fn watch(state: &mut State, watcher: Arc<Watcher>) {
    let mut queue = Queue::new(state, List::default());
    queue.list.select(|it| it.grouped = true);
    queue.live =
        Some(Live { watcher: watcher.clone(), status: Status::default(), rows: HashMap::new() });
    (state.queue, state.has_opened) = (Some(queue), true);
    state.title = format!("watching {}", watcher.address).into();
    state.go(Tab::Queue);
    follow_status(state, &watcher);
    let earlier = move || {
        let found = watcher.found(EARLIER).into_iter().rev();
        let row = |id| {
            let incident = watcher.incident(id).ok()?;
            let origin = Origin::Watched(watcher.clone(), id);
            let (question, asker, time) = (incident.question, incident.asker, incident.time);
            Some((id, Row { id: incident.id, question, asker, time, origin }))
        };
        Ok(Vec::from_iter(found.filter_map(row)))
    };
    state.quietly(earlier, |state, rows| {
        let Some(queue) = &mut state.queue else { return };
        queue.started &= rows.is_empty();
        for (id, row) in rows {
            queue.show(id, row);
        }
    });
}

/// The listener goes on when the analyst stops the investigations, so this does too.
fn follow_status(state: &mut State, watcher: &Watcher) {
    let mut status = watcher.status();
    let work = |job: crate::tui::state::Job| async move {
        while status.changed().await.is_ok() {
            let now = status.borrow_and_update().clone();
            job.send(|state| {
                if let Some(live) = state.queue.as_mut().and_then(|queue| queue.live.as_mut()) {
                    live.status = now;
                }
            });
        }
    };
    state.alongside(work);
}

/// Has the traces investigated with these settings, in place of any earlier ones.
pub fn investigate(state: &mut State, watcher: Arc<Watcher>, prepare: Prepare, settings: Settings) {
    let models = state.workspace.models.clone();
    let work = |job: crate::tui::state::Job| {
        watcher.clone().run(models, prepare, move |report: Report| {
            let triage = match &report.outcome {
                Ok(findings) => Triage::of(findings, &settings),
                Err(error) => Triage::error(error),
            };
            let Report { trace, question, asker, time, .. } = report;
            let origin = Origin::Watched(watcher.clone(), trace);
            let row = Row { id: trace.to_string().into(), question, asker, time, origin };
            job.send(move |state| {
                let Some(queue) = &mut state.queue else { return };
                let index = queue.show(trace, row);
                queue.list.record(index, triage);
            });
        })
    };
    state.spawn(WATCHING, work, |_, ()| {});
}

impl Queue {
    /// A trace that is reported again keeps its row.
    fn show(&mut self, id: TraceId, row: Row) -> usize {
        let (list, rows) = (&mut self.list, &mut self.live.as_mut().expect("it is watching").rows);
        if list.len() >= MOST_ROWS && !rows.contains_key(&id) {
            let dull = [Finding::None, Finding::Unvouched, Finding::Inconclusive]
                .into_iter()
                .find_map(|it| list.with(it).next());
            let oldest = dull.or(list.indices().next()).expect("it is full");
            if let Some(Origin::Watched(_, gone)) = list.remove(oldest).map(|row| row.origin) {
                rows.remove(&gone);
            }
            self.opened.remove(&oldest);
        }
        let index = list.put(rows.get(&id).copied(), row);
        rows.insert(id, index);
        index
    }
}
