//! Secrets are found on a whole document, and each passage carries its share: cutting can part a
//! value from its label or its column's heading, or a key's middle from both its ends.

use super::{Detection, Detectors, Masker, Trained, instruction::Voice, sensitive, share};
use crate::{
    corpus::{Document, Passage, Place, Sensitive},
    text::Span,
};

/// Less of a value than this gives nothing away, and would be masked all over other texts.
const FEWEST_CHARACTERS: usize = 3;

impl Detectors {
    /// [`Document::placed_passages`], each with the secrets and personal data that it holds.
    pub fn placed_passages(&self, document: &Document) -> Vec<(Place, Passage)> {
        let (text, mut placed) = (document.text.raw(), document.placed_passages());
        let found = sensitive::find(self, text);
        if found.is_empty() {
            return placed;
        }
        let mut masker = Masker::default();
        masker.learn_found(text, &found);
        let mut repeats = sensitive::merged(masker.repeats(text).collect());
        repeats.retain(|repeat| within(&found, repeat.span).next().is_none());
        for (place, passage) in &mut placed {
            for (found, repeated) in [(&found, false), (&repeats, true)] {
                let held = place.holding(found, |found| found.span);
                passage.sensitive.extend(held.filter_map(|(found, span)| {
                    let characters = span.of(passage.text.raw()).matches(char::is_alphanumeric);
                    let code = found.code.clone();
                    (characters.count() >= FEWEST_CHARACTERS).then_some(Sensitive {
                        span,
                        code,
                        repeated,
                    })
                }));
            }
        }
        placed
    }

    /// Everything found in a passage's text, or in what repair has left of it.
    pub fn scan_passage(&self, passage: &Passage, text: &str, trained: Trained) -> Vec<Detection> {
        let concealed = if text == passage.text.raw() { &passage.concealed[..] } else { &[] };
        let mut found = sensitive::find(self, text);
        found.extend(share::detections(passage, text, false));
        self.with_attacks(
            Voice::Document(trained),
            text,
            sensitive::merged(found),
            concealed,
            super::LAYERS,
        )
    }
}

/// Of findings that are in order and without overlap, those that reach into a span.
fn within(found: &[Detection], span: Span) -> impl Iterator<Item = &Detection> {
    let first = found.partition_point(|found| found.span.end <= span.start);
    found[first..].iter().take_while(move |found| found.span.start < span.end)
}
