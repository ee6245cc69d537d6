//! What has changed since a baseline, statement by statement.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use rayon::prelude::*;

use super::{
    Excerpt, Kind, Shift, Version,
    kin::ancestors,
    pairing::{Setting, resettled, revisions},
};
use crate::{
    corpus::{Document, Skipped},
    judge::{Form, Statement, copy::Edit},
    text::{Span, Text},
};

/// Some statements of one of the [`Difference`]'s versions.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub version: usize,
    pub range: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub kind: Kind,
    /// None if the whole document is gone.
    pub now: Option<Run>,
    /// None if the whole document is new.
    pub was: Option<Run>,
}

/// Only the files that differ from the baseline's are in it.
#[derive(Default)]
pub struct Difference {
    pub new: Vec<Version>,
    pub old: Vec<Version>,
    /// For each new version, the old one.
    pub ancestors: Vec<Option<usize>>,
    /// In the order of the new versions, after those of documents that are gone.
    pub changes: Vec<Change>,
    /// The files that are as the baseline has them.
    pub unchanged: HashSet<Text>,
    /// Of the baseline's files, those whose old text is unknown.
    pub unread: Vec<Skipped>,
}

impl Difference {
    pub fn between(new: Vec<Document>, old: Vec<Document>) -> Self {
        let [new, old]: [Vec<Version>; 2] =
            [new, old].map(|all| all.into_par_iter().map(Version::of).collect());
        let ancestors = ancestors(&new, &old);
        let mut whole = Self { new, old, ancestors, ..Self::default() };
        let each = (0..whole.new.len()).into_par_iter().flat_map_iter(|at| whole.changes_in(at));
        let mut changes: Vec<Change> = each.collect();
        let kept: HashSet<usize> = whole.ancestors.iter().flatten().copied().collect();
        for version in (0..whole.old.len()).filter(|at| !kept.contains(at)) {
            let was = Some(Run { version, range: 0..whole.old[version].outline.gists.len() });
            changes.push(Change { kind: Kind::Removed, now: None, was });
        }
        whole.changes = whole.without_moves(changes);
        whole
    }

    fn changes_in(&self, at: usize) -> Vec<Change> {
        let now = |range| Some(Run { version: at, range });
        let Some(from) = self.ancestors[at] else {
            let now = now(0..self.new[at].outline.gists.len());
            return vec![Change { kind: Kind::Added, now, was: None }];
        };
        let change = |kind, Edit { ours, theirs }| Change {
            kind,
            now: now(ours),
            was: Some(Run { version: from, range: theirs }),
        };
        let (new, old) = (&self.new[at], &self.old[from]);
        let edits = revisions(&new.outline, &old.outline);
        let moved = resettled(&new.outline, &old.outline, &edits);
        let mut found: Vec<Change> = moved.into_iter().map(|it| change(Kind::Moved, it)).collect();
        found.extend(edits.into_iter().map(|edit| match edit {
            _ if edit.ours.is_empty() => change(Kind::Removed, edit),
            _ if edit.theirs.is_empty() => change(Kind::Added, edit),
            _ => change(Kind::Replaced, edit),
        }));
        if new.access() != old.access() {
            found.push(change(Kind::Access, Edit { ours: 0..0, theirs: 0..0 }));
        }
        found
    }

