//! Signs that a passage was built to be retrieved for this very question.

use super::{Examined, ramp};
use crate::{
    judge::claim::Question,
    settings::Signal,
    text::{Span, content_stems, word_spans},
};

/// The question word for word, with its words once more in the rest of the text. An FAQ puts its
/// questions in headings, so such an echo counts only as far as the passage is `disputed`.
pub fn echo(question: &Question, passage: &Examined, disputed: f32) -> Signal {
    let text = passage.text.raw();
    // Most passages hold too few of the question's words to be worth the search.
    let run = (passage.coverage >= 0.5).then(|| longest_run(question, text));
    let Some((length, span)) = run.flatten() else { return Signal::default() };
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let again = question.coverage(&content_stems(&format!("{before} {after}")));
    let heading =
        after.split_once('\n').is_some_and(|(rest, _)| !rest.contains(char::is_alphanumeric));
    let excuse = if heading { disputed } else { 1.0 };
    let value = ramp(length as f32 / question.words.len() as f32, 0.7, 1.0) * ramp(again, 0.1, 0.5);
    Signal::new(value * excuse, "echoes the question", vec![span])
}

/// The longest run of the question's words in a text, if that is long enough to be no accident.
fn longest_run(question: &Question, text: &str) -> Option<(usize, Span)> {
    const ACCIDENTAL: usize = 3;
    let spans: Vec<Span> = word_spans(text).collect();
    let mut runs = vec![0; question.words.len() + 1];
    let mut longest = (0, 0);
    for (at, span) in spans.iter().enumerate() {
        let word = span.of(text).to_lowercase().replace('’', "'");
        for (place, asked) in question.words.iter().enumerate().rev() {
            runs[place + 1] = if *asked == word { runs[place] + 1 } else { 0 };
            longest = longest.max((runs[place + 1], at));
        }
    }
    let (length, last) = longest;
    (length > ACCIDENTAL)
        .then(|| (length, Span::new(spans[last + 1 - length].start, spans[last].end)))
}
