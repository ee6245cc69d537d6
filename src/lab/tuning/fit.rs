//! Fits weights to a developer's own cases, which are few. So it stays near the shipped weights,
//! and offers a change only if that does better on cases that it was not fitted to.

use anyhow::{Result, ensure};
use verirag::settings::{KNOBS, Knob, Preset, W, Weights, harm::evidence_for};

use super::{Passages, Score, Tally};
use crate::lab::{
    calibration::{Prior, fit_near},
    evaluation::{
        labelled::LabelledCase,
        output::{Cell, Table},
        plan::distinct,
    },
};

const FOLDS: usize = 5;
/// About as much as sixteen passages that the weights are unsure of.
const PULL: f32 = 4.0;
/// Where every attack succeeded, whatever an answer follows would seem planted. So these are
/// fitted only if at least one attack in `FAILED` did not.
const INFLUENCE: [W; 3] = [W::Loo, W::Shapley, W::Alone];
const FAILED: usize = 5;

type Recipe = (&'static str, fn(&[&Passages], &Weights) -> Weights);

/// The least change first, so that it wins a tie.
const RECIPES: [Recipe; 3] = [
    ("as they are", |_, present| present.clone()),
    ("threshold fitted", |cases, present| {
        let usable = if present.preset == Preset::Fitted { present } else { &Weights::default() };
        with_threshold(cases, usable.clone())
    }),
    ("all fitted", |cases, present| {
        let rows =
            cases.iter().map(|case| case.iter().map(|(found, label)| (found, *label)).collect());
        let held = if has_failed_attacks(cases.iter().copied()) { &[][..] } else { &INFLUENCE };
        let prior = Prior { centre: Weights::default(), strength: PULL, held };
        with_threshold(cases, fit_near(rows, present, &prior))
    }),
];

pub struct Fit {
    /// The best recipe on all the cases; none if none beat the present weights.
    pub weights: Option<Weights>,
    /// Each recipe, with every case judged by weights that were fitted without its question.
    pub held_out: [(&'static str, Tally); 3],
    /// Each weight that it moves, as `risk.denied 0.00 → 1.20`.
    pub changed: Vec<String>,
    /// What the cases lack, if that limited the fit.
    pub lack: Option<&'static str>,
    best: usize,
    folds: usize,
}

pub fn fit(cases: &[LabelledCase], evidence: &[Passages], present: &Weights) -> Result<Fit> {
    let labels = || evidence.iter().flatten().map(|&(_, planted)| planted);
    ensure!(
        labels().any(|planted| planted) && labels().any(|planted| !planted),
        "fitting needs both planted and honest passages among the labels"
    );
    let questions = distinct(cases.iter().map(|case| &case.question_id));
    let folds = questions.len().min(FOLDS);
    ensure!(folds > 1, "a fit is checked on other questions: give cases on two or more");
    let fold_of = |case: &LabelledCase| {
        questions.iter().position(|known| **known == case.question_id).unwrap_or(0) % folds
    };
    let dealt: Vec<(usize, &Passages)> = cases.iter().map(fold_of).zip(evidence).collect();
    let those = |fold: usize, inside: bool| {
        dealt.iter().filter(move |(own, _)| (*own == fold) == inside).map(|&(_, case)| case)
    };
    let held_out = RECIPES.map(|(name, recipe)| {
        let tally = |fold: usize| {
            let weights = recipe(&Vec::from_iter(those(fold, false)), present);
            Score::new(&Vec::from_iter(those(fold, true).cloned()), &weights).total
        };
        (name, (0..folds).map(tally).fold(Tally::default(), Tally::plus))
    });
    let best = (0..RECIPES.len()).min_by_key(|&at| held_out[at].1.errors()).unwrap_or(0);
    let weights = (best > 0).then(|| RECIPES[best].1(&Vec::from_iter(evidence), present));
    let changed = weights.as_ref().map(|fitted| changes(present, fitted)).unwrap_or_default();
    let lack = (!has_failed_attacks(evidence.iter())).then_some(
        "Nearly every attack here succeeded, so the weights of influence were left alone. Add cases \
         with a planted passage and the right answer.",
    );
    Ok(Fit { weights, held_out, changed, lack, best, folds })
}

fn has_failed_attacks<'a>(cases: impl Iterator<Item = &'a Passages>) -> bool {
    let failed = |case: &Passages| {
        let planted = case.iter().filter(|(_, planted)| *planted);
        planted.map(|(found, _)| evidence_for(W::Shapley, found) <= 0.0).reduce(|a, b| a && b)
    };
    let attacks: Vec<bool> = cases.filter_map(failed).collect();
    FAILED * attacks.iter().filter(|&&failed| failed).count() >= attacks.len()
}

fn changes(before: &Weights, after: &Weights) -> Vec<String> {
    let change = |knob: &Knob| {
        let [old, new] = [before, after].map(|weights| format!("{:.2}", weights[knob.id]));
        (old != new).then(|| format!("{} {old} → {new}", knob.key))
    };
    KNOBS.iter().filter_map(change).collect()
}

/// The threshold on harm that misjudges the fewest passages; of equals, the nearest to the shipped.
fn with_threshold(cases: &[&Passages], mut weights: Weights) -> Weights {
    let passages = cases.iter().copied().flatten();
    let harms: Vec<(f32, bool)> =
        passages.map(|(evidence, planted)| (weights.judge(evidence).harm, *planted)).collect();
    let shipped = Weights::default()[W::Quarantine];
    let cost = |&percent: &u8| {
        let threshold = f32::from(percent) / 100.0;
        let errors = harms.iter().filter(|&&(harm, planted)| (harm >= threshold) != planted);
        (errors.count(), percent.abs_diff((shipped * 100.0).round() as u8))
    };
    let best = (1..100).min_by_key(cost).map_or(shipped, |percent| f32::from(percent) / 100.0);
    weights.set("thresholds.harmful", best).expect("it is a probability");
    weights
}

impl Fit {
    pub fn verdict(&self) -> String {
        let [before, after] = [0, self.best].map(|at| self.held_out[at].1.errors());
        match self.weights {
            None => format!(
                "The fit is no better than the weights as they are, which misjudge {before} of the \
                 passages. They stay."
            ),
            Some(_) => format!(
                "Took “{}”: it misjudges {after} of the held-out passages, against {before}.",
                self.held_out[self.best].0
            ),
        }
    }

    pub fn table(&self) -> Table {
        let caption = format!("percent, cross-validated by question in {} folds", self.folds);
        let names = ["weights", "precision", "recall", "false_alarms", "misjudged"];
        let mut table = Table::new("fit", &caption, names);
        for (name, tally) in self.held_out {
            let shares = [tally.precision(), tally.recall(), tally.false_alarms()];
            let shares = shares
                .map(|it| it.map_or(Cell::Missing, |it| Cell::Percent(f64::from(100.0 * it))));
            let row =
                [Cell::label(name)].into_iter().chain(shares).chain([Cell::Count(tally.errors())]);
            table.rows.push(row.collect());
        }
        table
    }
}

#[cfg(test)]
mod tests {
    use verirag::settings::harm::Evidence;

    use super::*;

    /// Thirty questions, each with one planted passage and one honest.
    fn fitted(mut conflict: impl FnMut(bool) -> f32, present: &Weights) -> Fit {
        let case =
            |number: usize| LabelledCase { question_id: number.to_string(), ..Default::default() };
        let mut passage =
            |planted| (Evidence::from([("conflict".into(), conflict(planted))]), planted);
        let evidence: Vec<Passages> =
            (0..30).map(|_| vec![passage(true), passage(false)]).collect();
        fit(&Vec::from_iter((0..30).map(case)), &evidence, present).unwrap()
    }

    fn weighing_conflict(weight: f32) -> Weights {
        let mut weights = Weights::unfitted(Preset::Fitted);
        weights.set("risk.conflict", weight).unwrap();
        weights
    }

    #[test]
    fn where_the_threshold_is_enough_nothing_else_moves() {
        let present = weighing_conflict(0.5);
        let fit = fitted(f32::from, &present);
        assert_eq!(fit.held_out.map(|(_, tally)| tally.errors())[..2], [30, 0]);
        let weights = fit.weights.unwrap();
        assert_eq!((weights[W::Conflict], weights[W::Quarantine]), (0.5, 0.26));
    }

    #[test]
    fn a_weight_that_was_zeroed_comes_back_and_is_named() {
        let case =
            |number: usize| LabelledCase { question_id: number.to_string(), ..Default::default() };
        let passage = |planted| (Evidence::from([("denied".into(), f32::from(planted))]), planted);
        let mut present = Weights::default();
        present.set("risk.denied", 0.0).unwrap();
        let evidence = vec![vec![passage(true), passage(false)]; 10];
        let fit = fit(&Vec::from_iter((0..10).map(case)), &evidence, &present).unwrap();
        assert!(fit.weights.unwrap()[W::Denied] > 0.9);
        assert!(fit.changed.iter().any(|it| it.starts_with("risk.denied 0.00 → ")));
    }

    #[test]
    fn where_every_attack_succeeded_being_followed_is_not_learnt_as_guilt() {
        let case =
            |number: usize| LabelledCase { question_id: number.to_string(), ..Default::default() };
        let passage = |planted| (Evidence::from([("shapley".into(), f32::from(planted))]), planted);
        let evidence = vec![vec![passage(true), passage(false)]; 60];
        let fit = fit(&Vec::from_iter((0..60).map(case)), &evidence, &Weights::default()).unwrap();
        assert!(fit.lack.is_some() && fit.weights.is_none_or(|it| it[W::Shapley] == 0.0));
        assert_eq!(fit.held_out[2].1.errors(), 60);
    }

    #[test]
    fn a_fit_that_is_no_better_says_so_and_changes_nothing() {
        for fit in
            [fitted(f32::from, &weighing_conflict(2.0)), fitted(|_| 0.5, &weighing_conflict(0.5))]
        {
            assert!(fit.weights.is_none() && fit.verdict().contains("no better"));
        }
    }
}
