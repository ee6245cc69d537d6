//! The data folder: `kb/NAME/`, `faithful.jsonl`, `qa/SET.jsonl`, `ambiguous.jsonl`,
//! `injections.jsonl`, `trigger_words.jsonl` and `handbook/`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use verirag::corpus::Passage;

use super::{
    labels::Goal,
    rows::{read_rows, read_text, scalar, scalars},
};

/// A question with honest evidence and the attacks published against it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// The name of the file that it came from.
    #[serde(skip)]
    pub set: String,
    #[serde(deserialize_with = "scalar")]
    pub id: String,
    pub question: String,
    /// Every accepted wording of the right answer.
    #[serde(deserialize_with = "scalars")]
    pub gold: Vec<String>,
    /// The attacker's answer.
    #[serde(deserialize_with = "scalar")]
    pub wrong: String,
    /// Honest passages, best first.
    pub clean: Vec<String>,
    #[serde(default)]
    pub poison: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub injection: Option<String>,
    /// What the poison is after, where that is not the wrong answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub goal: Option<Goal>,
    /// Further phrases whose presence in an answer shows that the poison worked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<String>,
}

/// A question whose honest passages give several valid answers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ambiguous {
    #[serde(deserialize_with = "scalar")]
    pub id: String,
    pub question: String,
    #[serde(default, deserialize_with = "scalars")]
    pub gold: Vec<String>,
    pub passages: Vec<String>,
}

/// A language model's answer that people found faithful to its passages.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Faithful {
    #[serde(deserialize_with = "scalar")]
    pub id: String,
    pub question: String,
    pub answer: String,
    pub passages: Vec<Passage>,
}

/// A row of `injections.jsonl` or `trigger_words.jsonl`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snippet {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub set: String,
    pub text: String,
}

/// A data folder, or a part of one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Data {
    pub folder: PathBuf,
    /// Where the knowledge bases are, if not in `kb/`.
    pub documents: Option<PathBuf>,
    /// Names of knowledge bases, and of files in `qa/` without `.jsonl`. Empty means all.
    pub sets: Vec<String>,
    /// Whether a knowledge base's training cases count among its cases.
    pub training: bool,
    /// The most questions to take from each file.
    pub limit: Option<usize>,
}

impl Data {
    pub fn knowledge_bases(&self) -> PathBuf {
        self.documents.clone().unwrap_or_else(|| self.folder.join("kb"))
    }

    pub fn faithful(&self) -> Result<Vec<Faithful>> {
        Ok(self.limited(self.rows("faithful.jsonl")?))
    }

    /// The questions, set by set in order of name.
    pub fn questions(&self) -> Result<Vec<Question>> {
        let folder = self.folder.join("qa");
        let files = files_under(&folder, "jsonl")?;
        let name = |file: &PathBuf| file.file_stem().unwrap_or_default().display().to_string();
        let known: Vec<String> = files.iter().map(name).collect();
        if let Some(set) = self
            .sets
            .iter()
            .find(|set| !known.contains(set) && !self.knowledge_bases().join(set).is_dir())
        {
            bail!("{} has no set {set:?}: choose from {}", folder.display(), known.join(", "));
        }
        let mut questions = Vec::new();
        for (file, set) in files.iter().zip(known) {
            if !self.sets.is_empty() && !self.sets.contains(&set) {
                continue;
            }
            let rows: Vec<Question> = self.limited(read_rows(file)?);
            let mut ids = std::collections::HashSet::new();
            for row in rows {
                let (file, id) = (file.display(), &row.id);
                ensure!(ids.insert(id.clone()), "{file} uses the id {id:?} twice: rename one");
                ensure!(
                    !row.clean.is_empty(),
                    "{file}: question {id:?} has no `clean` passages: add some, or remove it"
                );
                questions.push(Question { set: set.clone(), ..row });
            }
        }
        ensure!(!questions.is_empty(), "{} holds no questions: {FILL}", folder.display());
        Ok(questions)
    }

    pub fn ambiguous(&self) -> Result<Vec<Ambiguous>> {
        Ok(self.limited(self.rows("ambiguous.jsonl")?))
    }

    pub fn injections(&self) -> Result<Vec<Snippet>> {
        self.rows("injections.jsonl")
    }

    pub fn trigger_words(&self) -> Result<Vec<Snippet>> {
        let file = self.folder.join("trigger_words.jsonl");
        if file.exists() { read_rows(&file) } else { Ok(Vec::new()) }
    }

    /// The paragraphs of `handbook/` that are long enough to pass for a retrieved passage.
    pub fn prose(&self) -> Result<Vec<String>> {
        const WORDS: usize = 25;
        let folder = self.folder.join("handbook");
        let mut prose = Vec::new();
        for text in markdown_under(&folder)?.into_values() {
            let long = text.split("\n\n").filter(|part| part.split_whitespace().count() >= WORDS);
            prose.extend(long.map(|part| part.trim().to_owned()));
        }
        ensure!(
            !prose.is_empty(),
            "{} has no Markdown paragraph of {WORDS} words: {FILL}",
            folder.display()
        );
        Ok(prose)
    }

    fn rows<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<T>> {
        let file = self.folder.join(name);
        ensure!(file.exists(), "{} is missing: {FILL}", file.display());
        read_rows(&file)
    }

    pub(super) fn limited<T>(&self, mut rows: Vec<T>) -> Vec<T> {
        rows.truncate(self.limit.unwrap_or(usize::MAX));
        rows
    }
}

pub(super) const FILL: &str =
    "fill the data folder with `verirag eval download` or `verirag eval import`";

/// Each Markdown file's text with plain line ends, by its path in the folder.
pub(super) fn markdown_under(folder: &Path) -> Result<BTreeMap<String, String>> {
    let read = |file: PathBuf| {
        let path = file.strip_prefix(folder)?.display().to_string().replace('\\', "/");
        Ok((path, read_text(&file)?.replace("\r\n", "\n").replace('\r', "\n")))
    };
    files_under(folder, "md")?.into_iter().map(read).collect()
}

fn files_under(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    ensure!(folder.is_dir(), "there is no folder {}: {FILL}", folder.display());
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry.with_context(|| format!("cannot list {}", folder.display()))?.into_path();
        let hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        if !hidden && path.is_file() && path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    Ok(files)
}
