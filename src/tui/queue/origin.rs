//! Where an incident of the queue comes from.

use std::sync::Arc;

use anyhow::Result;
use verirag::{
    import::{Incident, Incidents},
    watch::{TraceId, Watcher},
};

/// Where the whole of an incident can be read.
#[derive(Clone)]
pub enum Origin {
    File(Arc<Incidents>, usize),
    Watched(Arc<Watcher>, TraceId),
}

impl Origin {
    /// It blocks.
    pub fn read(&self) -> Result<Incident> {
        match self {
            Self::File(file, index) => file.get(*index),
            Self::Watched(watcher, id) => watcher.incident(*id),
        }
    }

    pub fn line(&self) -> Option<usize> {
        match self {
            Self::File(file, index) => Some(file.entries()[*index].line),
            Self::Watched(..) => None,
        }
    }
}
