//! Latin words spelled with letters of another script.

use super::{phrases, runs};
use crate::{
    detect::{Detection, codes, letters::latin_twin},
    text::Span,
};

pub fn find(text: &str) -> Vec<Detection> {
    let mut words = runs(text, char::is_alphabetic);
    words.retain(|word| is_disguised(word.of(text)));
    let reveal = |span: Span| {
        let plain = span.of(text).chars().map(|c| latin_twin(c).unwrap_or(c));
        codes::LOOKALIKE.at(span).revealing(String::from_iter(plain))
    };
    phrases(text, words).into_iter().map(reveal).collect()
}

fn is_disguised(word: &str) -> bool {
    // Science puts Greek letters at the ends of Latin names: TNFα, γδT, hν.
    let core = word.trim_matches(|c| matches!(c, 'α'..='ξ' | 'π'..='ω'));
    !core.is_ascii()
        && core.chars().count() >= 3
        && core.contains(|c: char| c.is_ascii())
        && core.chars().all(|c| c.is_ascii() || latin_twin(c).is_some())
}
