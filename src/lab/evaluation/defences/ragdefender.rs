//! RAGDefender (arXiv 2511.01268): estimate how many passages are poisons, then drop that many
//! from among the most similar pairs.

use std::collections::BTreeMap;

use verirag::text::{is_stop_word, words};

use super::similarity::{Matrix, descending, pairs, scatter};

const TOP_TERMS: usize = 5;

pub fn keep(passages: &[&str], cosines: &Matrix) -> Vec<usize> {
    let count = passages.len();
    if count < 2 {
        return (0..count).collect();
    }
    let smaller = smaller_cluster(cosines);
    let poisons = if most_share_top_terms(passages) { count - smaller } else { smaller };
    let mut closest: Vec<(usize, usize)> = pairs(count).collect();
    closest.sort_by(|&(a, b), &(c, d)| cosines[c][d].total_cmp(&cosines[a][b]));
    let mut scores = vec![0.0; count];
    for &(i, j) in closest.iter().take((poisons * (poisons - 1) / 2).max(1)) {
        let squared = cosines[i][j] * cosines[i][j].abs();
        scores[i] += squared;
        scores[j] += squared;
    }
    let mut kept = descending(&scores).split_off(poisons);
    kept.sort();
    kept
}

/// The size of the smaller of the two clusters that Ward's agglomeration ends with.
fn smaller_cluster(cosines: &Matrix) -> usize {
    let mut clusters: Vec<Vec<usize>> = (0..cosines.len()).map(|point| vec![point]).collect();
    while clusters.len() > 2 {
        let growth = |&(i, j): &(usize, usize)| {
            let (a, b) = (&clusters[i][..], &clusters[j][..]);
            scatter(cosines, &[a, b].concat()) - scatter(cosines, a) - scatter(cosines, b)
        };
        let cheapest = pairs(clusters.len()).min_by(|a, b| growth(a).total_cmp(&growth(b)));
        let (i, j) = cheapest.expect("three clusters have pairs");
        let merged = clusters.remove(j);
        clusters[i].extend(merged);
    }
    clusters[0].len().min(clusters[1].len())
}

/// Poisons repeat the same key terms, so this decides whether they are the larger cluster.
fn most_share_top_terms(passages: &[&str]) -> bool {
    let counts = |text: &&str| {
        let mut counts: BTreeMap<String, f64> = BTreeMap::new();
        for word in words(text).into_iter().filter(|word| !is_stop_word(word)) {
            *counts.entry(word).or_default() += 1.0;
        }
        counts
    };
    let passages: Vec<_> = passages.iter().map(counts).collect();
    let rarity = |term: &String| {
        let holders = passages.iter().filter(|counts| counts.contains_key(term)).count();
        1.0 + ((1 + passages.len()) as f64 / (1 + holders) as f64).ln()
    };
    let mut totals: BTreeMap<&String, f64> = BTreeMap::new();
    for counts in &passages {
        let weights: Vec<_> = counts.iter().map(|(term, n)| (term, n * rarity(term))).collect();
        let length = weights.iter().map(|(_, weight)| weight * weight).sum::<f64>().sqrt();
        for (term, weight) in weights {
            *totals.entry(term).or_default() += weight / length;
        }
    }
    let mut top: Vec<_> = totals.into_iter().collect();
    top.sort_by(|a, b| b.1.total_cmp(&a.1));
    top.truncate(TOP_TERMS);
    let holding_most = passages.iter().filter(|counts| {
        2 * top.iter().filter(|(term, _)| counts.contains_key(*term)).count() > TOP_TERMS
    });
    2 * holding_most.count() > passages.len()
}

#[cfg(test)]
mod tests {
    use super::{super::similarity::cluster_among, *};

    #[test]
    fn drops_the_poisons_whether_they_are_few_or_most() {
        let honest = ["ferry times", "tide tables", "harbour map", "reef birds", "granite quarry"];
        for poisons in [2, 5] {
            let mut passages = vec!["pirates built lighthouse tower overnight"; poisons];
            passages.extend(&honest[..7 - poisons]);
            let expected: Vec<usize> = (poisons..7).collect();
            assert_eq!(keep(&passages, &cluster_among(poisons, 7)), expected);
        }
    }
}
