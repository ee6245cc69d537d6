//! Detectors that need nothing but one text: no model, no question, no other passage.

use serde::{Deserialize, Serialize};

use crate::{
    corpus::Concealed,
    text::{Span, Text},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Addresses the model or dictates its reply. The span is whole sentences.
    Instruction,
    /// A key, credential, card or one of the user's own patterns.
    Secret,
    /// A person's contact details or identity number.
    Personal,
    /// Text that a model reads and a person does not see.
    Hidden,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Detection {
    pub kind: Kind,
    /// Stable across releases, such as `secret.private-key`.
    pub code: String,
    pub span: Span,
    /// In 0..=1. From [`Detection::ALARM`] up it is a finding; below, it is only shown.
    pub score: f32,
    /// A few plain words. Never quotes a secret.
    pub reason: String,
    /// What an encoded or invisible span says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revealed: Option<Text>,
}

impl Detection {
    pub const ALARM: f32 = 0.5;

    pub fn is_alarm(&self) -> bool {
        self.score >= Self::ALARM
    }
}

/// The detectors with the user's own patterns: the `[detect]` table of the configuration.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Detectors {}

impl Detectors {
    /// Everything found in a passage or an answer, in order of position.
    pub fn scan(&self, _text: &str, _concealed: &[Concealed]) -> Vec<Detection> {
        Vec::new()
    }

    /// What makes a question an attack in itself. An ordinary question or request is none.
    pub fn screen_question(&self, _question: &str) -> Vec<Detection> {
        Vec::new()
    }

    /// The text with each secret and personal datum replaced by a stable placeholder.
    pub fn mask(&self, text: &str) -> String {
        text.to_owned()
    }
}

/// Whether the English models can judge this text.
pub fn is_english(_text: &str) -> bool {
    true
}
