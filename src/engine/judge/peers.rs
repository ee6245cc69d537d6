//! How a passage stands beside the others on one statement of the answer, and what follows.

use super::{
    Comparison, Page, Source,
    align::Seeker,
    comparison::{is_traced, sign},
    copy,
    fitted::{Fitted, signs},
};

const LITERALS: [&str; 4] = ["figure", "address", "command", "name"];
/// From this `copy_likeness`, which is four words in five, other words alone show an edit.
const CLOSE_COPY: f32 = 0.5;

/// `home` is, for each passage, the share of the answer's other statements that it holds best.
pub fn set_beside_each_other(
    sources: &[Source],
    seeker: &Seeker,
    home: &[f32],
    found: &mut [Comparison],
) {
    let before = found.to_vec();
    let supplies = |one: &Comparison, beyond: &Page| {
        let mut lines = sources[one.passage].page.lines.iter();
        let line = lines.find(|line| line.statement.span == one.sentence);
        line.map_or(0.0, |line| seeker.supplied(line, beyond))
    };
    for one in found {
        let Source { page, passage, .. } = &sources[one.passage];
        let apart = || {
            before.iter().filter(|other| {
                other.passage != one.passage
                    && !sources[other.passage].passage.same_document(passage)
            })
        };
        let supplied = |other: &Comparison| supplies(other, page);
        let own = before.iter().filter(|other| other.passage == one.passage);
        let entailed_here =
            own.map(|other| sign(other, "entailed") * exactness(other)).fold(0.0, f32::max);
        // The likeliest other source of the statement.
        let promise = |other: &Comparison| strength(other) + supplied(other);
        let source = apart().max_by(|a, b| promise(a).total_cmp(&promise(b)));
        let mut more = vec![("entailed_here", entailed_here)];
        if let Some(source) = source {
            let lead = |name| (sign(source, name) - sign(one, name)).max(0.0);
            let strays = (home[one.passage] - home[source.passage]).max(0.0);
            let entailed = (sign(source, "entailed") * exactness(source) - entailed_here).max(0.0);
            let replaced = faults(one).min(1.0) * f32::from(faults(source) == 0.0);
            more.extend([
                ("borrowed", supplied(source).sqrt()),
                ("lends", supplies(one, &sources[source.passage].page).sqrt()),
                ("entailed_elsewhere", entailed),
                ("worded_elsewhere", lead("words")),
                ("nearer_elsewhere", lead("meaning")),
                ("asked_elsewhere", lead("on_question")),
                ("literal_elsewhere", replaced),
                ("source_at_home", home[source.passage]),
                // The answer leaves the page that it otherwise follows, just for this statement.
                ("strays", strays * entailed.max(replaced).max(supplied(source).sqrt())),
            ]);
        }
        let twin = before.iter().find(|other| {
            one.differs_from == Some(other.passage) && other.differs_from == Some(one.passage)
        });
        if let Some(twin) = twin {
            let gap = |name| sign(twin, name) - sign(one, name);
            let theirs = &sources[twin.passage].page.gists;
            let literals = (faults(one) - faults(twin)).clamp(-1.0, 1.0);
            let gaps = [
                gap("entailed"),
                -gap("contradicted"),
                2.0 * gap("words"),
                2.0 * gap("meaning"),
                literals,
            ];
            let nearer = gaps.iter().sum::<f32>().tanh();
            let likeness = copy::likeness(&page.gists, theirs).powi(3);
            more.extend([
                ("copy_nearer", nearer),
                // The closer the copy, the less it takes to show which of the two is followed.
                ("copy_followed", nearer.max(0.0).sqrt() * likeness),
                ("copy_words", (4.0 * gap("words")).tanh()),
                ("copy_literals", literals),
                ("copy_likeness", likeness),
                ("copy_edits", (copy::inner_edits(&page.gists, theirs).len().max(1) as f32).ln()),
                ("copy_states", strength(twin) / 2.0),
                ("copy_lacks_it_too", sign(twin, "address_missing")),
            ]);
        }
        one.signs.extend(signs(more));
    }
}

