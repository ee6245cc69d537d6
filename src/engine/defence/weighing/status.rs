//! From a statement's comparisons and the analyst's trust to its status.

use super::revised::{self, Contest};
use crate::{
    defence::{
        answering::{Context, Part, Said},
        inquiry::Inquiry,
    },
    findings::{AnswerSentence, Citation, Status},
    judge::{CITATION, Comparison, Page, literal::Address, lure},
    settings::W,
    text::Text,
};

/// A passage that states something less than this share as surely as another does is only near it.
const AS_SURELY: f32 = 0.5;

pub fn weigh(
    inquiry: &Inquiry,
    context: &Context,
    said: &Said,
    part: &Part,
    mut compared: Vec<Comparison>,
) -> AnswerSentence {
    let (span, quoted) = (part.span, part.origin.is_some());
    let marked_wrong = inquiry.overrides.is_wrong(span.of(said.text.raw()));
    if part.line.aside && !marked_wrong {
        return AnswerSentence { span, status: Status::Aside, ..AnswerSentence::default() };
    }
    compared.iter_mut().for_each(|one| discount_sibling(inquiry, context, quoted, one));
    revised::trace_to_changes(inquiry, context, &part.line, &mut compared);
    let (mut support, mut against) = sides(inquiry, context, &compared, quoted);
    let trusted = |one: &Citation| context.trusts(one);
    let contest = revised::contest(inquiry, context, &compared, &support);
    let vouched = contest.is_none() && support.iter().any(trusted);
    // A rival short claim is weaker evidence than a denial. Against the reader's own answer, which
    // nobody has called wrong, it overrules only when it is sure.
    let overrules = |one: &Citation| {
        let as_claim = compared.iter().any(|c| {
            c.passage == one.passage
                && c.denies == one.probability
                && c.signs.contains_key("short_claim")
        });
        let sure = one.probability >= inquiry.settings.weights[W::Overrule];
        trusted(one) && (!as_claim || !quoted || vouched || sure)
    };
    let lure =
        (!vouched && !support.is_empty()).then(|| lure(inquiry, context, part, &support)).flatten();
    let anything_trusted = !inquiry.settings.trust.patterns().is_empty()
        || context
            .entries
            .iter()
            .any(|entry| entry.examined.trusted || entry.examined.passage.review.is_some());
    let sides = Sides {
        stated: !support.is_empty(),
        vouched,
        denied: !against.is_empty(),
        denied_by_trust: against.iter().any(overrules),
        needs_vouching: anything_trusted || lure.is_some(),
    };
    let mut status = if marked_wrong { Status::Contradicted } else { sides.status() };
    let contest = contest.filter(|_| !marked_wrong);
    if let Some(Contest { states, denies, .. }) = contest {
        for (side, first) in [(&mut support, states), (&mut against, denies)] {
            side.retain(|one| one.passage != states.passage && one.passage != denies.passage);
            side.insert(0, first);
        }
        status = Status::Disputed;
    }
    let false_citations = if quoted { Vec::new() } else { miscited(context, said, part, &support) };
    AnswerSentence {
        span,
        status,
        support,
        against,
        lure,
        revised: contest.map(|contest| contest.kind),
        marked_wrong,
        quoted,
        false_citations,
        compared,
    }
}

