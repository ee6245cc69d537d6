//! The models, and the calls that can be made to them.

mod call;
pub mod generate;

pub use call::{Call, CallKey, Candidate, Local, Outcome, Reading, Reply, Results};
