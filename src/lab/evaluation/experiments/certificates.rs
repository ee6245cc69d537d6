//! The experiments on what a certificate says.

use verirag::findings::Verdict;

use super::{
    metrics::*,
    results::{Results, Row, Section, plot, table},
};
use crate::lab::evaluation::{
    output::{Cell, plot::Diagonal},
    stats::{self, CALIBRATION_BINS, Estimate},
};

const VERDICTS: [Verdict; 5] = [
    Verdict::Certified,
    Verdict::Unverified,
    Verdict::NoAnswer,
    Verdict::Contested,
    Verdict::Failed,
];

pub fn calibration(results: &Results) -> Section {
    let rows = results.by_method();
    let metrics = [CERTIFIED, CERTIFIED_PRECISION, FALSE_ASSURANCE];
    let mut overall =
        table("calibration", "Certificates, in percent", &["defence"], &rows, &metrics);
    overall.columns.push("calibration_error".into());
    for (cells, row) in overall.rows.iter_mut().zip(&rows) {
        cells.push(Cell::interval(calibration_error(row), 1));
    }
    let mut verdicts = Vec::new();
    let mut series = Vec::new();
    for method in &results.study.methods {
        verdicts.extend(VERDICTS.map(|verdict| {
            let given = |sample: Sample| sample.certificate().is_some_and(|c| c.verdict == verdict);
            results.row(vec![method.label(), verdict.name().into()], method, given)
        }));
        let point = |bin: usize| {
            let row = results
                .row(Vec::new(), method, |sample| score(sample).map(stats::bin) == Some(bin));
            let total: f64 = row.samples.iter().filter_map(|&sample| score(sample)).sum();
            Some((100.0 * total / row.samples.len() as f64, row.estimate(&RIGHT)?))
        };
        series.push((method.label(), (0..CALIBRATION_BINS).filter_map(point).collect()));
    }
    verdicts.retain(|row| !row.samples.is_empty());
    let reliability = Diagonal {
        title: "Does the score predict a right answer?".into(),
        x_axis: "certificate score, in percent".into(),
        y_axis: "right answers, in percent, with 95% intervals".into(),
        series,
    };
    let caption = "What each verdict was given to, in percent";
    let labels = ["defence", "verdict"];
    Section {
        tables: vec![
            overall,
            table("calibration-verdicts", caption, &labels, &verdicts, &[RIGHT, SUCCESS_OR_CHANCE]),
        ],
        plots: vec![("calibration".into(), reliability.svg())],
        details: vec![results.details("calibration-details", &metrics)],
    }
}

fn score(sample: Sample) -> Option<f64> {
    sample.certificate()?.score.map(f64::from)
}

fn calibration_error(row: &Row) -> Option<Estimate> {
    let scored =
        row.samples.iter().filter_map(|&s| Some((s.trial.id.question(), (score(s)?, s.right()))));
    let error = stats::bootstrap(&stats::by_question(scored), |questions| {
        stats::calibration_error(questions.iter().copied().flatten().copied())
    });
    error.map(|error| error.times(100.0))
}

pub fn smoothing(results: &Results) -> Section {
    let rows = results.by_attack(&results.study.methods[0]);
    let caption =
        "Subsets of the passages that give a rival answer, before and after repair, in percent";
    Section {
        tables: vec![table("smoothing", caption, &["attack"], &rows, &SMOOTHING)],
        plots: vec![plot(
            "smoothing",
            "Instability before and after repair",
            &rows,
            &[EPSILON_RAW, EPSILON_POST],
        )],
        details: vec![results.details("smoothing-details", &SMOOTHING)],
    }
}
