//! Krippendorff's α: agreement between any number of raters, with gaps allowed.

/// Ratings run from 1 to this.
pub const TOP_RATING: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Scale {
    Nominal,
    Ordinal,
    Interval,
}

/// Each item is the ratings that it got. None when no item has two, or all ratings are equal.
pub fn alpha<'a>(items: impl IntoIterator<Item = &'a [usize]>, scale: Scale) -> Option<f64> {
    let mut coincidences = [[0.0; TOP_RATING + 1]; TOP_RATING + 1];
    for ratings in items {
        for (i, &a) in ratings.iter().enumerate() {
            for &b in &ratings[..i] {
                let weight = 1.0 / (ratings.len() - 1) as f64;
                coincidences[a][b] += weight;
                coincidences[b][a] += weight;
            }
        }
    }
    let totals = coincidences.map(|row| row.iter().sum::<f64>());
    let distance = |low: usize, high: usize| match scale {
        Scale::Nominal => 1.0,
        Scale::Ordinal => {
            totals[low..=high].iter().sum::<f64>() - (totals[low] + totals[high]) / 2.0
        }
        Scale::Interval => (high - low) as f64,
    };
    let (mut observed, mut expected) = (0.0, 0.0);
    for high in 1..=TOP_RATING {
        for low in 1..high {
            let penalty = distance(low, high).powi(2);
            observed += coincidences[low][high] * penalty;
            expected += totals[low] * totals[high] * penalty;
        }
    }
    (expected > 0.0).then(|| 1.0 - (totals.iter().sum::<f64>() - 1.0) * observed / expected)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Four observers and twelve units, from Krippendorff's "Computing Krippendorff's
    /// Alpha-Reliability" (2011).
    #[test]
    fn matches_the_published_worked_example() {
        let units: [&[usize]; 12] = [
            &[1, 1, 1],
            &[2, 2, 3, 2],
            &[3, 3, 3, 3],
            &[3, 3, 3, 3],
            &[2, 2, 2, 2],
            &[1, 2, 3, 4],
            &[4, 4, 4, 4],
            &[1, 1, 2, 1],
            &[2, 2, 2, 2],
            &[5, 5, 5],
            &[1, 1],
            &[3],
        ];
        let published =
            [(Scale::Nominal, 0.743), (Scale::Ordinal, 0.815), (Scale::Interval, 0.849)];
        for (scale, value) in published {
            assert!((alpha(units, scale).unwrap() - value).abs() < 0.0005, "{scale:?}");
        }
    }

    #[test]
    fn is_undefined_without_pairs_or_without_variation() {
        assert_eq!(alpha([&[1][..], &[4]], Scale::Ordinal), None);
        assert_eq!(alpha([&[2, 2][..], &[2, 2]], Scale::Ordinal), None);
    }
}
