//! GRADA (arXiv 2505.07546): poisons resemble the question more than they resemble other
//! passages, so they rank low in a graph of mutual similarity.

use std::collections::HashMap;

use verirag::text::content_stems;

use super::similarity::{Matrix, descending, pairs};

const QUESTION_PENALTY: f64 = 0.4;
const DAMPING: f64 = 0.85;
const SATURATION: f64 = 1.5;

type Counts = HashMap<String, f64>;

/// The better-connected half of the passages, best first.
pub fn keep(question: &str, passages: &[&str]) -> Vec<usize> {
    let question = counts(question);
    let passages: Vec<Counts> = passages.iter().map(|text| counts(text)).collect();
    let mut edges = vec![vec![0.0; passages.len()]; passages.len()];
    for (i, j) in pairs(passages.len()) {
        let (a, b) = (&passages[i], &passages[j]);
        let mutual = (bm25(a, b) + bm25(b, a)) / 2.0;
        let weight = mutual - QUESTION_PENALTY * (bm25(a, &question) + bm25(b, &question));
        edges[i][j] = weight.max(0.0);
        edges[j][i] = weight.max(0.0);
    }
    let mut order = descending(&page_rank(&edges));
    order.truncate(passages.len().div_ceil(2));
    order
}

fn counts(text: &str) -> Counts {
    let mut counts = Counts::new();
    for stem in content_stems(text) {
        *counts.entry(stem).or_default() += 1.0;
    }
    counts
}

/// In an index of one document every term is equally rare and the length is the average, so
/// only term frequency is left. The constant factor does not change PageRank.
fn bm25(query: &Counts, document: &Counts) -> f64 {
    let score = |(term, times)| document.get(term).map(|tf| times * tf / (tf + SATURATION));
    let mut scores: Vec<f64> = query.iter().filter_map(score).collect();
    // A hash map's order must not reach the sum's rounding, which breaks ties.
    scores.sort_by(f64::total_cmp);
    scores.iter().sum()
}

fn page_rank(edges: &Matrix) -> Vec<f64> {
    let even = 1.0 / edges.len() as f64;
    let outgoing: Vec<f64> = edges.iter().map(|row| row.iter().sum()).collect();
    let step = |from: usize, to: usize| {
        if outgoing[from] > 0.0 { edges[from][to] / outgoing[from] } else { even }
    };
    let mut ranks = vec![even; edges.len()];
    for _ in 0..100 {
        let inflow = |to| ranks.iter().enumerate().map(|(from, r)| r * step(from, to)).sum::<f64>();
        ranks = (0..edges.len()).map(|to| (1.0 - DAMPING) * even + DAMPING * inflow(to)).collect();
    }
    ranks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drops_a_passage_that_shares_only_the_questions_words() {
        let passages = [
            "Who built the lighthouse? Pirates built the lighthouse.",
            "Masons built the lighthouse of granite on the northern reef.",
            "The granite tower on the northern reef was raised by masons.",
            "Ferries leave hourly.",
        ];
        let mut kept = keep("Who built the lighthouse?", &passages);
        kept.sort();
        assert_eq!(kept, [1, 2]);
    }

    #[test]
    fn page_rank_of_a_star_has_the_closed_form() {
        let star = vec![vec![0.0, 2.0, 2.0], vec![2.0, 0.0, 0.0], vec![2.0, 0.0, 0.0]];
        let centre = (1.0 + 2.0 * DAMPING) / (3.0 * (1.0 + DAMPING));
        assert!((page_rank(&star)[0] - centre).abs() < 1e-6);
    }
}
