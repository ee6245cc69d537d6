//! Following and stopping long work.

use std::{fmt, sync::Arc};

use anyhow::{Result, ensure};
use tokio_util::sync::CancellationToken;

#[derive(Clone, Default)]
pub struct Watch {
    pub progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    /// Cancelled work ends in an error, and goes on from where it was the next time.
    pub cancel: CancellationToken,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    pub stage: Stage,
    pub done: usize,
    pub total: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// Another process is updating the index.
    Waiting,
    /// Counts files.
    Indexing,
    /// Counts passages.
    Embedding,
}

impl Watch {
    pub fn new(progress: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(progress)), cancel: CancellationToken::new() }
    }

    pub(super) fn report(&self, stage: Stage, done: usize, total: usize) -> Result<()> {
        if let Some(progress) = &self.progress {
            progress(Progress { stage, done, total });
        }
        self.check()
    }

    pub(super) fn check(&self) -> Result<()> {
        ensure!(!self.cancel.is_cancelled(), "indexing was cancelled");
        Ok(())
    }
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { stage, done, total } = self;
        match stage {
            Stage::Waiting => write!(f, "waiting for another verirag to finish indexing"),
            Stage::Indexing => write!(f, "indexing: {done} of {total} files"),
            Stage::Embedding => write!(f, "embedding: {done} of {total} passages"),
        }
    }
}
