//! Whether two passages are one text.

use std::collections::HashSet;

use crate::{corpus::Passage, text::words};

/// Whether two passages are one text, perhaps cut elsewhere.
pub(super) fn is_same(ours: &Passage, theirs: &Passage) -> bool {
    let [our_words, their_words] = [ours, theirs].map(|passage| words(passage.text.raw()));
    let wording = Triples::of(&our_words);
    let shared = wording.shared(&their_words);
    (our_words == their_words && !our_words.is_empty())
        || is_recut(ours, theirs, shared, wording.0.len().min(their_words.len().saturating_sub(2)))
}

/// Production cuts its passages elsewhere than we do, so there the source must decide. The two
/// have `shared` word triples in common, of the shorter one's `all`.
pub(super) fn is_recut(ours: &Passage, theirs: &Passage, shared: usize, all: usize) -> bool {
    shared >= 8
        && shared * 10 >= all * 9
        && !theirs.source.is_blank()
        && ours.source.raw().ends_with(theirs.source.raw())
}

pub(super) struct Triples(pub HashSet<Vec<String>>);

impl Triples {
    pub fn of(words: &[String]) -> Self {
        Self(words.windows(3).map(<[String]>::to_vec).collect())
    }

    /// How many of these the words hold.
    pub fn shared(&self, words: &[String]) -> usize {
        words.windows(3).filter(|triple| self.0.contains(*triple)).collect::<HashSet<_>>().len()
    }
}
