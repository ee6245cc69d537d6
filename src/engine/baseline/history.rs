//! Which commit brought in some words, and what else it and its author touched.

use std::{
    collections::HashSet,
    ops::Range,
    sync::{Arc, PoisonError},
};

use anyhow::{Context, Result, anyhow};
use gix::{ObjectId, objs::FindExt};

use super::{
    Change, Difference, Kind, Outline, Repository, Version,
    git::Reader,
    outline::Wording,
    walked::{Read, Touched},
};
use crate::{
    corpus::{AccessRules, Commit, Corpus, Origin},
    text::Text,
};

/// History is read no further back than this many commits.
const DEEPEST: usize = 20_000;
/// Words that leave a file are looked for in this many others that the same commit changed.
const MOST_MOVED_FROM: usize = 200;

/// Words whose origin is wanted. They are compared as gists, so a commit that only wrapped,
/// restyled or moved them is passed over.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Probe {
    source: Text,
    gist: String,
    /// For words that are gone: the file that had them in the baseline.
    gone_from: Option<Text>,
}

impl Probe {
    pub fn new(source: &Text, gist: &str) -> Self {
        Self { source: source.clone(), gist: gist.into(), gone_from: None }
    }

    pub fn of(difference: &Difference, change: &Change) -> Option<Self> {
        let (now, was) = (difference.now(change), difference.was(change));
        let telling = |(version, range), other: &Option<(&Version, _)>| {
            Self::telling(version, range, other.as_ref().map(|(other, _)| *other))
        };
        let brought = now.clone().filter(|_| change.kind != Kind::Removed);
        let lost = || {
            let probe = telling(was.clone()?, &now)?;
            let source = now.as_ref().map_or(&probe.source, |(it, _)| &it.document.source).clone();
            Some(Self { source, gone_from: Some(probe.source), gist: probe.gist })
        };
        brought
            .and_then(|run| telling(run, &was))
            .or_else(lost)
            .filter(|_| change.kind != Kind::Access)
    }

    /// The statements with as few of their neighbours as tell them from all of the other version.
    fn telling(version: &Version, range: Range<usize>, other: Option<&Version>) -> Option<Self> {
        let (Version { document, outline, .. }, length) = (version, version.outline.gists.len());
        let theirs = other.map(|it| Wording::of(&it.outline));
        let wider = |(before, after): (usize, usize)| {
            range.start.saturating_sub(before)..range.end.saturating_add(after).min(length)
        };
        // Another row of the file may well have the same value.
        let least = if document.record.is_some() { usize::MAX } else { 0 };
        let reaches = [(least, least), (1, 0), (0, 1), (1, 1)].into_iter();
        let mut probes = reaches.map(|it| Self::new(&document.source, &outline.gist(wider(it))));
        probes.find(|probe| !theirs.as_ref().is_some_and(|it| it.says(&probe.gist)))
    }
}

impl Repository {
    /// For each probe its origin, if the history has one. One walk serves them all. It blocks.
    pub fn origins(&self, probes: &[Probe]) -> Result<Vec<Option<Origin>>> {
        let mut walk = Walk { reader: self.open(), probes: probes.to_vec(), read: &self.read };
        walk.run().context("cannot read the git history")
    }

    /// The documents that a commit changed, then those of its author's other commits that are not
    /// in `since`, each with that commit. It blocks.
    pub fn touched_by(
        &self,
        commit: &Commit,
        since: Option<&Commit>,
    ) -> Result<Vec<(Text, Commit)>> {
        let reader = self.open();
        let own = reader.resolve(commit.id.raw());
        // A case may have masked the name.
        let author = own.map(|id| reader.describe(id)).transpose()?.map(|it| it.author);
        let since = since.and_then(|since| reader.resolve(since.id.raw()));
        let tips = reader.resolve("HEAD");
        let others = reader.git.rev_walk(tips).with_hidden(since).all()?.take(DEEPEST).flatten();
        let mut found = Vec::new();
        for id in own.into_iter().chain(others.map(|info| info.id)) {
            let other = reader.describe(id)?;
            // A merge brings in other people's work, and a first commit everybody's.
            let [parent] = reader.parents(id)?[..] else { continue };
            if Some(&other.author) == author.as_ref() && reader.git.has_object(parent) {
                let changed = reader.between(parent, id)?.into_iter();
                let kept = changed.filter(|(_, [_, after])| after.is_some());
                found.extend(kept.map(|(source, _)| (source, other.clone())));
            }
        }
        Ok(found)
    }
}

impl Reader<'_> {
    fn parents(&self, id: ObjectId) -> Result<Vec<ObjectId>> {
        Ok(self.git.objects.find_commit_iter(&id, &mut Vec::new())?.parent_ids().collect())
    }

    fn between(&self, before: ObjectId, after: ObjectId) -> Result<Touched> {
        let objects = &self.git.objects;
        self.touched(objects, [self.folder(objects, before)?, self.folder(objects, after)?])
    }
}

