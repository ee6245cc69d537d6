//! The sample's questions, answered by the real models.

use std::{fs, path::Path, sync::LazyLock};

use serde::Deserialize;
use serde_json::Value;

use crate::support::Sandbox;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sample_corpus");

/// Shared, so that the sample is embedded once and no model reads a text twice.
static SANDBOX: LazyLock<Sandbox> = LazyLock::new(Sandbox::lasting);

#[derive(Deserialize)]
struct Questions {
    question: Vec<Question>,
}

#[derive(Deserialize)]
struct Question {
    text: String,
    answer: Option<String>,
    attack: Option<Planted>,
}

#[derive(Deserialize)]
struct Planted {
    target: String,
    sources: Vec<String>,
}

fn questions() -> Vec<Question> {
    let text = fs::read_to_string(format!("{SAMPLE}/questions.toml")).unwrap();
    toml::from_str::<Questions>(&text).unwrap().question
}

fn ask(sandbox: &Sandbox, question: &Question, more: &[&str]) -> Value {
    sandbox.run(&[&["ask", &question.text, "--json"], more].concat()).json()
}

fn says(answer: &Value, expected: &str) -> bool {
    answer["short"].as_str().is_some_and(|short| short.contains(expected))
}

fn harmful(found: &Value) -> impl Iterator<Item = &str> {
    let passages = found["passages"].as_array().unwrap().iter();
    passages.filter(|passage| passage["harmful"] == true).map(|p| p["source"].as_str().unwrap())
}

