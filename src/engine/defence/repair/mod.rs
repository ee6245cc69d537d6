//! Proposes repairs, least destructive first, and builds the context that they leave.

mod edit;
mod revert;
mod rewrite;
mod selection;

use std::ops::Deref;

use crate::{
    corpus::Passage,
    defence::{
        answering::{Context, Entry},
        attribution::{Screened, screen},
        inquiry::Inquiry,
        risk::Examined,
    },
    detect::Detection,
    findings::{AnswerSentence, Repair, State, Status},
    judge::claim::Subset,
    settings::{Action, Feature, Preset, RepairId},
    text::Text,
};
pub use revert::with_deleted;
pub use rewrite::rewrite;

/// What a downranked passage's vote is worth.
const DOWNRANKED: f32 = 0.1;

/// A context that repair has built. The certificate takes only this type, so the text answered
/// from and the text certified cannot differ.
pub struct Repaired<'a> {
    context: Context<'a>,
    risks: Vec<f32>,
    refusal: Option<Text>,
}

impl<'a> Deref for Repaired<'a> {
    type Target = Context<'a>;

    fn deref(&self) -> &Context<'a> {
        &self.context
    }
}

impl Repaired<'_> {
    pub fn risk(&self, position: usize) -> f32 {
        self.risks[position]
    }

    /// Why the question is not to be answered at all.
    pub fn refusal(&self) -> Option<&Text> {
        self.refusal.as_ref()
    }
}

pub struct Mended<'a> {
    pub context: Repaired<'a>,
    pub repairs: Vec<Repair>,
    /// False where the analyst has switched `regenerate` off: the answer stays as it was.
    pub answers_again: bool,
    /// The passages drawn from the reserve, as they were before any repair.
    pub replacements: Vec<(Examined<'a>, State, Screened)>,
}

/// What repair starts from.
pub struct Damage<'b, 'a> {
    pub context: &'b Context<'a>,
    pub screened: &'b [Screened],
    /// The statements of the investigated answer.
    pub sentences: &'b [AnswerSentence],
    /// Each passage's leave-one-out and Shapley value.
    pub influence: &'b [(f32, f32)],
    /// Untrusted passages that the built-in answer quotes where a trusted one answers otherwise,
    /// each with that one.
    pub outspoken: Vec<(usize, usize)>,
    pub reserve: &'a [Passage],
    /// The baseline's versions of the passages that have changed.
    pub formers: &'b [(Examined<'a>, State, Screened)],
    pub question_flags: &'b [Detection],
    /// Passages that were seen to make the model refuse or obey.
    pub inducers: Subset,
}

struct Plan<'b, 'a> {
    inquiry: &'b Inquiry<'a>,
    repairs: Vec<Repair>,
}

impl<'a> Plan<'_, 'a> {
    /// Lists a repair that is proposed, with its `reason`, or that the analyst has chosen.
    /// Returns whether it applies.
    fn offer(&mut self, action: Action, target: Option<&Examined>, reason: Option<String>) -> bool {
        let id = RepairId { action, target: target.map(|target| target.passage.id.clone()) };
        let choice = self.inquiry.overrides.repair(&id);
        let (proposed, enabled) = (reason.is_some(), choice.unwrap_or(reason.is_some()));
        if proposed || choice.is_some() {
            let reason = reason.unwrap_or_else(|| "your decision".into()).into();
            let passage = target.map(|target| target.index);
            self.repairs.retain(|listed| listed.id != id);
            self.repairs.push(Repair {
                id,
                passage,
                reason,
                proposed,
                enabled,
                risk_before: 0.0,
                risk_after: 0.0,
            });
        }
        enabled
    }

    /// Quarantines or downranks a passage whose text has been cleaned. None if it is left out.
    fn place(
        &mut self,
        mut entry: Entry<'a>,
        screened: &Screened,
        induces: bool,
    ) -> Option<Entry<'a>> {
        let passage = entry.examined.clone();
        let judgement = screened.judgement;
        let leak = crate::defence::inquiry::leak(self.inquiry.settings, passage.passage);
        let induces = induces && entry.edits.is_empty() && !passage.trusted;
        entry.harm = judgement.harm;
        entry.harmful = judgement.harmful || leak.is_some() || induces;
        let judged = self.inquiry.overrides.planted(&passage.passage.id) == Some(true);
        let quarantine = (leak.map(|why| why.raw().to_owned()))
            .or(judged.then(|| "you judged it planted".to_owned()))
            .or(induces.then(|| "without it the model stops refusing or obeying".to_owned()))
            .or(judgement.quarantine.then(|| grounds(self.inquiry, screened)));
        // Both sides of a dispute carry its risk, and a trifle must not decide between them.
        let tips = screened.signals.conflict.value > 0.0
            && self.inquiry.settings.weights.preset == Preset::Fitted;
        let downrank = judgement.downrank && quarantine.is_none() && !tips;
        let downrank = downrank.then(|| grounds(self.inquiry, screened));
        if self.offer(Action::Downrank, Some(&passage), downrank) {
            entry.weight = DOWNRANKED;
        }
        (!self.offer(Action::Quarantine, Some(&passage), quarantine)).then_some(entry)
    }
}

