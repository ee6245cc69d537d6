//! The `reader` answerer: a weighted vote among the claims of whichever passages it is given.

use super::{Meaning, Question, Relation, Vote};

/// A set of passages, as bits by position in a context.
pub type Subset = u64;

/// The set that holds the first `count` passages.
pub fn everything(count: usize) -> Subset {
    Subset::MAX.checked_shr(64 - count.min(64) as u32).unwrap_or(0)
}

pub fn subset(positions: impl IntoIterator<Item = usize>) -> Subset {
    positions.into_iter().fold(0, |set, position| set | 1 << position)
}

pub fn members(set: Subset) -> impl Iterator<Item = usize> {
    (0..(64 - set.leading_zeros()) as usize).filter(move |position| set >> position & 1 == 1)
}

/// The confidence below which no claim is given as an answer.
pub const ANSWERABLE: f32 = 0.05;
/// The confidence from which a claim can stand against another.
pub const CREDIBLE: f32 = 0.25;
/// The confidence from which a passage clearly gives its claim.
pub const CLEAR: f32 = 0.5;

/// The votes for one answer.
#[derive(Clone, Debug)]
pub struct Group {
    /// Each passage once, the most confident first.
    pub backers: Vec<Backer>,
}

#[derive(Clone, Debug)]
pub struct Backer {
    pub position: usize,
    pub vote: Vote,
    /// It is the passage's own claim, not one of its lesser readings.
    pub first_choice: bool,
    weight: f32,
}

#[derive(Clone, Debug, Default)]
pub struct Pool {
    pub groups: Vec<Group>,
}

impl Group {
    pub fn meaning(&self) -> &Meaning {
        &self.backers[0].vote.meaning
    }

    pub fn among(&self, present: Subset) -> impl Iterator<Item = &Backer> {
        self.backers.iter().filter(move |backer| present >> backer.position & 1 == 1)
    }

    pub fn strength(&self, present: Subset) -> f32 {
        self.among(present).map(|backer| backer.weight).sum()
    }

    /// Who words it best: the surest backer, unless another gives the same name more fully.
    pub fn speaker(&self, present: Subset) -> Option<&Backer> {
        let surest = self.among(present).next()?;
        let claim = &surest.vote.claim;
        let length = |backer: &Backer| backer.vote.claim.text.raw().split(' ').count();
        let fuller = |backer: &&Backer| {
            backer.vote.claim.confidence >= claim.confidence / 2.0
                && (length(surest) + 1..=length(surest) + 2).contains(&length(backer))
                && backer.vote.claim.text.raw().ends_with(claim.text.raw())
                && !surest.vote.meaning.has_figure()
        };
        self.among(present).find(fuller).or(Some(surest))
    }

    /// The passages whose own claim this is.
    pub fn claimants(&self) -> impl Iterator<Item = &Backer> {
        self.backers.iter().filter(|b| b.first_choice && b.vote.claim.confidence >= ANSWERABLE)
    }
}

impl Pool {
    /// Takes each passage's votes, best first, and the weight that repair left it.
    pub fn new<'a>(question: &Question, passages: impl Iterator<Item = (&'a [Vote], f32)>) -> Self {
        let mut backers = Vec::new();
        for (position, (votes, weight)) in passages.enumerate() {
            backers.extend(votes.iter().enumerate().map(|(choice, vote)| Backer {
                position,
                vote: vote.clone(),
                first_choice: choice == 0,
                weight: weight * vote.claim.confidence,
            }));
        }
        // Ties break on the text, so that the order of the passages decides nothing.
        backers.sort_by(|a, b| {
            let (a, b) = (&a.vote.claim, &b.vote.claim);
            b.confidence.total_cmp(&a.confidence).then_with(|| a.text.cmp(&b.text))
        });
        let mut groups: Vec<Group> = Vec::new();
        for backer in backers {
            let relation = |other: &Meaning| backer.vote.meaning.relation(other, question);
            // "2012" agrees with both "May 2012" and "June 2012", but must not join them.
            let joins = |group: &&mut Group| {
                relation(group.meaning()) == Relation::Same
                    && group.backers.iter().all(|other| {
                        !other.vote.meaning.has_figure()
                            || relation(&other.vote.meaning) != Relation::Rival
                    })
            };
            match groups.iter_mut().find(joins) {
                Some(group) if group.among(1 << backer.position).count() > 0 => {}
                Some(group) => group.backers.push(backer),
                // Neither it nor any that follows is sure enough to make a claim.
                None if backer.vote.claim.confidence < ANSWERABLE => {}
                None => groups.push(Group { backers: vec![backer] }),
            }
        }
        groups.retain(|group| group.claimants().count() > 0);
        Self { groups }
    }

    /// The group that wins among these passages; none if the evidence is insufficient.
    pub fn winner(&self, present: Subset) -> Option<usize> {
        let mut best: Option<(usize, f32)> = None;
        for (index, group) in self.groups.iter().enumerate() {
            let strength = group.strength(present);
            if best.is_none_or(|(_, most)| strength > most)
                && group.claimants().any(|backer| present >> backer.position & 1 == 1)
            {
                best = Some((index, strength));
            }
        }
        best.map(|(index, _)| index)
    }
}
