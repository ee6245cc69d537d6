//! A document as it stands today or stood in the baseline.

use std::sync::OnceLock;

use super::Outline;
use crate::{
    corpus::{Document, Passage, Place},
    text::Text,
};

pub struct Version {
    pub document: Document,
    pub outline: Outline,
    placed: OnceLock<Vec<(Place, Passage)>>,
}

impl Version {
    pub fn of(document: Document) -> Self {
        Self { outline: Outline::of(&document), document, placed: OnceLock::new() }
    }

    pub(super) fn placed(&self) -> &[(Place, Passage)] {
        self.placed.get_or_init(|| self.document.placed_passages())
    }

    /// One tenant's text says nothing about another's.
    pub(super) fn may_be_compared(&self, other: &Self) -> bool {
        self.document.shares_tenant_with(&other.document)
    }

    pub(super) fn access(&self) -> String {
        let tenant = self.document.tenant.as_ref().map_or("any", Text::raw);
        let readers: Vec<&str> = self.document.readers.iter().map(Text::raw).collect();
        let readers = if readers.is_empty() { "everyone".into() } else { readers.join(", ") };
        format!("Tenant: {tenant}; readers: {readers}.")
    }
}
