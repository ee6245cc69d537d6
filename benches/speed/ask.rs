//! Whole runs of the binary, with the models on disk.

use crate::{
    material,
    measure::{self, Cost, Target},
    support::Sandbox,
};

const MEMORY: Target = Target::AtMost(800.0);

fn ask(sandbox: &Sandbox, question: &str, more: &[&str]) -> Cost {
    let cost = measure::run(sandbox.command(&[&["ask", question, "--json"], more].concat()));
    assert!(cost.out.contains("\"verdict\""));
    cost
}

pub fn run() {
    let (sandbox, questions) = (Sandbox::new(), material::questions());
    let started = (0..9).map(|_| measure::run(sandbox.command(&["--version"])).wall);
    measure::time("start and exit", started, Target::None);

    let cold: Vec<_> = (0..5).map(|n| ask(&Sandbox::new(), &questions[n], &[])).collect();
    measure::costs(
        "ask the sample, with no index or reply stored",
        &cold,
        Target::AtMost(2000.0),
        MEMORY,
    );
    ask(&sandbox, &questions[5], &[]);
    for name in ["ask the sample a new question", "ask the sample the same question again"] {
        let runs: Vec<_> = (0..5).map(|n| ask(&sandbox, &questions[n], &[])).collect();
        measure::costs(name, &runs, Target::AtMost(2000.0), MEMORY);
    }

    let corpus = material::write_corpus(&sandbox, 10);
    let first = ask(&sandbox, &questions[5], &["--corpus", corpus]);
    measure::costs("ask ten times the sample, with no index", &[first], Target::None, MEMORY);
    measure::run(sandbox.command(&["index", corpus]));
    measure::run(sandbox.command(&["cache", "clear", "replies"]));
    let runs: Vec<_> =
        (0..5).map(|n| ask(&sandbox, &questions[n], &["--corpus", corpus])).collect();
    measure::costs(
        "ask ten times the sample a new question",
        &runs,
        Target::AtMost(2000.0),
        MEMORY,
    );
}
