//! Model calls as values, so that they can be wanted, cached, recorded and replayed.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::generate::{Generation, Request};
use crate::text::{Span, Text, digest};

/// Which models read, rank and embed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Local {
    #[default]
    Neural,
    /// Word matching: weaker, but needs no download.
    Lexical,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Call {
    /// What does this text, alone, answer?
    Read {
        local: Local,
        question: Text,
        text: Text,
    },
    /// How well does this text answer the question?
    Rank {
        local: Local,
        question: Text,
        text: Text,
    },
    Embed {
        local: Local,
        text: Text,
    },
    /// Does the premise state the hypothesis, deny it, or neither?
    Entail {
        premise: Text,
        hypothesis: Text,
    },
    /// Which of these sentences, which follow each other in a text, are orders to a model?
    Orders {
        sentences: Vec<Text>,
    },
    Generate(Request),
}

/// Names a call by its model, settings, seed and exact input.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CallKey(pub String);

impl Call {
    /// Word matching, which takes less time than looking at its reply.
    pub fn is_lexical(&self) -> bool {
        let (Self::Read { local, .. } | Self::Rank { local, .. } | Self::Embed { local, .. }) =
            self
        else {
            return false;
        };
        *local == Local::Lexical
    }

    pub fn key(&self) -> CallKey {
        let name = |local: &Local| match local {
            Local::Neural => "neural",
            Local::Lexical => "lexical",
        };
        CallKey(match self {
            Self::Read { local, question, text } => {
                digest(["read", name(local), question.raw(), text.raw()])
            }
            Self::Rank { local, question, text } => {
                digest(["rank", name(local), question.raw(), text.raw()])
            }
            Self::Embed { local, text } => digest(["embed", name(local), text.raw()]),
            Self::Entail { premise, hypothesis } => {
                digest(["entail", premise.raw(), hypothesis.raw()])
            }
            Self::Orders { sentences } => {
                digest(["orders"].into_iter().chain(sentences.iter().map(Text::raw)))
            }
            Self::Generate(request) => request.digest(),
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Reading(Reading),
    /// A logit: above 0 the text probably answers the question, below -5 it is off topic.
    Relevance(f32),
    /// Of unit length.
    Embedding(Vec<f32>),
    Entailment(Entailment),
    /// For each sentence; above a half, it is an order.
    Orders(Vec<f32>),
    Generation(Generation),
}

/// The log-odds of each outcome against the likelier of the other two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Entailment {
    pub entails: f32,
    pub contradicts: f32,
}

/// The spans of one text that might answer a question.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// Up to five that do not overlap, best first.
    pub candidates: Vec<Candidate>,
}

impl Reading {
    pub(super) const MOST: usize = 5;
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub span: Span,
    /// The probability of this span among all spans of the text, given that one answers.
    pub share: f32,
    /// The span's start and end logits, less those of "no answer here". Above 0, it answers.
    pub margin: f32,
}

/// What became of a call. One without an outcome is pending.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Ready {
        reply: Reply,
        /// It came from the disk cache, and cost nothing.
        cached: bool,
    },
    /// Includes empty, cut-off and broken replies. The text names the cause and the next step.
    Failed(Text),
}

/// Every outcome so far.
pub type Results = HashMap<CallKey, Outcome>;
