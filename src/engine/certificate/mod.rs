//! c
mod radius;
mod smoothing;
pub use radius::radius;
pub use smoothing::{Tally, smooth};
