//! `verirag completions`: shell completions and man pages, made from the command definitions.

use std::{
    fs,
    io::{Write, stdout},
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};
use clap::{CommandFactory, ValueEnum, ValueHint, builder::PossibleValuesParser};
use clap_complete::Shell;

const MAN: &str = "man";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  verirag completions bash > ~/.local/share/bash-completion/completions/verirag
  verirag completions zsh > ~/.zfunc/_verirag
  verirag completions fish > ~/.config/fish/completions/verirag.fish
  verirag completions man --out ~/.local/share/man/man1")]
pub struct Args {
    /// The shell, or man
    #[arg(value_name = "SHELL", value_parser = targets())]
    target: String,
    /// With man: write a page for every command into this folder
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    out: Option<PathBuf>,
}

fn targets() -> PossibleValuesParser {
    let shells = Shell::value_variants().iter().filter_map(ValueEnum::to_possible_value);
    PossibleValuesParser::new(shells.chain([MAN.into()]))
}

pub async fn run(args: Args) -> Result<u8> {
    let mut command = super::Cli::command();
    if let Some(folder) = args.out {
        ensure!(args.target == MAN, "--out is for man pages; redirect completions with >");
        fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(command, &folder))
            .with_context(|| format!("cannot write man pages into {}", folder.display()))?;
        return Ok(0);
    }
    // The generators panic when a write fails, so they write to memory.
    let mut text = Vec::new();
    match Shell::from_str(&args.target, false) {
        Ok(shell) => clap_complete::generate(shell, &mut command, "verirag", &mut text),
        Err(_) => clap_mangen::Man::new(command).render(&mut text)?,
    }
    stdout().write_all(&text)?;
    Ok(0)
}
