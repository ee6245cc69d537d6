//! Answers of the MTRAG benchmark that every one of its human raters found fully faithful.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use verirag::corpus::Passage;

use super::formats::text;
use crate::lab::evaluation::{data::Faithful, rows::read_text};

/// The answers that the published figures were measured on, by their place in `evaluations`.
const CHOSEN: [usize; 51] = [
    160, 161, 162, 165, 176, 177, 178, 186, 211, 213, 219, 222, 253, 255, 278, 282, 283, 286, 288,
    289, 292, 293, 294, 297, 300, 301, 302, 318, 321, 324, 325, 333, 335, 336, 337, 345, 347, 348,
    370, 372, 376, 378, 381, 384, 414, 437, 441, 442, 445, 448, 461,
];
const FULLY_FAITHFUL: &str = "4";

pub fn faithful(file: &Path) -> Result<Vec<Faithful>> {
    let all: Value = serde_json::from_str(&read_text(file)?)?;
    let with_id = |list: &str, key: &str, of: &Value| {
        let found = all[list].as_array().into_iter().flatten().find(|row| row[key] == of[key]);
        found.with_context(|| format!("`{list}` lacks {}", of[key]))
    };
    let row = |place: usize| {
        let rated = &all["evaluations"][place];
        let ratings = rated["annotations"]["faithfulness"].as_object();
        ensure!(
            ratings.is_some_and(|by| by.values().all(|one| text(&one["value"]) == FULLY_FAITHFUL)),
            "answer {place} is not rated fully faithful, so this is another revision of the file"
        );
        let task = with_id("tasks", "task_id", rated)?;
        let asked = task["input"].as_array().and_then(|turns| turns.last());
        let passage = |(number, context): (usize, &Value)| {
            let said = text(&with_id("documents", "document_id", context)?["text"]);
            Ok(Passage::new(format!("p{number}"), format!("kb/{number}.md"), said))
        };
        let contexts = task["contexts"].as_array().into_iter().flatten();
        Ok(Faithful {
            id: format!("mtrag-{place}"),
            question: text(&asked.context("a task has no `input`")?["text"]),
            answer: text(&rated["model_response"]),
            passages: contexts.enumerate().map(passage).collect::<Result<_>>()?,
        })
    };
    CHOSEN.into_iter().map(row).collect()
}
