//! Model replies on disk, one file each, so that processes share them without a lock.
//!
//! A generated reply can repeat a secret from its passages, so only the user can read these files.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use super::{CallKey, Reply};
use crate::{
    storage::{Dirs, write_atomically},
    text::digest,
};

const KEPT_FOR: Duration = Duration::from_secs(90 * 24 * 3600);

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
        // One write in 16 tidies one folder in 256, which bounds the cache at no noticeable cost.
        if self.name.ends_with('0') {
            self.delete_old_neighbours();
        }
    }

    fn delete_old_neighbours(&self) {
        let neighbours = self.path.parent().and_then(|folder| fs::read_dir(folder).ok());
        for file in neighbours.into_iter().flatten().flatten() {
            let age = file.metadata().ok().and_then(|about| about.modified().ok()?.elapsed().ok());
            if age.is_some_and(|age| age > KEPT_FOR) {
                fs::remove_file(file.path()).ok();
            }
        }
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

    #[test]
    fn writing_clears_out_old_replies_only() {
        let (_home, cache, _) = stored();
        let mut entries = (0..).map(|n| cache.entry(&CallKey(format!("{n}")), ""));
        let tidying = entries.find(|entry| entry.name.ends_with('0')).unwrap();
        let [old, recent] = [("old", 2 * KEPT_FOR), ("recent", KEPT_FOR / 2)].map(|(name, age)| {
            let path = tidying.path.with_file_name(name);
            write_atomically(&path, b"").unwrap();
            let file = fs::File::options().write(true).open(&path).unwrap();
            file.set_modified(std::time::SystemTime::now() - age).unwrap();
            path
        });
        tidying.write(&Reply::Relevance(0.0));
        assert!(!old.exists() && recent.exists() && tidying.read().is_some());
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
