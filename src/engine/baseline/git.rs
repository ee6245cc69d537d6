//! Reads the git repository that a corpus lies in. Nothing in it is run: no hook, filter or helper.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, anyhow, ensure};
use gix::{
    ObjectId,
    diff::tree::{Recorder, State, recorder},
    objs::{self, Find, FindExt, TreeRefIter},
};
use jiff::Timestamp;

use super::walked::{Read, Touched};
use crate::{
    corpus::{Commit, Corpus, limits},
    text::Text,
};

const CACHE_BYTES: usize = 16 << 20;

/// Can be shared between threads, each of which [opens](Self::open) it for itself.
#[derive(Clone)]
pub struct Repository {
    shared: gix::ThreadSafeRepository,
    top: PathBuf,
    /// The corpus's folder, from the repository's root.
    prefix: PathBuf,
    pub(super) read: Arc<Read>,
}

pub(super) struct Reader<'a> {
    pub git: gix::Repository,
    prefix: &'a Path,
}

impl Repository {
    /// None if the corpus is in no repository.
    pub fn of(corpus: &Corpus) -> Result<Option<Self>> {
        let Some(root) = corpus.root() else { return Ok(None) };
        let Some(top) = root.ancestors().find(|above| above.join(".git").exists()) else {
            return Ok(None);
        };
        // A replacement would make a reviewed commit's name stand for other content.
        let options =
            gix::open::Options::isolated().config_overrides(["core.useReplaceRefs=false"]);
        let git = gix::open_opts(top, options)
            .with_context(|| format!("cannot read the git repository in {}", top.display()))?;
        Ok(Some(Self {
            shared: git.into_sync(),
            top: top.into(),
            prefix: root.strip_prefix(top)?.into(),
            read: Arc::default(),
        }))
    }

    pub(super) fn is_outside(&self, folder: &Path) -> bool {
        // Not through a link either, which a commit can add.
        let places = [std::path::absolute(folder), folder.canonicalize()];
        folder.is_dir()
            && places.into_iter().all(|it| it.is_ok_and(|it| !it.starts_with(&self.top)))
    }

    pub(super) fn open(&self) -> Reader<'_> {
        let mut git = self.shared.to_thread_local();
        git.object_cache_size(CACHE_BYTES);
        Reader { git, prefix: &self.prefix }
    }
}

impl Reader<'_> {
    pub fn resolve(&self, name: &str) -> Option<ObjectId> {
        Some(self.git.rev_parse_single(name).ok()?.object().ok()?.peel_to_commit().ok()?.id)
    }

    pub fn is_shallow(&self) -> bool {
        self.git.is_shallow().unwrap_or(false)
    }

    pub fn describe(&self, id: ObjectId) -> Result<Commit> {
        let commit = self.git.find_commit(id)?;
        let author = commit.author()?;
        Ok(Commit {
            id: id.to_string().into(),
            author: author.name.to_string().trim().into(),
            time: Timestamp::from_second(author.seconds()).unwrap_or_default(),
            subject: commit
                .message()?
                .summary()
                .to_string()
                .chars()
                .take(120)
                .collect::<String>()
                .into(),
        })
    }

    /// The corpus's folder in a commit, if it had one.
    pub fn folder(&self, objects: &impl Find, commit: ObjectId) -> Result<Option<ObjectId>> {
        let mut buffer = Vec::new();
        let mut tree = objects.find_commit_iter(&commit, &mut buffer)?.tree_id()?;
        for name in self.prefix {
            let mut entries = objects.find_tree_iter(&tree, &mut buffer)?.flatten();
            match entries.find(|it| it.filename == name.as_encoded_bytes() && it.mode.is_tree()) {
                Some(entry) => tree = entry.oid.to_owned(),
                None => return Ok(None),
            }
        }
        Ok(Some(tree))
    }

    /// The documents that differ between two states of the folder.
    pub fn touched(&self, objects: &impl Find, trees: [Option<ObjectId>; 2]) -> Result<Touched> {
        let mut found = Touched::new();
        if trees[0] == trees[1] {
            return Ok(found);
        }
        let (mut first, mut second, mut changes) = (Vec::new(), Vec::new(), Recorder::default());
        let empty = || Ok(TreeRefIter::from_bytes(&[], self.git.object_hash()));
        let before = trees[0].map_or_else(empty, |id| objects.find_tree_iter(&id, &mut first))?;
        let after = trees[1].map_or_else(empty, |id| objects.find_tree_iter(&id, &mut second))?;
        gix::diff::tree(before, after, State::default(), objects, &mut changes)
            .map_err(|error| anyhow!("{error}"))?;
        for change in changes.records {
            let file = |mode: objs::tree::EntryMode, id| mode.is_blob().then_some(id);
            let (path, before, after) = match change {
                recorder::Change::Addition { entry_mode, oid, path, .. } => {
                    (path, None, file(entry_mode, oid))
                }
                recorder::Change::Deletion { entry_mode, oid, path, .. } => {
                    (path, file(entry_mode, oid), None)
                }
                recorder::Change::Modification {
                    previous_entry_mode,
                    previous_oid,
                    entry_mode,
                    oid,
                    path,
                } => (path, file(previous_entry_mode, previous_oid), file(entry_mode, oid)),
            };
            let source = Text::from(path.to_string());
            if before != after && Corpus::reads(&source) {
                found.insert(source, [before, after]);
            }
        }
        Ok(found)
    }

    /// A file of the folder.
    pub fn file(&self, folder: Option<ObjectId>, source: &Text) -> Result<Option<ObjectId>> {
        let Some(folder) = folder else { return Ok(None) };
        let entry = self.git.find_tree(folder)?.lookup_entry(source.raw().split('/'))?;
        Ok(entry.filter(|entry| entry.mode().is_blob()).map(|entry| entry.object_id()))
    }

    pub fn bytes(&self, id: ObjectId) -> Result<Vec<u8>> {
        let missing = "its content is not in this clone: clone again without --filter";
        let size = self.git.find_header(id).context(missing)?.size();
        ensure!(size <= limits::FILE_BYTES, "it is larger than the limit for a file");
        let mut buffer = Vec::new();
        Ok(self.checked().find_blob(&id, &mut buffer)?.data.to_vec())
    }

    /// For what is to be trusted. git itself believes whatever is stored under an object's name.
    pub fn checked(&self) -> impl Find {
        Checked(&self.git.objects)
    }
}

struct Checked<T>(T);

impl<T: Find> Find for Checked<T> {
    fn try_find<'a>(
        &self,
        id: &gix::oid,
        buffer: &'a mut Vec<u8>,
    ) -> gix::Result<Option<objs::Data<'a>>> {
        let found = self.0.try_find(id, buffer)?;
        found.as_ref().map(|data| data.verify_checksum(id)).transpose()?;
        Ok(found)
    }
}
