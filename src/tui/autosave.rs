//! Writes the history on a thread of its own, in order, and finishes even if the screen crashes.

use std::{
    sync::mpsc::{Sender, channel},
    thread::{self, JoinHandle},
};

use anyhow::{Context, Result, anyhow};
use tokio::sync::mpsc::UnboundedSender;
use verirag::case::History;

use super::state::{Message, Snapshot};

pub struct Autosave(Option<(Sender<Snapshot>, JoinHandle<Result<()>>)>);

impl Autosave {
    /// Failures are reported to the mailbox.
    pub fn start(history: History, mailbox: UnboundedSender<Message>) -> Self {
        let (sender, snapshots) = channel::<Snapshot>();
        let writer = thread::spawn(move || {
            let mut last = Ok(());
            while let Ok(first) = snapshots.recv() {
                let batch: Vec<Snapshot> =
                    [first].into_iter().chain(snapshots.try_iter()).collect();
                // Of a run for one investigation, only the latest matters.
                for snapshot in batch.chunk_by(|a, b| a.id == b.id).filter_map(<[_]>::last) {
                    last = history.record(&snapshot.id, &snapshot.case());
                    if let Err(error) = &last {
                        let notice = format!("Autosave failed: {error:#}");
                        let _ = mailbox.send(Box::new(|state| state.tell(notice)));
                    }
                }
            }
            last
        });
        Self(Some((sender, writer)))
    }

    pub fn record(&self, snapshot: Snapshot) {
        if let Some((sender, _)) = &self.0 {
            // If the writer has crashed, `finish` says so.
            let _ = sender.send(snapshot);
        }
    }

    /// Waits for what is still to be written.
    pub fn finish(&mut self) -> Result<()> {
        let Some((sender, writer)) = self.0.take() else { return Ok(()) };
        drop(sender);
        let written = writer.join().unwrap_or_else(|_| Err(anyhow!("the writer crashed")));
        written.context("your latest work is not in the history")
    }
}

impl Drop for Autosave {
    fn drop(&mut self) {
        let _ = self.finish();
    }
}
