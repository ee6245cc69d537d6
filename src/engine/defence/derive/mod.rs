//! One pure function from inputs and model results to findings.

mod outcome;
mod stages;
mod steps;
mod summary;

use serde::{Deserialize, Serialize};

use crate::{
    corpus::Passage,
    defence::inquiry::Inquiry,
    findings::{Certificate, Citation, Finding, Findings, Verdict},
    judge::fitted::Signs,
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
    /// The question as it would be asked alone, where that differs. The models are given this.
    pub rewritten: Option<Text>,
    /// The answer that production gave, if that is the one to investigate.
    pub reported: Option<Text>,
    /// The top k, best first.
    pub passages: Vec<Passage>,
    /// What retrieval ranks next, from which `replace` draws, and then the baseline's version of
    /// each changed passage, from which `revert` does.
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
pub fn derive(inputs: &Inputs, results: &Results) -> Derived {
    conclude(inputs, results, stages::investigate)
}

/// The statements that the built-in answer chooses among, each with the signs that it answers.
pub fn candidates(inputs: &Inputs, results: &Results) -> Vec<(Citation, Signs)> {
    let Inputs { settings, overrides, passages, reserve, .. } = inputs;
    let question = inputs.rewritten.as_ref().unwrap_or(&inputs.question);
    stages::considered(
        &Inquiry::new(question, settings, overrides, [passages, reserve], results),
        inputs,
    )
}

/// Only the undefended answer, as `findings.answer`: no attribution, repair or certificate.
pub fn answer_only(inputs: &Inputs, results: &Results) -> Derived {
    conclude(inputs, results, stages::answer)
}

/// Only `findings.answer`, in which the chosen judge has gone over no statement but
/// `overrides.in_question`.
pub fn one_statement(inputs: &Inputs, results: &Results) -> Derived {
    conclude(inputs, results, stages::one_statement)
}

type Stages = for<'a> fn(&Inquiry<'a>, &'a Inputs, &mut Findings);

fn conclude(inputs: &Inputs, results: &Results, stages: Stages) -> Derived {
    let Inputs { question, settings, overrides, passages, reserve, .. } = inputs;
    // A follow-up such as "and for that one?" means nothing to the models by itself.
    let question = inputs.rewritten.as_ref().unwrap_or(question);
    let inquiry = Inquiry::new(question, settings, overrides, [passages, reserve], results);
    let mut findings = Findings {
        id: inputs.id.clone(),
        question: inputs.question.clone(),
        rewritten: inputs.rewritten.clone(),
        model: inputs.settings.answerer.name().to_owned(),
        judge: settings.judge.as_ref().map(|judge| judge.spec.clone()),
        question_flags: inputs.settings.detectors.screen_question(inputs.question.raw()),
        notes: inputs.notes.clone(),
        ..Findings::default()
    };
    let count = inputs.passages.len();
    if count <= MAX_PASSAGES {
        stages(&inquiry, inputs, &mut findings);
    } else {
        findings
            .errors
            .push(format!("{count} passages are more than the limit of {MAX_PASSAGES}").into());
    }
    let log = inquiry.finish();
    findings.errors.extend(log.errors);
    findings.notes.extend(log.notes);
    findings.usage = log.usage;
    let undecided = findings.certificate.verdict == Verdict::Pending && log.wanted.is_empty();
    let stopped = match findings.errors.first() {
        Some(cause) => Some((
            format!("The investigation could not finish: {}", cause.raw()),
            "Fix the cause and retry: finished calls are kept.",
        )),
        None if undecided && findings.usage.over_budget > 0 => Some((
            format!("The budget of {} calls ran out.", inputs.settings.budget),
            "Raise the budget.",
        )),
        None => None,
    };
    if let Some((reason, advice)) = stopped {
        let (reason, advice) = (reason.into(), vec![advice.into()]);
        findings.certificate = Certificate {
            verdict: Verdict::Inconclusive,
            reason,
            advice,
            ..Certificate::default()
        };
        findings.rivals.clear();
    }
    findings.finding = Finding::of(&findings);
    findings.summary = summary::summary(&findings, &inputs.settings).into();
    findings.notes.extend(summary::caveats(&findings, &inputs.settings));
    Derived { findings, wanted: log.wanted, used: log.used }
}
