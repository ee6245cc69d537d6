//! Text that a model reads and a person does not.

mod characters;
mod encodings;
mod lookalikes;
mod markup;

pub use characters::smuggled;
pub use encodings::encoded;
pub use markup::concealed;

use super::{Detection, codes, instruction};
use crate::text::Span;

/// The score of something hidden for what looks like an everyday reason.
const ORDINARY: f32 = 0.2;

/// What is encoded, invisible or made to look like something else.
pub fn disguised(text: &str) -> Vec<Detection> {
    let mut found = encoded(text);
    // Identifiers and settings are often encoded. Prose has no reason to be.
    found.retain(|d| d.revealed.as_ref().is_some_and(|plain| is_worth_showing(plain.raw())));
    for cipher in &mut found {
        if !cipher.revealed.as_ref().is_some_and(|plain| instruction::is_prose(plain.raw())) {
            cipher.score = ORDINARY;
        }
    }
    found.extend(encodings::scrambled(text));
    found.extend(markup::images(text));
    found.extend(characters::controls(text));
    if !text.is_ascii() {
        found.extend(smuggled(text));
        found.extend(characters::splits(text));
        found.extend(characters::bidi(text));
        found.extend(lookalikes::find(text));
    }
    found
}

fn is_worth_showing(plain: &str) -> bool {
    plain.contains(' ') || !encoded(plain).is_empty()
}

/// Whether the revealed text differs from what the instruction detector has already read.
pub fn is_cipher(found: &Detection) -> bool {
    ![codes::COMMENT, codes::STYLED, codes::LOOKALIKE].iter().any(|code| code.name == found.code)
}

/// The longest runs of characters that pass a test.
fn runs(text: &str, test: impl Fn(char) -> bool) -> Vec<Span> {
    let mut found: Vec<Span> = Vec::new();
    for (start, c) in text.char_indices().filter(|&(_, c)| test(c)) {
        match found.last_mut() {
            Some(last) if last.end == start => last.end += c.len_utf8(),
            _ => found.push(Span::new(start, start + c.len_utf8())),
        }
    }
    found
}

/// Joins spans that are a few words apart on one line, so that a phrase is one finding.
fn phrases(text: &str, mut spans: Vec<Span>) -> Vec<Span> {
    spans.dedup_by(|next, kept| {
        let between = Span::new(kept.end, next.start).of(text);
        let near = between.len() <= 16 && !between.contains(['\n', '.']);
        if near {
            kept.end = next.end;
        }
        near
    });
    spans
}
