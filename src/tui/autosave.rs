//! Writes the history on a thread of its own, in order, and finishes even if the screen crashes.

use std::{
    sync::mpsc::{Sender, channel},
    thread::{self, JoinHandle},
};

use anyhow::{Context, Result, anyhow};
use tokio::sync::mpsc::UnboundedSender;
use verirag::case::History;

use super::state::{Message, Snapshot};

type Request = (Snapshot, UnboundedSender<Message>);

pub struct Autosave(Option<(Sender<Request>, JoinHandle<Result<()>>)>);

impl Autosave {
    pub fn start(history: History) -> Self {
        let (sender, requests) = channel::<Request>();
        let writer = thread::spawn(move || {
            let mut last = Ok(());
            while let Ok(first) = requests.recv() {
                let batch: Vec<Request> = [first].into_iter().chain(requests.try_iter()).collect();
                for (index, (snapshot, mailbox)) in batch.iter().enumerate() {
                    if batch[index + 1..].iter().any(|(later, _)| later.id == snapshot.id) {
                        continue;
                    }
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

    /// A failure is reported to the mailbox.
    pub fn record(&self, snapshot: Snapshot, mailbox: UnboundedSender<Message>) {
        if let Some((sender, _)) = &self.0 {
            // If the writer has crashed, `finish` says so.
            let _ = sender.send((snapshot, mailbox));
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
