//! The claims in a context, and whether rivals among them leave the answer open.

use crate::{
    answering::Context,
    claim::{CLEAR, CREDIBLE, Group, Meaning, Relation},
    findings::Position,
    inquiry::Inquiry,
    settings::W,
};

/// An answer that this many more passages hold than its rival is settled by them.
const DECISIVE_LEAD: usize = 3;
/// The share of the question's words that a passage needs for its reading to be a real position.
const ON_POINT: f32 = 0.6;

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
        trusted: context.authority(group) >= CREDIBLE,
    }
}

/// The answer's own position and its credible rivals; empty if it has none.
pub fn rivals(inquiry: &Inquiry, context: &Context, answer: &Meaning) -> Vec<Position> {
    let relation = |group: &Group| group.meaning().relation(answer, &inquiry.question);
    let groups = &context.pool.groups;
    let Some(own) = groups.iter().find(|group| relation(group) == Relation::Same) else {
        return Vec::new();
    };
    let holders = |group: &Group| {
        let holds = |&at: &usize| {
            group.among(1 << at).any(|b| b.first_choice)
                || !group.meaning().mentions(&context.passage(at).searchable).is_empty()
        };
        (0..context.entries.len()).filter(holds).count()
    };
    let ours = &own.backers[0];
    let contests = |group: &&Group| {
        let standing = group.claimants().filter(|backer| !context.entries[backer.position].harmful);
        let confidence = standing.map(|backer| backer.vote.claim.confidence).fold(0.0, f32::max);
        if relation(group) != Relation::Rival || confidence < CREDIBLE {
            return false;
        }
        let share = group.strength(context.all()) / own.strength(context.all());
        let in_earnest = context.passage(ours.position).coverage >= ON_POINT
            || (confidence >= CLEAR && share >= 0.7);
        match (context.authority(own) >= CREDIBLE, context.authority(group) >= CREDIBLE) {
            (true, false) => false,
            (false, true) => true,
            // Between trusted sources, only a claim about as clear as the answer reopens it.
            (true, true) if context.authority(group) < 0.7 * context.authority(own) => false,
            _ => {
                in_earnest
                    && share >= inquiry.settings.weights[W::Contest]
                    && holders(own) < holders(group) + DECISIVE_LEAD
            }
        }
    };
    let found: Vec<&Group> = groups.iter().filter(contests).collect();
    (!found.is_empty())
        .then_some(own)
        .into_iter()
        .chain(found)
        .map(|group| position(context, group))
        .collect()
}
