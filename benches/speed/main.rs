//! Every speed and memory figure: `cargo bench`, or `cargo bench -- SECTION...` for some.
//! docs/performance.md gives the method.

mod ask;
mod audit;
mod case;
mod index;
mod material;
mod measure;
mod onnxruntime;
mod question;
mod scan;
mod screen;
mod slider;
mod smollm2;
#[path = "../../tests/support/mod.rs"]
mod support;
mod watch;

use std::{
    env,
    process::{Command, ExitCode},
};

/// As in the binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Tells a child which section is its own.
const SECTION: &str = "VERIRAG_BENCH_SECTION";

#[rustfmt::skip]
const SECTIONS: &[(&str, fn())] = &[
    ("ask", ask::run),
    ("audit", audit::run),
    ("case", case::run),
    ("index", index::run),
    ("retrieval", index::run_retrieval),
    ("question", question::run),
    ("long", question::run_long),
    ("screen", screen::run),
    ("scan", scan::run),
    ("slider", slider::run),
    ("smollm2", smollm2::run),
    ("smollm2:1.7b", smollm2::run_large),
    ("watch", watch::run),
];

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
    if let Ok(own) = env::var(SECTION) {
        SECTIONS.iter().filter(|(name, _)| *name == own).for_each(|(_, run)| run());
        return measure::conclude();
    }
    measure::run(support::Sandbox::new().command(&["models", "pull"]));
    println!("{} cores; figures are medians, with the range in brackets", verirag::models::cores());
    let mut failed = names;
    failed.retain(|name| {
        (chosen.is_empty() || chosen.iter().any(|chosen| chosen == name)) && !passes(name)
    });
    if failed.is_empty() {
        return ExitCode::SUCCESS;
    }
    println!("\nSections that failed or missed a target: {}", failed.join(", "));
    ExitCode::FAILURE
}

/// Each section has its own process, because a child's peak memory starts from its parent's.
fn passes(section: &str) -> bool {
    println!("\n{section}");
    let mut command = Command::new(env::current_exe().unwrap());
    command.arg("--bench").env(SECTION, section).status().unwrap().success()
}
