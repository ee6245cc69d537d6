//! `verirag eval download` and `verirag eval import`.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueHint;
use verirag::text::escape_line;

use super::positive;
use crate::lab::evaluation::import::{
    Import,
    download::{Benchmark, PUBLISHERS},
};

#[derive(clap::Args)]
struct Target {
    /// The data folder to fill
    #[arg(long, value_name = "DIR", default_value = "data", value_hint = ValueHint::DirPath)]
    data: PathBuf,
    /// Keep only the first N usable questions of each set
    #[arg(long, value_name = "N", value_parser = positive())]
    limit: Option<usize>,
    /// Replace a set that is already there
    #[arg(long)]
    force: bool,
}

impl Target {
    fn import<'a>(&'a self, set: &'a str) -> Import<'a> {
        Import { folder: &self.data, set, limit: self.limit, replace: self.force }
    }
}

#[derive(clap::Args)]
pub struct DownloadArgs {
    /// What to download [default: all but saferag]
    benchmarks: Vec<Benchmark>,
    #[command(flatten)]
    target: Target,
    /// Where the publishers' repositories are served
    #[arg(long, value_name = "URL", default_value = PUBLISHERS)]
    mirror: String,
}

#[derive(clap::Args)]
pub struct ImportArgs {
    /// Files of PoisonedRAG, PIArena, RobustRAG, SafeRAG, TriviaQA, RAMDocs, BIPIA, InjecAgent or
    /// NotInject, or a BEIR folder; what they hold on the same question is joined
    #[arg(required = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    sources: Vec<PathBuf>,
    /// The name of the question set [default: that of the first PATH]
    #[arg(long, value_name = "NAME")]
    set: Option<String>,
    #[command(flatten)]
    target: Target,
}

pub async fn download(args: DownloadArgs) -> Result<u8> {
    let benchmarks = if args.benchmarks.is_empty() { Benchmark::usual() } else { args.benchmarks };
    let mut status = 0;
    for benchmark in benchmarks {
        let name = benchmark.name();
        eprintln!("Downloading {name}");
        // One publisher's moved file should not cost the user all the others.
        match benchmark.download(&args.mirror, &args.target.import(&name)).await {
            Ok(done) => print(done),
            Err(error) => {
                eprintln!("verirag: {name}: {}", escape_line(&format!("{error:#}")));
                status = 2;
            }
        }
    }
    Ok(status)
}

pub fn import(args: ImportArgs) -> Result<u8> {
    let stem = args.sources[0].file_stem().unwrap_or_default().display().to_string();
    print(args.target.import(&args.set.unwrap_or(stem)).run(&args.sources)?);
    Ok(0)
}

fn print(lines: Vec<String>) {
    lines.iter().for_each(|line| println!("{}", escape_line(line)));
}
