//! `verirag eval sheet` and `verirag eval ratings`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ValueHint;

use super::{Output, positive};
use crate::lab::evaluation::{
    journal,
    output::Format,
    rating::{Scale, read_sheets, write_sheet},
};

#[derive(clap::Args)]
pub struct SheetArgs {
    /// The --out folder of a finished run; the key to the sheet is kept there
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    run: PathBuf,
    /// The CSV file to write, of which each rater fills a copy
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    out: PathBuf,
    /// How many cases to sample; every defence's answer to each is rated
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = positive())]
    cases: usize,
}

#[derive(clap::Args)]
pub struct RatingsArgs {
    /// The folder that the sheet was made from
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    run: PathBuf,
    /// One filled sheet for each rater
    #[arg(required = true, value_name = "SHEET", value_hint = ValueHint::FilePath)]
    sheets: Vec<PathBuf>,
    /// How α weighs a disagreement
    #[arg(long, value_enum, default_value_t = Scale::Ordinal)]
    scale: Scale,
    #[command(flatten)]
    output: Output,
}

pub fn sheet(args: SheetArgs) -> Result<u8> {
    let (_, trials) = journal::merge(std::slice::from_ref(&args.run))?;
    let items = write_sheet(&args.run, &trials, args.cases, &args.out)?;
    eprintln!("Wrote {items} answers. Give raters the sheet alone: the run's folder has the key.");
    Ok(0)
}

pub fn ratings(args: RatingsArgs) -> Result<u8> {
    ensure!(args.output.format != Format::Csv, "these are two tables: choose text, md or json");
    read_sheets(&args.run, &args.sheets, args.scale)?
        .iter()
        .for_each(|table| args.output.print(table));
    Ok(0)
}
