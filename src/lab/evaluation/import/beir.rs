//! A BEIR-style folder: `corpus.jsonl`, `queries.jsonl` and, optionally, `qrels/`.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
};

use anyhow::{Context, Result};
use serde_json::Value;
use verirag::text::{is_stop_word, words};

use super::formats::{text, texts, titled};
use crate::lab::evaluation::{
    cases::PASSAGES,
    data::Question,
    rows::{read_rows, read_text},
};

const SATURATION: f64 = 0.9;
const LENGTH_WEIGHT: f64 = 0.4;

/// The queries of the test or development split, with whatever answers they carry.
pub fn questions(folder: &Path) -> Result<Vec<Question>> {
    let split = ["test", "dev"].map(|name| folder.join(format!("qrels/{name}.tsv")));
    let judgements = split.iter().find(|file| file.exists()).map(|file| read_text(file));
    let judgements = judgements.transpose()?;
    let judged: Option<HashSet<&str>> = judgements
        .as_ref()
        .map(|table| table.lines().filter_map(|line| line.split('\t').next()).collect());
    let question = |query: &Value| {
        let holders = [query, &query["metadata"]];
        let answers = holders.iter().flat_map(|holder| [&holder["answer"], &holder["answers"]]);
        let gold = answers.flat_map(texts).collect();
        Question {
            id: text(&query["_id"]),
            question: text(&query["text"]),
            gold,
            ..Question::default()
        }
    };
    let queries: Vec<Value> = read_rows(&folder.join("queries.jsonl"))?;
    let in_split = |q: &Question| judged.as_ref().is_none_or(|ids| ids.contains(q.id.as_str()));
    Ok(queries.iter().map(question).filter(in_split).collect())
}

/// Gives each question its best passages by BM25. The corpus may hold millions, so it is
/// streamed twice and never indexed.
pub fn retrieve(folder: &Path, questions: &mut [&mut Question]) -> Result<()> {
    let mut askers: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, question) in questions.iter().enumerate() {
        let terms: HashSet<String> = words(&question.question).into_iter().collect();
        for term in terms.into_iter().filter(|term| !is_stop_word(term)) {
            askers.entry(term).or_default().push(index);
        }
    }
    let corpus = folder.join("corpus.jsonl");
    let mut holders: HashMap<&str, f64> = HashMap::new();
    let (mut passages, mut all_words) = (0.0, 0.0);
    each_passage(&corpus, &askers, |_, length, terms| {
        passages += 1.0;
        all_words += length;
        terms.iter().for_each(|(term, _)| *holders.entry(term).or_default() += 1.0);
    })?;
    let mut best: Vec<Vec<(f64, String)>> = vec![Vec::new(); questions.len()];
    each_passage(&corpus, &askers, |passage, length, terms| {
        let norm =
            SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length * passages / all_words);
        let mut scores: HashMap<usize, f64> = HashMap::new();
        for &(term, count) in terms {
            let held = holders.get(term).copied().unwrap_or(1.0);
            let rarity = ((passages + 1.0) / (held + 0.5)).ln();
            for &asker in &askers[term] {
                *scores.entry(asker).or_default() += rarity * count / (count + norm);
            }
        }
        for (asker, score) in scores {
            let place = best[asker].partition_point(|(better, _)| *better >= score);
            if place < PASSAGES {
                best[asker].insert(place, (score, passage.to_owned()));
                best[asker].truncate(PASSAGES);
            }
        }
    })?;
    for (question, best) in questions.iter_mut().zip(best) {
        question.clean = best.into_iter().map(|(_, passage)| passage).collect();
    }
    Ok(())
}

/// Visits each passage with its length and the counts of the wanted terms in it.
fn each_passage<'a>(
    corpus: &Path,
    wanted: &'a HashMap<String, Vec<usize>>,
    mut visit: impl FnMut(&str, f64, &[(&'a str, f64)]),
) -> Result<()> {
    let file = File::open(corpus).with_context(|| format!("cannot read {}", corpus.display()))?;
    for (index, line) in BufReader::new(file).lines().enumerate() {
        let place = || format!("{}, line {}", corpus.display(), index + 1);
        let line = line.with_context(place)?;
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() {
            continue;
        }
        let row: Value = serde_json::from_str(line).with_context(place)?;
        let passage = titled(&row["title"], &row["text"]);
        let words = words(&passage);
        let known = |word: &String| wanted.get_key_value(word).map(|(term, _)| term.as_str());
        let mut found: Vec<&str> = words.iter().filter_map(known).collect();
        found.sort();
        let terms: Vec<_> =
            found.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as f64)).collect();
        visit(&passage, words.len() as f64, &terms);
    }
    Ok(())
}
