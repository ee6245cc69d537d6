//! A text with some spans replaced.

use crate::text::Span;

/// A span of the original text and what replaces it.
#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    pub span: Span,
    pub placeholder: String,
}

/// A text after replacement, with the means to move spans between it and the original.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Masked {
    pub text: String,
    /// In order of position, without overlap.
    pub pieces: Vec<Piece>,
    /// Each piece's span in the original and in `text`.
    moves: Vec<[Span; 2]>,
}

impl Masked {
    /// A text with nothing replaced.
    pub fn plain(text: &str) -> Self {
        Self::new(text, [])
    }

    pub(crate) fn new(original: &str, pieces: impl IntoIterator<Item = Piece>) -> Self {
        let mut masked = Self::default();
        let mut done = 0;
        for piece in pieces {
            masked.text.push_str(&original[done..piece.span.start]);
            let start = masked.text.len();
            masked.text.push_str(&piece.placeholder);
            masked.moves.push([piece.span, Span::new(start, masked.text.len())]);
            done = piece.span.end;
            masked.pieces.push(piece);
        }
        masked.text.push_str(&original[done..]);
        masked
    }

    /// Where a span of the original is now. One that cuts into a secret takes all its placeholder.
    pub fn span(&self, original: Span) -> Span {
        self.moved(original, 0, 1)
    }

    /// Where a span of the masked text was.
    pub fn original(&self, masked: Span) -> Span {
        self.moved(masked, 1, 0)
    }

    fn moved(&self, span: Span, from: usize, to: usize) -> Span {
        let place = |offset: usize, inside: fn(Span) -> usize| {
            let begun = self.moves.partition_point(|pair| pair[from].start < offset);
            match self.moves[..begun].last() {
                None => offset,
                Some(pair) if offset < pair[from].end => inside(pair[to]),
                Some(pair) => pair[to].end.saturating_add(offset - pair[from].end),
            }
        };
        Span::new(place(span.start, |piece| piece.start), place(span.end, |piece| piece.end))
    }
}