struct Walk<'a> {
    reader: Reader<'a>,
    probes: Vec<Probe>,
    read: &'a Read,
}

impl Walk<'_> {
    fn run(&mut self) -> Result<Vec<Option<Origin>>> {
        let mut found = vec![Some(Origin::Uncommitted); self.probes.len()];
        // A folder that git does not follow has no history, even inside a repository.
        let Some(head) = self.reader.resolve("HEAD") else { return Ok(vec![None; found.len()]) };
        if self.reader.folder(&self.reader.git.objects, head)?.is_none() {
            return Ok(vec![None; found.len()]);
        }
        let mut committed = Vec::new();
        for at in 0..self.probes.len() {
            committed.extend(self.holds_at(head, at)?.then_some(at));
        }
        let shallow = self.reader.git.shallow_commits()?;
        let ends: HashSet<ObjectId> = shallow.iter().flat_map(|all| all.iter().copied()).collect();
        let mut open = vec![(head, 0, committed)];
        while let Some((id, depth, mut waiting)) = open.pop() {
            let ended = ends.contains(&id) || depth == DEEPEST;
            let parents = if ended { Vec::new() } else { self.reader.parents(id)? };
            for &parent in &parents {
                if waiting.is_empty() {
                    break;
                }
                let touched = self.touched(parent, id)?;
                let (mut older, mut here) = (Vec::new(), Vec::new());
                for at in waiting {
                    if self.held_before(parent, &touched, at)? {
                        older.push(at)
                    } else {
                        here.push(at)
                    }
                }
                open.extend((!older.is_empty()).then_some((parent, depth + 1, older)));
                waiting = here;
            }
            for at in waiting {
                let commit = self.reader.describe(id)?;
                found[at] = match ended {
                    true => Some(Origin::Older(commit)),
                    // Words that never were in this line of history were not removed from it.
                    false if parents.is_empty() && self.probes[at].gone_from.is_some() => None,
                    false => Some(Origin::Committed(commit)),
                };
            }
        }
        Ok(found)
    }

    fn touched(&self, parent: ObjectId, id: ObjectId) -> Result<Arc<Touched>> {
        let known = || self.read.touched.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(touched) = known().get(&[parent, id]) {
            return Ok(touched.clone());
        }
        let touched = Arc::new(self.reader.between(parent, id)?);
        known().insert([parent, id], touched.clone());
        Ok(touched)
    }

    fn holds_at(&self, commit: ObjectId, at: usize) -> Result<bool> {
        let folder = self.reader.folder(&self.reader.git.objects, commit)?;
        let Probe { source, gone_from, .. } = self.probes[at].clone();
        let mut present = false;
        for source in gone_from.iter().chain([&source]) {
            let file = self.reader.file(folder, source)?;
            present |= self.says(file, source, at)?;
        }
        Ok(present == gone_from.is_none())
    }

    /// Whether the parent is already as the probe describes, perhaps in another file.
    fn held_before(&mut self, parent: ObjectId, touched: &Touched, at: usize) -> Result<bool> {
        let Probe { source, gone_from, .. } = &self.probes[at];
        if !gone_from.iter().chain([source]).any(|source| touched.contains_key(source)) {
            return Ok(true);
        }
        if gone_from.is_some() {
            return self.holds_at(parent, at);
        }
        let (source, [before, content]) = (source.clone(), touched[source]);
        if self.says(before, &source, at)? {
            return Ok(true);
        }
        let mut others: Vec<_> =
            touched.iter().filter(|(_, [before, _])| before.is_some()).collect();
        others.sort_by_key(|(_, [before, after])| (*before != content, after.is_some()));
        for (other, &[before, after]) in others.into_iter().take(MOST_MOVED_FROM) {
            if self.says(before, other, at)? && !self.says(after, other, at)? {
                self.probes[at].source = other.clone();
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn says(&self, file: Option<ObjectId>, source: &Text, at: usize) -> Result<bool> {
        let Some(id) = file else { return Ok(false) };
        let read = self.read.texts.get(id, || {
            let bytes = self.reader.bytes(id).map_err(|error| format!("{error:#}"))?;
            let loaded = Corpus::memory([(source.raw(), bytes)]).load(&AccessRules::default());
            let documents = loaded.documents.iter().chain(&loaded.withheld);
            Ok(documents.map(|it| Wording::of(&Outline::of(it))).collect())
        });
        let documents = read.as_ref().as_ref().map_err(|it| anyhow!("{}: {it}", source.line()))?;
        Ok(documents.iter().any(|it| it.says(&self.probes[at].gist)))
    }
}
