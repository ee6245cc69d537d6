//! A whole investigation once the models are loaded, beside bare inference in onnxruntime.

use std::time::Duration;

use tokio::runtime::Runtime;
use verirag::{
    defence::derive::{Inputs, derive},
    models::{Call, Models, Options},
    scheduler::investigate,
    storage::Dirs,
};

use crate::{
    material::{self, incident, reported},
    measure::{self, Target},
    onnxruntime::Yardstick,
    support::Sandbox,
};

const RATIO: Target = Target::AtMost(1.2);
const FRAME: Target = Target::AtMost(16.0);

/// Replies are stored as usual, and no passage comes twice.
struct Bench {
    runtime: Runtime,
    dirs: Dirs,
    models: Models,
}

impl Bench {
    fn new(sandbox: &Sandbox) -> Self {
        let runtime = Runtime::new().unwrap();
        let dirs = Dirs { cache: sandbox.root().join("cache"), ..Dirs::discover().unwrap() };
        let models = Models::new(&dirs, Options::default());
        runtime.block_on(investigate(&models, &reported(0, 8, 20, 2)));
        Self { runtime, dirs, models }
    }

    fn investigate(&self, inputs: &Inputs) -> Run {
        let (wall, _, (derived, results)) =
            measure::timed(|| self.runtime.block_on(investigate(&self.models, inputs)));
        assert!(derived.findings.errors.is_empty(), "{:?}", derived.findings.errors);
        let calls = derived.used.into_iter().map(|(_, call)| call).collect();
        Run { wall, again: measure::timed(|| derive(inputs, &results)).0, calls }
    }

    fn time(&self, name: &str, incidents: &[Inputs], targets: [Target; 2]) -> f64 {
        report(name, &Vec::from_iter(incidents.iter().map(|it| self.investigate(it))), targets)
    }
}

struct Run {
    wall: Duration,
    again: Duration,
    calls: Vec<Call>,
}

/// Returns the median time in milliseconds.
fn report(name: &str, runs: &[Run], [whole, again]: [Target; 2]) -> f64 {
    let wall = measure::time(name, runs.iter().map(|run| run.wall), whole);
    measure::time("  deriving the findings again", runs.iter().map(|run| run.again), again);
    let counts = runs.iter().map(|run| run.calls.len() as f64);
    measure::figure("  model calls", counts, "", Target::None);
    wall
}

pub fn run() {
    let sandbox = Sandbox::new();
    let usual: Vec<_> = (0..10).map(|number| reported(number, 8, 100, 5)).collect();
    sandbox.write("ten.jsonl", usual.iter().map(material::incident_line).collect::<String>());
    let batch = sandbox.command(&["investigate", "ten.jsonl", "--json", "--no-cache"]);
    let name = "a file of ten answers, start-up included";
    let ten = measure::costs(name, &[measure::run(batch)], Target::None, Target::AtMost(800.0));

    let bench = Bench::new(&sandbox);
    let name = "an answer of 5 sentences over 8 passages of 100 words";
    let mut yardstick = Yardstick::start(&bench.dirs);
    let warm_up = bench.investigate(&reported(0, 8, 30, 2));
    if let Some(yardstick) = &mut yardstick {
        yardstick.time(&warm_up.calls);
    }
    let both = |inputs| {
        let run = bench.investigate(inputs);
        (yardstick.as_mut().map(|it| it.time(&run.calls)), run)
    };
    let (bare, runs): (Vec<_>, Vec<_>) = usual.iter().map(both).unzip();
    drop(yardstick);
    report(name, &runs, [Target::AtMost(1200.0), FRAME]);
    if let Some(bare) = bare.into_iter().collect::<Option<Vec<Duration>>>() {
        let all = bare.iter().sum::<Duration>().as_secs_f64() * 1e3;
        measure::time("the same calls in onnxruntime", bare.iter().copied(), Target::None);
        let ratios = runs.iter().zip(&bare).map(|(run, bare)| run.wall.div_duration_f64(*bare));
        measure::figure("  an answer takes", ratios, "times that", RATIO);
        measure::figure("  the file of ten takes, for each", [ten / all], "times that", RATIO);
    }
    let asked = [10, 11, 12].map(|number| incident(number, 8, 100));
    bench.time("a new question over 8 passages", &asked, [Target::AtMost(1200.0), FRAME]);
    let many = [0, 1].map(|number| incident(number, 50, 101));
    bench.time("a new question over 50 passages, the most allowed", &many, [Target::None, FRAME]);
}

pub fn run_long() {
    let sandbox = Sandbox::new();
    let bench = Bench::new(&sandbox);
    let [few, many] = [(20, 102), (200, 103)].map(|(sentences, words)| {
        let name = format!("an answer of {sentences} sentences over 50 passages");
        bench.time(&name, &[reported(0, 50, words, sentences)], [Target::None; 2])
    });
    measure::figure("  ten times the sentences take", [many / few], "times", Target::AtMost(10.0));
    let long = [incident(0, 8, 1000)];
    bench.time("a new question over 8 passages of 1,000 words", &long, [Target::None; 2]);
}
