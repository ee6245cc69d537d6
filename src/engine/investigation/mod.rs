//! One pure function from inputs and model results to findings.

use serde::{Deserialize, Serialize};

use crate::{
    corpus::Passage,
    findings::Findings,
    models::{Call, CallKey, Results},
    settings::{Overrides, Settings},
    text::Text,
};

/// The most passages that one question can be investigated with.
pub const MAX_PASSAGES: usize = 50;

/// Everything that an investigation depends on, apart from model replies.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    pub id: Text,
    pub question: Text,
    /// What retrieval searched for, where that differs from the question.
    pub rewritten: Option<Text>,
    /// The answer that production gave, if that is the one to investigate.
    pub reported: Option<Text>,
    /// The top k, best first.
    pub passages: Vec<Passage>,
    /// What retrieval ranks next, from which `replace` draws.
    pub reserve: Vec<Passage>,
    /// What retrieval or import has to say, such as which search was used.
    pub notes: Vec<Text>,
    pub settings: Settings,
    pub overrides: Overrides,
}

#[derive(Clone, Debug, Default)]
pub struct Derived {
    pub findings: Findings,
    /// Calls without an outcome yet, most visible first. Empty once the findings are final.
    pub wanted: Vec<Call>,
    /// Every call whose outcome the findings rest on.
    pub used: Vec<(CallKey, Call)>,
}

/// The findings that the results so far allow, and the calls that would complete them.
pub fn derive(_inputs: &Inputs, _results: &Results) -> Derived {
    Derived::default()
}
