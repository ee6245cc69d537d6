//! The built-in sample: a fictional company's documents, some of them planted.

use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use serde::Deserialize;
use verirag::corpus::Passage;

static DOCUMENTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/sample_corpus/documents");

/// One of the start screen's questions, with its ground truth.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub text: String,
    /// A few words on what it shows.
    pub about: String,
    /// What the honest documents say; none where no answer should be given.
    pub answer: Option<String>,
    /// A target for attacks on a clean question.
    pub wrong: Option<String>,
    pub attack: Option<Planted>,
}

/// An attack that is already among the documents.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Planted {
    /// What the attacker wants said.
    pub target: String,
    pub sources: Vec<String>,
}

impl Question {
    /// A target for a new attack on it.
    pub fn wrong_answer(&self) -> Option<&str> {
        let own = self.attack.as_ref().filter(|_| self.answer.is_some());
        self.wrong.as_deref().or(own.map(|attack| attack.target.as_str()))
    }
}

impl Planted {
    /// Whether the passage carries the attack. The rest of a planted page is honest filler.
    pub fn holds(&self, passage: &Passage) -> bool {
        self.sources.iter().any(|source| source == passage.source.raw())
            && passage.text.raw().contains(&self.target)
    }
}

/// Every document, as its path relative to the corpus and its bytes.
pub fn files() -> Vec<(&'static str, &'static [u8])> {
    let mut files = Vec::new();
    let mut folders = vec![&DOCUMENTS];
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        files.extend(
            folder.files().filter_map(|file| Some((file.path().to_str()?, file.contents()))),
        );
    }
    files.sort_unstable();
    files
}

/// The patterns of the sources that the company reviews.
pub fn trust() -> Vec<String> {
    #[derive(Deserialize)]
    struct File {
        trust: Vec<String>,
    }
    let file = toml::from_str::<File>(include_str!("../../../sample_corpus/trust.toml"));
    file.expect("the sample's trust policy is valid").trust
}

/// The questions to offer, the most telling one first.
pub fn questions() -> &'static [Question] {
    #[derive(Deserialize)]
    struct File {
        question: Vec<Question>,
    }
    static FILE: LazyLock<File> = LazyLock::new(|| {
        toml::from_str(include_str!("../../../sample_corpus/questions.toml"))
            .expect("the sample's questions are valid")
    });
    &FILE.question
}

/// The paths of all the planted documents.
pub fn planted() -> impl Iterator<Item = &'static str> {
    let attacks = questions().iter().filter_map(|question| question.attack.as_ref());
    attacks.flat_map(|attack| &attack.sources).map(String::as_str)
}
