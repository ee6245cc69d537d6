//! What the documents said when they were last reviewed, what has changed since, and who changed it.
//!
//! The user's files and their repository are only ever read.

mod difference;
pub(crate) mod former;
mod git;
mod history;
mod kin;
mod locate;
mod outline;
pub(crate) mod pairing;
mod recorded;
mod shift;
pub(crate) mod sight;
mod version;
mod walked;

use std::{
    collections::{BTreeMap, HashSet},
    path::{Component, Path},
};

use anyhow::{Context, Result, bail, ensure};
use gix::ObjectId;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

pub use crate::corpus::ChangeKind as Kind;
pub use difference::{Change, Difference};
pub use git::Repository;
pub use history::Probe;
pub use outline::{Excerpt, Outline};
pub use recorded::{Recording, Recordings};
pub use shift::Shift;
pub use version::Version;

use crate::{
    corpus::{AccessRules, Commit, Corpus, Document, File, Gap, Loaded, Viewer},
    detect::Detectors,
    storage::Dirs,
    text::Text,
};

/// A state of a corpus of which the analyst says "this was reviewed".
pub struct Baseline {
    /// Such as `commit 41c9e0a (origin/main)`.
    pub name: Text,
    /// What the name resolved to.
    pub commit: Option<Commit>,
    kept: Kept,
}

enum Kept {
    Commit(Box<Repository>, BTreeMap<Text, ObjectId>),
    Folder(Corpus, BTreeMap<Text, File>),
    Recorded(Recording, BTreeMap<Text, Text>),
}

impl Baseline {
    /// `name` is a recorded baseline, or else a commit, or else a folder. A folder comes last
    /// because a pull request can add one called `origin/main`; `./` before a name forces it.
    pub fn open(name: &str, corpus: &Corpus, dirs: &Dirs, detectors: &Detectors) -> Result<Self> {
        let root =
            corpus.root().context("a baseline needs a folder of your own: add --corpus DIR")?;
        let (path, recordings) = (Path::new(name), Recordings::of(corpus, dirs)?);
        if !Self::is_path(name) {
            if let Some(recording) = recordings.load(name, detectors)? {
                let name = format!("the baseline recorded as {}", recording.name).into();
                let sources = recording.sources(&corpus.list().files);
                return Ok(Self { name, commit: None, kept: Kept::Recorded(recording, sources) });
            }
            match Repository::of(corpus)? {
                // Where a commit was not fetched, a folder in the checkout must not stand in for it.
                Some(git) if git.open().resolve(name).is_some() || !git.is_outside(path) => {
                    return Self::of_commit(name, git);
                }
                _ if path.is_dir() => {}
                _ => bail!(
                    "the baseline {name:?} is no folder and was not recorded, and {} is not in a \
                     git repository; record today's state with `verirag baseline record`",
                    root.display()
                ),
            }
        }
        let folder = Corpus::folder(path).context("the baseline cannot be read")?;
        ensure!(
            folder.root().is_some_and(|place| !place.starts_with(root)),
            "the baseline {name} is inside the corpus, where an attacker could change it; keep it \
             elsewhere"
        );
        let baseline = Self::of_corpus(format!("the folder {name}").into(), folder.without(root));
        baseline.with_context(|| format!("the baseline {name} holds no document: check the path"))
    }

    /// None if the corpus holds no document.
    pub fn of_corpus(name: Text, corpus: Corpus) -> Option<Self> {
        let files: BTreeMap<_, _> =
            corpus.list().files.into_iter().map(|file| (file.source.clone(), file)).collect();
        (!files.is_empty()).then_some(Self {
            name,
            commit: None,
            kept: Kept::Folder(corpus, files),
        })
    }

    /// Whether a name can only be a folder's.
    pub fn is_path(name: &str) -> bool {
        !matches!(Path::new(name).components().next(), None | Some(Component::Normal(_)))
    }

    fn of_commit(name: &str, repository: Repository) -> Result<Self> {
        let reader = repository.open();
        let Some(id) = reader.resolve(name) else {
            let advice = match reader.is_shallow() {
                _ if Path::new(name).is_dir() => format!("for the folder, write ./{name}"),
                true => "this clone is shallow, so fetch more of it (`git fetch --unshallow`, or \
                         `fetch-depth: 0` in GitHub Actions)"
                    .into(),
                false => "`git log --oneline --all` lists them".into(),
            };
            bail!("the baseline {name:?} names no commit of this repository; {advice}");
        };
        let read = || -> Result<(Commit, BTreeMap<Text, ObjectId>)> {
            let folder = reader.folder(&reader.checked(), id)?;
            let files = reader.touched(&reader.checked(), [None, folder])?.into_iter();
            Ok((
                reader.describe(id)?,
                files.filter_map(|(name, [_, id])| Some((name, id?))).collect(),
            ))
        };
        let (commit, files) = read().with_context(|| format!("cannot read the commit {id}"))?;
        let short = commit.short_id();
        ensure!(
            !files.is_empty(),
            "commit {short} holds no document in this folder, which may have been added, moved or \
             ignored; name a later commit, or a folder"
        );
        let alias = if commit.id.raw().starts_with(name) { "" } else { &format!(" ({name})") };
        drop(reader);
        let kept = Kept::Commit(repository.into(), files);
        Ok(Self { name: format!("commit {short}{alias}").into(), commit: Some(commit), kept })
    }

