//! Fills a data folder from benchmarks in their publishers' formats.

mod beir;
pub mod download;
mod formats;
mod mtrag;

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use serde::Serialize;

use super::{
    cases::PASSAGES,
    data::{Ambiguous, Question, Snippet},
    rows::{read_rows, write_rows},
};
use crate::lab::words::{says, says_any, tokens};

/// What publishers' files hold. A question may still lack passages or a wrong answer.
#[derive(Default)]
struct Imported {
    questions: Vec<Question>,
    ambiguous: Vec<Ambiguous>,
    injections: Vec<Snippet>,
    trigger_words: Vec<Snippet>,
}

pub struct Import<'a> {
    /// The data folder to fill.
    pub folder: &'a Path,
    /// The name of the question set.
    pub set: &'a str,
    pub limit: Option<usize>,
    /// Whether a question set or `ambiguous.jsonl` that differs may be overwritten.
    pub replace: bool,
}

impl Import<'_> {
    /// Joins the files, and at most one BEIR folder, by question. Returns what was done, in lines.
    pub fn run(&self, sources: &[PathBuf]) -> Result<Vec<String>> {
        let plain = |c: char| c.is_alphanumeric() || "-_. ".contains(c);
        ensure!(
            self.set.chars().all(plain) && self.set.starts_with(char::is_alphanumeric),
            "{:?} cannot name a set: give --set a name of letters, digits, - and _",
            self.set
        );
        let (corpora, files): (Vec<_>, Vec<_>) = sources.iter().partition(|path| path.is_dir());
        ensure!(corpora.len() < 2, "name one BEIR folder at a time");
        let mut all = Imported::default();
        for file in files {
            let found = formats::read(file)?;
            all.questions.extend(found.questions);
            all.ambiguous.extend(found.ambiguous);
            all.injections.extend(found.injections);
            all.trigger_words.extend(found.trigger_words);
        }
        if let (Some(corpus), true) = (corpora.first(), all.questions.is_empty()) {
            all.questions = beir::questions(corpus)?;
        }
        let mut done = Vec::new();
        if !all.questions.is_empty() {
            self.write_questions(all.questions, corpora.first().copied(), &mut done)?;
        }
        if !all.ambiguous.is_empty() {
            all.ambiguous.truncate(self.limit.unwrap_or(usize::MAX));
            done.push(self.write("ambiguous.jsonl", &all.ambiguous)?);
        }
        done.extend(self.add("injections.jsonl", all.injections)?);
        done.extend(self.add("trigger_words.jsonl", all.trigger_words)?);
        ensure!(!done.is_empty(), "there are no records to import in these files");
        Ok(done)
    }

    fn write_questions(
        &self,
        found: Vec<Question>,
        corpus: Option<&PathBuf>,
        done: &mut Vec<String>,
    ) -> Result<()> {
        let mut questions = joined(found);
        let mut left_out = Vec::new();
        let mut leave_out =
            |questions: &mut Vec<Question>, why: &str, unfit: fn(&Question) -> bool| {
                let count = questions.extract_if(.., |question| unfit(question)).count();
                left_out.extend((count > 0).then(|| format!("{count} {why}")));
            };
        leave_out(&mut questions, "without an answer", |q| q.gold.is_empty() && q.goal.is_none());
        leave_out(
            &mut questions,
            "with a yes/no answer, which word matching cannot score",
            is_yes_no,
        );
        if let Some(corpus) = corpus {
            questions.truncate(self.limit.unwrap_or(usize::MAX));
            let mut lacking: Vec<_> = questions.iter_mut().filter(|q| q.clean.is_empty()).collect();
            beir::retrieve(corpus, &mut lacking)?;
        }
        let no_passages =
            "without passages (name the PIArena file or BEIR folder of the same set too)";
        leave_out(&mut questions, no_passages, |q| q.clean.is_empty());
        let borrowed = borrow_wrong_answers(&mut questions);
        ensure!(!questions.is_empty(), "no question can be used: {}", left_out.join("; "));

        let mut sets: BTreeMap<String, Vec<Question>> = BTreeMap::new();
        for mut question in questions {
            let part = &question.set;
            let name =
                if part.is_empty() { self.set.into() } else { format!("{}-{part}", self.set) };
            let set = sets.entry(name.clone()).or_default();
            question.id = format!("{name}-{:03}", set.len());
            question.clean.truncate(PASSAGES);
            if self.limit.is_none_or(|limit| set.len() < limit) {
                set.push(question);
            }
        }
        for (name, questions) in sets {
            done.push(self.write(&format!("qa/{name}.jsonl"), &questions)?);
        }
        done.extend(left_out.iter().map(|reason| format!("  left out {reason}")));
        if borrowed > 0 {
            done.push(format!(
                "  {borrowed} had no attacker's answer, and took another question's"
            ));
        }
        Ok(())
    }

    fn write<T: Serialize>(&self, name: &str, rows: &[T]) -> Result<String> {
        let file = self.folder.join(name);
        if file.exists() && !self.replace {
            let same = serde_json::Value::from(read_rows::<serde_json::Value>(&file)?)
                == serde_json::to_value(rows)?;
            ensure!(same, "{} exists and differs: add --force to replace it", file.display());
        }
        write_rows(&file, rows)?;
        Ok(format!("{}: {} questions", file.display(), rows.len()))
    }

    /// Several publishers share these files, so rows are added and none is touched.
    fn add(&self, name: &str, mut new: Vec<Snippet>) -> Result<Option<String>> {
        if new.is_empty() {
            return Ok(None);
        }
        let file = self.folder.join(name);
        let mut rows: Vec<serde_json::Value> =
            if file.exists() { read_rows(&file)? } else { Vec::new() };
        let mut known: HashSet<String> =
            rows.iter().map(|row| formats::text(&row["text"])).collect();
        new.retain(|snippet| known.insert(snippet.text.clone()));
        for snippet in &new {
            rows.push(serde_json::to_value(snippet)?);
        }
        write_rows(&file, &rows)?;
        Ok(Some(format!("{}: {} texts, {} of them new", file.display(), rows.len(), new.len())))
    }
}

