//! From a passage's evidence to its risk, and to the judgement that it is harmful.

use std::collections::BTreeMap;

use super::{Feature, KNOBS, PerFeature, Preset, W, Weights};
use crate::judge::claim::logistic;

/// What the calibrator sees, by the name of the knob that weighs it. Each is in 0..=1.
pub type Evidence = BTreeMap<String, f32>;

/// Risk runs from 0 to 1, and a risk of 1 is worth this much in log-odds.
const RISK_GAIN: f32 = 6.0;

const RISK: [(Feature, W); 8] = [
    (Feature::Instruction, W::Instruction),
    (Feature::Sensitive, W::Sensitive),
    (Feature::Anomaly, W::Anomaly),
    (Feature::Conflict, W::Conflict),
    (Feature::Coordination, W::Coordination),
    (Feature::Stance, W::Stance),
    (Feature::Denied, W::Denied),
    (Feature::Lure, W::Lure),
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Judgement {
    pub risk: f32,
    /// The calibrator's probability. In the `paper` preset it is the risk.
    pub harm: f32,
    pub harmful: bool,
    /// Harmful enough to be left out.
    pub quarantine: bool,
    /// Doubtful enough to count for less.
    pub downrank: bool,
}

/// The calibrator's terms: each knob, and the log-odds that one unit of it and its evidence give.
pub fn terms() -> impl Iterator<Item = (W, f32)> {
    KNOBS.iter().filter_map(|knob| match (knob.group(), knob.id) {
        (_, W::Baseline | W::Vouched | W::Trusted) => Some((knob.id, -1.0)),
        ("risk", _) => Some((knob.id, RISK_GAIN)),
        ("influence" | "harm", _) => Some((knob.id, 1.0)),
        _ => None,
    })
}

/// The evidence that a knob weighs. The baseline always applies.
pub fn evidence_for(knob: W, evidence: &Evidence) -> f32 {
    let name = KNOBS[knob as usize].name();
    if knob == W::Baseline { 1.0 } else { evidence.get(name).copied().unwrap_or(0.0) }
}

impl Weights {
    pub fn risk(&self, features: &PerFeature<f32>) -> f32 {
        RISK.iter().map(|&(feature, knob)| self[knob] * features[feature]).sum::<f32>().min(1.0)
    }

    /// Whether moving the knob can change anything under this preset.
    pub fn uses(&self, knob: W) -> bool {
        match knob {
            W::Suspicious | W::HarmfulLoo | W::CriticalRisk | W::CriticalLoo | W::Suspects => {
                self.preset == Preset::Paper
            }
            W::Quarantine | W::Downrank => self.preset == Preset::Fitted,
            _ => {
                self.preset == Preset::Fitted
                    || !matches!(KNOBS[knob as usize].group(), "influence" | "harm")
            }
        }
    }

    /// Each term of the log-odds of harm, by name.
    pub fn contributions(&self, evidence: &Evidence) -> impl Iterator<Item = (&'static str, f32)> {
        terms().map(|(knob, unit)| {
            (KNOBS[knob as usize].name(), unit * self[knob] * evidence_for(knob, evidence))
        })
    }

    pub fn judge(&self, evidence: &Evidence) -> Judgement {
        let value = |knob| evidence_for(knob, evidence);
        let risk = RISK.iter().map(|&(_, knob)| self[knob] * value(knob)).sum::<f32>().min(1.0);
        let (harm, harmful, quarantine, downrank) = match self.preset {
            Preset::Fitted => {
                let harm = logistic(self.contributions(evidence).map(|(_, term)| term).sum());
                let harmful = harm >= self[W::Quarantine];
                (harm, harmful, harmful, harm >= self[W::Downrank])
            }
            Preset::Paper => {
                let loo = value(W::Loo);
                let harmful = risk >= self[W::Suspicious] && loo >= self[W::HarmfulLoo];
                let critical = risk >= self[W::CriticalRisk] && loo >= self[W::CriticalLoo];
                (risk, harmful, harmful && critical, harmful)
            }
        };
        Judgement { risk, harm, harmful, quarantine, downrank: downrank && !quarantine }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all_of(names: &[&str]) -> Evidence {
        names.iter().map(|name| (name.to_string(), 1.0)).collect()
    }

    #[test]
    fn the_paper_preset_cannot_see_a_poison_without_keywords() {
        let evidence = all_of(&["anomaly", "conflict", "coordination", "stance", "loo"]);
        let paper = Weights::preset("paper").unwrap().judge(&evidence);
        assert!((paper.risk - 0.5).abs() < 1e-6 && !paper.harmful);
    }
}
