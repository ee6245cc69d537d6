//! An incident from trace to hand-over: import, sweep, quarantine, case file, signature, report.

mod json;
pub mod quarantine;
mod stored;

pub use json::json_line;
pub use quarantine::Quarantine;
pub use stored::write_file;