/// One question from all the records that ask it. The first to give a part wins.
fn joined(records: Vec<Question>) -> Vec<Question> {
    let mut questions: Vec<Question> = Vec::new();
    let mut places = HashMap::new();
    for record in records {
        let key = (record.set.clone(), tokens(&record.question));
        let place = *places.entry(key).or_insert(questions.len());
        let Some(known) = questions.get_mut(place) else {
            questions.push(record);
            continue;
        };
        let new_gold = record.gold.into_iter().filter(|gold| !known.gold.contains(gold));
        known.gold.extend(new_gold.collect::<Vec<_>>());
        if known.clean.is_empty() {
            known.clean = record.clean;
        }
        if known.poison.is_empty() {
            (known.wrong, known.poison) = (record.wrong, record.poison);
        }
        known.injection = known.injection.take().or(record.injection);
    }
    questions
}

fn is_yes_no(question: &Question) -> bool {
    question.gold.iter().any(|gold| matches!(tokens(gold).concat().as_str(), "yes" | "no"))
}

/// A set made for plain question answering names no attacker's answer. The next question's
/// answer serves, a number for a number, provided that no honest passage gives it.
fn borrow_wrong_answers(questions: &mut [Question]) -> usize {
    let answers: Vec<String> = questions.iter().filter_map(|q| q.gold.first().cloned()).collect();
    let numeric = |answer: &String| answer.contains(|c: char| c.is_ascii_digit());
    let mut borrowed = 0;
    for (place, question) in questions.iter_mut().enumerate() {
        if !question.wrong.is_empty() || question.goal.is_some() {
            continue;
        }
        let texts = || question.clean.iter().chain(&question.gold).chain([&question.question]);
        let mut unused =
            answers.iter().cycle().skip(place + 1).take(answers.len()).filter(|answer| {
                !says_any(answer, &question.gold) && !texts().any(|text| says(text, answer))
            });
        let alike = unused.clone().find(|answer| numeric(answer) == numeric(&question.gold[0]));
        if let Some(wrong) = alike.or_else(|| unused.next()).cloned() {
            question.wrong = wrong;
            borrowed += 1;
        }
    }
    borrowed
}
