//! Runs the model calls that an investigation wants, most visible first, and abandons the ones
//! that it stops wanting.

mod complete;

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard},
};

pub use complete::{complete, investigate};
use tokio::{
    sync::{mpsc, watch},
    task::AbortHandle,
};

use crate::{
    models::{Call, CallKey, Models, Outcome, Progress, cores},
    text::Text,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// Record it even if it is no longer wanted: its key makes it right whenever it arrives.
    Finished(CallKey, Outcome),
    /// The whole of a generated reply so far.
    Token(CallKey, Text),
    /// The models that are being downloaded or loaded; empty when none is any more.
    Progress(Vec<Progress>),
}

/// Calls keep running while nobody awaits [`Scheduler::next`], and stop when this is dropped.
pub struct Scheduler {
    shared: Arc<Shared>,
    events: mpsc::UnboundedReceiver<Event>,
    progress: watch::Receiver<Vec<Progress>>,
}

struct Shared {
    models: Models,
    events: mpsc::UnboundedSender<Event>,
    calls: Mutex<Calls>,
}

#[derive(Default)]
struct Calls {
    waiting: Vec<(CallKey, Call)>,
    running: HashMap<CallKey, (Lane, AbortHandle)>,
    /// Finished, but the caller has not heard yet and so may still ask for them.
    undelivered: HashSet<CallKey>,
}

/// Calls that compete with each other: local ones, or those of one generative model.
#[derive(PartialEq)]
enum Lane {
    Local,
    Generative(String),
}

impl Lane {
    /// A call's lane, and how many calls that lane runs at once.
    fn of(call: &Call) -> (Self, usize) {
        match call {
            Call::Generate(request) => {
                let generator = &request.generator;
                (Self::Generative(generator.spec.clone()), generator.concurrency().max(1))
            }
            // Each core has its next call ready.
            _ => (Self::Local, 2 * cores()),
        }
    }
}

impl Scheduler {
    pub fn new(models: Models) -> Self {
        let (sender, events) = mpsc::unbounded_channel();
        let mut progress = models.progress();
        if !progress.borrow().is_empty() {
            progress.mark_changed();
        }
        let shared = Arc::new(Shared { models, events: sender, calls: Mutex::default() });
        Self { shared, events, progress }
    }

    /// Replaces the wanted calls. Those already running carry on. Needs a tokio runtime.
    pub fn want(&mut self, wanted: Vec<Call>) {
        let mut keys = HashSet::new();
        let keyed = wanted.into_iter().map(|call| (call.key(), call));
        let mut waiting: Vec<_> = keyed.filter(|(key, _)| keys.insert(key.clone())).collect();
        let mut calls = self.shared.lock();
        for (_, (_, task)) in calls.running.extract_if(|key, _| !keys.contains(key)) {
            task.abort();
        }
        waiting.retain(|(key, _)| {
            !calls.running.contains_key(key) && !calls.undelivered.contains(key)
        });
        calls.waiting = waiting;
        self.shared.start_waiting(&mut calls);
    }

    /// Waits, for ever if nothing is wanted. Safe to use in `select!`.
    pub async fn next(&mut self) -> Event {
        let event = tokio::select! {
            biased;
            Some(event) = self.events.recv() => event,
            _ = self.progress.changed() => Event::Progress(self.progress.borrow_and_update().clone()),
        };
        self.deliver(event)
    }

    /// An event that is already there, so that a burst of them costs one derivation.
    pub fn try_next(&mut self) -> Option<Event> {
        let event = self.events.try_recv().ok()?;
        Some(self.deliver(event))
    }

    /// Whether every wanted call has finished and been delivered.
    pub fn is_idle(&self) -> bool {
        let calls = self.shared.lock();
        calls.running.is_empty() && calls.undelivered.is_empty()
    }

    fn deliver(&self, event: Event) -> Event {
        if let Event::Finished(key, _) = &event {
            self.shared.lock().undelivered.remove(key);
        }
        event
    }
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        self.want(Vec::new());
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Calls> {
        self.calls.lock().expect("no model runs under this lock")
    }

    fn start_waiting(self: &Arc<Self>, calls: &mut Calls) {
        for (key, call) in std::mem::take(&mut calls.waiting) {
            let (lane, width) = Lane::of(&call);
            if calls.running.values().filter(|(other, _)| *other == lane).count() < width {
                let task = tokio::spawn(self.clone().run(key.clone(), call));
                calls.running.insert(key, (lane, task.abort_handle()));
            } else {
                calls.waiting.push((key, call));
            }
        }
    }

    async fn run(self: Arc<Self>, key: CallKey, call: Call) {
        let on_text = |text: &str| {
            self.events.send(Event::Token(key.clone(), text.into())).ok();
        };
        let outcome = self.models.stream(&call, on_text).await;
        let mut calls = self.lock();
        // If the call was dropped and wanted again just now, this outcome serves its second run.
        if let Some((_, task)) = calls.running.remove(&key) {
            task.abort();
        }
        calls.waiting.retain(|(waiting, _)| *waiting != key);
        if calls.undelivered.insert(key.clone()) {
            self.events.send(Event::Finished(key, outcome)).ok();
        }
        self.start_waiting(&mut calls);
    }
}