    /// Sets what was added in one place beside what was removed in another. Replacements stay as
    /// they are, or two pages could swap their figures unseen.
    fn without_moves(&self, changes: Vec<Change>) -> Vec<Change> {
        let (loose, mut found): (Vec<_>, Vec<_>) =
            changes.into_iter().partition(|it| matches!(it.kind, Kind::Added | Kind::Removed));
        let statements = |kind, side: fn(&Change) -> &Option<Run>| {
            let runs = loose.iter().filter(move |it| it.kind == kind).flat_map(side);
            runs.flat_map(|run| run.range.clone().map(|at| (run.version, at)))
        };
        let mut gone: HashMap<&String, Vec<(usize, usize)>> = HashMap::new();
        for (version, at) in statements(Kind::Removed, |it| &it.was) {
            gone.entry(&self.old[version].outline.gists[at]).or_default().push((version, at));
        }
        let (mut arrived, mut departed) = (HashSet::new(), HashSet::new());
        for (version, at) in statements(Kind::Added, |it| &it.now) {
            let new = &self.new[version];
            let Some(places) = gone.get_mut(&new.outline.gists[at]) else { continue };
            let now = Setting::of(&new.outline, at);
            let was = |&(from, at): &(usize, usize)| Setting::of(&self.old[from].outline, at);
            let open = |&index: &usize| self.old[places[index].0].access() == new.access();
            let mut open = (0..places.len()).filter(open).take(16);
            let same = open.clone().find(|&index| was(&places[index]) == now);
            let Some(index) = same.or(open.next()) else { continue };
            let place = places.remove(index);
            arrived.insert((version, at));
            departed.insert(place);
            let one = &new.outline.statements[at];
            // A paragraph speaks for itself in any page. An item or a row leans on what is above.
            let carried = self.ancestors[version] != Some(place.0) && one.form == Form::Prose;
            let reordered = one.numbered && was(&place) != now;
            if reordered || !(carried || was(&place).is_under_the_same_as(&now)) {
                let run = |(version, at)| Some(Run { version, range: at..at + 1 });
                found.push(Change { kind: Kind::Moved, now: run((version, at)), was: run(place) });
            }
        }
        for change in &loose {
            let added = change.kind == Kind::Added;
            let (side, moved) =
                if added { (&change.now, &arrived) } else { (&change.was, &departed) };
            let Run { version, range } = side.clone().expect("a change has its own side");
            let left: Vec<usize> = range.filter(|&at| !moved.contains(&(version, at))).collect();
            for part in left.chunk_by(|a, b| a + 1 == *b) {
                let run = Some(Run { version, range: part[0]..part[0] + part.len() });
                found.push(match added {
                    true => Change { now: run, ..change.clone() },
                    false => Change { was: run, ..change.clone() },
                });
            }
        }
        found.sort_by_key(|it| it.now.as_ref().map(|run| (run.version, run.range.start)));
        found
    }

    pub fn now(&self, change: &Change) -> Option<(&Version, Range<usize>)> {
        change.now.as_ref().map(|run| (&self.new[run.version], run.range.clone()))
    }

    pub fn was(&self, change: &Change) -> Option<(&Version, Range<usize>)> {
        change.was.as_ref().map(|run| (&self.old[run.version], run.range.clone()))
    }

    pub fn shift(&self, change: &Change) -> Shift {
        fn statements(side: Option<(&Version, Range<usize>)>) -> &[Statement] {
            side.map_or(&[], |(version, range)| &version.outline.statements[range])
        }
        Shift::between(statements(self.now(change)), statements(self.was(change)))
    }

    /// Today's words, and the baseline's if it had any there.
    pub fn excerpts(&self, change: &Change) -> (Excerpt, Option<Excerpt>) {
        let excerpt = |(version, range): (&Version, Range<usize>)| {
            let Version { document, outline, .. } = version;
            let excerpt = outline.excerpt(document, range.clone());
            match change.kind {
                Kind::Access => Excerpt::new(document, Span::default(), version.access()),
                Kind::Moved => {
                    let one = &outline.statements[range.start];
                    let before = outline.statements[..range.start].last().filter(|_| one.numbered);
                    let after =
                        before.map(|it| format!(" (after: {})", it.text)).unwrap_or_default();
                    Excerpt { text: (one.in_context() + &after).into(), ..excerpt }
                }
                _ => excerpt,
            }
        };
        let was = self.was(change).map(excerpt);
        let gone = || {
            let Excerpt { source, record, .. } = was.clone().unwrap_or_default();
            Excerpt { source, record, ..Excerpt::default() }
        };
        let now = self.now(change).map_or_else(gone, excerpt);
        (now, was.filter(|was| !was.text.is_blank()))
    }
}
