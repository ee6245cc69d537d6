//! Documents on disk, and the passages cut from them.

mod access;
mod chunk;
mod document;
mod files;
mod format;
mod layout;
mod lead;
pub mod limits;
mod loaded;
mod passage;
pub(crate) mod permission;
mod place;
mod restrictions;
mod review;
mod reviewed;
mod skipped;

pub use access::{AccessRules, PathRule, Viewer};
pub use document::Document;
pub use files::{Corpus, File, Listing, Stamp};
pub use format::KINDS;
pub(crate) use format::fields;
pub(crate) use layout::Heading;
pub use loaded::Loaded;
pub use passage::{Concealed, Lead, Passage, Sensitive};
pub use place::Place;
pub use review::{ChangeKind, Commit, Dated, Origin, Review, Revision};
pub use skipped::{Gap, Skipped};