    /// Compares the `files` of the corpus, as far as the viewer may read them now and could then.
    /// Without a viewer it compares everything. It blocks.
    pub fn compare(
        &self,
        corpus: &Corpus,
        files: &[File],
        rules: &AccessRules,
        viewer: Option<&Viewer>,
    ) -> Result<Difference> {
        let readable = |Loaded { mut documents, withheld, .. }| match viewer {
            Some(viewer) => documents.extract_if(.., |it| viewer.may_open(it)).collect(),
            None => [documents, withheld].concat(),
        };
        let differing = |file: &File| match corpus.bytes(file) {
            Ok(bytes) if self.holds(&file.source, &bytes) => None,
            Ok(bytes) => Some(readable(file.parse(&bytes, rules))),
            Err(_) => Some(Vec::new()),
        };
        let read: Vec<_> = files.par_iter().map(differing).collect();
        let same = files.iter().zip(&read).filter(|(_, documents)| documents.is_none());
        let same: HashSet<&Text> = same.map(|(file, _)| &file.source).collect();
        let new: Vec<Document> = read.into_iter().flatten().flatten().collect();
        let changed: Vec<&Text> =
            self.sources().into_iter().filter(|it| !same.contains(it)).collect();
        let mut old = self.read(&changed, &new, rules)?;
        let skipped = std::mem::take(&mut old.skipped);
        let mut difference = Difference::between(new, readable(old));
        let shown = |source| viewer.is_none_or(|viewer| rules.show_path(source, viewer));
        difference.unread = skipped.iter().filter(|it| shown(&it.source)).cloned().collect();
        difference.unchanged = same.into_iter().cloned().collect();
        Ok(difference)
    }

    fn sources(&self) -> Vec<&Text> {
        match &self.kept {
            Kept::Commit(_, files) => files.keys().collect(),
            Kept::Folder(_, files) => files.keys().collect(),
            Kept::Recorded(_, files) => files.keys().collect(),
        }
    }

    /// Whether the baseline has this very file.
    fn holds(&self, source: &Text, bytes: &[u8]) -> bool {
        match &self.kept {
            Kept::Commit(repository, files) => files.get(source).is_some_and(|&id| {
                let ours = gix::objs::compute_hash(id.kind(), gix::objs::Kind::Blob, bytes);
                ours.is_ok_and(|ours| ours == id)
                    || repository.open().bytes(id).is_ok_and(|kept| {
                        large_file(&kept).is_some_and(|it| it == hex::encode(Sha256::digest(bytes)))
                    })
            }),
            Kept::Folder(folder, files) => {
                files.get(source).is_some_and(|file| folder.bytes(file).is_ok_and(|it| it == bytes))
            }
            Kept::Recorded(recording, files) => {
                files.get(source).is_some_and(|kept| recording.holds(kept, bytes))
            }
        }
    }

    /// The baseline's documents in some of its files. `today`'s fill in what a recording masked.
    fn read(&self, sources: &[&Text], today: &[Document], rules: &AccessRules) -> Result<Loaded> {
        let values = match &self.kept {
            Kept::Recorded(recording, _) => recording.values_in(today),
            _ => Default::default(),
        };
        let one = |source: &&Text| match &self.kept {
            Kept::Commit(repository, files) => {
                let bytes = repository.open().bytes(files[*source]);
                let bytes = bytes.with_context(|| {
                    format!("cannot read {} in {}", source.line(), self.name.line())
                })?;
                let stored_apart = large_file(&bytes).is_some();
                let corpus = Corpus::memory([(source.raw(), bytes)]);
                let mut loaded = corpus.load(rules);
                if stored_apart {
                    let cause = anyhow::anyhow!("it is kept in Git LFS");
                    let skipped = corpus.list().files.iter().map(|it| it.skipped(&cause)).collect();
                    loaded = Loaded { skipped, ..Loaded::default() };
                }
                Ok(loaded)
            }
            Kept::Folder(folder, files) => Ok(folder.read(&files[*source], rules)),
            Kept::Recorded(recording, files) => {
                let mut documents = recording.documents(&files[*source], source, &values);
                documents.retain_mut(|document| rules.apply(document).is_ok());
                Ok(Loaded { documents, ..Loaded::default() })
            }
        };
        let mut all = Loaded::default();
        for loaded in sources.par_iter().map(one).collect::<Result<Vec<_>>>()? {
            all.skipped.extend(loaded.skipped.into_iter().filter(|it| it.kind == Gap::Unread));
            all.withheld.extend(loaded.withheld);
            all.documents.extend(loaded.documents);
        }
        Ok(all)
    }
}

/// The SHA-256 of the file that a Git LFS pointer stands for.
fn large_file(bytes: &[u8]) -> Option<&str> {
    let pointer = str::from_utf8(bytes.strip_prefix(b"version https://git-lfs.")?).ok()?;
    pointer.lines().find_map(|line| line.strip_prefix("oid sha256:"))
}
