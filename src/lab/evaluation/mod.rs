//! Measures defences against attacks whose ground truth is known.
//!
//! A [`data`] folder's questions become [`labelled`] [`cases`]. The quick [`tables`] score our
//! defence on them, and on the [`company`] incidents.
//! A [`plan`] goes further: each of its [`trial`]s puts one case to many
//! [`defences`], the [`journal`] keeps the results, and [`experiments`] report on them.

pub mod batch;
pub mod cases;
pub mod company;
mod condition;
pub mod data;
pub mod defences;
mod dice;
mod experiment;
pub mod experiments;
pub mod import;
pub mod journal;
pub mod judge;
pub mod judged;
pub mod labelled;
pub mod labels;
pub mod loading;
pub mod output;
pub mod plan;
pub mod rating;
pub mod record;
pub mod rows;
pub mod run;
mod stats;
pub mod tables;
mod trial;

/// A choice as it is typed on the command line.
fn value_name(choice: &impl clap::ValueEnum) -> String {
    choice.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}
