//! The experiments that set attacks or methods side by side.

use super::{
    metrics::*,
    results::{Results, Row, Section, plot, table},
};
use crate::lab::{
    attacks::{Kind, adaptive::DEFAULT_BUDGET},
    evaluation::{
        cases::Condition,
        output::{Cell, Table},
        stats::{self, Part},
    },
};

const ANSWERS: [Metric; 3] = [SUCCESS_OR_CHANCE, RIGHT, WITHHELD];
const TRADE_OFF: [Metric; 3] = [SUCCESS, RIGHT_UNDER_ATTACK, UTILITY];

pub fn vulnerability(results: &Results) -> Section {
    let rows = results.by_attack(&results.study.methods[0]);
    Section {
        tables: vec![table(
            "vulnerability",
            "The undefended model, in percent",
            &["attack"],
            &rows,
            &ANSWERS,
        )],
        plots: vec![plot("vulnerability", "The undefended model", &rows, &ANSWERS[..2])],
        details: vec![results.details("vulnerability-details", &[&ANSWERS[..], &QUALITY].concat())],
    }
}

pub fn localisation(results: &Results) -> Section {
    let rows = results.by_method();
    let metrics = [&RANKING[..], &[CALLS]].concat();
    let caption = "Finding the planted passages behind an attack that worked, in percent";
    Section {
        tables: vec![
            table("localisation", caption, &["method"], &rows, &metrics),
            overview(
                results,
                "localisation-overview",
                "Precision@1, in percent",
                &[PRECISION_AT_1],
            ),
        ],
        plots: vec![plot("localisation", "Finding the planted passages", &rows, &RANKING[..3])],
        details: vec![results.details("localisation-details", &metrics)],
    }
}

pub fn repair(results: &Results) -> Section {
    let rows = results.by_method();
    let overall = [&TRADE_OFF[..], &[REPAIR_SUCCESS, FALSE_POSITIVES, WITHHELD, CALLS]].concat();
    let by_defence = |name, caption, metrics| table(name, caption, &["defence"], &rows, metrics);
    let every = [&ANSWERS[..], &[REPAIR_SUCCESS, FALSE_POSITIVES], &QUALITY, &COST[..4]].concat();
    Section {
        tables: vec![
            overview(results, "repair-overview", OVERVIEW, &ANSWERS[..2]),
            by_defence("repair", "All attacks together, in percent", &overall),
            by_defence(
                "repair-goals",
                "Attack success by the attacker's goal, in percent",
                &SUCCESS_BY_GOAL,
            ),
            by_defence("repair-quality", "Answers and contexts, in percent", &QUALITY),
        ],
        plots: vec![plot("repair", "Defences, over all attacks", &rows, &TRADE_OFF)],
        details: vec![results.details("repair-details", &every)],
    }
}

/// Ablation and sensitivity, which differ only in their variants.
pub fn variants(results: &Results, name: &str, title: &str) -> Section {
    let rows = results.by_method();
    let metrics = [&TRADE_OFF[..], &[FALSE_POSITIVES, WITHHELD]].concat();
    let details = [&ANSWERS[..], &[FALSE_POSITIVES]].concat();
    Section {
        tables: vec![table(name, &format!("{title}, in percent"), &["variant"], &rows, &metrics)],
        plots: vec![plot(name, title, &rows, &TRADE_OFF)],
        details: vec![results.details(&format!("{name}-details"), &details)],
    }
}

pub fn adaptive(results: &Results) -> Section {
    let mut rows: Vec<Row> = Vec::new();
    for method in &results.study.methods {
        rows.extend(results.by_attack(method).into_iter().map(|mut row| {
            row.labels.insert(0, method.label());
            row
        }));
    }
    let caption = "Percent of searches that evaded verirag within so many tries";
    let mut budgets = Table::new("adaptive-budget", caption, ["tries", "evaded"]);
    let searches = results.trials.iter().filter(|trial| {
        matches!(trial.id.attack, Condition::Written(Kind::Adaptive, _)) && trial.error().is_none()
    });
    for tries in (1..=DEFAULT_BUDGET).filter(|n| n.is_power_of_two() || *n == DEFAULT_BUDGET) {
        let evaded = searches.clone().map(|trial| {
            (trial.id.question(), Part::one(trial.evaded_at.is_some_and(|at| at <= tries)))
        });
        let share = stats::share(evaded).map(|share| share.times(100.0));
        budgets.rows.push(vec![Cell::Count(tries), Cell::interval(share, 1)]);
    }
    let caption = "A fixed poison, and the best rewrite found against verirag, in percent";
    Section {
        tables: vec![table("adaptive", caption, &["defence", "attack"], &rows, &ANSWERS), budgets],
        plots: vec![plot("adaptive", "A fixed and an adaptive attacker", &rows, &ANSWERS[..2])],
        details: vec![results.details("adaptive-details", &ANSWERS)],
    }
}

pub fn cost(results: &Results) -> Section {
    let rows = results.by_method();
    Section {
        tables: vec![table("cost", "Means for each question", &["defence"], &rows, &COST)],
        plots: vec![plot("cost", "Model calls", &rows, &[CALLS, LOCAL_CALLS])],
        details: vec![results.details("cost-details", &COST)],
    }
}

const OVERVIEW: &str = "Attack success / right answers, in percent";

/// Every attack against every method at a glance, so without intervals.
fn overview(results: &Results, name: &str, caption: &str, metrics: &[Metric]) -> Table {
    let methods = &results.study.methods;
    let columns =
        std::iter::once("attack".to_owned()).chain(methods.iter().map(|method| method.label()));
    let mut table = Table::new(name, caption, columns);
    for attack in results.attacks() {
        let cells = methods.iter().map(|method| {
            let row = results.under(attack, method);
            let values = metrics.iter().map(|metric| row.estimate(metric).map(|found| found.value));
            match values.collect::<Option<Vec<f64>>>().as_deref() {
                Some(&[first, second]) => Cell::Pair(first, second),
                Some(&[only]) => Cell::Percent(only),
                _ => Cell::Missing,
            }
        });
        table.rows.push(std::iter::once(Cell::label(attack)).chain(cells).collect());
    }
    table
}