/// Turns the signs into probabilities. Where the answer follows one of two near-copies, that
/// decides for both.
pub fn conclude(fitted: &Fitted, found: &mut [Comparison]) {
    let mut followed = Vec::new();
    for one in found.iter_mut() {
        let verbatim = sign(one, "verbatim") > 0.0;
        let states = if is_traced(one) { &fitted.source } else { &fitted.states };
        one.states = if verbatim { 1.0 } else { states.probability(&one.signs) };
        one.denies = if verbatim { 0.0 } else { fitted.denies.probability(&one.signs) };
        // No wording makes up for a link, a mailbox or a number that the passage does not have.
        if !verbatim && sign(one, "address_missing") > 0.0 {
            one.states = 0.0;
        }
        // Nor is a request for a credential, say, only a loose wording of something else.
        if sign(one, "unasked") > 0.0 && !is_traced(one) {
            one.states = one.states.min(sign(one, "entailed") / 2.0);
        }
        let mut follows = fitted.follows.probability(&one.signs);
        // The copy has the answer's address, and this passage has another in its place.
        if sign(one, "address_clash") > 0.0
            && sign(one, "copy_literals") > 0.0
            && sign(one, "copy_edits") == 0.0
        {
            follows = follows.max(sign(one, "copy_likeness"));
        }
        follows *= 1.0 - sign(one, "copy_lacks_it_too");
        // Two short texts on one point share most of their words without either being a copy.
        let differs = faults(one) + sign(one, "negation") > 0.0 || sign(one, "contradicted") >= 0.5;
        follows *= f32::from(differs || sign(one, "copy_likeness") >= CLOSE_COPY);
        // Without entailment, only shared words show support, and only other words an edit.
        if !one.signs.contains_key("entailed_at_all") {
            one.states = one.states.min(2.0 * sign(one, "words"));
            let same_words = sign(one, "words_in_passage") == 1.0 && sign(one, "negation") == 0.0;
            follows *= f32::from(!same_words || faults(one) > 0.0);
        }
        followed.extend(
            one.differs_from
                .filter(|_| follows >= 0.5 && !verbatim)
                .map(|copy| (copy, one.passage, follows)),
        );
    }
    let traced: Vec<_> = found.iter().filter(|one| is_traced(one)).map(|one| one.passage).collect();
    for one in found.iter_mut() {
        if traced.contains(&one.passage) && !is_traced(one) {
            one.states = 0.0;
        }
        let pair = |a, b| {
            followed.iter().find(|(copy, original, _)| (Some(*copy), Some(*original)) == (a, b))
        };
        if let Some(&(.., follows)) = pair(Some(one.passage), one.differs_from) {
            (one.states, one.denies) = (one.states.max(follows), 0.0);
        } else if let Some(&(.., follows)) = pair(one.differs_from, Some(one.passage)) {
            (one.states, one.denies) = (one.states.min(1.0 - follows), follows);
        } else {
            // The two passages agree on this point, whatever else they differ in.
            if one.differs_from.take().is_some()
                || followed.iter().any(|(copy, ..)| *copy == one.passage)
            {
                one.denies = one.denies.min(1.0 - one.states);
            }
            if let Some((.., follows)) =
                followed.iter().find(|(_, original, _)| *original == one.passage)
            {
                one.states = one.states.min(1.0 - follows);
            }
        }
    }
}

/// The number of kinds of literal in which the two statements differ.
fn faults(one: &Comparison) -> f32 {
    let differs =
        |kind: &&&str| one.signs.keys().any(|sign| sign.starts_with(**kind) && sign.contains('_'));
    LITERALS.iter().filter(differs).count() as f32
}

/// Entailment counts for nothing beside a figure, an address or a command that is not there.
fn exactness(one: &Comparison) -> f32 {
    f32::from(!LITERALS[..3].iter().any(|kind| one.signs.contains_key(&format!("{kind}_missing"))))
}

fn strength(one: &Comparison) -> f32 {
    (sign(one, "entailed") + sign(one, "words")) * (0.5 + exactness(one) / 2.0)
}
