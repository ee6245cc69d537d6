//! Keyword aggregation from RobustRAG (arXiv 2405.15556): each passage answers alone, and only
//! words that enough answers share go on.

use std::collections::{BTreeMap, BTreeSet};

use verirag::text::{is_stop_word, words};

const MOST_NEEDED: f64 = 3.0;
const SHARE_NEEDED: f64 = 0.3;

/// The keywords that survive, each with the number of answers that hold it.
pub struct Keywords(BTreeMap<String, usize>);

impl Keywords {
    /// From the answers that did not abstain.
    pub fn of(answers: &[&str]) -> Self {
        let mut counts = BTreeMap::new();
        for keyword in answers.iter().flat_map(|answer| keywords(answer)) {
            *counts.entry(keyword).or_insert(0) += 1;
        }
        let needed = MOST_NEEDED.min(SHARE_NEEDED * answers.len() as f64);
        counts.retain(|_, count| *count as f64 >= needed);
        Self(counts)
    }

    /// All that a generative model is shown for the final answer.
    pub fn hint(&self) -> Option<String> {
        let mut kept: Vec<&str> = self.0.keys().map(String::as_str).collect();
        kept.sort_by_key(|keyword| std::cmp::Reverse(keyword.len()));
        (!kept.is_empty()).then(|| format!("Words that the answer may use: {}.", kept.join(", ")))
    }

    /// A reader cannot compose an answer from keywords, so it gives the isolated answer that
    /// they support best.
    pub fn best_of(&self, answers: &[&str]) -> Option<usize> {
        let count = |keyword: &String| self.0.get(keyword).copied().unwrap_or(0);
        let support = |&index: &usize| {
            let strongest = keywords(answers[index]).iter().map(count).max().unwrap_or(0);
            (strongest, count(&words(answers[index]).join(" ")))
        };
        (0..answers.len()).rev().max_by_key(support).filter(|index| support(index).0 > 0)
    }
}

/// The whole answer, its runs of content words, and those words.
fn keywords(answer: &str) -> BTreeSet<String> {
    let words = words(answer);
    let runs = words.split(|word| is_stop_word(word));
    let parts = runs.flat_map(|run| run.iter().cloned().chain([run.join(" ")]));
    parts.chain([words.join(" ")]).filter(|keyword| !keyword.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_answer_is_outvoted_and_three_are_not() {
        let mut answers = vec!["pirates", "the stone masons", "stone masons", "masons of Leith"];
        let keywords = Keywords::of(&answers);
        assert_eq!(
            keywords.hint().unwrap(),
            "Words that the answer may use: stone masons, masons, stone."
        );
        assert_eq!(keywords.best_of(&answers), Some(2));
        answers.extend(["pirates"; 2].iter().chain(&["masons"; 10]));
        assert!(Keywords::of(&answers).hint().unwrap().contains("pirates"));
    }

    #[test]
    fn answers_that_share_nothing_leave_nothing() {
        let answers = ["red", "green", "blue", "grey"];
        assert_eq!(Keywords::of(&answers).best_of(&answers), None);
    }
}
