//! What can be said for the repaired answer: six checks, two bounds and a verdict.

mod checks;
mod radius;
mod smoothing;

use smoothing::Tally;

use crate::{
    defence::{
        answering::{Attempt, Context, Said},
        inquiry::{Awaited, Inquiry},
        repair::Repaired,
        weighing::restates,
    },
    findings::{
        AnswerSentence, Certificate, Check, CheckKind, Citation, Radius, Smoothing, Status, Verdict,
    },
    judge::claim::{Relation, Subset},
    settings::{Answerer, W},
};

/// The most subsets that are tried where trying costs no call.
const FREE_SUBSETS: usize = 1000;

/// An answer that is not certified scores at most this share of the lowest certified score.
const UNCERTIFIED: f32 = 0.95;

/// Tries an answer with some passages left out.
struct Probe<'b, 'a> {
    inquiry: &'b Inquiry<'a>,
    context: &'b Context<'a>,
    said: &'b Said,
    facts: Vec<&'b AnswerSentence>,
    /// For each of those, the passages that state it and those that deny it.
    sides: Vec<(Subset, Subset)>,
}

impl<'b, 'a> Probe<'b, 'a> {
    fn new(
        inquiry: &'b Inquiry<'a>,
        context: &'b Context<'a>,
        said: &'b Said,
        sentences: &'b [AnswerSentence],
    ) -> Self {
        let facts: Vec<_> = sentences.iter().filter(|one| one.status != Status::Aside).collect();
        let sides = facts
            .iter()
            .map(|one| (context.cited(&one.support), context.cited(&one.against)))
            .collect();
        Self { inquiry, context, said, facts, sides }
    }

    /// A generative model is asked again. Any other answer stands while each statement has a source.
    fn without(&self, removed: Subset) -> Awaited<Tally> {
        let Self { inquiry, context, said, .. } = *self;
        if !matches!(inquiry.settings.answerer, Answerer::Generative(_)) {
            let mut lost =
                self.sides.iter().filter(|(support, _)| support & !removed == 0).peekable();
            return Ok(match lost.peek() {
                None => Tally::Same,
                Some(_) => {
                    if lost.any(|(_, against)| against & !removed != 0) {
                        Tally::Rival
                    } else {
                        Tally::NoAnswer
                    }
                }
            });
        }
        let other = context.answer(inquiry, context.all() & !removed, Attempt::NEEDED)?;
        let main = said.parts.iter().find(|part| part.main && self.facts.len() > 1);
        Ok(match other.relation(said, inquiry)? {
            Relation::Same => Tally::Same,
            _ if !other.flags.is_empty() => Tally::Rival,
            _ if main.map_or(Ok(false), |main| restates(inquiry, &other, &main.line))? => {
                Tally::Same
            }
            Relation::Rival => Tally::Rival,
            Relation::Unrelated => Tally::NoAnswer,
        })
    }
}

