//! What is remembered of git's history.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex},
};

use gix::ObjectId;

use super::outline::Wording;
use crate::text::{Memo, Text};

/// By source, a file's content before and after.
pub(super) type Touched = BTreeMap<Text, [Option<ObjectId>; 2]>;

/// What earlier walks have read. Git's objects never change, so it never goes stale.
#[derive(Default)]
pub(super) struct Read {
    /// By parent and commit.
    pub touched: Mutex<HashMap<[ObjectId; 2], Arc<Touched>>>,
    /// The documents in each version of a file.
    pub texts: Memo<ObjectId, Result<Vec<Wording>, String>>,
}
