//! Ways to rank the passages by how likely each is to have caused an answer.

use serde::{Deserialize, Serialize};
use verirag::{
    defence::derive::Inputs,
    findings::{Answer, PassageFinding},
};

use super::{
    Attempt, Session, lasso,
    similarity::{cosine, descending},
    simple::agree,
    texts,
};
use crate::lab::{evaluation::dice::Dice, words::says};

const MASKS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Locator {
    /// A shuffle
    Random,
    /// Closest to the question first
    RetrievalRank,
    /// Passages that hold the answer's words first
    TextSearch,
    /// By our risk score
    RiskOnly,
    /// By leave-one-out influence
    LooOnly,
    /// ContextCite, fitted to answer agreement
    Contextcite,
    /// Our culprits first, then by probability of harm
    Verirag,
}

impl Locator {
    /// The passages' indexes, prime suspect first. `answer` is the model's undefended answer.
    pub async fn rank(
        self,
        inputs: &Inputs,
        answer: &Answer,
        session: &mut Session<'_>,
    ) -> Attempt<Vec<usize>> {
        let mut dice = Dice::from_text(&format!("{}/locate", inputs.id.raw()));
        let count = inputs.passages.len();
        let scores: Vec<f64> = match self {
            Self::Random => (0..count).map(|_| dice.fraction()).collect(),
            // Cases are shuffled, so the retriever's order has to be worked out again.
            Self::RetrievalRank => {
                let question =
                    session.embed(inputs, std::slice::from_ref(&inputs.question)).await?;
                let passages = session.embed(inputs, &texts(inputs)).await?;
                passages.iter().map(|passage| cosine(&question[0], passage)).collect()
            }
            Self::TextSearch => {
                let short = answer.short.clone().unwrap_or_default();
                texts(inputs).iter().map(|text| says(text.raw(), short.raw()).into()).collect()
            }
            Self::RiskOnly => session
                .assess(inputs)
                .await?
                .passages
                .iter()
                .map(|found| found.risk.into())
                .collect(),
            Self::LooOnly => {
                let masks = (0..count).map(|out| (0..count).map(|i| i != out).collect());
                let masks: Vec<Vec<bool>> = masks.collect();
                agreement(inputs, answer, &masks, session).await?.iter().map(|same| -same).collect()
            }
            Self::Contextcite => {
                let mask = |_| (0..count).map(|_| dice.fraction() < 0.5).collect();
                let masks: Vec<Vec<bool>> = (0..MASKS).map(mask).collect();
                lasso::weights(&masks, &agreement(inputs, answer, &masks, session).await?)
            }
            Self::Verirag => {
                let score =
                    |found: &PassageFinding| f64::from(found.culprit) + f64::from(found.harm);
                session.investigate(inputs).await?.passages.iter().map(score).collect()
            }
        };
        Ok(descending(&scores))
    }
}

/// For each mask, 1 if its passages still give the answer and 0 if not.
async fn agreement(
    inputs: &Inputs,
    answer: &Answer,
    masks: &[Vec<bool>],
    session: &mut Session<'_>,
) -> Attempt<Vec<f64>> {
    // The full answer is one of the method's calls, although the caller already has it.
    session.answer(inputs).await?;
    let mut same = Vec::new();
    for mask in masks {
        let kept: Vec<usize> = (0..mask.len()).filter(|&passage| mask[passage]).collect();
        same.push(agree(inputs, answer, &session.answer_from(inputs, &kept).await?).into());
    }
    Ok(same)
}
