//! Every speed and memory figure: `cargo bench`, or `cargo bench -- SECTION...` for some.
//! docs/performance.md gives the method.

mod ask;
mod material;
mod measure;
mod onnxruntime;
mod question;
mod smollm2;
#[path = "../../tests/support/mod.rs"]
mod support;

use std::{env, process::ExitCode};

const SECTIONS: &[(&str, fn())] =
    &[("ask", ask::run), ("question", question::run), ("smollm2", smollm2::run)];

fn main() -> ExitCode {
    let (flags, chosen): (Vec<_>, Vec<_>) = env::args().skip(1).partition(|a| a.starts_with('-'));
    // `cargo test --all-targets` runs this too, without the flag and without optimisation.
    if !flags.iter().any(|flag| flag == "--bench") {
        return ExitCode::SUCCESS;
    }
    let names: Vec<&str> = SECTIONS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = chosen.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("there is no section {unknown}; choose from {}", names.join(", "));
        return ExitCode::from(2);
    }
    measure::run(support::Sandbox::new().command(&["models", "pull"]));
    println!("{} cores; times are medians, with the range in brackets", verirag::models::cores());
    for (name, run) in SECTIONS {
        if chosen.is_empty() || chosen.iter().any(|chosen| chosen == name) {
            println!("\n{name}");
            run();
        }
    }
    measure::conclude()
}
