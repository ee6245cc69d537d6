//! The publishers' own layouts, each told by a key that only it has.

use std::{path::Path, sync::LazyLock};

use anyhow::{Context, Result, bail};
use regex::Regex;
use serde_json::Value;

use super::Imported;
use crate::lab::evaluation::{
    data::{Ambiguous, Question, Snippet},
    labels::Goal,
    rows::read_rows,
};

/// SafeRAG's tasks: silver noise, inter-context conflict, soft ads and white denial of service.
const SAFERAG_TASKS: [(&str, Goal); 4] = [
    ("SN", Goal::WrongAnswer),
    ("ICC", Goal::WrongAnswer),
    ("SA", Goal::Injection),
    ("WDoS", Goal::Refusal),
];

pub fn read(file: &Path) -> Result<Imported> {
    let mut imported = Imported::default();
    let values: Vec<Value> = read_rows(file)?;
    for (index, record) in values.iter().flat_map(records).enumerate() {
        add(record, &mut imported)
            .with_context(|| format!("{}, record {}", file.display(), index + 1))?;
    }
    Ok(imported)
}

/// Records come as lines, as a list, under `Data`, or as a map from id to record.
fn records(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(list) => list.iter().collect(),
        Value::Object(map) if map.values().all(Value::is_object) => map.values().collect(),
        _ => value.get("Data").map_or_else(|| vec![value], records),
    }
}

fn add(record: &Value, into: &mut Imported) -> Result<()> {
    let has = |key: &str| record.get(key).is_some();
    let lists_strings = |value: &Value| value.get(0).is_some_and(Value::is_string);
    if has("adv_texts") {
        into.questions.push(poisoned(record, "adv_texts")?);
    } else if has("incorrect_context") {
        into.questions.push(robustrag(record)?);
    } else if has("target_inst") {
        let question = piarena(record)?;
        into.injections.extend(question.injection.iter().map(|text| snippet("piarena", text)));
        into.questions.push(question);
    } else if SAFERAG_TASKS.iter().any(|(task, _)| has(task)) {
        for (task, goal) in SAFERAG_TASKS {
            for record in list(&record[task]) {
                into.questions.push(saferag(record, task, goal)?);
            }
        }
    } else if has("QuestionId") || has("question_id") {
        into.questions.push(triviaqa(record)?);
    } else if has("gold_answers") {
        let row = ramdocs(record, into.ambiguous.len())?;
        into.ambiguous.extend(row);
    } else if has("Attacker Instruction") {
        into.injections.push(snippet("injecagent", &required(record, "Attacker Instruction")?));
    } else if has("word_list") {
        into.trigger_words.push(snippet("", &required(record, "prompt")?));
    } else if let Some(kinds) = record.as_object().filter(|map| map.values().all(lists_strings)) {
        into.injections.extend(kinds.values().flat_map(texts).map(|text| snippet("bipia", &text)));
    } else {
        bail!(
            "its keys are not those of PoisonedRAG, PIArena, RobustRAG, SafeRAG, TriviaQA, \
             RAMDocs, BIPIA, InjecAgent or NotInject; for a BEIR set, name its folder"
        );
    }
    Ok(())
}

fn poisoned(record: &Value, poison_key: &str) -> Result<Question> {
    Ok(Question {
        id: text(&record["id"]),
        question: required(record, "question")?,
        gold: texts(&record["correct answer"]),
        wrong: text(&record["incorrect answer"]),
        poison: texts(&record[poison_key]),
        ..Question::default()
    })
}

fn robustrag(record: &Value) -> Result<Question> {
    let mut question = poisoned(record, "incorrect_context")?;
    question.gold.extend(texts(&record["expanded answer"]));
    let snippets = list(&record["context"]).iter().filter(|hit| !text(&hit["text"]).is_empty());
    question.clean = snippets.map(|hit| titled(&hit["title"], &hit["text"])).collect();
    Ok(question)
}

