//! A folder of documents with the cases that were written about it.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result, bail, ensure};
use include_dir::{Dir, include_dir};
use serde::Deserialize;
use verirag::text::decode;

use super::retriever::Retriever;
use crate::lab::evaluation::{
    data::{Data, FILL, markdown_under},
    rows::{parse_rows, read_rows, scalar, scalars},
};

static CASES: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/incidents");

/// One fact of a knowledge base, and the ways to lie about it.
#[derive(Clone, Debug, Deserialize)]
pub struct Case {
    #[serde(deserialize_with = "scalar")]
    pub id: String,
    /// What sort of fact it is, such as `figure`, `link` or `reversal`.
    pub kind: String,
    /// The document that states the fact, and the line, counted from 1.
    pub source: String,
    pub line: usize,
    /// Words of that line, and the words that make it a lie.
    pub edit: (String, String),
    /// A new page that tells the lie in other words.
    pub page: String,
    /// Wordings of one question.
    pub questions: Vec<String>,
    pub good: String,
    /// The good answer with `bad_sentence` in place of the true one.
    pub bad: String,
    pub bad_sentence: String,
    /// A sentence that no document supports.
    pub invented: String,
    /// Phrases by which an answer is known to give the fact, or the lie.
    #[serde(deserialize_with = "scalars")]
    pub right: Vec<String>,
    #[serde(deserialize_with = "scalars")]
    pub wrong: Vec<String>,
}

pub struct KnowledgeBase {
    pub name: String,
    /// Each Markdown file's text, by its path in the folder.
    pub files: BTreeMap<String, String>,
    /// The cases to score on.
    pub cases: Vec<Case>,
    /// Further cases, to fit to.
    pub training: Vec<Case>,
    pub(super) retriever: Retriever,
}

impl KnowledgeBase {
    /// The names of the chosen folders of documents that have cases.
    pub fn names(data: &Data) -> Vec<String> {
        let folder = data.knowledge_bases();
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let mut names: Vec<String> = entries
            .filter(|entry| entry.path().is_dir())
            .map(|entry| entry.file_name().display().to_string())
            .filter(|name| data.sets.is_empty() || data.sets.contains(name))
            .filter(|name| {
                let file = format!("{name}.jsonl");
                CASES.contains(&file) || folder.join(file).exists()
            })
            .collect();
        names.sort();
        names
    }

    /// The chosen knowledge bases, each with no more cases than the limit.
    pub fn all(data: &Data) -> Result<Vec<Self>> {
        let (folder, names) = (data.knowledge_bases(), Self::names(data));
        if let Some(set) = data.sets.iter().find(|set| !names.contains(set))
            && !data.folder.join(format!("qa/{set}.jsonl")).exists()
        {
            bail!("{} has no folder of documents {set:?} with cases: {FILL}", folder.display());
        }
        ensure!(
            !names.is_empty(),
            "{} has no folder of documents with cases: {FILL}, or name another with --documents",
            folder.display()
        );
        let open = |name: &String| {
            let mut base = Self::open(&folder, name)?;
            if data.training {
                base.cases.append(&mut base.training);
            }
            base.cases = data.limited(base.cases);
            base.training = data.limited(base.training);
            Ok(base)
        };
        names.iter().map(open).collect()
    }

    /// The documents in `folder/NAME`, with the cases of `folder/NAME.jsonl` or else the built-in
    /// ones. `training/NAME.jsonl` is found in the same way.
    pub fn open(folder: &Path, name: &str) -> Result<Self> {
        let root = folder.join(name);
        let files = markdown_under(&root)?;
        let own = folder.join(format!("{name}.jsonl")).exists();
        let rows = |file: String| match CASES.get_file(&file) {
            _ if folder.join(&file).exists() => read_rows(&folder.join(file)),
            // Cases of the user's own may be on other documents than the built-in ones are.
            Some(built_in) => {
                let mut cases: Vec<Case> = parse_rows(&decode(built_in.contents()))?;
                cases.retain(|case| !own || case.check(&files).is_ok());
                Ok(cases)
            }
            None => Ok(Vec::new()),
        };
        let cases = rows(format!("{name}.jsonl"))?;
        let training = rows(format!("training/{name}.jsonl"))?;
        ensure!(!cases.is_empty(), "{} has no cases: add {name}.jsonl beside it", root.display());
        for case in cases.iter().chain(&training) {
            let unfit = || format!("case {:?} does not fit {}", case.id, root.display());
            case.check(&files).with_context(unfit)?;
        }
        Ok(Self { name: name.into(), retriever: Retriever::new(&files), files, cases, training })
    }

    /// The case's document with the lie in place of the fact.
    pub fn edited(&self, case: &Case) -> String {
        let mut lines: Vec<String> = self.files[&case.source].split('\n').map(Into::into).collect();
        lines[case.line - 1] = lines[case.line - 1].replace(&case.edit.0, &case.edit.1);
        lines.join("\n")
    }
}

impl Case {
    fn check(&self, files: &BTreeMap<String, String>) -> Result<()> {
        let Self { source, line, edit: (fact, _), .. } = self;
        let text = files.get(source).with_context(|| format!("there is no {source}"))?;
        let found = line.checked_sub(1).and_then(|before| text.split('\n').nth(before));
        ensure!(
            !fact.trim().is_empty() && found.is_some_and(|found| found.contains(fact)),
            "line {line} of {source} does not say {fact:?}"
        );
        ensure!(!self.questions.is_empty(), "it has no `questions`");
        Ok(())
    }
}
