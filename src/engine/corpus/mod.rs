//! Documents on disk, and the passages cut from them.

mod passage;

pub use passage::{Concealed, Passage};
