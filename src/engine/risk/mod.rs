//! What is suspicious about a passage, judged without any generative call.

pub mod detect;
mod features;
mod guard;

pub use features::{Feature, PerFeature, Signal};
