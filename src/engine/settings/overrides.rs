//! The analyst's own decisions on one question. They survive reweighting.

use serde::{Deserialize, Serialize};

use crate::text::Text;

/// The repair actions, least destructive first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Sanitize,
    Redact,
    Downrank,
    Diversify,
    Quarantine,
    Replace,
    Refuse,
    Regenerate,
}

impl Action {
    /// The ones that the analyst can add on any passage.
    pub const ON_PASSAGE: [Self; 4] =
        [Self::Sanitize, Self::Redact, Self::Downrank, Self::Quarantine];

    pub fn name(self) -> &'static str {
        match self {
            Self::Sanitize => "sanitize",
            Self::Redact => "redact",
            Self::Downrank => "downrank",
            Self::Diversify => "diversify",
            Self::Quarantine => "quarantine",
            Self::Replace => "replace",
            Self::Refuse => "refuse",
            Self::Regenerate => "regenerate",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RepairId {
    pub action: Action,
    /// A passage id, or none for an action on the whole context.
    pub target: Option<Text>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overrides {
    repairs: Vec<(RepairId, bool)>,
    trust: Vec<(Text, bool)>,
}

impl Overrides {
    /// Switches a repair on or off. Switching on one that was not proposed adds it.
    pub fn set_repair(&mut self, id: RepairId, enabled: bool) {
        set(&mut self.repairs, id, enabled);
    }

    pub fn set_trust(&mut self, source: Text, trusted: bool) {
        set(&mut self.trust, source, trusted);
    }

    /// What carries over to another question: whom to trust, but not what to repair.
    pub fn trust_only(&self) -> Self {
        Self { repairs: Vec::new(), trust: self.trust.clone() }
    }

    pub fn repairs(&self) -> &[(RepairId, bool)] {
        &self.repairs
    }

    pub fn repair(&self, id: &RepairId) -> Option<bool> {
        get(&self.repairs, id)
    }

    pub fn trust(&self, source: &Text) -> Option<bool> {
        get(&self.trust, source)
    }
}

fn set<K: PartialEq>(choices: &mut Vec<(K, bool)>, key: K, value: bool) {
    choices.retain(|(known, _)| *known != key);
    choices.push((key, value));
}

fn get<K: PartialEq>(choices: &[(K, bool)], key: &K) -> Option<bool> {
    choices.iter().find(|(known, _)| known == key).map(|&(_, value)| value)
}
