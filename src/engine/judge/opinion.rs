//! Joins a language model's opinion of one passage to the built-in comparisons.
//!
//! The passage may have talked the model round. So the model decides what only reading can, and
//! never clears what is exact: the same words, an edited copy, or literals that differ.

use super::{
    Comparison, Line, Page,
    align::{Rarity, Seeker, Source},
    comparison::sign,
    fitted::signs,
    signs::Pair,
};
use crate::{
    detect::is_english,
    models::generate::{Opinion, Stance},
    text::Text,
};

/// A model gives a verdict and no probability. Each is taken to be this sure.
const SURE: f32 = 0.9;
/// The sign that each stance leaves on a comparison.
const SIGNS: [(Stance, &str); 3] = [
    (Stance::States, "model_states"),
    (Stance::Denies, "model_denies"),
    (Stance::Neither, "model_neither"),
];
/// The sign of a verdict that exact evidence has set aside.
const OVERRULED: &str = "model_overruled";
const LITERALS: [&str; 3] = ["figure", "address", "command"];

/// The stance that decided a passage's comparisons, if a model's did.
pub fn stance_on(found: &[Comparison], passage: usize) -> Option<Stance> {
    let own = || found.iter().filter(|one| one.passage == passage);
    let signed = |name| own().any(|one| sign(one, name) > 0.0);
    SIGNS.iter().find(|(_, name)| signed(name) && !signed(OVERRULED)).map(|(stance, _)| *stance)
}

/// The sign of the model's verdict, if that and no fitted model gave a comparison its figures.
pub fn deciding_sign(one: &Comparison) -> Option<&'static str> {
    let name = SIGNS.iter().map(|(_, name)| *name).find(|name| sign(one, name) > 0.0)?;
    (sign(one, OVERRULED) == 0.0 && exact_stance(one).is_none()).then_some(name)
}

/// Changes the comparisons `found` of the answer's statement with one passage.
pub fn join(
    ours: &Line,
    question: &Text,
    (passage, source): (usize, &Source),
    opinion: &Opinion,
    found: &mut Vec<Comparison>,
) {
    let Some(&(stance, name)) = SIGNS.iter().find(|(stance, _)| *stance == opinion.stance) else {
        return;
    };
    let Some(mut heard) = compared(ours, question, source, &opinion.lines) else { return };
    heard.passage = passage;
    heard.signs.extend(signs([(name, 1.0)]));
    let own = || found.iter().filter(|one| one.passage == passage);
    let settled = own().any(|one| exact_stance(one).is_some_and(|exact| exact != stance));
    // Only English number words are known, so in other text a figure may be there in words.
    let foreign = !is_english(source.passage.text.raw());
    let lacks = |kind: &&str| has(&heard, kind, "missing") && !(foreign && *kind == "figure");
    let mismatched = stance == Stance::States && (clashes(&heard) || LITERALS.iter().any(lacks));
    if settled || mismatched {
        heard.signs.extend(signs([(OVERRULED, 1.0)]));
        // The best words that the model could find for it have another figure or address.
        let own = found.iter_mut().filter(|one| one.passage == passage && mismatched);
        own.filter(|one| exact_stance(one).is_none()).for_each(|one| one.states = 0.0);
    } else if !own().any(|one| exact_stance(one).is_some()) {
        let own = found.iter_mut().filter(|one| one.passage == passage);
        own.for_each(|one| (one.states, one.denies) = (0.0, 0.0));
        heard.states = if stance == Stance::States { SURE } else { 0.0 };
        heard.denies = if stance == Stance::Denies { SURE } else { 0.0 };
    }
    match found.iter_mut().find(|one| (one.passage, one.sentence) == (passage, heard.sentence)) {
        Some(same) => {
            (same.states, same.denies) =
                (same.states.max(heard.states), same.denies.max(heard.denies));
            same.signs.extend(heard.signs.into_iter().filter(|(it, _)| it.starts_with("model_")));
        }
        None => found.push(heard),
    }
}

/// The literals of the quoted lines beside the answer's. With no quotation, those of the nearest.
fn compared(ours: &Line, question: &Text, source: &Source, quoted: &[usize]) -> Option<Comparison> {
    let (page, question) = (&source.page, Page::whole(question));
    let rarity = Rarity::among(std::slice::from_ref(source));
    let asked = rarity.weigh(&question.terms);
    let seeker = Seeker { line: ours, words: rarity.weigh(&ours.terms), question: &asked };
    let among = (0..page.lines.len()).filter(|at| quoted.is_empty() || quoted.contains(at));
    let nearness = |at: &usize| seeker.by_words(&page.lines[*at]);
    let focus = among.max_by(|a, b| nearness(a).total_cmp(&nearness(b)))?;
    let premise = page.with_what_it_needs(focus).into_iter().chain(quoted.iter().copied());
    let premise = premise.filter_map(|at| page.lines.get(at)).collect();
    let focus = &page.lines[focus];
    let pair = Pair { seeker: &seeker, question: &question.lines[0], page, focus, premise };
    let sentence = focus.statement.span;
    Some(Comparison { sentence, signs: signs(pair.signs()), ..Comparison::default() })
}

fn has(one: &Comparison, kind: &str, fault: &str) -> bool {
    sign(one, &format!("{kind}_{fault}")) > 0.0
}

fn clashes(one: &Comparison) -> bool {
    LITERALS.iter().any(|kind| has(one, kind, "clash"))
}

/// What a comparison says on exact evidence, if it has any.
fn exact_stance(one: &Comparison) -> Option<Stance> {
    let diffed = one.differs_from.is_some();
    if one.denies >= one.states.max(0.5) {
        (diffed || clashes(one)).then_some(Stance::Denies)
    } else {
        (one.states >= 0.5 && (diffed || sign(one, "verbatim") > 0.0)).then_some(Stance::States)
    }
}

/// Gives a passage back what the built-in judge had `before` the model was heard.
pub fn overrule(before: &Comparison, found: &mut [Comparison]) {
    for one in found.iter_mut().filter(|one| one.passage == before.passage) {
        let same = one.sentence == before.sentence;
        (one.states, one.denies) = if same { (before.states, before.denies) } else { (0.0, 0.0) };
        if SIGNS.iter().any(|(_, name)| sign(one, name) > 0.0) {
            one.signs.extend(signs([(OVERRULED, 1.0)]));
        }
    }
}
