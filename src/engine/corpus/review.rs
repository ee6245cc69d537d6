//! What a passage said before, and who changed it. Plain data, so that a case holds all of it.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::text::{Span, Text};

/// How a passage stands with a baseline, which vouches for all of it but its `changes`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Review {
    /// What the baseline's name resolved to.
    pub baseline: Text,
    /// Those that nobody has accepted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Revision>,
    /// It is the passage with this id as the baseline has it. Its `changes` are then that
    /// passage's, in the same order, each with the span of the old words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub former_of: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub kind: ChangeKind,
    /// The new words, or the statement beside which some are missing.
    pub span: Span,
    /// All that it can give another meaning, such as the list under a changed lead-in.
    pub reach: Span,
    /// As `audit` gives it. None where the file itself does not have these words.
    pub fingerprint: Option<Text>,
    pub origin: Option<Origin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Replaced,
    Removed,
    Added,
    /// The same words under another heading or lead-in, or at another step.
    Moved,
    /// Who may read the document.
    Access,
}

impl ChangeKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Replaced => "replaced",
            Self::Removed => "removed",
            Self::Added => "added",
            Self::Moved => "moved",
            Self::Access => "access",
        }
    }
}

/// Statements of a passage that have one origin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dated {
    pub span: Span,
    pub origin: Origin,
}

/// Whoever makes a commit can write anything here, so it is evidence and never trust.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub id: Text,
    pub author: Text,
    pub time: Timestamp,
    pub subject: Text,
}

/// Where some words came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Origin {
    Committed(Commit),
    Uncommitted,
    /// The history ends at this commit, as that of a shallow clone does, and the words are there
    /// already.
    Older(Commit),
}

impl Commit {
    pub fn short_id(&self) -> String {
        self.id.line().chars().take(7).collect()
    }

    fn day(&self) -> impl fmt::Display {
        self.time.strftime("%Y-%m-%d")
    }
}

impl Origin {
    /// The commit that brought the words in, if that is known.
    pub fn commit(&self) -> Option<&Commit> {
        match self {
            Self::Committed(commit) => Some(commit),
            Self::Uncommitted | Self::Older(_) => None,
        }
    }

    /// Its commit, or the one at which the history ends.
    pub fn last_known(&self) -> Option<&Commit> {
        match self {
            Self::Committed(commit) | Self::Older(commit) => Some(commit),
            Self::Uncommitted => None,
        }
    }

    /// To follow "The change is". Safe to show.
    pub fn briefly(&self) -> String {
        match self {
            Self::Committed(it) => {
                format!("from commit {} by {} on {}", it.short_id(), it.author.line(), it.day())
            }
            Self::Uncommitted => "not committed".into(),
            Self::Older(it) => format!("from commit {} or an older one", it.short_id()),
        }
    }

    /// With the author and the subject put through a mask.
    pub fn masked(&self, mask: impl Fn(&Text) -> Text) -> Self {
        let mut origin = self.clone();
        if let Self::Committed(commit) | Self::Older(commit) = &mut origin {
            (commit.author, commit.subject) = (mask(&commit.author), mask(&commit.subject));
        }
        origin
    }
}

/// Safe to show.
impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (author, subject) = (self.author.line(), self.subject.line());
        write!(f, "{} by {author} on {}: {subject}", self.short_id(), self.day())
    }
}

/// Safe to show.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Committed(commit) => write!(f, "commit {commit}"),
            Self::Uncommitted => f.write_str("not committed, so git knows no author"),
            Self::Older(commit) => write!(
                f,
                "commit {} of {} or an older one; the history that was read ends there (a \
                 shallow clone needs `git fetch --unshallow`)",
                commit.short_id(),
                commit.day()
            ),
        }
    }
}
