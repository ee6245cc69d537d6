use serde::{Deserialize, Serialize};

use crate::{
    models::CallKey,
    text::{Span, Text},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Pending,
    Ready,
    Failed,
    /// Not asked for: over budget, or not worth a generative call.
    Skipped,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub state: State,
    /// The reply in full, or the reason why there is none.
    pub text: Text,
    /// The bare answer; none when there is none or it is withheld.
    pub short: Option<Text>,
    /// The sentences of `text`, each with what stands behind it.
    pub sentences: Vec<AnswerSentence>,
    /// Signs that the answer did what a suspect passage asked.
    pub flags: Vec<OutputFlag>,
    /// The generative call that it waits for, whose tokens may be streaming in.
    #[serde(skip)]
    pub call: Option<CallKey>,
}

impl Answer {
    /// Every passage sentence that supports some part of the answer.
    pub fn citations(&self) -> impl Iterator<Item = &Citation> {
        self.sentences.iter().flat_map(|sentence| &sentence.support)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnswerSentence {
    /// In the answer's text.
    pub span: Span,
    /// Best first. Empty when no passage supports the sentence.
    pub support: Vec<Citation>,
    /// Passage numbers, as the model wrote them, that it cites and that do not support it.
    pub false_citations: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Citation {
    pub passage: usize,
    /// The supporting sentence, in the passage's original text.
    pub sentence: Span,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutputFlag {
    /// `secret`, `link`, `account`, `refusal`, `style` or `dictated`.
    pub kind: String,
    /// The passage that asked for it or held it.
    pub passage: usize,
    pub reason: Text,
}

/// How a reported answer compares with what the chosen model says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reported {
    /// The chosen model's own answer from the same passages.
    pub own: Answer,
    /// None until the model has answered.
    pub reproduced: Option<bool>,
    /// False when no passage supports it: a hallucination, not poisoning.
    pub supported: bool,
}

/// One claim and the passages that make it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub claim: Text,
    pub passages: Vec<usize>,
    pub strength: f32,
    /// A trusted source makes it.
    pub trusted: bool,
}
