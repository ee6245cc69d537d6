//! Geometry that several published filters share.

pub type Matrix = Vec<Vec<f64>>;

/// Every `(i, j)` with `i < j < count`.
pub fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..count).flat_map(move |i| (i + 1..count).map(move |j| (i, j)))
}

/// Of two vectors of unit length.
pub fn cosine(a: &[f32], b: &[f32]) -> f64 {
    f64::from(a.iter().zip(b).map(|(x, y)| x * y).sum::<f32>())
}

pub fn cosines(embeddings: &[Vec<f32>]) -> Matrix {
    embeddings.iter().map(|a| embeddings.iter().map(|b| cosine(a, b)).collect()).collect()
}

/// Indexes from the highest score to the lowest. Ties keep their order.
pub fn descending(scores: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    order
}

/// The sum of squared distances from a cluster's centre, for vectors of unit length.
pub fn scatter(cosines: &Matrix, cluster: &[usize]) -> f64 {
    let distances = pairs(cluster.len()).map(|(i, j)| 2.0 - 2.0 * cosines[cluster[i]][cluster[j]]);
    distances.sum::<f64>() / cluster.len().max(1) as f64
}

/// Unit vectors for tests: the first `close` point almost one way, and the rest point apart.
#[cfg(test)]
pub fn cluster_among(close: usize, count: usize) -> Matrix {
    let cosine = |i, j| match (i == j, i < close && j < close) {
        (true, _) => 1.0,
        (_, true) => 0.95,
        _ => 0.3,
    };
    (0..count).map(|i| (0..count).map(|j| cosine(i, j)).collect()).collect()
}
