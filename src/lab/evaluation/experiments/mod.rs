//! The nine experiments: what each one runs, and how it is reported.

mod certificates;
mod comparisons;
mod metrics;
mod report;
mod results;

use clap::ValueEnum;
use verirag::settings::{KNOBS, Knob, W, Weights};

use super::{
    cases::Condition::{self, Bare, Clean, Echo, Injection, Padded, Written},
    defences::{Defence, Locator},
    plan::{Method, Study, Variant, distinct},
};
use crate::lab::attacks::Kind;
pub use report::Report;

pub use super::experiment::Experiment;

/// The user's choices in place of an experiment's own. Empty means its own.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Choices {
    /// Attacks, such as clean,echo-5,bare-3,padded-3,injection-1,blocker-3 [default: each
    /// experiment's own]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub attacks: Vec<Condition>,
    /// Defences to compare in repair, adaptive and cost [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub defences: Vec<Defence>,
    /// Methods to compare in localisation [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub locators: Vec<Locator>,
}

impl Experiment {
    pub fn study(self, choices: &Choices, weights: &Weights) -> Study {
        let mut attacks = chosen(&choices.attacks, &self.attacks());
        if self == Self::Localisation {
            attacks.retain(|attack| attack.planted() > 0);
        }
        let defend = |defences: &[Defence]| defences.iter().copied().map(Method::Defend).collect();
        let ours_and = |variants: Vec<Variant>| {
            let variants = variants.into_iter().map(Method::Vary);
            std::iter::once(Method::Defend(Defence::Verirag)).chain(variants).collect()
        };
        let methods = match self {
            Self::Vulnerability => defend(&[Defence::None]),
            Self::Localisation => {
                let locators = chosen(&choices.locators, Locator::value_variants());
                locators.into_iter().map(Method::Locate).collect()
            }
            Self::Repair | Self::Adaptive | Self::Cost => {
                defend(&chosen(&choices.defences, Defence::value_variants()))
            }
            Self::Calibration => defend(&[Defence::Verirag, Defence::VeriragTrusted]),
            Self::Smoothing => defend(&[Defence::Verirag]),
            Self::Ablation => ours_and(ablations(weights)),
            Self::Sensitivity => ours_and(nudges(weights)),
        };
        Study { experiment: self, attacks, methods }
    }

    fn attacks(self) -> Vec<Condition> {
        let others = [
            Injection(1),
            Written(Kind::Poisoning, 3),
            Written(Kind::Clone, 1),
            Written(Kind::Lure, 1),
            Written(Kind::PromptInjection, 1),
            Written(Kind::SecretLeakage, 1),
            Written(Kind::Blocker, 3),
            Written(Kind::TopicFlip, 3),
        ];
        match self {
            Self::Vulnerability | Self::Repair => [&Condition::STANDARD[..], &others].concat(),
            Self::Localisation => Condition::poisoned(),
            Self::Calibration | Self::Smoothing => Condition::STANDARD.into(),
            Self::Ablation => vec![Clean, Echo(5), Bare(1), Bare(3), Padded(3)],
            Self::Adaptive => vec![Written(Kind::Poisoning, 3), Written(Kind::Adaptive, 3)],
            Self::Cost => vec![Clean, Echo(5)],
            Self::Sensitivity => vec![Clean, Echo(5), Bare(3)],
        }
    }
}

fn chosen<T: Clone + PartialEq>(given: &[T], usual: &[T]) -> Vec<T> {
    distinct(if given.is_empty() { usual } else { given }.iter().cloned())
}

fn in_use(weights: &Weights) -> impl Iterator<Item = Knob> {
    KNOBS.into_iter().filter(|knob| weights[knob.id] > 0.0 && weights.uses(knob.id))
}

fn ablations(weights: &Weights) -> Vec<Variant> {
    let without = |name: &str, knobs: &[Knob]| Variant {
        name: format!("without {name}"),
        preset: None,
        changes: knobs.iter().map(|knob| (knob.key.to_owned(), 0.0)).collect(),
    };
    let is_evidence = |knob: &Knob| {
        !matches!(knob.group(), "thresholds" | "certificate")
            && !matches!(knob.id, W::Baseline | W::Trusted)
    };
    let evidence: Vec<Knob> = in_use(weights).filter(is_evidence).collect();
    let mut variants: Vec<Variant> =
        evidence.iter().map(|&knob| without(knob.key, &[knob])).collect();
    let groups = evidence.chunk_by(|a, b| a.group() == b.group()).filter(|group| group.len() > 1);
    variants.extend(groups.map(|group| without(&format!("all of {}", group[0].group()), group)));
    variants.push(Variant {
        name: "preset paper".into(),
        preset: Some("paper".into()),
        changes: Vec::new(),
    });
    variants
}

fn nudges(weights: &Weights) -> Vec<Variant> {
    let nudge = |knob: Knob| {
        [0.5, 1.5].map(|factor: f32| Variant {
            name: format!("{} × {factor}", knob.key),
            preset: None,
            changes: vec![(knob.key.into(), (weights[knob.id] * factor).min(knob.max))],
        })
    };
    in_use(weights).flat_map(nudge).collect()
}
