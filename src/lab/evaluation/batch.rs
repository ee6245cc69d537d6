//! Works through many questions at once, and says how far it is.

use std::{
    io::{IsTerminal, stderr},
    time::{Duration, Instant},
};

use anyhow::Result;
use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};
use verirag::models::cores;

/// A bar on a terminal, and a line now and then in a log.
pub struct Progress {
    bar: ProgressBar,
    logged: Option<Instant>,
}

impl Progress {
    pub fn new(what: &str, done: usize, total: usize) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {pos} of {len}, {eta} left");
        let bar = ProgressBar::new(total as u64)
            .with_style(style.expect("a valid template"))
            .with_message(what.to_owned())
            .with_position(done as u64);
        bar.reset_eta();
        bar.tick();
        Self { bar, logged: (!stderr().is_terminal()).then(Instant::now) }
    }

    pub fn advance(&mut self, steps: usize) {
        self.bar.inc(steps as u64);
        if self.logged.is_some_and(|last| last.elapsed() > Duration::from_secs(30)) {
            let total = self.bar.length().unwrap_or_default();
            eprintln!("{} {} of {total}", self.bar.message(), self.bar.position());
            self.logged = Some(Instant::now());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// Runs a few jobs at a time, and hands on their results in the jobs' order. A job should be a
/// whole question: its cases share passages, which then are read only once.
pub async fn in_parallel<T: Send + 'static>(
    jobs: Vec<impl Future<Output = T> + Send + 'static>,
    mut take: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let mut finished = stream::iter(jobs).map(tokio::spawn).buffered(2 * cores());
    while let Some(result) = finished.next().await {
        take(result?)?;
    }
    Ok(())
}
