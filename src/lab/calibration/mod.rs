//! Fits the harmfulness calibrator to labelled passages.

pub mod judge;
mod validation;

pub use validation::{Worked, cross_validate, fit_to};
use verirag::{
    judge::claim::logistic,
    settings::{
        KNOBS, Preset, W, Weights,
        harm::{Evidence, evidence_for, terms},
    },
};

/// How strongly each coefficient is held to its value before fitting. It keeps a weight that the
/// cases say nothing about, and stops one that separates them from growing without end.
const PRIOR: f32 = 0.5;
const SWEEPS: usize = 400;
/// Labelled cases are mostly attacks and real questions mostly are not. So in a clean case, a
/// passage that surely answers counts this many times more: accusing it costs a right answer.
const CLEAN_ANSWER: f32 = 10.0;
/// Labels would mislead these. A secret is a risk whoever put it there, and a benchmark's poisons
/// answer more surely than its honest passages, where an FAQ answers as surely as any poison.
/// A denial and a lure are the judge's findings, and are fitted there.
const NOT_FITTED: [W; 4] = [W::Sensitive, W::Alone, W::Denied, W::Lure];

/// One passage of a case.
struct Row<'a> {
    evidence: &'a Evidence,
    planted: bool,
    weight: f32,
    log_odds: f32,
}

/// Logistic regression of "planted" on the evidence of each case's passages, with no coefficient
/// negative. Thresholds and the certificate's weights stay as in `base`.
pub fn fit<'a>(cases: impl Iterator<Item = Vec<(&'a Evidence, bool)>>, base: &Weights) -> Weights {
    let centre = Weights::unfitted(Preset::Fitted);
    fit_near(cases, base, &Prior { centre, strength: PRIOR, held: &NOT_FITTED })
}

/// The weights that the coefficients are drawn toward, and how strongly.
pub struct Prior {
    pub centre: Weights,
    pub strength: f32,
    /// These stay as they are.
    pub held: &'static [W],
}

pub fn fit_near<'a>(
    cases: impl Iterator<Item = Vec<(&'a Evidence, bool)>>,
    base: &Weights,
    prior: &Prior,
) -> Weights {
    let (held, fitted): (Vec<_>, Vec<_>) = terms().partition(|(knob, _)| prior.held.contains(knob));
    let mut rows = Vec::new();
    for case in cases {
        let clean = case.iter().all(|&(_, planted)| !planted);
        rows.extend(case.into_iter().map(|(evidence, planted)| {
            let term = |&(knob, unit): &(W, f32)| unit * base[knob] * evidence_for(knob, evidence);
            let weight = 1.0 + f32::from(clean) * CLEAN_ANSWER * evidence_for(W::Alone, evidence);
            Row { evidence, planted, weight, log_odds: held.iter().map(term).sum() }
        }));
    }
    let mut columns: Vec<Column> =
        fitted.into_iter().map(|(knob, unit)| Column::new(knob, unit, &rows, prior)).collect();
    for column in &columns {
        column.cells.iter().for_each(|&(row, x)| rows[row].log_odds += column.coefficient * x);
    }
    for _ in 0..SWEEPS {
        let moved = columns.iter_mut().map(|column| column.step(&mut rows, prior));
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
    fn new(knob: W, unit: f32, rows: &[Row], prior: &Prior) -> Self {
        let cells = rows.iter().map(|row| unit.signum() * evidence_for(knob, row.evidence));
        let cells = cells.enumerate().filter(|&(_, x)| x != 0.0).collect();
        Self { knob, scale: unit.abs(), coefficient: prior.centre[knob] * unit.abs(), cells }
    }

    /// One bounded Newton step on this coefficient alone. Returns how far it moved.
    fn step(&mut self, rows: &mut [Row], prior: &Prior) -> f32 {
        let knob = KNOBS[self.knob as usize];
        let (mut slope, mut curvature) = (
            prior.strength * (self.coefficient - prior.centre[self.knob] * self.scale),
            prior.strength,
        );
        for &(row, x) in &self.cells {
            let Row { planted, weight, log_odds, .. } = rows[row];
            let chance = logistic(log_odds);
            slope += weight * (chance - f32::from(planted)) * x;
            curvature += weight * chance * (1.0 - chance) * x * x;
        }
        let wanted = self.coefficient - (slope / curvature).clamp(-1.0, 1.0);
        let change = wanted.clamp(0.0, knob.max * self.scale) - self.coefficient;
        self.coefficient += change;
        self.cells.iter().for_each(|&(row, x)| rows[row].log_odds += change * x);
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
        let cases = rows.iter().map(|(found, planted)| vec![(found, *planted)]);
        let fitted = fit(cases, &Weights::default());
        assert!((fitted[W::Conflict] - 1.0).abs() < 0.15, "{}", fitted[W::Conflict]);
        assert_eq!(fitted[W::Stance], 0.0, "a weight never turns negative");
        assert_eq!(fitted[W::Anomaly], 0.15, "a weight without evidence stays");
    }

    #[test]
    fn a_sure_answer_in_a_clean_case_outweighs_a_few_poisons_like_it() {
        let harm = |confidence: f32| {
            let found = Evidence::from([("conflict".into(), 1.0), ("alone".into(), confidence)]);
            let cases = (0..200).map(|case| vec![(&found, case % 4 != 0)]);
            fit(cases, &Weights::default()).judge(&found).harm
        };
        assert!((harm(0.0) - 0.75).abs() < 0.03, "{}", harm(0.0));
        assert!((harm(1.0) - 3.0 / 14.0).abs() < 0.03, "{}", harm(1.0));
    }
}
