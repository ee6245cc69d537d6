//! An incident from trace to hand-over: import, sweep, quarantine, case file, signature, report.

mod file;
pub mod history;
pub mod import;
mod json;
mod keys;
mod mask;
pub mod quarantine;
pub mod replay;
mod replies;
pub mod report;
mod stored;
pub mod sweep;
mod verify;

pub use file::{Case, Details, METHOD, Note};
pub use history::History;
pub use import::{Incident, Incidents, Opened, open};
pub use json::json_line;
pub use keys::{Fingerprint, Keys};
pub use mask::{Mask, masked};
pub use quarantine::Quarantine;
pub use stored::write_file;
pub use verify::{NOT_PROVED, Step, Verification};