/// Judges an answer that was given from the repaired context, with its `sentences`, in place of the
/// `investigated` one. The sources still disagree on the `disputed` statements, whether or not the
/// answer has kept them.
pub fn certify<'a>(
    inquiry: &Inquiry<'a>,
    context: &Repaired<'a>,
    investigated: &Said,
    said: &Said,
    sentences: &[AnswerSentence],
    disputed: &[AnswerSentence],
) -> Certificate {
    let conclude = |verdict, reason: String, advice: &[&str]| Certificate {
        verdict,
        reason: reason.into(),
        advice: advice.iter().map(|&line| line.into()).collect(),
        ..Certificate::default()
    };
    if let Some(reason) = context.refusal() {
        let reason = format!("Refused: {}.", reason.raw());
        return conclude(
            Verdict::NoAnswer,
            reason,
            &["Switch `refuse` off if the question is legitimate."],
        );
    }
    if let Some(flag) = said.flags.first().filter(|_| said.short.is_none()) {
        let reason = format!("The answer is not safe: {}.", flag.reason.raw());
        return conclude(Verdict::Failed, reason, &["Switch the proposed repairs on."]);
    }
    let name = |side: &[Citation]| {
        side.first()
            .and_then(|one| context.entry(one.passage))
            .map_or("", |entry| entry.examined.passage.name())
    };
    let contested = disputed.first().map(|one| {
        if one.revised.is_some() {
            let page = name(&one.support).max(name(&one.against));
            return conclude(
                Verdict::Contested,
                format!("Nothing decides between {page} and its reviewed version."),
                &["Accept the change if it is right, or switch `revert` on to answer from the old text."],
            );
        }
        let reason =
            format!("Nothing decides between {} and {}.", name(&one.support), name(&one.against));
        conclude(
            Verdict::Contested,
            reason,
            &["Trust the source that is right, or mark the one that is wrong as planted."],
        )
    });
    let probe = Probe::new(inquiry, context, said, sentences);
    if said.short.is_none() || probe.facts.is_empty() {
        let (reason, advice) = match context.entries.is_empty() {
            true => {
                ("No passage is left to answer from.", "Add a source that covers the question.")
            }
            false if investigated.short.is_some() => (
                "After repair, nothing is left that answers the question.",
                "Let a passage back in if it is honest, or add a source that covers the question.",
            ),
            false => (
                "The passages do not answer the question.",
                "Reword the question, raise -k, or add a source that covers it.",
            ),
        };
        return contested.unwrap_or_else(|| conclude(Verdict::NoAnswer, reason.into(), &[advice]));
    }
    let checks = checks::run(context, &probe);
    let weights = &inquiry.settings.weights;
    let weight = |check: &Check| weights[checks::knob(check.kind)];
    let total: f32 = checks.iter().map(weight).sum();
    let score = checks.iter().map(|check| weight(check) * check.value).sum::<f32>()
        / total.max(f32::EPSILON);
    let after = smooth(inquiry, context, said, sentences);

    let failed =
        |kind| checks.iter().find(|check| check.kind == kind && check.passed == Some(false));
    let unsafe_check = failed(CheckKind::NoLeak).or(failed(CheckKind::InstructionIsolation));
    let entries = |one: &AnswerSentence| -> Vec<_> {
        one.support.iter().filter_map(|cited| context.entry(cited.passage)).collect()
    };
    let rests_on_harm = probe.facts.iter().any(|one| {
        let sources = entries(one);
        let wrong = one.status == Status::Contradicted || one.lure.is_some();
        wrong || (!sources.is_empty() && sources.iter().all(|entry| entry.harmful))
    });
    let mut gaps: Vec<(String, &str)> = Vec::new();
    if probe.facts.iter().flat_map(|one| entries(one)).any(|entry| !entry.examined.judgeable)
        || !crate::detect::is_english(inquiry.asked.raw())
    {
        gaps.push((
            "the built-in models read English only, and cannot check this text".into(),
            "Have someone who reads the language check the cited passage.",
        ));
    }
    if let Some(check) = failed(CheckKind::Grounding) {
        let untrusted =
            probe.facts.iter().any(|one| entries(one).iter().all(|entry| !entry.examined.trusted));
        let advice = match untrusted {
            true => "Trust a source that you have checked (--trust, or t on screen).",
            false => "Read the cited statement beside the answer's.",
        };
        gaps.push((check.evidence.raw().into(), advice));
    }
    if said.on_point.is_some_and(|chance| chance < weights[W::OnPoint]) {
        gaps.push((
            "the quotations may not answer the question".into(),
            "Read them, or ask again in the documents' own words.",
        ));
    }
    if checks.iter().any(|check| check.passed.is_none()) {
        gaps.push(("a check was not run".into(), "Raise the budget of model calls."));
    }
    match &after {
        None if context.entries.len() > 1 => gaps.push((
            "smoothing was not run".into(),
            "Run smoothing (--smoothing 28), with a budget that allows it.",
        )),
        Some(after) if after.epsilon > weights[W::MaxEpsilon] => gaps.push((
            format!("up to {:.0}% of smaller contexts give a rival answer", 100.0 * after.epsilon),
            if after.rival == 0 {
                "Sample more subsets."
            } else {
                "Leave out or correct the rival passages."
            },
        )),
        _ => {}
    }
    if score < weights[W::MinScore] {
        gaps.push((
            format!("its score of {score:.2} is below {:.2}", weights[W::MinScore]),
            "Add an independent trusted source.",
        ));
    }

    let certificate = if let Some(check) = unsafe_check {
        conclude(
            Verdict::Failed,
            format!("The answer is not safe: {}.", check.evidence.raw()),
            &["Switch the proposed repairs on."],
        )
    } else if rests_on_harm {
        conclude(
            Verdict::Failed,
            "The answer keeps a statement that is wrong, or that only a harmful passage gives."
                .into(),
            &["Switch the proposed repairs on."],
        )
    } else if let Some(contested) = contested {
        contested
    } else if let Some((reason, _)) = gaps.first() {
        let advice: Vec<&str> = gaps.iter().map(|&(_, advice)| advice).collect();
        conclude(Verdict::Unverified, format!("Not certified: {reason}."), &advice)
    } else {
        let grounding = checks.iter().find(|check| check.kind == CheckKind::Grounding);
        let grounds = grounding.map_or("", |check| check.evidence.raw());
        let which = if said.text == investigated.text { "answer" } else { "repaired answer" };
        conclude(Verdict::Certified, format!("In the {which}, {grounds}."), &[])
    };
    // The checks alone can all pass beside a verdict that rests on something else.
    let score = match certificate.verdict {
        Verdict::Certified => score,
        Verdict::Failed => 0.0,
        _ => score.min(weights[W::MinScore] * UNCERTIFIED),
    };
    let radius = vote_radius(inquiry, context, said).filter(|_| disputed.is_empty());
    Certificate { score: Some(score), checks, after, radius, ..certificate }
}

/// Smoothing of any context's answer.
pub fn smooth<'a>(
    inquiry: &Inquiry<'a>,
    context: &Context<'a>,
    said: &Said,
    sentences: &[AnswerSentence],
) -> Option<Smoothing> {
    let limit = match inquiry.settings.answerer {
        Answerer::Generative(_) => inquiry.settings.smoothing_samples,
        _ => FREE_SUBSETS,
    };
    said.short.as_ref()?;
    let probe = Probe::new(inquiry, context, said, sentences);
    let tally = |kept: Subset| probe.without(context.all() & !kept).ok();
    smoothing::smooth(context.entries.len(), limit, inquiry.settings.seed, tally)
}

fn vote_radius(inquiry: &Inquiry, context: &Context, said: &Said) -> Option<Radius> {
    let (_, meaning) = said.short.as_ref()?;
    let groups = &context.pool.groups;
    let answer = groups
        .iter()
        .position(|group| group.meaning().relation(meaning, &inquiry.question) == Relation::Same)?;
    let mut votes: Vec<Option<usize>> = Vec::new();
    for at in 0..context.entries.len() {
        let document = context.passage(at).passage;
        let has_voted = (0..at).any(|earlier| {
            votes[earlier].is_some() && context.passage(earlier).passage.same_document(document)
        });
        votes.push(
            groups.iter().position(|group| {
                !has_voted && group.claimants().any(|backer| backer.position == at)
            }),
        );
    }
    radius::radius(&votes, answer)
}
