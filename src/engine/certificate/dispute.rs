//! The claims in a context, and whether rivals among them leave the answer open.

use crate::{
    answering::Context,
    claim::{Group, Meaning, Relation},
    findings::Position,
    inquiry::Inquiry,
    settings::W,
};

/// The confidence from which a passage clearly gives its claim.
pub const CLEAR: f32 = 0.5;

/// The distinct claims, strongest first.
pub fn positions(context: &Context) -> Vec<Position> {
    let mut all: Vec<Position> =
        context.pool.groups.iter().map(|group| position(context, group)).collect();
    all.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    all
}

fn position(context: &Context, group: &Group) -> Position {
    Position {
        claim: group.backers[0].vote.claim.text.clone(),
        passages: group.claimants().map(|backer| context.passage(backer.position).index).collect(),
        strength: group.strength(context.all()),
        trusted: vouched(context, group),
    }
}

fn vouched(context: &Context, group: &Group) -> bool {
    group
        .claimants()
        .any(|b| context.passage(b.position).trusted && b.vote.claim.confidence >= CLEAR)
}

/// The answer's own position and its credible rivals; empty if it has none.
pub fn rivals(inquiry: &Inquiry, context: &Context, answer: &Meaning) -> Vec<Position> {
    let relation = |group: &Group| group.meaning().relation(answer, &inquiry.question);
    let groups = &context.pool.groups;
    let own = groups.iter().find(|group| relation(group) == Relation::Same);
    let (strength, trusted) =
        own.map_or((0.0, false), |own| (own.strength(context.all()), vouched(context, own)));
    let credible = |group: &&Group| {
        let clear = group
            .claimants()
            .any(|b| b.vote.claim.confidence >= CLEAR && !context.entries[b.position].harmful);
        let strong =
            group.strength(context.all()) >= inquiry.settings.weights[W::Contest] * strength;
        relation(group) == Relation::Rival
            && clear
            && match (trusted, vouched(context, group)) {
                (true, false) => false,
                (false, true) => true,
                _ => strong,
            }
    };
    let found: Vec<&Group> = groups.iter().filter(credible).collect();
    own.filter(|_| !found.is_empty())
        .into_iter()
        .chain(found)
        .map(|group| position(context, group))
        .collect()
}
