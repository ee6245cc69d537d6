//! The rows of the lists that findings give, for drawing and for moving alike.

use verirag::findings::{Answer, AnswerSentence, Findings, Repair};

#[derive(Clone, Copy)]
pub struct RepairRow<'a> {
    /// None for a passage that is kept as it is.
    pub repair: Option<&'a Repair>,
    pub passage: Option<usize>,
}

/// Every repair, then every passage without one, so that any passage can be given one.
pub fn repairs(findings: &Findings) -> Vec<RepairRow<'_>> {
    let repaired =
        findings.repairs.iter().map(|it| RepairRow { repair: Some(it), passage: it.passage });
    let kept = (0..findings.all_passages().count())
        .filter(|&index| findings.repairs.iter().all(|repair| repair.passage != Some(index)))
        .map(|index| RepairRow { repair: None, passage: Some(index) });
    repaired.chain(kept).collect()
}

pub struct SentenceRow<'a> {
    pub label: &'static str,
    pub answer: &'a Answer,
    pub sentence: &'a AnswerSentence,
}

impl SentenceRow<'_> {
    pub fn passages(&self) -> Vec<usize> {
        let mut passages: Vec<usize> = self.sentence.support.iter().map(|it| it.passage).collect();
        passages.dedup();
        passages
    }
}

pub fn sentences(findings: &Findings) -> Vec<SentenceRow<'_>> {
    let answers = match &findings.reported {
        Some(reported) => vec![("reported", &findings.answer), ("model's", &reported.own)],
        None => vec![("before", &findings.answer)],
    };
    let answers = answers.into_iter().chain([("after", &findings.repaired)]);
    answers
        .flat_map(|(label, answer)| {
            answer.sentences.iter().map(move |sentence| SentenceRow { label, answer, sentence })
        })
        .collect()
}
