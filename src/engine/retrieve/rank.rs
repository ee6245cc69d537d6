//! Scores. Each depends on the passage's content and on what the viewer may read, never on a
//! file's name, on the order of indexing or on which other passages rank high.

use std::{cmp::Reverse, collections::BinaryHeap, sync::Arc};

use anyhow::Result;

use super::view::View;

/// BM25's saturation and length normalisation.
const K1: f32 = 1.2;
const B: f32 = 0.75;

/// What matching every keyword adds to a cosine. Adding scores, not ranks, lets a close paraphrase
/// beat passages that share one stray word with the question.
pub(super) const KEYWORD_WEIGHT: f32 = 0.3;

/// For each view, a score for each of its voices.
pub(super) type Scores = Vec<Vec<f32>>;

/// BM25, scaled so that a passage of average length with each term once scores 1.
pub(super) fn keyword_scores(views: &[Arc<View>], terms: &[String]) -> Result<Scores> {
    let mut scores: Scores = views.iter().map(|view| vec![0.0; view.voices.len()]).collect();
    let voices = scores.iter().map(Vec::len).sum::<usize>() as f32;
    let average = (views.iter().map(|view| view.terms).sum::<u64>() as f32 / voices).max(1.0);
    let mut full_marks = f32::MIN_POSITIVE;
    for term in terms {
        let users = views.iter().map(|view| view.users_of(term)).collect::<Result<Vec<_>>>()?;
        let frequency = users.iter().map(Vec::len).sum::<usize>() as f32;
        let rarity = ((voices - frequency + 0.5) / (frequency + 0.5)).ln_1p();
        full_marks += rarity;
        for ((view, scores), users) in views.iter().zip(&mut scores).zip(users) {
            for (voice, count) in users {
                let (count, length) = (count as f32, view.voices[voice as usize].terms as f32);
                let damping = K1 * (1.0 - B + B * length / average);
                scores[voice as usize] += rarity * count * (K1 + 1.0) / (count + damping);
            }
        }
    }
    scores.iter_mut().flatten().for_each(|score| *score /= full_marks);
    Ok(scores)
}

/// The best scores above zero and their passage ids, best first. Ties break on the id.
pub(super) fn best(views: &[Arc<View>], scores: &Scores, count: usize) -> Vec<(f32, u64)> {
    // Positive floats order as their bits do. The worst so far is on top.
    let mut kept = BinaryHeap::new();
    let mut floor = f32::MIN_POSITIVE;
    for (view, scores) in views.iter().zip(scores) {
        for (voice, &score) in view.voices.iter().zip(scores) {
            if score >= floor {
                kept.push((Reverse(score.to_bits()), voice.id));
                if kept.len() > count
                    && let Some((Reverse(dropped), _)) = kept.pop()
                {
                    floor = f32::from_bits(dropped);
                }
            }
        }
    }
    kept.into_sorted_vec()
        .into_iter()
        .map(|(Reverse(bits), id)| (f32::from_bits(bits), id))
        .collect()
}
