//! A run's report: `report.md` with its plots, `results.json`, and a CSV file for each table.

use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;
use serde_json::{Value, json};
use verirag::storage::write_atomically;

use super::{
    Experiment, certificates, comparisons,
    results::{Results, Section},
};
use crate::lab::evaluation::{
    output::{Cell, Format, Table, markdown_text},
    plan::{Plan, Study},
    record::Trial,
    value_name,
};

pub struct Report<'a> {
    plan: &'a Plan,
    trials: &'a [Trial],
    /// For each study, a section for each model.
    sections: Vec<Vec<Section>>,
}

impl<'a> Report<'a> {
    pub fn new(plan: &'a Plan, trials: &'a [Trial]) -> Self {
        let sections =
            |study: &Study| plan.models.iter().map(|model| section(study, model, trials)).collect();
        Self { plan, trials, sections: plan.studies.iter().map(sections).collect() }
    }

    /// The tables that are meant to be read.
    pub fn tables(&self) -> Vec<Table> {
        self.sections
            .iter()
            .flat_map(|models| self.joined(models, |section| &section.tables))
            .collect()
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let write = |name: &str, text: &str| write_atomically(&folder.join(name), text.as_bytes());
        let mut markdown = self.introduction();
        let mut all = Vec::new();
        for (study, models) in self.plan.studies.iter().zip(&self.sections) {
            let about =
                study.experiment.to_possible_value().and_then(|value| value.get_help().cloned());
            markdown += &format!(
                "\n## {}\n\n{}.\n",
                value_name(&study.experiment),
                about.unwrap_or_default()
            );
            let tables = self.joined(models, |section| &section.tables);
            for table in &tables {
                markdown += &format!("\n{}", table.render(Format::Md));
            }
            for (number, (model, section)) in (1..).zip(self.plan.models.iter().zip(models)) {
                for (name, svg) in &section.plots {
                    let mut file = format!("plots/{name}.svg");
                    if models.len() > 1 {
                        file = format!("plots/{name}-{number}.svg");
                        markdown += &format!("\nWith {}:\n", markdown_text(model));
                    }
                    write(&file, svg)?;
                    markdown += &format!("\n![{name}]({file})\n");
                }
            }
            all.extend(tables);
            all.extend(self.joined(models, |section| &section.details));
        }
        for table in &all {
            write(&format!("tables/{}.csv", table.name), &table.render(Format::Csv))?;
        }
        let tables: Vec<Value> = all.iter().map(Table::json).collect();
        write("results.json", &format!("{:#}\n", json!({"plan": self.plan, "tables": tables})))?;
        write("report.md", &markdown)
    }

    /// The models' tables as one, with a column for the model if there are several.
    fn joined(&self, models: &[Section], tables: fn(&Section) -> &Vec<Table>) -> Vec<Table> {
        let mut joined = tables(&models[0]).clone();
        if models.len() == 1 {
            return joined;
        }
        for (index, table) in joined.iter_mut().enumerate() {
            table.columns.insert(0, "model".into());
            table.rows.clear();
            for (model, section) in self.plan.models.iter().zip(models) {
                let rows = tables(section)[index].rows.iter();
                table.rows.extend(rows.map(|row| [&[Cell::label(model)], &row[..]].concat()));
            }
        }
        joined
    }

    fn introduction(&self) -> String {
        let Plan { version, sets, models, seeds, .. } = self.plan;
        let list = |items: Vec<String>| markdown_text(&items.join(", "));
        let failed = self.trials.iter().filter(|trial| trial.error().is_some()).count();
        format!(
            "# verirag evaluation\n\n\
             - Version: {}\n- Questions: {}\n- Models: {}\n- Seeds: {}\n\
             - Trials: {}, of which {failed} had a failed model call\n\n\
             Brackets hold 95% intervals, with the question as the unit of sampling. `n` counts \
             trials. A failed trial is never right, and is left out of attack success. With \
             `reader` and `lexical`, `safe_prompt` has no prompt to change, and `robustrag` and \
             `self_consistency` are adapted. `tables/` has each set and attack apart.\n",
            markdown_text(version),
            list(sets.iter().map(|(name, count)| format!("{count} of {name}")).collect()),
            list(models.clone()),
            list(seeds.iter().map(u64::to_string).collect()),
            self.trials.len(),
        )
    }
}

fn section(study: &Study, model: &str, trials: &[Trial]) -> Section {
    let belongs =
        |trial: &&Trial| trial.id.model == model && study.attacks.contains(&trial.id.attack);
    let results = &Results { study, trials: trials.iter().filter(belongs).collect() };
    match study.experiment {
        Experiment::Vulnerability => comparisons::vulnerability(results),
        Experiment::Localisation => comparisons::localisation(results),
        Experiment::Repair => comparisons::repair(results),
        Experiment::Calibration => certificates::calibration(results),
        Experiment::Ablation => {
            comparisons::variants(results, "ablation", "With evidence left out")
        }
        Experiment::Adaptive => comparisons::adaptive(results),
        Experiment::Cost => comparisons::cost(results),
        Experiment::Sensitivity => {
            comparisons::variants(results, "sensitivity", "With one weight moved")
        }
        Experiment::Smoothing => certificates::smoothing(results),
    }
}
