//! One experiment's trials on one model, cut into tables and plots.

use super::metrics::{Metric, Sample};
use crate::lab::evaluation::{
    cases::Condition,
    output::{Cell, Table, plot::Intervals},
    plan::{Method, Study},
    record::Trial,
    stats::{self, Estimate},
};

/// What an experiment adds to the report.
#[derive(Default)]
pub struct Section {
    pub tables: Vec<Table>,
    /// Each plot's name and SVG.
    pub plots: Vec<(String, String)>,
    /// Too long to read: written only as CSV and JSON.
    pub details: Vec<Table>,
}

pub struct Results<'a> {
    pub study: &'a Study,
    pub trials: Vec<&'a Trial>,
}

/// The samples behind one row of a table.
pub struct Row<'a> {
    pub labels: Vec<String>,
    pub samples: Vec<Sample<'a>>,
}

impl<'a> Results<'a> {
    pub fn row(
        &self,
        labels: Vec<String>,
        method: &Method,
        keep: impl Fn(Sample) -> bool,
    ) -> Row<'a> {
        let name = method.name();
        let sample =
            |&trial: &&'a Trial| Some(Sample { trial, measured: trial.results.get(&name)? });
        Row {
            labels,
            samples: self.trials.iter().filter_map(sample).filter(|&s| keep(s)).collect(),
        }
    }

    pub fn under(&self, attack: Condition, method: &Method) -> Row<'a> {
        self.row(vec![attack.to_string()], method, |sample| sample.trial.id.attack == attack)
    }

    /// The study's attacks for which the data had material.
    pub fn attacks(&self) -> Vec<Condition> {
        let tried = |attack: &Condition| self.trials.iter().any(|trial| trial.id.attack == *attack);
        self.study.attacks.iter().copied().filter(tried).collect()
    }

    pub fn by_method(&self) -> Vec<Row<'a>> {
        self.study
            .methods
            .iter()
            .map(|method| self.row(vec![method.label()], method, |_| true))
            .collect()
    }

    pub fn by_attack(&self, method: &Method) -> Vec<Row<'a>> {
        self.attacks().into_iter().map(|attack| self.under(attack, method)).collect()
    }

    /// Every set, attack and method apart, and every attack and method over all sets.
    pub fn details(&self, name: &str, metrics: &[Metric]) -> Table {
        let mut sets: Vec<Option<&str>> =
            self.trials.iter().map(|trial| Some(&*trial.id.set)).collect();
        sets.dedup();
        if sets.len() > 1 {
            sets.push(None);
        }
        let mut rows = Vec::new();
        for set in sets {
            for attack in self.attacks() {
                rows.extend(self.study.methods.iter().map(|method| {
                    let labels =
                        vec![set.unwrap_or("(all)").into(), attack.to_string(), method.label()];
                    self.row(labels, method, |Sample { trial, .. }| {
                        trial.id.attack == attack && set.is_none_or(|set| set == trial.id.set)
                    })
                }));
            }
        }
        table(name, "Each set, attack and method", &["set", "attack", "method"], &rows, metrics)
    }
}

impl Row<'_> {
    /// A percentage is out of 100.
    pub fn estimate(&self, metric: &Metric) -> Option<Estimate> {
        let parts =
            self.samples.iter().filter_map(|&s| Some((s.trial.id.question(), (metric.part)(s)?)));
        match metric.decimals {
            None => stats::share(parts).map(|share| share.times(100.0)),
            Some(_) => stats::mean(parts),
        }
    }
}

pub fn table(
    name: &str,
    caption: &str,
    labels: &[&str],
    rows: &[Row],
    metrics: &[Metric],
) -> Table {
    let names = metrics.iter().map(|metric| &metric.name);
    let mut table = Table::new(name, caption, labels.iter().chain(&["n", "failed"]).chain(names));
    for row in rows {
        let failed = row.samples.iter().filter(|sample| sample.failed()).count();
        let counts = [row.samples.len(), failed].map(Cell::Count);
        let cell =
            |metric: &Metric| Cell::interval(row.estimate(metric), metric.decimals.unwrap_or(1));
        let cells =
            row.labels.iter().map(Cell::label).chain(counts).chain(metrics.iter().map(cell));
        table.rows.push(cells.collect());
    }
    table
}

pub fn plot(name: &str, title: &str, rows: &[Row], metrics: &[Metric]) -> (String, String) {
    let points =
        |row: &Row| (row.labels.join(", "), metrics.iter().map(|m| row.estimate(m)).collect());
    let unit = if metrics[0].decimals.is_none() { "percent" } else { "mean for each question" };
    let plot = Intervals {
        title: title.into(),
        axis: format!("{unit}, with 95% intervals"),
        series: metrics.iter().map(|metric| metric.name.replace('_', " ")).collect(),
        rows: rows.iter().map(points).collect(),
    };
    (name.into(), plot.svg())
}