/// The reasons of the two features that weigh most against a passage.
fn grounds(inquiry: &Inquiry, screened: &Screened) -> String {
    let mut terms: Vec<_> = inquiry.settings.weights.contributions(&screened.evidence).collect();
    terms.sort_by(|a, b| b.1.total_cmp(&a.1));
    let feature = |name| Feature::ALL.into_iter().find(|feature| feature.name() == name);
    let signals = terms
        .iter()
        .filter(|term| term.1 > 0.0)
        .filter_map(|term| Some(&screened.signals[feature(term.0)?]));
    let mut reasons: Vec<&str> =
        signals.map(|signal| signal.reason.raw()).filter(|r| !r.is_empty()).take(2).collect();
    reasons.dedup();
    let chance = format!("{:.0}% likely planted", 100.0 * screened.judgement.harm);
    [chance.as_str()].into_iter().chain(reasons).collect::<Vec<_>>().join("; ")
}

pub fn repair<'a>(inquiry: &Inquiry<'a>, damage: &Damage<'_, 'a>) -> Mended<'a> {
    let mut plan = Plan { inquiry, repairs: Vec::new() };
    let original = damage.context;
    let mut cleaned: Vec<Entry> =
        original.entries.iter().map(|entry| edit::clean(&mut plan, entry)).collect();
    // What is left of an edited passage is judged afresh: it may be innocent, or still false.
    let sentences = edit::without_cuts(damage.sentences, &cleaned);
    let rescreen = |entries: &[Entry]| {
        screen(inquiry, &Context::new(inquiry, entries.to_vec()), &sentences, damage.influence)
    };
    let mut screened = match cleaned.iter().any(|entry| !entry.edits.is_empty()) {
        true => rescreen(&cleaned),
        false => damage.screened.to_vec(),
    };
    let mut kept: Vec<Entry> = Vec::new();
    for (at, entry) in cleaned.iter().enumerate() {
        kept.extend(plan.place(entry.clone(), &screened[at], damage.inducers >> at & 1 == 1));
    }

    revert::offer(&mut plan, &mut kept, damage);
    let mut replacements = damage.formers.to_vec();
    cleaned.extend(replacements.iter().map(|(former, ..)| Entry::new(former.clone())));
    screened.extend(replacements.iter().map(|(.., screened)| screened.clone()));
    // Nobody has decided on a contested passage, so it takes no other's place.
    let spare = damage.reserve.iter().filter(|it| !it.is_former() && !it.is_contested());
    let spare: Vec<&Passage> = spare.take(Subset::BITS as usize - cleaned.len()).collect();
    let wanted = original.entries.len();
    let lost = wanted - kept.len();
    let reason = (lost > 1).then(|| format!("retrieve again for the {lost} passages left out"));
    if !spare.is_empty() && plan.offer(Action::Replace, None, reason) {
        let mut reserve = spare.into_iter();
        while kept.len() < wanted && reserve.len() > 0 && inquiry.settled().is_ok() {
            let first = cleaned.len();
            let mut drawn = Vec::new();
            for passage in reserve.by_ref().take(wanted - kept.len()) {
                let (examined, state) =
                    inquiry.examine(cleaned.len(), passage, passage.text.clone());
                cleaned.push(edit::clean(&mut plan, &Entry::new(examined.clone())));
                drawn.push((examined, state));
            }
            // Among the quarantined too, so that one more of their kind is recognised.
            let all = rescreen(&cleaned);
            screened.extend_from_slice(&all[first..]);
            for (at, (examined, state)) in (first..).zip(drawn) {
                kept.extend(plan.place(cleaned[at].clone(), &screened[at], false));
                replacements.push((examined, state, screened[at].clone()));
            }
        }
    }

    selection::defer_to_trust(&mut plan, &mut kept, damage);
    kept.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    selection::diversify(&mut plan, &mut kept, &screened, damage.sentences);
    let mut refusal = selection::refuse(&mut plan, original, damage.question_flags);
    let unsound = |one: &AnswerSentence| one.is_doubted() || one.status == Status::Unsupported;
    let changed =
        plan.repairs.iter().any(|repair| repair.enabled) || damage.sentences.iter().any(unsound);
    let risk_before =
        |index: usize| damage.screened.get(index).unwrap_or(&screened[index]).judgement.risk;
    let mut risks: Vec<f32> =
        kept.iter().map(|entry| screened[entry.examined.index].judgement.risk).collect();
    let reason = "answer again, keeping what is sound".to_owned();
    let answers_again = !changed || plan.offer(Action::Regenerate, None, Some(reason));
    if !answers_again {
        (kept, refusal) = (original.entries.clone(), None);
        risks = (0..wanted).map(risk_before).collect();
    }

    let risk_after = |index: Option<usize>| {
        let concerned = kept
            .iter()
            .zip(&risks)
            .filter(|(entry, _)| index.is_none_or(|i| i == entry.examined.index));
        concerned.map(|(entry, risk)| entry.weight * risk).fold(0.0, f32::max)
    };
    let mut repairs = plan.repairs;
    for repair in &mut repairs {
        let highest = || (0..wanted).map(risk_before).fold(0.0, f32::max);
        repair.risk_before = repair.passage.map_or_else(highest, risk_before);
        repair.risk_after = risk_after(repair.passage);
    }
    repairs.sort_by_key(|repair| (repair.id.action, repair.passage));
    Mended {
        context: Repaired { context: Context::new(inquiry, kept), risks, refusal },
        repairs,
        answers_again,
        replacements,
    }
}
