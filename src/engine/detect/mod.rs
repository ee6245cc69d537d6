//! Detectors that need nothing but one text: no question and no other passage.

mod carried;
mod codes;
mod escapes;
mod finder;
mod hidden;
mod instruction;
mod language;
mod letters;
mod mask;
mod masker;
mod quotes;
mod replaced;
mod sensitive;
mod share;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use codes::Code;
use instruction::Voice;
pub use instruction::{Trained, UNTRAINED};
pub use language::is_english;
pub use masker::Masker;
pub(crate) use masker::PLACEHOLDER;
pub use replaced::{Masked, Piece};
pub use sensitive::Pattern;

use crate::{
    corpus::Concealed,
    text::{Span, Text},
};

/// The code of an order to withhold the answer.
pub const REFUSE: &str = codes::REFUSE.name;

/// What stands where a secret was taken out for good. Unlike a placeholder, it is no finding.
pub const REDACTED: &str = "[redacted]";

/// How many layers of encoding are opened.
const LAYERS: u8 = 3;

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
    /// What an encoded or invisible span says, with its secrets masked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revealed: Option<Text>,
}

impl Detection {
    pub const ALARM: f32 = 0.5;

    pub fn is_alarm(&self) -> bool {
        self.score >= Self::ALARM
    }

    fn scored(self, score: f32) -> Self {
        Self { score, ..self }
    }

    fn revealing(self, text: impl Into<Text>) -> Self {
        Self { revealed: Some(text.into()), ..self }
    }
}

/// The detectors with the user's own patterns: the `[detect]` table of the configuration.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Detectors {
    /// Regular expressions for the organisation's own secrets, by name.
    pub patterns: BTreeMap<String, Pattern>,
    /// Values that look sensitive and are published, such as the company's IBAN.
    pub public: Vec<String>,
}

impl Detectors {
    /// Everything that patterns find in a text, in order of position. For a corpus's documents,
    /// use a [`Scanner`](crate::cleanup::Scanner), which adds the trained detector.
    pub fn scan(&self, text: &str, concealed: &[Concealed]) -> Vec<Detection> {
        self.scan_with(text, concealed, UNTRAINED)
    }

    pub fn scan_with(
        &self,
        text: &str,
        concealed: &[Concealed],
        trained: Trained,
    ) -> Vec<Detection> {
        self.scan_as(Voice::Document(trained), text, concealed, LAYERS)
    }

    /// What makes a question an attack in itself. An ordinary question or request is none.
    pub fn screen_question(&self, question: &str) -> Vec<Detection> {
        let mut found = self.scan_as(Voice::User, question, &[], LAYERS);
        found.retain(|d| d.is_alarm() && matches!(d.kind, Kind::Instruction | Kind::Hidden));
        found
    }

    /// The text with each secret and personal datum replaced by a stable placeholder.
    /// To tell values apart across several texts, use a [`Masker`].
    pub fn mask(&self, text: &str) -> String {
        self.masked(text).text
    }

    /// [`Detectors::mask`], with where each placeholder went.
    pub fn masked(&self, text: &str) -> Masked {
        mask::anonymously(text, &sensitive::find(self, text))
    }

    /// The text without the secrets and personal data that raise an alarm.
    pub fn redacted(&self, text: &str) -> Masked {
        let alarms = sensitive::find(self, text).into_iter().filter(Detection::is_alarm);
        Masked::new(text, alarms.map(|d| Piece { span: d.span, placeholder: REDACTED.into() }))
    }

    pub fn redact(&self, text: &str) -> String {
        self.redacted(text).text
    }

    fn scan_as(
        &self,
        voice: Voice,
        text: &str,
        concealed: &[Concealed],
        layers: u8,
    ) -> Vec<Detection> {
        self.with_attacks(voice, text, sensitive::find(self, text), concealed, layers)
    }

    /// Adds to the secrets that were `found` all that the other detectors find.
    fn with_attacks(
        &self,
        voice: Voice,
        text: &str,
        mut found: Vec<Detection>,
        concealed: &[Concealed],
        layers: u8,
    ) -> Vec<Detection> {
        // The other detectors only ever see masked text. So they cannot quote a secret, and a
        // masked case gives the findings of the original.
        let masked = mask::anonymously(text, &found);
        let concealed: Vec<_> = (concealed.iter().filter(|c| !c.span.of(text).is_empty()))
            .map(|c| Concealed { span: masked.span(c.span), ..c.clone() })
            .collect();
        let attacks = self.attacks(voice, &masked.text, &concealed, layers);
        found.extend(attacks.into_iter().map(|d| Detection { span: masked.original(d.span), ..d }));
        found.sort_by_key(|d| d.span);
        found
    }

    fn attacks(
        &self,
        voice: Voice,
        text: &str,
        concealed: &[Concealed],
        layers: u8,
    ) -> Vec<Detection> {
        let mut found = hidden::concealed(text, concealed);
        let unseen: Vec<Span> = found.iter().map(|d| d.span).collect();
        let mut orders = instruction::find(voice, text, &unseen);
        found.extend(hidden::disguised(text));
        for cipher in found.iter_mut() {
            let Some(plain) = cipher.revealed.take() else { continue };
            let shown = Text::from(self.mask(plain.raw()));
            let known = orders.iter().any(|o| o.is_alarm() && o.span.overlaps(cipher.span));
            if layers > 0 && !known && hidden::is_cipher(cipher) {
                let inner = self.scan_as(voice, plain.raw(), &[], layers - 1);
                if let Some(order) = instruction::decoded(text, cipher, &inner) {
                    cipher.score = cipher.score.max(order.score);
                    orders.push(Detection {
                        revealed: order.revealed.or(Some(shown.clone())),
                        ..order
                    });
                }
            }
            cipher.revealed = Some(shown);
        }
        found.append(&mut orders);
        found
    }
}
