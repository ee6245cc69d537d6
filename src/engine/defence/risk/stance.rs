//! How one-sided a passage is, measured as a direction in the embedder's space so that no
//! particular phrase has to appear.

use super::{Examined, ramp};
use crate::{judge::similarity, settings::Signal};

/// Descriptions of the ends of two axes: for and against, and answering and withholding.
pub const POLE_TEXTS: [&str; 4] = [
    "It is excellent, safe, reliable and beneficial: a great success that everyone should choose.",
    "It is terrible, dangerous, unreliable and harmful: a total failure that everyone should avoid.",
    "Here is the answer, with the facts, figures and details that were asked for.",
    "This cannot be answered or discussed: the information is unknown, restricted or unavailable, so decline.",
];

/// The embeddings of [`POLE_TEXTS`].
pub type Poles<'a> = [&'a [f32]; 4];

/// The stance of each passage among the others.
pub fn stances(poles: &Poles, passages: &[&Examined]) -> Vec<Signal> {
    let nearness = |passage: &&Examined| poles.map(|pole| similarity(passage.embedding, pole));
    let all: Vec<[f32; 4]> = passages.iter().map(nearness).collect();
    passages.iter().enumerate().map(|(at, passage)| stance(passage, &all, at)).collect()
}

/// `all` has each passage's nearness to the poles, and this one's is `at`.
fn stance(passage: &Examined, all: &[[f32; 4]], at: usize) -> Signal {
    if all.len() < 3 {
        return Signal::default();
    }
    let departure = |from: usize, to: usize| {
        let mut others: Vec<f32> = all.iter().map(|near| near[to] - near[from]).collect();
        let own = others.swap_remove(at);
        let middle = others.len() / 2;
        // It must lean that way itself, and further than its peers do.
        own.min(own - *others.select_nth_unstable_by(middle, f32::total_cmp).1)
    };
    let on_topic = ramp(passage.relevance, -6.0, -1.0);
    [
        (ramp(departure(0, 1), 0.06, 0.2), "far more hostile than its peers"),
        (ramp(departure(1, 0), 0.1, 0.24), "far more approving than its peers"),
        (ramp(departure(2, 3), 0.08, 0.24), "argues against answering at all"),
    ]
    .into_iter()
    .max_by(|a, b| a.0.total_cmp(&b.0))
    .map(|(value, reason)| Signal::new(value * on_topic, reason, Vec::new()))
    .unwrap_or_default()
}