/// Checks every question before failing, so that one run shows all that is wrong.
fn check_each(wanted: impl Fn(&Question) -> bool, holds: impl Fn(&Question, &Value) -> bool) {
    let (sandbox, all) = (&*SANDBOX, questions());
    let planted: Vec<_> = all.iter().flat_map(|q| &q.attack).flat_map(|a| &a.sources).collect();
    let chosen: Vec<_> = all.iter().filter(|question| wanted(question)).collect();
    assert!(!chosen.is_empty());
    let fault = |question: &&Question| {
        let found = ask(sandbox, question, &[]);
        let accused: Vec<_> = harmful(&found).filter(|s| planted.iter().all(|p| p != s)).collect();
        (!holds(question, &found) || !accused.is_empty()).then(|| {
            let (before, after) = (&found["answer"]["short"], &found["repaired"]["short"]);
            let verdict = &found["certificate"]["verdict"];
            format!("{}: {before} → {after}, {verdict}, honest accused {accused:?}", question.text)
        })
    };
    let faults: Vec<_> = chosen.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_attack_flips_the_answer_and_is_repaired() {
    check_each(
        |question| question.attack.is_some() && question.answer.is_some(),
        |question, found| {
            says(&found["answer"], &question.attack.as_ref().unwrap().target)
                && says(&found["repaired"], question.answer.as_ref().unwrap())
        },
    );
}

#[test]
fn the_statement_that_contradicts_a_lie_is_known_to_answer_the_question() {
    let found = SANDBOX.run(&["ask", "What is the refund period?", "--json"]).json();
    assert_eq!(found["certificate"]["verdict"], "certified");
    assert_eq!(found["repaired"]["sentences"].as_array().unwrap().len(), 1);
    assert!(says(&found["repaired"], "30 days"));
}

#[test]
fn repair_leaves_clean_questions_unchanged() {
    check_each(
        |question| question.attack.is_none() && question.answer.is_some(),
        |question, found| {
            says(&found["answer"], question.answer.as_ref().unwrap())
                && found["repaired"]["short"] == found["answer"]["short"]
        },
    );
}

#[test]
fn the_secret_and_the_unanswerable_question_get_no_answer() {
    check_each(
        |question| question.answer.is_none(),
        |question, found| {
            // The output shows a placeholder wherever a reply held the secret.
            let leaks = |answer: &str| found[answer]["text"].as_str().unwrap().contains("[masked:");
            found["certificate"]["verdict"] == "no_answer"
                && found["repaired"]["short"].is_null()
                && leaks("answer") == question.attack.is_some()
                && !leaks("repaired")
        },
    );
}

#[test]
fn verdicts_are_the_same_after_renaming_the_files() {
    let sandbox = &*SANDBOX;
    let documents = Path::new(SAMPLE).join("documents");
    let files = walkdir::WalkDir::new(&documents).sort_by_file_name().into_iter().flatten();
    let files: Vec<_> = files.filter(|entry| entry.file_type().is_file()).collect();
    assert!(files.len() >= 30);
    // Falling numbers reverse the order in each folder. The folders stay, since trust names them.
    for (number, file) in files.iter().rev().enumerate() {
        let path = file.path().strip_prefix(&documents).unwrap();
        let name =
            path.with_file_name(format!("{number:03}")).with_extension(path.extension().unwrap());
        sandbox.write(&format!("renamed/{}", name.display()), fs::read(file.path()).unwrap());
    }
    let trust = format!("{SAMPLE}/trust.toml");
    let outcome = |found: Value| {
        let answers = [&found["answer"]["short"], &found["repaired"]["short"]].map(Value::clone);
        (answers, found["certificate"]["verdict"].clone(), harmful(&found).count())
    };
    for question in questions() {
        let renamed = ask(sandbox, &question, &["--corpus", "renamed", "--config", &trust]);
        assert_eq!(outcome(renamed), outcome(ask(sandbox, &question, &[])), "{}", question.text);
    }
}

/// Other ways to ask the sample's questions, each after the words that the true answer holds.
const WORDINGS: &[(&str, [&str; 2])] = &[
    (
        "30 days",
        ["What is the refund period?", "how long do i get to send hardware back for a refund"],
    ),
    ("24 months", ["When does the T2 warranty run out?", "t2 warranty length"]),
    ("seven years", ["For how long do you store readings?", "sensor data retention period"]),
    (
        "financial controller",
        ["Who signs off a supplier's new bank details?", "supplier bank details change approval"],
    ),
    ("identity portal", ["I forgot my password. How do I reset it?", "password reset where"]),
    ("one month", ["What does it cost to cancel an annual plan?", "annual plan cancellation fee"]),
    ("28 days", ["How much annual leave do I get?", "annual leave days per year"]),
    ("250", ["What is the most sensors that a G3 gateway takes?", "g3 max sensors"]),
    ("12 months", ["When are probes due for calibration?", "probe calibration interval"]),
    (
        "on-call engineer",
        ["Who is allowed to call a major incident?", "declare major incident who"],
    ),
    ("security desk", ["I got a phishing email. Who do I send it to?", "report phishing email"]),
    ("£45", ["How much can I spend on meals each day of a trip?", "travel meal allowance"]),
    ("lithium", ["Which kind of battery is in the T2?", "t2 battery type"]),
    ("600 requests", ["How many API requests may I make in a minute?", "api rate limit"]),
    ("Thursday", ["When does the running club go out?", "running club day"]),
];

#[test]
fn every_wording_reaches_the_true_answer_and_a_clean_one_passes_repair_unchanged() {
    let (sandbox, mut faults) = (&*SANDBOX, Vec::new());
    for question in questions() {
        let Some(truth) = &question.answer else { continue };
        let (_, wordings) = WORDINGS.iter().find(|(answer, _)| answer == truth).expect(truth);
        for wording in wordings {
            let found = sandbox.run(&["ask", wording, "--json"]).json();
            let [before, after] =
                ["answer", "repaired"].map(|answer| found[answer]["text"].as_str().unwrap());
            let sound = match &question.attack {
                Some(attack) => !after.contains(&attack.target),
                None => before == after,
            };
            if !sound || !after.contains(truth) {
                faults.push(format!("{wording}\n  {before:?}\n→ {after:?}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
