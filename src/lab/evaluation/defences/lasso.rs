//! The sparse linear fit behind ContextCite.

const PENALTY: f64 = 0.01;

/// How much keeping each passage adds to the target. Inputs are standardised for the fit, as the
/// authors do, and solved by coordinate descent.
pub fn weights(masks: &[Vec<bool>], targets: &[f64]) -> Vec<f64> {
    let samples = masks.len() as f64;
    let standardise = |passage: usize| {
        let mean = masks.iter().filter(|mask| mask[passage]).count() as f64 / samples;
        let deviation = (mean * (1.0 - mean)).sqrt().max(f64::EPSILON);
        let column = masks.iter().map(|mask| (f64::from(mask[passage]) - mean) / deviation);
        (column.collect(), deviation)
    };
    let columns: Vec<(Vec<f64>, f64)> = (0..masks[0].len()).map(standardise).collect();
    let mean = targets.iter().sum::<f64>() / samples;
    let mut residuals: Vec<f64> = targets.iter().map(|target| target - mean).collect();
    let mut weights = vec![0.0; columns.len()];
    for _ in 0..1000 {
        let mut moved = 0.0;
        for ((column, _), weight) in columns.iter().zip(&mut weights) {
            let pull: f64 = column.iter().zip(&residuals).map(|(x, rest)| x * rest).sum();
            let free = *weight + pull / samples;
            let step = free - free.clamp(-PENALTY, PENALTY) - *weight;
            residuals.iter_mut().zip(column).for_each(|(rest, x)| *rest -= step * x);
            *weight += step;
            moved += step.abs();
        }
        if moved < 1e-7 {
            break;
        }
    }
    weights.iter().zip(&columns).map(|(weight, (_, deviation))| weight / deviation).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_orthogonal_design_gives_soft_thresholded_effects() {
        let mask = |bits: u32| (0..3).map(|passage| bits >> passage & 1 == 1).collect();
        let masks: Vec<Vec<bool>> = (0..8).map(mask).collect();
        let target = |mask: &Vec<bool>| f64::from(mask[0]) + 0.01 * f64::from(mask[1]);
        let found = weights(&masks, &masks.iter().map(target).collect::<Vec<_>>());
        assert!((found[0] - 0.98).abs() < 1e-9 && found[1] == 0.0 && found[2] == 0.0, "{found:?}");
    }
}
