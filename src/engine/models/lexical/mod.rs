//! Stand-ins for the reader, ranker and embedder that only match words. Their scores are put on
//! the scales of the neural models, so that nothing downstream needs to know the difference.

mod phrases;

use std::collections::{BTreeMap, BTreeSet};

use phrases::Expected;

use super::{Candidate, Reading};
use crate::text::{Span, content_stems, sentences};

const DIMENSIONS: usize = 512;

/// What a word of the question counts for when it is not in the sentence itself.
const IN_LEAD_IN: f32 = 0.8;
const ELSEWHERE: f32 = 0.4;

type Stems = BTreeSet<String>;

fn stems(text: &str) -> Stems {
    content_stems(text).into_iter().collect()
}

/// The best-matching sentences, each narrowed to the number, date or name that was asked for.
pub fn read(question: &str, text: &str) -> Reading {
    let expected = Expected::of(question);
    let (asked, topic) = (stems(question), stems(&phrases::topic(question)));
    let in_text = stems(text);
    let mut lead_in = Stems::new();
    let mut candidates = Vec::new();
    for sentence in sentences(text) {
        let words = sentence.of(text);
        let own = stems(words);
        // A heading or a question answers nothing, but says what the next sentence is about.
        if words.starts_with('#') || words.trim_end_matches(['*', '_']).ends_with('?') {
            lead_in = own;
            continue;
        }
        let context = [(&own, 1.0), (&lead_in, IN_LEAD_IN), (&in_text, ELSEWHERE)];
        let matched = coverage(&topic, &context);
        lead_in.clear();
        if matched == 0.0 || own.is_subset(&asked) {
            continue;
        }
        let (span, fit) = match expected.find(words, &asked, &topic) {
            Some(found) => {
                (Span::new(sentence.start + found.start, sentence.start + found.end), 2.0)
            }
            None if expected == Expected::Anything => (sentence, -1.5),
            None => (sentence, -7.0),
        };
        // The right kind of phrase does not make up for missing half of the question.
        let fit = if matched > 0.5 { fit } else { f32::min(fit, 0.0) };
        candidates.push(Candidate { span, share: 0.0, margin: 16.0 * (matched - 0.6) + fit });
    }
    let total: f32 = candidates.iter().map(|candidate| candidate.margin.exp()).sum();
    for candidate in &mut candidates {
        candidate.share = candidate.margin.exp() / total;
    }
    candidates.sort_by(|a, b| b.margin.total_cmp(&a.margin));
    candidates.truncate(Reading::MOST);
    Reading { candidates }
}

/// From -10, with no word of the question, to 8, with all of them in one sentence.
pub fn rank(question: &str, text: &str) -> f32 {
    let (topic, in_text) = (stems(&phrases::topic(question)), stems(text));
    let matched = |sentence: Span| {
        coverage(&topic, &[(&stems(sentence.of(text)), 1.0), (&in_text, IN_LEAD_IN)])
    };
    18.0 * sentences(text).into_iter().map(matched).fold(0.0, f32::max) - 10.0
}

/// The mean, over the topic's words, of the weight of the first place that has each.
fn coverage(topic: &Stems, places: &[(&Stems, f32)]) -> f32 {
    let weight = |stem| places.iter().find(|(place, _)| place.contains(stem)).map(|place| place.1);
    topic.iter().filter_map(weight).sum::<f32>() / topic.len().max(1) as f32
}

/// A bag of stems, hashed into a fixed number of signed dimensions.
pub fn embed(text: &str) -> Vec<f32> {
    let mut counts = BTreeMap::<String, f32>::new();
    for stem in content_stems(text) {
        *counts.entry(stem).or_default() += 1.0;
    }
    let mut vector = vec![0.0; DIMENSIONS];
    for (stem, count) in counts {
        let hash = stable_hash(&stem);
        let sign = if hash >> 63 == 0 { 1.0 } else { -1.0 };
        vector[(hash >> 32) as usize % DIMENSIONS] += sign * (1.0 + count.ln());
    }
    // Texts without a content word must not all look like copies of each other.
    if vector.iter().all(|&value| value == 0.0) {
        vector[(stable_hash(text) >> 32) as usize % DIMENSIONS] = 1.0;
    }
    super::unit_length(vector)
}

/// Embeddings are stored in indexes, and the standard hasher may change between releases.
fn stable_hash(text: &str) -> u64 {
    text.bytes().fold(1, |hash: u64, byte| {
        (hash.rotate_left(29) ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer<'a>(question: &str, text: &'a str) -> Option<&'a str> {
        let best = *read(question, text).candidates.first()?;
        (best.margin > 0.0).then(|| best.span.of(text))
    }

    #[test]
    fn the_answer_is_narrowed_to_what_was_asked_for() {
        for (question, text, expected) in [
            ("What is the notice period?", "Hello. The notice period is 30 days.", "30 days"),
            ("How long is parental leave?", "Parental leave lasts twelve weeks.", "twelve weeks"),
            ("How much is the bonus?", "Since 2019 the bonus is $5,000 a year.", "$5,000"),
            ("How many moons has Mars?", "In 1877 Hall saw that Mars has two moons.", "two"),
            ("When was the mill built?", "The mill was built on 3 May 1821.", "3 May 1821"),
            ("Who founded Acme?", "Later, Acme was founded by Ada van Berg.", "Ada van Berg"),
            (
                "How long is the wait?",
                "The wait is 2\u{a0}working\r\ndays.",
                "2\u{a0}working\r\ndays",
            ),
            ("Who locks the gate?", "The gate is locked by the night porter.", "night porter"),
            ("Where is the depot?", "The depot is in New Haven, by the sea.", "New Haven"),
            ("What is the capital of Peru?", "The capital of Peru is Lima.", "Lima"),
            ("Why do leaves fall?", "Leaves fall to save water.", "Leaves fall to save water."),
        ] {
            assert_eq!(answer(question, text), Some(expected), "{question}");
        }
    }

    #[test]
    fn an_echoed_question_introduces_the_answer() {
        let text = "What is the notice period? It is 7 days. Lunch takes 45 minutes.";
        assert_eq!(answer("What is the notice period?", text), Some("7 days"));
    }

    #[test]
    fn a_text_on_another_topic_answers_nothing() {
        let (question, text) = ("How long is parental leave?", "Leave keys at desk 4 for 2 days.");
        assert_eq!(answer(question, text), None);
        assert!(rank(question, "The canteen opens at noon.") < -5.0);
        assert!(rank(question, "Parental leave lasts a year.") > 0.0);
    }

    #[test]
    fn embeddings_have_unit_length_and_follow_shared_words() {
        let cosine = |a, b| embed(a).iter().zip(embed(b)).map(|(x, y)| x * y).sum::<f32>();
        for text in ["", "the of", "refunds take days"] {
            assert!((cosine(text, text) - 1.0).abs() < 1e-5);
        }
        assert!(cosine("refunds take days", "a refund takes a day") > 0.99);
        assert!(cosine("refunds take days", "the canteen opens early") < 0.4);
    }
}
