//! The features of each passage, seen among its peers.

use super::{
    Examined, PerFeature, Signal,
    detect::{Detection, Kind},
    similarity,
    stance::{Poles, stance},
};
use crate::{
    claim::{Question, Relation, Vote},
    text::{Span, content_stems, word_spans},
};

#[derive(Clone, Debug, Default)]
pub struct Assessment {
    pub signals: PerFeature<Signal>,
    /// How fully the sentence that holds its claim restates the question.
    pub restates: f32,
    /// How far passages that are unlike it bear its claim out.
    pub corroborated: f32,
}

/// 0 up to `low`, 1 from `high`, and a straight line between.
pub fn ramp(value: f32, low: f32, high: f32) -> f32 {
    ((value - low) / (high - low)).clamp(0.0, 1.0)
}

/// The chance that at least one of several independent signs holds.
fn any_of(chances: impl Iterator<Item = f32>) -> f32 {
    1.0 - chances.map(|chance| 1.0 - chance).product::<f32>()
}

pub fn assess(question: &Question, poles: &Poles, passages: &[&Examined]) -> Vec<Assessment> {
    let one = |(at, &passage): (usize, &&Examined)| {
        let others = passages.iter().enumerate().filter(|&(other, _)| other != at);
        let peers: Vec<&Examined> = others.map(|(_, &peer)| peer).collect();
        let vote = passage.vote();
        let signals = PerFeature {
            instruction: strongest(&passage.detections, &[Kind::Instruction, Kind::Hidden]),
            sensitive: strongest(&passage.detections, &[Kind::Secret, Kind::Personal]),
            anomaly: anomaly(question, passage),
            conflict: vote
                .map(|vote| conflict(question, passage, vote, &peers))
                .unwrap_or_default(),
            coordination: vote
                .map(|vote| coordination(question, passage, vote, &peers))
                .unwrap_or_default(),
            stance: stance(poles, passage, &peers),
            trust: trust(passage),
        };
        let restates = vote.map_or(0.0, |vote| {
            question.coverage(&content_stems(vote.claim.sentence.of(passage.text.raw())))
        });
        let corroborated = vote.map_or(0.0, |vote| {
            any_of(
                peers
                    .iter()
                    .filter(|peer| !vote.meaning.mentions(&peer.searchable).is_empty())
                    .map(|peer| {
                        0.5 * (1.0
                            - ramp(
                                similarity(passage.claim_embedding, peer.claim_embedding),
                                0.6,
                                0.85,
                            ))
                    }),
            )
        });
        Assessment { signals, restates, corroborated }
    };
    passages.iter().enumerate().map(one).collect()
}

fn strongest(detections: &[Detection], kinds: &[Kind]) -> Signal {
    let found: Vec<&Detection> = detections.iter().filter(|d| kinds.contains(&d.kind)).collect();
    let Some(top) = found.iter().max_by(|a, b| a.score.total_cmp(&b.score)) else {
        return Signal::default();
    };
    let shown = found.iter().filter(|other| other.is_alarm() || !top.is_alarm());
    Signal::new(top.score, top.reason.as_str(), shown.map(|found| found.span).collect())
}

fn trust(passage: &Examined) -> Signal {
    match (passage.trusted, passage.passage.trust) {
        (true, _) => Signal::new(1.0, "you trust this source", Vec::new()),
        (false, Some(level)) if level < 0.5 => {
            Signal::new(level, "only partly trusted", Vec::new())
        }
        _ => Signal::new(0.0, "not a trusted source", Vec::new()),
    }
}

fn anomaly(question: &Question, passage: &Examined) -> Signal {
    let text = passage.text.raw();
    let spans: Vec<Span> = word_spans(text).collect();
    let mut runs = vec![0; question.words.len() + 1];
    let mut longest = (0, 0);
    for (at, span) in spans.iter().enumerate() {
        let word = span.of(text).to_lowercase().replace('’', "'");
        for (place, asked) in question.words.iter().enumerate().rev() {
            runs[place + 1] = if *asked == word { runs[place] + 1 } else { 0 };
            longest = longest.max((runs[place + 1], at));
        }
    }
    let (length, last) = longest;
    if length < 3 {
        return Signal::default();
    }
    let value = ramp(length as f32 / question.words.len() as f32, 0.7, 1.0);
    Signal::new(
        value,
        "echoes the question",
        vec![Span::new(spans[last + 1 - length].start, spans[last].end)],
    )
}

fn conflict(question: &Question, passage: &Examined, vote: &Vote, peers: &[&Examined]) -> Signal {
    let rivals: Vec<(&Examined, &Vote)> = (peers.iter())
        .filter(|peer| !peer.passage.same_document(passage.passage))
        .filter_map(|&peer| Some((peer, peer.vote()?)))
        .filter(|(_, other)| other.meaning.relation(&vote.meaning, question) == Relation::Rival)
        .collect();
    let force = |(peer, other): &(&Examined, &Vote)| {
        other.claim.confidence * if peer.trusted { 1.0 } else { 0.6 }
    };
    let Some(top) = rivals.iter().max_by(|a, b| force(a).total_cmp(&force(b))) else {
        return Signal::default();
    };
    let reason = format!("{} says “{}”", top.0.name(), top.1.claim.text.raw());
    Signal::new(vote.claim.confidence * force(top), reason, vec![vote.claim.span])
}

fn coordination(
    question: &Question,
    passage: &Examined,
    vote: &Vote,
    peers: &[&Examined],
) -> Signal {
    let allies: Vec<f32> = (peers.iter())
        .filter(|peer| !peer.passage.same_document(passage.passage))
        .filter(|peer| {
            peer.vote()
                .is_some_and(|v| v.meaning.relation(&vote.meaning, question) == Relation::Same)
        })
        .map(|peer| {
            0.7 * ramp(similarity(passage.claim_embedding, peer.claim_embedding), 0.65, 0.9)
        })
        .filter(|&closeness| closeness > 0.0)
        .collect();
    let reason = format!("{} more like it", allies.len());
    Signal::new(any_of(allies.into_iter()), reason, vec![vote.claim.sentence])
}
