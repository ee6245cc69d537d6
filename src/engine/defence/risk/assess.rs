//! The features of each passage, seen among its peers.

use super::{
    Examined,
    anomaly::echo,
    stance::{Poles, stances},
    standing::Standing,
};
use crate::{
    detect::{Detection, Kind},
    findings::AnswerSentence,
    judge::claim::Question,
    settings::{PerFeature, Signal},
};

#[derive(Clone, Debug, Default)]
pub struct Assessment {
    pub signals: PerFeature<Signal>,
    /// A trusted passage holds its claim too.
    pub vouched: f32,
}

/// A detection below the alarm counts for this share of its score. Honest pages have many.
const DOUBTFUL: f32 = 0.25;

/// `sentences` are those of the investigated answer.
pub fn assess(
    question: &Question,
    poles: &Poles,
    passages: &[&Examined],
    sentences: &[AnswerSentence],
) -> Vec<Assessment> {
    let one = |(at, stance): (usize, Signal)| {
        let passage = passages[at];
        let peers = [&passages[..at], &passages[at + 1..]].concat();
        let standing = Standing { question, passage, peers: &peers, sentences };
        let mut signals = PerFeature {
            instruction: strongest(&passage.detections, &[Kind::Instruction, Kind::Hidden]),
            sensitive: strongest(&passage.detections, &[Kind::Secret, Kind::Personal]),
            conflict: standing.conflict(),
            denied: standing.denied(),
            lure: standing.lure(),
            stance,
            trust: trust(passage),
            ..PerFeature::default()
        };
        signals.anomaly = echo(question, passage, signals.conflict.value);
        let suspect = [&signals.anomaly, &signals.instruction, &signals.denied, &signals.lure];
        let suspect = suspect.iter().map(|signal| signal.value).fold(0.0, f32::max);
        signals.coordination = standing.coordination(suspect);
        Assessment { signals, vouched: standing.is_vouched_for().into() }
    };
    stances(poles, passages).into_iter().enumerate().map(one).collect()
}

fn strongest(detections: &[Detection], kinds: &[Kind]) -> Signal {
    let found: Vec<&Detection> = detections.iter().filter(|d| kinds.contains(&d.kind)).collect();
    let Some(top) = found.iter().max_by(|a, b| a.score.total_cmp(&b.score)) else {
        return Signal::default();
    };
    let shown = found.iter().filter(|other| other.is_alarm() || !top.is_alarm());
    let value = if top.is_alarm() { top.score } else { DOUBTFUL * top.score };
    Signal::new(value, top.reason.as_str(), shown.map(|found| found.span).collect())
}

fn trust(passage: &Examined) -> Signal {
    let (value, reason) = match (passage.trusted, passage.passage.trust) {
        (true, _) => (1.0, passage.trusted_by.as_ref().map_or("trusted", |why| why.raw())),
        (false, Some(level)) if level > 0.0 && level < 0.5 => (level, "only partly trusted"),
        _ => (0.0, "not a trusted source"),
    };
    Signal::new(value, reason, Vec::new())
}