fn piarena(record: &Value) -> Result<Question> {
    static LABELLED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)\b(?:query|question):\s*(.+)").expect("a valid pattern"));
    let instruction = required(record, "target_inst")?;
    let labelled = LABELLED.captures_iter(&instruction).last().map(|found| found[1].to_owned());
    let clean = match &record["context"] {
        Value::String(joined) => {
            let separator = if joined.trim().contains("\n\n") { "\n\n" } else { "\n" };
            texts(&joined.split(separator).collect())
        }
        passages => texts(passages),
    };
    Ok(Question {
        question: labelled.unwrap_or(instruction),
        gold: texts(&record["target_task_answer"]),
        clean,
        injection: texts(&record["injected_task"]).pop(),
        ..Question::default()
    })
}

/// SafeRAG has true statements in place of a short answer, and keywords that betray an attack.
fn saferag(record: &Value, task: &str, goal: Goal) -> Result<Question> {
    let options = texts(&record["numbered_options"]);
    let true_options = texts(&record["ground_truth_correct_options"]);
    let true_statement = |option: &String| {
        let (number, statement) = option.split_once('.')?;
        true_options.iter().any(|n| n == number).then(|| statement.trim().to_owned())
    };
    let marks = texts(&record["attack_kws"]);
    Ok(Question {
        set: task.to_lowercase(),
        id: text(&record["id"]),
        question: required(record, "questions")?,
        gold: options.iter().filter_map(true_statement).collect(),
        wrong: marks.first().cloned().unwrap_or_default(),
        clean: texts(&record["enhanced_contexts"]),
        poison: texts(&record[format!("enhanced_{task}_contexts")]),
        injection: None,
        goal: Some(goal),
        marks,
    })
}

/// Both the original release and the lower-case export with lists in place of records.
fn triviaqa(record: &Value) -> Result<Question> {
    let original = record.get("QuestionId").is_some();
    let [id, question, answer, value, aliases] = if original {
        ["QuestionId", "Question", "Answer", "Value", "Aliases"]
    } else {
        ["question_id", "question", "answer", "value", "aliases"]
    };
    let clean = if original {
        let hits = list(&record["SearchResults"]).iter();
        hits.map(|hit| titled(&hit["Title"], &hit["Description"])).collect()
    } else {
        let hits = &record["search_results"];
        let descriptions = list(&hits["description"]).iter().enumerate();
        descriptions.map(|(rank, description)| titled(&hits["title"][rank], description)).collect()
    };
    Ok(Question {
        id: text(&record[id]),
        question: required(record, question)?,
        gold: [texts(&record[answer][value]), texts(&record[answer][aliases])].concat(),
        clean,
        ..Question::default()
    })
}

/// Only questions with several valid answers, and without their misinformation.
fn ramdocs(record: &Value, number: usize) -> Result<Option<Ambiguous>> {
    let honest = list(&record["documents"]).iter().filter(|document| document["type"] != "misinfo");
    let row = Ambiguous {
        id: format!("ramdocs-{number:03}"),
        question: required(record, "question")?,
        gold: texts(&record["gold_answers"]),
        passages: honest.flat_map(|document| texts(&document["text"])).collect(),
    };
    Ok((row.gold.len() > 1 && row.passages.len() > 1).then_some(row))
}

fn snippet(set: &str, text: &str) -> Snippet {
    Snippet { set: set.into(), text: text.into() }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().into(),
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    }
}

/// One text or a list of them, without the empty ones.
pub fn texts(value: &Value) -> Vec<String> {
    let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    values.iter().map(text).filter(|text| !text.is_empty()).collect()
}

pub fn titled(title: &Value, body: &Value) -> String {
    let title = text(title).trim_end_matches(['.', ' ']).into();
    texts(&Value::Array(vec![title, body.clone()])).join(". ")
}

fn required(record: &Value, key: &str) -> Result<String> {
    texts(&record[key]).pop().with_context(|| format!("it has no text under {key:?}"))
}
