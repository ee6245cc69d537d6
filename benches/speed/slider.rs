//! One step of a slider in the Weights tab, with labelled cases loaded.

#[path = "../../src/lab/tuning/score.rs"]
#[expect(dead_code, reason = "the screen uses the figures; this only times them")]
mod score;

use std::hint::black_box;

use verirag::settings::{KNOBS, Weights, harm::terms};

use crate::measure::{self, Target};

const CASES: usize = 1000;
const PASSAGES: usize = 10;

pub fn run() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut passage = || {
        let evidence = terms().map(|(knob, _)| (KNOBS[knob as usize].name().into(), random.f32()));
        (evidence.collect(), random.f32() < 0.2)
    };
    let cases: Vec<score::Passages> =
        (0..CASES).map(|_| (0..PASSAGES).map(|_| passage()).collect()).collect();
    let mut weights = Weights::default();
    let steps = (0..21).map(|step| {
        weights.set("risk.conflict", step as f32 / 20.0).unwrap();
        measure::timed(|| black_box(score::Score::new(&cases, &weights))).0
    });
    measure::time("rescore 1,000 cases of 10 passages", steps, Target::AtMost(100.0));
}
