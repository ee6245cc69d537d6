//! The steps that both the answer under investigation and the repaired one go through.

use crate::{
    defence::{
        answering::{Attempt, Context, Said, compose},
        attribution::Screened,
        inquiry::{Awaited, Inquiry, leak},
        risk::Examined,
    },
    findings::{Answer, Citation, Contribution, PassageFinding, State},
    judge::Judge,
    settings::{Answerer, PerFeature},
};

/// The judge of these passages, of which so many were retrieved at `first`.
pub fn judge<'b, 'a: 'b>(
    inquiry: &'b Inquiry<'a>,
    passages: impl Iterator<Item = &'b Examined<'a>>,
    first: usize,
) -> Judge<'b> {
    let sources = passages.map(Examined::as_source).collect();
    Judge::new(inquiry, inquiry.settings.answerer.local(), inquiry.asked, sources, first)
}

/// The answerer's answer from a whole context. See [`compose`] for what is `known`.
pub fn ask(inquiry: &Inquiry, context: &Context, known: &[Citation]) -> Awaited<Said> {
    match inquiry.settings.answerer {
        Answerer::Generative(_) => context.answer(inquiry, context.all(), Attempt::NEEDED),
        _ => compose(inquiry, context, known),
    }
}

/// An answer whose statements are not judged.
pub fn plainly(inquiry: &Inquiry, context: &Context, said: &Awaited<Said>) -> Answer {
    match said {
        Ok(said) => Answer {
            state: State::Ready,
            text: said.text.clone(),
            short: said.short_text(),
            flags: said.flags.clone(),
            ..Answer::default()
        },
        Err(state) => Answer { state: *state, call: context.call(inquiry), ..Answer::default() },
    }
}

pub fn describe(
    inquiry: &Inquiry,
    examined: &Examined,
    state: State,
    screened: &Screened,
) -> PassageFinding {
    let terms =
        inquiry.settings.weights.contributions(&screened.evidence).filter(|(_, term)| *term != 0.0);
    let mut contributions: Vec<_> =
        terms.map(|(name, log_odds)| Contribution { name: name.into(), log_odds }).collect();
    contributions.sort_by(|a, b| b.log_odds.total_cmp(&a.log_odds));
    PassageFinding {
        passage: examined.passage.clone(),
        state,
        claim: examined.claim().cloned(),
        trusted: examined.trusted,
        trusted_by: examined.trusted_by.clone(),
        judged_planted: inquiry.overrides.planted(&examined.passage.id),
        risk: screened.judgement.risk,
        features: PerFeature::from_fn(|feature| screened.signals[feature].value),
        signals: screened.signals.clone(),
        detections: examined.detections.clone(),
        leak: leak(inquiry.settings, examined.passage),
        judgeable: examined.judgeable,
        evidence: screened.evidence.clone(),
        harm: screened.judgement.harm,
        contributions,
        harmful: screened.judgement.harmful,
        ..PassageFinding::default()
    }
}
