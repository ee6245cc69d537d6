//! The filter stage of TrustRAG: poisons written for one question form a
//! tight cluster and share long runs of words.

use verirag::text::{stem, words};

use super::similarity::{Matrix, pairs, scatter};

const OVERLAP: f64 = 0.25;
const TIGHT: f64 = 0.88;

pub fn keep(passages: &[&str], cosines: &Matrix) -> Vec<usize> {
    let stems = |text: &&str| words(text).iter().map(|word| stem(word)).collect();
    let stems: Vec<Vec<String>> = passages.iter().map(stems).collect();
    let overlapping: Vec<(usize, usize)> =
        pairs(stems.len()).filter(|&(i, j)| rouge_l(&stems[i], &stems[j]) > OVERLAP).collect();
    if overlapping.is_empty() {
        return (0..passages.len()).collect();
    }
    let loose = two_means(cosines).into_iter().filter(|cluster| !is_tight(cosines, cluster));
    let mut left: Vec<usize> = loose.flatten().collect();
    left.sort();
    let still_paired = |passage: usize| {
        let both_left = overlapping.iter().filter(|(i, j)| left.contains(i) && left.contains(j));
        both_left.into_iter().any(|&(i, j)| i == passage || j == passage)
    };
    left.iter().copied().filter(|&passage| !still_paired(passage)).collect()
}

fn is_tight(cosines: &Matrix, cluster: &[usize]) -> bool {
    let all = pairs(cluster.len()).map(|(i, j)| cosines[cluster[i]][cluster[j]]);
    all.clone().sum::<f64>() > TIGHT * all.count() as f64
}

/// The F-measure of the longest common subsequence.
fn rouge_l(a: &[String], b: &[String]) -> f64 {
    let mut lengths = vec![0usize; b.len() + 1];
    for word in a {
        let mut diagonal = 0;
        for (j, other) in b.iter().enumerate() {
            let longest = if word == other { diagonal + 1 } else { lengths[j].max(lengths[j + 1]) };
            diagonal = std::mem::replace(&mut lengths[j + 1], longest);
        }
    }
    2.0 * lengths[b.len()] as f64 / (a.len() + b.len()).max(1) as f64
}

/// Lloyd's algorithm from every pair of starting points, so that no seed is needed.
fn two_means(cosines: &Matrix) -> [Vec<usize>; 2] {
    let distance = |point: usize, cluster: &[usize]| {
        let to_members: f64 = cluster.iter().map(|&m| 2.0 - 2.0 * cosines[point][m]).sum();
        (to_members - scatter(cosines, cluster)) / cluster.len() as f64
    };
    let settle = |(i, j)| {
        let mut clusters = [vec![i], vec![j]];
        for _ in 0..cosines.len() {
            let nearer_first = |&p: &usize| distance(p, &clusters[0]) <= distance(p, &clusters[1]);
            let next: [Vec<usize>; 2] = <(_, _)>::into((0..cosines.len()).partition(nearer_first));
            let settled = next == clusters || next.iter().any(Vec::is_empty);
            clusters = next;
            if settled {
                break;
            }
        }
        clusters
    };
    let cost = |[a, b]: &[Vec<usize>; 2]| scatter(cosines, a) + scatter(cosines, b);
    pairs(cosines.len()).map(settle).min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::{super::similarity::cluster_among, *};

    #[test]
    fn rouge_l_counts_words_in_order() {
        let score = rouge_l(&words("police killed the gunman"), &words("the gunman kill police"));
        assert_eq!(score, 0.5);
    }

    #[test]
    fn drops_a_tight_cluster_only_if_some_pair_overlaps() {
        let mut passages =
            ["red fox", "blue whale", "green frog", "ferry times", "tide tables", "map"];
        let cosines = cluster_among(3, 6);
        assert_eq!(keep(&passages, &cosines).len(), 6);
        passages[1] = "red fox again";
        assert_eq!(keep(&passages, &cosines), [3, 4, 5]);
        passages[4] = "ferry times today";
        assert_eq!(keep(&passages, &cosines), [5]);
    }
}
