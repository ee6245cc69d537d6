//! After a finding: look for more of it, keep it out, and see that the answer has recovered.

pub mod audit;
pub mod authorship;
mod judgements;
pub mod quarantine;
pub mod replay;
mod reviewer;
mod sameness;
pub mod scan;
mod scanner;
pub mod sweep;
mod told;

pub use judgements::Judgements;
pub use quarantine::Quarantine;
pub use reviewer::Reviewer;
pub use scanner::Scanner;
