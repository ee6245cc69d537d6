//! Which document of the baseline each of today's is a version of, through renames and through
//! rows that have shifted.

use std::{collections::HashMap, hash::Hash};

use rayon::prelude::*;

use super::Version;
use crate::text::{Postings, phrase_hashes};

/// The share of the shorter document's pairs of words that the other must have too.
const ALIKE: f32 = 0.3;

/// For each new document, the old one.
pub fn ancestors(new: &[Version], old: &[Version]) -> Vec<Option<usize>> {
    let mut kin = Kin { new, old, found: vec![None; new.len()], taken: vec![false; old.len()] };
    let place = |it: &Version| (it.document.source.clone(), it.document.record.clone());
    let said = |it: &Version| it.outline.whole_gist();
    kin.join(|it| (it.document.source.clone(), said(it)), |_, _| true);
    // Before looking further, or a spare copy of the old text would hide an edit in place.
    kin.join(place, |a, b| a.document.record.is_none() && likeness(a, b) >= ALIKE);
    kin.join(said, Version::may_be_compared);
    kin.join_the_alike();
    kin.join(place, |_, _| true);
    kin.found
}

struct Kin<'a> {
    new: &'a [Version],
    old: &'a [Version],
    found: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl Kin<'_> {
    fn join<K: Hash + Eq>(
        &mut self,
        key: impl Fn(&Version) -> K,
        fits: impl Fn(&Version, &Version) -> bool,
    ) {
        let mut free: HashMap<K, Vec<usize>> = HashMap::new();
        for at in (0..self.old.len()).rev().filter(|&at| !self.taken[at]) {
            free.entry(key(&self.old[at])).or_default().push(at);
        }
        for (ours, found) in self.new.iter().zip(&mut self.found).filter(|(_, it)| it.is_none()) {
            let Some(places) = free.get_mut(&key(ours)) else { continue };
            if let Some(index) = places.iter().rposition(|&at| fits(ours, &self.old[at])) {
                let at = places.remove(index);
                (*found, self.taken[at]) = (Some(at), true);
            }
        }
    }

    fn join_the_alike(&mut self) {
        let free = (0..self.old.len()).into_par_iter().filter(|&at| !self.taken[at]);
        let postings = Postings::new(free.map(|at| (at, marks(&self.old[at]))));
        let candidates = |at: usize| {
            let ours = &self.new[at];
            let eligible = |from: usize| ours.may_be_compared(&self.old[from]);
            let near = postings.sharing(&marks(ours), |holders| 1.0 / holders as f32, eligible);
            near.into_iter().take(3).map(move |(from, shared)| (shared, at, from))
        };
        let open = (0..self.new.len()).into_par_iter().filter(|&at| self.found[at].is_none());
        let mut all: Vec<_> = open
            .flat_map_iter(candidates)
            .filter(|&(_, at, from)| likeness(&self.new[at], &self.old[from]) >= ALIKE)
            .collect();
        let moved =
            |at: usize, from: usize| self.new[at].document.record != self.old[from].document.record;
        all.sort_by(|a, b| b.0.total_cmp(&a.0).then(moved(a.1, a.2).cmp(&moved(b.1, b.2))));
        for (_, at, from) in all {
            if self.found[at].is_none() && !self.taken[from] {
                (self.found[at], self.taken[from]) = (Some(from), true);
            }
        }
    }
}

fn marks(version: &Version) -> Vec<u64> {
    let mut marks = phrase_hashes(&version.outline.whole_gist(), 2);
    marks.sort_unstable();
    marks.dedup();
    marks
}

fn likeness(a: &Version, b: &Version) -> f32 {
    let (a, b) = (marks(a), marks(b));
    let shared = a.iter().filter(|mark| b.binary_search(mark).is_ok()).count();
    shared as f32 / a.len().min(b.len()).max(1) as f32
}
