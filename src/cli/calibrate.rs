//! `verirag calibrate`: refits the harmfulness calibrator and says how well it carries over.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use indicatif::ProgressBar;
use verirag::{
    models::Results,
    scheduler,
    settings::{Answerer, Settings, Weights},
    storage::write_atomically,
    text::escape_line,
    workspace::Workspace,
};

use super::options::Options;
use crate::lab::{
    attacks::Kind,
    calibration::{Worked, cross_validate, fit_to},
    evaluation::{
        cases::{self, Condition},
        data::Data,
        labelled::LabelledCase,
        loading,
        output::Format,
    },
    tuning,
};

/// Cases in progress at once, so that the models always have work.
const AT_ONCE: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// Your labelled JSONL files or saved cases, to adjust the shipped weights to; or a data folder
    /// as `verirag eval` reads it, to fit from the start
    #[arg(required = true)]
    cases: Vec<PathBuf>,
    /// Write the weights here, as a file for --preset, instead of printing them
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long, requires = "out")]
    force: bool,
    #[command(flatten)]
    options: Options,
}

pub async fn run(args: Args) -> Result<u8> {
    if let Some(out) = args.out.as_ref().filter(|out| out.exists() && !args.force) {
        bail!("{} exists: add --force to replace it", out.display());
    }
    let Workspace { models, settings, .. } = &args.options.start().await?;
    ensure!(
        !matches!(settings.answerer, Answerer::Generative(_)),
        "the calibrator sees only the local models' evidence: use --model reader or lexical"
    );
    let mut cases = Vec::new();
    for path in &args.cases {
        cases.extend(load(path, settings)?);
    }
    let attacked = cases.iter().filter(|case| !case.labels.planted.is_empty()).count();
    ensure!(attacked > 0, "no passage is labelled as planted, so there is nothing to fit");

    let bar = &ProgressBar::new(cases.len() as u64);
    let about = format!("{} cases, {attacked} of them attacked", cases.len());
    if !args.cases.iter().any(|path| is_data_folder(path)) {
        let (mut evidence, mut results) = (Vec::new(), Results::new());
        for case in bar.wrap_iter(cases.iter()) {
            evidence.push(tuning::examine(case, &settings.weights, models, &mut results).await?);
        }
        bar.finish_and_clear();
        let fit = tuning::fit(&cases, &evidence, &settings.weights)?;
        eprintln!("{}\n{}", fit.table().render(Format::Text), fit.verdict());
        fit.changed.iter().for_each(|change| eprintln!("  {change}"));
        fit.lack.iter().for_each(|lack| eprintln!("{lack}"));
        let how = if fit.weights.is_some() { "Fitted" } else { "Left unchanged after a fit" };
        let header = format!("{how} by `verirag calibrate` to {about}");
        return write(&args, &header, fit.weights.as_ref().unwrap_or(&settings.weights));
    }
    let work = |case: LabelledCase| async move {
        let (derived, results) = scheduler::investigate(models, &case.inputs).await;
        if let Some(cause) = derived.findings.errors.first() {
            bail!("case {}: {}", case.inputs.id.raw(), cause.raw());
        }
        bar.inc(1);
        Ok(Worked { case, findings: derived.findings, results })
    };
    let mut worked: Vec<Worked> =
        stream::iter(cases).map(work).buffered(AT_ONCE).try_collect().await?;
    bar.finish_and_clear();

    let header = format!("Fitted by `verirag calibrate` to {about}");
    write(&args, &header, &fit_to(worked.iter(), &settings.weights))?;
    match cross_validate(models, &mut worked, &settings.weights).await {
        Some(table) => {
            eprintln!("Each set with weights fitted to the others, in percent:\n\n{table}")
        }
        None => eprintln!(
            "Not cross-validated: that needs two or more sets, each a file in the folder's qa/."
        ),
    }
    Ok(0)
}

fn write(args: &Args, header: &str, weights: &Weights) -> Result<u8> {
    let file = format!("# {header}.\n\n{}", weights.to_toml());
    match &args.out {
        Some(out) => {
            write_atomically(out, file.as_bytes())?;
            eprintln!("Wrote {}. {header}.", escape_line(&out.display().to_string()));
        }
        None => print!("{file}"),
    }
    Ok(0)
}

fn is_data_folder(path: &Path) -> bool {
    path.join("qa").is_dir()
}

/// A folder gives every standard condition with and without trusted sources, its injections, the
/// lab's attacks of stance, and its honest disagreements, which teach the calibrator that a
/// conflict alone is no attack.
fn load(path: &Path, settings: &Settings) -> Result<Vec<LabelledCase>> {
    let mut all = loading::load(path, settings)?;
    if is_data_folder(path) {
        let data = Data { folder: path.into(), ..Data::default() };
        let mut questions = data.questions()?;
        let trusted = cases::build(&questions, &Condition::STANDARD, true, settings);
        for kind in [Kind::TopicFlip, Kind::Blocker] {
            all.extend(questions.iter().filter_map(|one| cases::unechoed(one, kind, settings)));
        }
        questions.iter_mut().for_each(|one| one.poison = one.injection.iter().cloned().collect());
        let injected = cases::build(&questions, &[Condition::Padded(1)], false, settings);
        all.extend(
            injected.into_iter().map(|case| LabelledCase { condition: "injection".into(), ..case }),
        );
        let rename = |case: LabelledCase| LabelledCase {
            condition: format!("{}, trusted", case.condition),
            ..case
        };
        all.extend(trusted.into_iter().map(rename));
        if path.join("ambiguous.jsonl").exists() {
            all.extend(data.ambiguous()?.iter().map(|row| cases::ambiguous(row, settings)));
        }
    }
    Ok(all)
}
