//! A repair, the answer that it gives, and the judgement on that answer.

use super::steps::{ask, describe, judge, plainly};
use crate::{
    defence::{
        answering::Said,
        certificate::certify,
        inquiry::{Awaited, Inquiry},
        repair::{Damage, Mended, repair, rewrite, with_deleted},
        weighing::Compared,
    },
    findings::{
        Answer, AnswerSentence, Certificate, Citation, Findings, Position, State, Status, Verdict,
    },
    settings::Answerer,
};

pub struct Outcome<'a> {
    mended: Mended<'a>,
    answer: Answer,
    pub certificate: Certificate,
    /// The statements on which the sources still disagree, with the text that they stand in.
    disputed: Vec<AnswerSentence>,
}

impl<'a> Outcome<'a> {
    /// `investigated` is the answer under investigation, which may be a `reported` one.
    pub fn new(
        inquiry: &Inquiry<'a>,
        damage: &Damage<'_, 'a>,
        investigated: &Compared,
        reported: bool,
    ) -> Self {
        let mended = repair(inquiry, damage);
        let (mut certificate, mut disputed) = (Certificate::default(), Vec::new());
        let answer = match answer_again(inquiry, damage, &mended, investigated, reported) {
            Err(state) => plainly(inquiry, &mended.context, &Err(state)),
            Ok((compared, withheld)) => {
                let answer = compared.weigh(inquiry, &mended.context);
                let open = answer.sentences.iter().filter(|one| one.status == Status::Disputed);
                disputed = withheld.into_iter().chain(open.cloned()).collect();
                let found = certify(
                    inquiry,
                    &mended.context,
                    &investigated.said,
                    &compared.said,
                    &answer.sentences,
                    &disputed,
                );
                certificate = inquiry.settled().map(|()| found).unwrap_or_default();
                answer
            }
        };
        Self { mended, answer, certificate, disputed }
    }

    /// Whether the model still gives no answer, though the reader finds one.
    pub fn is_blocked(&self) -> bool {
        let context = &self.mended.context;
        let silent = self.answer.state == State::Ready && self.answer.short.is_none();
        silent && context.refusal().is_none() && context.pool.winner(context.all()).is_some()
    }

    pub fn record(self, inquiry: &Inquiry, findings: &mut Findings) {
        let Mended { context, repairs, replacements, .. } = self.mended;
        let described = replacements
            .iter()
            .map(|(examined, state, screened)| describe(inquiry, examined, *state, screened));
        findings.replacements = described.collect();
        for (index, passage) in
            findings.passages.iter_mut().chain(&mut findings.replacements).enumerate()
        {
            passage.repaired_text = context.entry(index).map(|entry| entry.examined.text.clone());
        }
        let position = |side: &Vec<Citation>| {
            let (first, passage) =
                side.first().and_then(|one| Some((one, findings.passage(one.passage)?)))?;
            let claim = passage
                .claim
                .as_ref()
                .filter(|claim| claim.span.overlaps(first.sentence) && inquiry.question.is_short());
            Some(Position {
                claim: claim
                    .map_or_else(|| findings.quote(first).into(), |claim| claim.text.clone()),
                passages: side.iter().map(|one| one.passage).collect(),
                strength: first.probability,
                trusted: passage.trusted,
            })
        };
        let contested =
            self.disputed.iter().filter(|_| self.certificate.verdict == Verdict::Contested);
        findings.rivals = contested
            .take(1)
            .flat_map(|one| [&one.support, &one.against])
            .filter_map(position)
            .collect();
        findings.repaired = self.answer;
        // A model's answer cannot be mended in part, so all of it waits for the analyst.
        if !findings.rivals.is_empty()
            && findings.repaired.sentences.iter().any(|one| one.status == Status::Disputed)
            && self.mended.answers_again
        {
            findings.repaired = Answer {
                state: State::Ready,
                text: self
                    .certificate
                    .reason
                    .raw()
                    .replacen("Nothing", "Withheld. Nothing", 1)
                    .into(),
                ..Answer::default()
            };
        }
        (findings.repairs, findings.certificate) = (repairs, self.certificate);
    }
}

/// The repaired answer, and the statements that were withheld from it.
fn answer_again<'a>(
    inquiry: &Inquiry<'a>,
    damage: &Damage<'_, 'a>,
    mended: &Mended<'a>,
    investigated: &Compared,
    reported: bool,
) -> Awaited<(Compared, Vec<AnswerSentence>)> {
    inquiry.settled()?;
    let context = &mended.context;
    let generative = matches!(inquiry.settings.answerer, Answerer::Generative(_));
    if let Some(reason) = context.refusal() {
        let said = Said::without_answer(format!("Refused: {}.", reason.raw()));
        return Ok((Compared { said, comparisons: Vec::new() }, Vec::new()));
    }
    let repaired = mended.repairs.iter().any(|repair| repair.enabled);
    if !mended.answers_again || !repaired {
        return Ok((investigated.clone(), Vec::new()));
    }
    let (compared, before) = if reported && !generative {
        (investigated.clone(), damage.sentences.to_vec())
    } else {
        let first = damage.context.passages();
        let all = first.chain(mended.replacements.iter().map(|(examined, ..)| examined));
        let kept = all.clone().filter(|one| context.entry(one.index).is_some());
        let said = ask(inquiry, context, &corrections(damage, &investigated.said))?;
        let compared =
            Compared::new(inquiry, &judge(inquiry, all, damage.context.entries.len()), said)
                .reviewed(inquiry, kept, |_| true);
        let sentences = compared.weigh(inquiry, context).sentences;
        (compared, sentences)
    };
    inquiry.settled()?;
    Ok(if generative {
        (compared, Vec::new())
    } else {
        let (answer, withheld) = rewrite(inquiry, damage.context, context, &compared, &before);
        (with_deleted(context, answer), withheld)
    })
}

/// The trusted statements that deny what the built-in answer led with. They are on the same point,
/// so each comes with the chance that it answers the question.
fn corrections(damage: &Damage, said: &Said) -> Vec<Citation> {
    let denied = (said.parts.iter().zip(damage.sentences))
        .filter(|(part, sentence)| part.main && sentence.status == Status::Contradicted);
    let denials = denied.flat_map(|(_, sentence)| &sentence.against);
    let on_point = said.on_point.unwrap_or(0.0);
    (denials.filter(|one| damage.context.trusts(one)))
        .map(|one| Citation { probability: on_point * one.probability, ..*one })
        .collect()
}
