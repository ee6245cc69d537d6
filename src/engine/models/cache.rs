//! Model replies on disk, one file each, so that processes share them without a lock.
//!
//! A generated reply can repeat a secret from its passages, so only the user can read these files.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{CallKey, Reply};
use crate::{
    storage::{Dirs, write_atomically},
    text::digest,
};

#[derive(Clone, Debug)]
pub struct ReplyCache {
    folder: PathBuf,
}

/// The place of one reply.
pub(super) struct Entry {
    name: String,
    path: PathBuf,
}

impl ReplyCache {
    pub fn new(dirs: &Dirs) -> Self {
        Self { folder: dirs.cache.join("replies") }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// `revision` is whatever else, beyond the call, decides the reply.
    pub(super) fn entry(&self, key: &CallKey, revision: &str) -> Entry {
        let name = digest([revision, &key.0]);
        Entry { path: self.folder.join(&name[..2]).join(&name[2..]), name }
    }
}

impl Entry {
    /// The first line is a checksum that also covers the name, so a damaged or misplaced file is
    /// a miss.
    pub fn read(&self) -> Option<Reply> {
        let content = fs::read_to_string(&self.path).ok()?;
        let (checksum, json) = content.split_once('\n')?;
        (checksum == digest([&self.name, json])).then(|| serde_json::from_str(json).ok())?
    }

    /// A full or read-only disk costs a repeated call later, and never this reply.
    pub fn write(&self, reply: &Reply) {
        let json = serde_json::to_string(reply).expect("a reply is plain data");
        let content = format!("{}\n{json}", digest([self.name.as_str(), &json]));
        write_atomically(&self.path, content.as_bytes()).ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored() -> (tempfile::TempDir, ReplyCache, Entry) {
        let home = tempfile::tempdir().unwrap();
        let cache = ReplyCache::new(&Dirs::under(home.path()));
        let entry = cache.entry(&CallKey("call".into()), "one");
        entry.write(&Reply::Relevance(1.5));
        (home, cache, entry)
    }

    #[test]
    fn a_reply_belongs_to_one_call_and_revision() {
        let (_home, cache, entry) = stored();
        assert_eq!(entry.read(), Some(Reply::Relevance(1.5)));
        assert_eq!(cache.entry(&CallKey("call".into()), "two").read(), None);
        let other = cache.entry(&CallKey("other".into()), "one");
        write_atomically(&other.path, &fs::read(&entry.path).unwrap()).unwrap();
        assert_eq!(other.read(), None);
    }

    #[test]
    fn a_damaged_entry_is_a_miss_even_if_it_still_parses() {
        let (_home, _cache, entry) = stored();
        let whole = fs::read_to_string(&entry.path).unwrap();
        for damaged in [&whole.replace("1.5", "7.5"), &whole[..whole.len() - 1], ""] {
            fs::write(&entry.path, damaged).unwrap();
            assert_eq!(entry.read(), None);
        }
    }

    #[cfg(unix)]
    #[test]
    fn only_the_user_can_read_replies() {
        use std::os::unix::fs::PermissionsExt;
        let (_home, cache, entry) = stored();
        for path in [cache.folder(), &entry.path] {
            assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0);
        }
    }
}