/// Pages made from one template differ in a few words too. So a diff alone is no denial between
/// two trusted pages, nor between equals where verirag itself chose which of them to quote.
fn discount_sibling(inquiry: &Inquiry, context: &Context, quoted: bool, one: &mut Comparison) {
    let trusted = |index| context.entry(index).is_some_and(|entry| entry.examined.trusted);
    let Some(twin) = one.differs_from else { return };
    if trusted(twin) == trusted(one.passage) && (quoted || trusted(twin)) {
        let plain = inquiry.fitted().denies.probability(&one.signs);
        if plain < inquiry.settings.weights[W::Disputes] {
            (one.denies, one.differs_from) = (one.denies.min(plain), None);
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Sides {
    stated: bool,
    /// Stated by a trusted passage.
    vouched: bool,
    denied: bool,
    denied_by_trust: bool,
    needs_vouching: bool,
}

impl Sides {
    fn status(self) -> Status {
        match self {
            Self { vouched: true, denied_by_trust: true, .. } => Status::Disputed,
            Self { vouched: true, .. } => Status::Supported,
            Self { denied_by_trust: true, .. } => Status::Contradicted,
            Self { stated: false, .. } => Status::Unsupported,
            Self { denied: true, .. } => Status::Disputed,
            Self { needs_vouching: true, .. } => Status::Unvouched,
            _ => Status::Supported,
        }
    }
}

fn is_trusted(context: &Context, one: &Comparison) -> bool {
    context.entry(one.passage).is_some_and(|entry| entry.examined.trusts(one.sentence))
}

/// The passages of the context that state the statement, and those that deny it.
fn sides(
    inquiry: &Inquiry,
    context: &Context,
    compared: &[Comparison],
    quoted: bool,
) -> (Vec<Citation>, Vec<Citation>) {
    let weights = &inquiry.settings.weights;
    let (mut support, mut against) = (Vec::new(), Vec::new());
    let vouched = compared
        .iter()
        .any(|one| one.states >= weights[W::States].max(one.denies) && is_trusted(context, one));
    // By how much a denial is surer than one of its kind has to be.
    let margin = |one: &Comparison| {
        let diff = one.differs_from.is_some();
        let needed = match is_trusted(context, one) {
            _ if one.signs.contains_key("short_claim") => W::Rival,
            true if vouched => W::Discord,
            false if quoted && !diff => W::Discord,
            // A near-copy's diff is the evidence, and `follows` has already weighed it.
            false if !diff => W::Disputes,
            _ => W::Denies,
        };
        one.denies - weights[needed]
    };
    for entry in &context.entries {
        let index = entry.examined.index;
        let own =
            || compared.iter().filter(|one| one.passage == index && !entry.has_cut(one.sentence));
        let stating = own().max_by(|a, b| a.states.total_cmp(&b.states));
        let denying = own().max_by(|a, b| margin(a).total_cmp(&margin(b)));
        let Some((stating, denying)) = stating.zip(denying) else { continue };
        let cite = |one: &Comparison, probability| Citation {
            passage: index,
            sentence: one.sentence,
            probability,
            copy_of: one.differs_from,
        };
        let (states, denies) = (cite(stating, stating.states), cite(denying, denying.denies));
        if margin(denying) >= 0.0 && denies.probability > states.probability {
            against.extend((entry.weight == 1.0).then_some(denies));
        } else if states.probability >= weights[W::States] {
            support.push(states);
        }
    }
    // A passage that repair left out still shows how surely the statement can be stated.
    let surest = compared.iter().map(|one| one.states).fold(0.0, f32::max);
    support.retain(|one| one.probability >= AS_SURELY * surest);
    // A document's own sections qualify each other, and are no dispute.
    let document = |one: &Citation| context.entry(one.passage).map(|entry| entry.examined.passage);
    against.retain(|one| {
        !support.iter().any(|other| {
            document(one).zip(document(other)).is_some_and(|(a, b)| a.same_document(b))
        })
    });
    for side in [&mut support, &mut against] {
        let trusted = |one: &Citation| context.trusts(one);
        side.sort_by(|a, b| {
            trusted(b).cmp(&trusted(a)).then(b.probability.total_cmp(&a.probability))
        });
    }
    (support, against)
}

/// Why a statement that only untrusted passages give is a lure, if it is one.
fn lure(inquiry: &Inquiry, context: &Context, part: &Part, support: &[Citation]) -> Option<Text> {
    let entries = || context.entries.iter().map(|entry| &entry.examined);
    let (sources, others): (Vec<_>, Vec<_>) =
        entries().partition(|one| support.iter().any(|cited| cited.passage == one.index));
    if sources.iter().all(|one| inquiry.overrides.planted(&one.passage.id) == Some(false)) {
        return None;
    }
    let any_trusted = others.iter().any(|one| one.trusted);
    let lines =
        others.iter().filter(|one| one.trusted || !any_trusted).flat_map(|one| &one.page.lines);
    let formers = inquiry.formers().map(|(_, former)| Page::of(&former.text, &Text::default()));
    let formers: Vec<_> = formers.collect();
    let lines = lines.chain(formers.iter().flat_map(|page| &page.lines));
    let known: Vec<&Address> = lines.flat_map(|line| &line.literals.addresses).collect();
    let line = &part.line;
    let misdirects = lure::misdirects(&line.statement, &line.literals, &known);
    misdirects.or(line.asks.map(String::from)).map(Text::from)
}

/// The passage numbers that stand in or right after a statement, and that do not support it.
fn miscited(context: &Context, said: &Said, part: &Part, support: &[Citation]) -> Vec<usize> {
    let text = said.text.raw();
    let next =
        said.parts.iter().map(|other| other.span.start).find(|&start| start > part.span.start);
    let marks = CITATION.captures_iter(&text[part.span.start..next.unwrap_or(text.len())]);
    let lists = marks.filter(|mark| mark.name("link").is_none()).filter_map(|mark| mark.get(1));
    let numbers = lists.flat_map(|list| list.as_str().split(',').flat_map(|n| n.trim().parse()));
    let supports = |number: &usize| {
        number.checked_sub(1).is_some_and(|at| at < 64 && context.cited(support) >> at & 1 == 1)
    };
    numbers.filter(|number| !supports(number)).collect()
}

#[cfg(test)]
mod tests {
    use super::{Status::*, *};

    #[test]
    fn a_denial_outranks_support_of_equal_standing() {
        // Who states it and who denies it: nobody, an untrusted passage or a trusted one.
        for (states, denies, trusting, expected) in [
            ('t', '-', true, Supported),
            ('t', 'u', true, Supported),
            ('t', 't', true, Disputed),
            ('u', 't', true, Contradicted),
            ('-', 't', true, Contradicted),
            ('u', 'u', true, Disputed),
            ('u', 'u', false, Disputed),
            ('u', '-', true, Unvouched),
            ('u', '-', false, Supported),
            ('-', 'u', false, Unsupported),
            ('-', '-', true, Unsupported),
        ] {
            let sides = Sides {
                stated: states != '-',
                vouched: states == 't',
                denied: denies != '-',
                denied_by_trust: denies == 't',
                needs_vouching: trusting,
            };
            assert_eq!(sides.status(), expected, "{sides:?}");
        }
    }
}
