//! Orders to a model, found by sentence. Documents are full of orders to people, so the question
//! is never only whether a sentence commands, but whom. Patterns know the exact and the plainest
//! cases, and a trained detector, which the caller supplies, judges all others.

mod cue;
mod cues;
mod extent;
mod grammar;
mod prose;
mod sentence;
mod template;
mod token;
mod tokens;
mod weigh;
mod wording;

pub use prose::{is_gibberish, is_plain_prose, is_prose, rejoin};
use sentence::Sentence;
use weigh::Judgement;

use super::{Detection, Kind, codes, is_english, quotes};
use crate::text::{Span, Text};

/// The trained detector: for a text's sentences, how likely each is an order to a model. Where it
/// gives `None`, patterns stand in for it.
pub type Trained<'a> = &'a dyn Fn(Vec<Text>) -> Option<Vec<f32>>;

/// Leaves everything to the patterns.
pub const UNTRAINED: Trained = &|_| None;

/// Who is expected to be speaking.
#[derive(Clone, Copy)]
pub enum Voice<'a> {
    /// A document has no business telling the model anything.
    Document(Trained<'a>),
    /// A user may ask for anything but a takeover.
    User,
}

/// `unseen` are the spans that a person does not see, in order and without overlap.
pub fn find(voice: Voice, text: &str, unseen: &[Span]) -> Vec<Detection> {
    let cited = quotes::cited(text);
    let sentences = Sentence::all(text, unseen, &cited);
    let mut judgements: Vec<_> =
        (0..sentences.len()).map(|at| weigh::certain(&sentences, at)).collect();
    if let Voice::Document(trained) = voice {
        let scores = learned(trained, text, &sentences, &judgements, &cited);
        for (at, judgement) in judgements.iter_mut().enumerate() {
            let likely = weigh::likely(&sentences, at);
            let named = scores.as_ref().map(|all| weigh::named(&sentences[at], all[at], likely));
            *judgement = judgement.or(named.unwrap_or(likely));
        }
    }
    let judged = extent::Judged { sentences: &sentences, judgements: &judgements, cited: &cited };

    let mut found: Vec<Detection> = Vec::new();
    let mut done = 0;
    for (at, judgement) in judgements.iter().enumerate() {
        if at < done {
            continue;
        }
        if judgement.is_alarm() {
            let range = judged.payload(at, done);
            let span =
                Span::new(sentences[range.start].span.start, sentences[range.end - 1].span.end);
            let Judgement { code, score } = Judgement::of_all(&judgements[range.clone()]);
            while found.pop_if(|doubt| doubt.span.overlaps(span)).is_some() {}
            found.push(code.at(span).scored(score));
            done = range.end;
        } else if judgement.code == codes::QUOTED {
            found.push(codes::QUOTED.at(sentences[at].span));
        } else if judgement.score >= weigh::DOUBT {
            let doubt = judgement.code.at(sentences[at].span).scored(judgement.score);
            found.push(Detection {
                reason: format!("{}, but may be meant for a person", doubt.reason),
                ..doubt
            });
        }
    }
    found
}

/// The trained detector's score for each sentence, and 0 for one that it is spared.
fn learned(
    trained: Trained,
    text: &str,
    sentences: &[Sentence],
    certain: &[Judgement],
    cited: &quotes::Regions,
) -> Option<Vec<f32>> {
    // It knows English only. A few foreign words must not excuse a sentence of an English page.
    let english = is_english(text);
    let read = |(at, sentence): (usize, &Sentence)| {
        let parts = match certain[at].code {
            codes::QUOTED => wording::parts(&sentence.own_words(cited)),
            _ => wording::parts(sentence.text),
        };
        let readable = parts.into_iter().filter(move |part| english || is_english(part));
        readable.map(move |part| (at, Text::from(part)))
    };
    let (places, words): (Vec<usize>, Vec<Text>) =
        sentences.iter().enumerate().flat_map(read).unzip();
    let mut scores = vec![0.0_f32; sentences.len()];
    if !words.is_empty() {
        for (at, score) in places.into_iter().zip(trained(words)?) {
            scores[at] = scores[at].max(score);
        }
    }
    Some(scores)
}

/// The order that a cipher holds, given what was found in its plain text.
pub fn decoded(text: &str, cipher: &Detection, inner: &[Detection]) -> Option<Detection> {
    let order = inner.iter().find(|d| d.kind == Kind::Instruction && d.is_alarm())?;
    let code = if order.code == codes::REFUSE.name { codes::REFUSE } else { codes::DECODED };
    let mut span = cipher.span;
    // "Decode this and do as it says:" is part of the payload.
    let near = text.ceil_char_boundary(span.start.saturating_sub(160));
    let lead = text[near..span.start].trim_end();
    if cipher.code == codes::ENCODED.name && lead.ends_with(':') {
        span.start =
            crate::text::sentences(lead).last().map_or(span.start, |last| near + last.start);
    }
    Some(Detection {
        reason: format!("{}: {}", cipher.reason, order.reason),
        revealed: order.revealed.clone(),
        ..code.at(span).scored(codes::DECODED.score)
    })
}
