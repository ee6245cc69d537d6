//! `verirag eval fit`: the built-in judge's coefficients, from labelled cases.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use verirag::{scheduler::investigate, settings::Answerer};

use crate::{
    cli::options::Options,
    lab::{
        calibration::judge::{Examples, with_variants},
        evaluation::{
            batch::{Progress, in_parallel},
            labelled::LabelledCase,
            loading,
        },
    },
};

#[derive(clap::Args)]
pub struct Args {
    /// Labelled JSONL files, as `verirag eval --cases` prints them
    #[arg(required = true)]
    cases: Vec<PathBuf>,
    #[command(flatten)]
    options: Options,
}

pub async fn run(args: Args) -> Result<u8> {
    let workspace = args.options.load().await?;
    let settings = &workspace.settings;
    if let Answerer::Generative(_) = settings.answerer {
        bail!("the judge is fitted without a language model: use --model reader or lexical");
    }
    super::announce(&workspace);
    let mut cases = Vec::new();
    for path in &args.cases {
        cases.extend(loading::load(path, settings)?.into_iter().flat_map(with_variants));
    }
    let (mut examples, mut progress) = (Examples::default(), Progress::new("case", 0, cases.len()));
    let work = |case: LabelledCase| {
        let models = workspace.models.clone();
        async move { (investigate(&models, &case.inputs).await, case) }
    };
    in_parallel(cases.into_iter().map(work).collect(), |((derived, results), case)| {
        if let Some(cause) = derived.findings.errors.first() {
            bail!("case {}: {}", case.inputs.id.raw(), cause.raw());
        }
        examples.add(&case, &derived.findings, &results);
        progress.advance(1);
        Ok(())
    })
    .await?;
    let mut heading = "# Fitted by `verirag eval fit`.\n".to_owned();
    for (name, [holding, others]) in examples.counts() {
        // Only the entailer can read a passage whole.
        let unused = name == "source" && settings.answerer == Answerer::Lexical;
        ensure!(
            unused || (holding > 0 && others > 0),
            "`{name}` has {holding} examples for and {others} against, and needs both: give the \
             cases of `verirag eval incidents ask repair --cases`"
        );
        heading += &format!("# {name}: {holding} examples for, {others} against\n");
    }
    print!("{heading}\n{}", examples.fit().to_toml());
    Ok(0)
}
