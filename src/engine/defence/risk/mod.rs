//! What is suspicious about a passage, judged without any generative call.

mod anomaly;
mod assess;
mod examined;
mod ramp;
mod stance;
mod standing;

pub use assess::{Assessment, assess};
pub use examined::Examined;
pub use ramp::ramp;
pub use stance::{POLE_TEXTS, Poles};
