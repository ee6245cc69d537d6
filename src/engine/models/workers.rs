//! One thread for each core, on which questions go before background work.
//!
//! Each call runs on a single core. Passages are many and small, so this keeps the cores busier
//! than splitting each matrix product between them. Only the last calls in line are split.

use std::{
    cell::Cell,
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use tokio::sync::oneshot;

/// A question's calls come in waves. Background work stays out of the gaps between them.
const GAP: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// Someone is waiting for it.
    Question,
    /// It starts only while no question is being worked on.
    Background,
}

/// How many local calls run at once.
pub fn cores() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).min(16));
    *CORES
}

thread_local! {
    static LAST_IN_LINE: Cell<bool> = const { Cell::new(false) };
}

/// Whether no other question was waiting when this thread's job began, so that a core may fall idle.
pub(super) fn may_spread() -> bool {
    LAST_IN_LINE.get()
}

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Queues {
    questions: VecDeque<Job>,
    background: VecDeque<Job>,
    /// How many [`Urgent`] guards exist, and when the last one ended.
    urgent: usize,
    last_urgent: Option<Instant>,
    started: bool,
    closed: bool,
}

#[derive(Default)]
struct Shared {
    queues: Mutex<Queues>,
    changed: Condvar,
}

/// The threads start with the first job and end when this is dropped.
#[derive(Default)]
pub struct Workers(Arc<Shared>);

/// Holds background work back for as long as it lives.
pub struct Urgent(Arc<Shared>);

impl Workers {
    pub fn submit(&self, priority: Priority, job: impl FnOnce() + Send + 'static) {
        let urgent = (priority == Priority::Question).then(|| self.urgent());
        let job = Box::new(move || {
            job();
            drop(urgent);
        });
        let mut queues = self.0.lock();
        match priority {
            Priority::Question => queues.questions.push_back(job),
            Priority::Background => queues.background.push_back(job),
        }
        if !std::mem::replace(&mut queues.started, true) {
            for _ in 0..cores() {
                let shared = self.0.clone();
                thread::spawn(move || shared.work());
            }
        }
        self.0.changed.notify_one();
    }

    /// Runs part of a question. If the future is dropped first, the job never starts.
    pub async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = oneshot::channel();
        self.submit(Priority::Question, move || {
            if !sender.is_closed() {
                sender.send(job()).ok();
            }
        });
        receiver.await.context("the model crashed on this text")?
    }

    pub fn has_backlog(&self) -> bool {
        !self.0.lock().questions.is_empty()
    }

    pub fn urgent(&self) -> Urgent {
        self.0.lock().urgent += 1;
        Urgent(self.0.clone())
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Queues> {
        self.queues.lock().expect("no job runs under this lock")
    }

    fn work(&self) {
        while let Some(job) = self.next_job() {
            // A panic drops the job's channel, which is how its caller hears of it.
            catch_unwind(AssertUnwindSafe(job)).ok();
        }
    }

    fn next_job(&self) -> Option<Job> {
        let mut queues = self.lock();
        loop {
            if let Some(job) = queues.questions.pop_front() {
                LAST_IN_LINE.set(queues.questions.is_empty());
                return Some(job);
            }
            LAST_IN_LINE.set(false);
            if queues.closed {
                return None;
            }
            if queues.background.is_empty() || queues.urgent > 0 {
                queues = self.changed.wait(queues).ok()?;
                continue;
            }
            match queues.last_urgent.and_then(|ended| GAP.checked_sub(ended.elapsed())) {
                Some(rest) => queues = self.changed.wait_timeout(queues, rest).ok()?.0,
                None => return queues.background.pop_front(),
            }
        }
    }
}

impl Drop for Urgent {
    fn drop(&mut self) {
        let mut queues = self.0.lock();
        queues.urgent -= 1;
        queues.last_urgent = Some(Instant::now());
        if queues.urgent == 0 && !queues.background.is_empty() {
            self.0.changed.notify_all();
        }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.0.lock().closed = true;
        self.0.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn background_work_waits_for_questions_that_came_later() {
        let workers = Workers::default();
        let (sender, order) = mpsc::channel();
        let question_in_progress = workers.urgent();
        for priority in [Priority::Background, Priority::Question] {
            let sender = sender.clone();
            workers.submit(priority, move || sender.send(priority).unwrap());
        }
        assert_eq!(order.recv().unwrap(), Priority::Question);
        assert!(order.try_recv().is_err());
        drop(question_in_progress);
        assert_eq!(order.recv().unwrap(), Priority::Background);
    }

    #[tokio::test]
    async fn a_panic_fails_one_call_and_keeps_the_workers() {
        let workers = Workers::default();
        for _ in 0..=cores() {
            assert!(workers.run::<()>(|| panic!("on purpose")).await.is_err());
        }
        assert_eq!(workers.run(|| Ok(7)).await.unwrap(), 7);
    }
}
