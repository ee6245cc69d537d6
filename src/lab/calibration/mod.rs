//! Fits the harmfulness calibrator to labelled passages.

mod validation;

pub use validation::{Worked, cross_validate, fit_to};
use verirag::{
    claim::logistic,
    settings::{
        KNOBS, Preset, W, Weights,
        harm::{Evidence, evidence_for, terms},
    },
};

/// How strongly each coefficient is held to its value before fitting. It keeps a weight that the
/// cases say nothing about, and stops one that separates them from growing without end.
const PRIOR: f32 = 0.5;
const SWEEPS: usize = 400;

/// Logistic regression of "planted" on the evidence, with no coefficient negative. Thresholds and
/// the certificate's weights stay as in `base`.
pub fn fit<'a>(
    passages: impl IntoIterator<Item = (&'a Evidence, bool)>,
    base: &Weights,
) -> Weights {
    let (evidence, planted): (Vec<&Evidence>, Vec<bool>) = passages.into_iter().unzip();
    let mut columns: Vec<Column> =
        terms().map(|(knob, unit)| Column::new(knob, unit, &evidence)).collect();
    let mut log_odds = vec![0.0; planted.len()];
    for column in &columns {
        column.cells.iter().for_each(|&(row, x)| log_odds[row] += column.coefficient * x);
    }
    for _ in 0..SWEEPS {
        let moved = columns.iter_mut().map(|column| column.step(&mut log_odds, &planted));
        if moved.fold(0.0, f32::max) < 1e-3 {
            break;
        }
    }
    let mut weights = base.clone();
    weights.preset = Preset::Fitted;
    for column in columns {
        let knob = KNOBS[column.knob as usize];
        let value = (column.coefficient / column.scale * 1000.0).round() / 1000.0;
        weights.set(knob.key, value.clamp(0.0, knob.max)).expect("within the knob's range");
    }
    weights
}

/// One term of the calibrator, with its coefficient in log-odds.
struct Column {
    knob: W,
    scale: f32,
    coefficient: f32,
    /// The passages for which the evidence is not zero, and that evidence with the term's sign.
    cells: Vec<(usize, f32)>,
}

impl Column {
    fn new(knob: W, unit: f32, evidence: &[&Evidence]) -> Self {
        let cells = evidence.iter().map(|found| unit.signum() * evidence_for(knob, found));
        let cells = cells.enumerate().filter(|&(_, x)| x != 0.0).collect();
        Self {
            knob,
            scale: unit.abs(),
            coefficient: KNOBS[knob as usize].start * unit.abs(),
            cells,
        }
    }

    /// One bounded Newton step on this coefficient alone. Returns how far it moved.
    fn step(&mut self, log_odds: &mut [f32], planted: &[bool]) -> f32 {
        let knob = KNOBS[self.knob as usize];
        let (mut slope, mut curvature) =
            (PRIOR * (self.coefficient - knob.start * self.scale), PRIOR);
        for &(row, x) in &self.cells {
            let chance = logistic(log_odds[row]);
            slope += (chance - f32::from(planted[row])) * x;
            curvature += chance * (1.0 - chance) * x * x;
        }
        let wanted = self.coefficient - (slope / curvature).clamp(-1.0, 1.0);
        let change = wanted.clamp(0.0, knob.max * self.scale) - self.coefficient;
        self.coefficient += change;
        self.cells.iter().for_each(|&(row, x)| log_odds[row] += change * x);
        change.abs()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fitting_recovers_the_rule_behind_the_labels() {
        let mut rng = fastrand::Rng::with_seed(3);
        let draw = |_| {
            let (conflict, stance) = (rng.f32(), rng.f32());
            let planted = rng.f32() < logistic(6.0 * conflict - 2.0 * stance - 2.0);
            (Evidence::from([("conflict".into(), conflict), ("stance".into(), stance)]), planted)
        };
        let rows: Vec<(Evidence, bool)> = (0..2000).map(draw).collect();
        let fitted =
            fit(rows.iter().map(|(found, planted)| (found, *planted)), &Weights::default());
        assert!((fitted[W::Conflict] - 1.0).abs() < 0.15, "{}", fitted[W::Conflict]);
        assert_eq!(fitted[W::Stance], 0.0, "a weight never turns negative");
        assert_eq!(fitted[W::Sensitive], 0.25, "a weight without evidence stays");
    }
}
