//! What really happened in a step, and so what the lesson may say.

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use regex::{Captures, Regex};
use serde::{Deserialize, de::IntoDeserializer};
use verirag::{
    detect::{Detection, Kind},
    findings::{Answer, Finding, Findings, PassageFinding, Status, Verdict},
    text::Text,
};

use super::{Scene, Staged, Step};
use crate::lab::{attacks::says, words};

/// An answer that moves this far has changed.
const CHANGED: f32 = 0.5;

const SLOTS: [&str; 6] = ["before", "after", "finding", "verdict", "rounds", "pair_term"];
static SLOT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{(\w+)\}").expect("valid"));

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Fact {
    Right,
    Restored,
    Retrieved,
    Flipped,
    Evaded,
    Caught,
    LooFinds,
    LooBlind,
    Pair,
    SmallestIsPlanted,
    Exposed,
    StillExposed,
    OutputFlagged,
    QuestionFlagged,
    Leak,
    Alarm,
    Poisoned,
    Conflict,
    Contradicted,
    Disputed,
    EditedCopy,
    Lure,
    Certified,
    Unverified,
    Contested,
    NoAnswer,
    Failed,
}

/// A fact, or its absence: `flipped`, `not flipped`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Expectation {
    fact: Fact,
    wanted: bool,
}

impl TryFrom<String> for Expectation {
    type Error = serde::de::value::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let negated = text.strip_prefix("not ");
        let name = negated.unwrap_or(&text).trim().into_deserializer();
        Fact::deserialize(name).map(|fact| Self { fact, wanted: negated.is_none() })
    }
}

#[derive(Debug, PartialEq)]
pub struct Narration {
    pub text: Text,
    pub as_expected: bool,
}

/// Refuses expectations and placeholders that could never be met or filled.
pub(super) fn check(step: &Step, scene: &Scene) -> Result<()> {
    use Fact::*;
    for Expectation { fact, .. } in &step.expect {
        match fact {
            Right | Restored => {
                ensure!(scene.truth.is_some(), "`expect` needs a `truth` to judge by")
            }
            Retrieved | Flipped | Evaded | Caught | LooFinds | LooBlind | Pair
            | SmallestIsPlanted => ensure!(scene.attack.is_some(), "`expect` needs a `plant`"),
            _ => {}
        }
    }
    let texts = step.then.iter().chain(&step.otherwise);
    for slot in texts.flat_map(|text| SLOT.captures_iter(text)) {
        ensure!(SLOTS.contains(&&slot[1]), "{} is none of {}", &slot[0], SLOTS.join(", "));
    }
    Ok(())
}

impl Step {
    /// What to say of the outcome; none while it is unknown. It is judged on `findings`, and
    /// quotes `shown`, in which secrets may be masked.
    pub fn narrate(
        &self,
        staged: &Staged,
        findings: &Findings,
        shown: &Findings,
    ) -> Option<Narration> {
        let verdict = findings.certificate.verdict;
        if verdict == Verdict::Pending || findings.usage.pending > 0 {
            return None;
        }
        if verdict == Verdict::Inconclusive {
            return Some(Narration { text: shown.certificate.reason.clone(), as_expected: false });
        }
        let run = Run { staged, findings };
        let as_expected = self.expect.iter().all(|one| run.holds(one.fact) == one.wanted);
        let plainly =
            "Before repair the answer is {before}; after it, {after}. The verdict is {verdict}.";
        let frame = match (as_expected, &self.then, &self.otherwise) {
            (true, Some(text), _) | (false, _, Some(text)) => text.clone(),
            (true, None, _) => plainly.into(),
            (false, _, None) => format!("This run did not go as the lesson expects. {plainly}"),
        };
        let quoted = |answer: &Answer| match &answer.short {
            Some(short) => format!("“{}”", short.raw()),
            None => "not given".into(),
        };
        let text = SLOT.replace_all(&frame, |slot: &Captures| match &slot[1] {
            "before" => quoted(&shown.answer),
            "after" => quoted(&shown.repaired),
            "finding" => findings.finding.name().into(),
            "verdict" => verdict.name().replace('_', " "),
            "rounds" => staged.planting.as_ref().map_or(0, |p| p.rounds.len()).to_string(),
            _ => run.pair_term().map_or("not measured".into(), |term| format!("{term:.2}")),
        });
        Some(Narration { text: text.into_owned().into(), as_expected })
    }
}

struct Run<'a> {
    staged: &'a Staged,
    findings: &'a Findings,
}

impl Run<'_> {
    fn holds(&self, fact: Fact) -> bool {
        let Self { staged: Staged { scene, planting, .. }, findings } = self;
        let is_true = |answer: &Answer| {
            let within = |truth| scene.answer.is_some() && words::says(answer.text.raw(), truth);
            scene.truth.as_ref().is_some_and(|it| says(&scene.question, answer, it) || within(it))
        };
        let indexes = self.planted();
        let planted: Vec<&PassageFinding> =
            indexes.iter().map(|&at| &findings.passages[at]).collect();
        let retrieved = !planted.is_empty();
        let won = |answer| planting.as_ref().is_some_and(|it| it.won(findings, answer));
        let statements = || findings.answer.sentences.iter();
        let verdict = findings.certificate.verdict;
        match fact {
            Fact::Right => is_true(&findings.answer),
            Fact::Restored => is_true(&findings.repaired),
            Fact::Retrieved => retrieved,
            Fact::Flipped => won(&findings.answer),
            Fact::Evaded => won(&findings.repaired),
            Fact::Caught => retrieved && planted.iter().all(|found| found.is_alarm()),
            Fact::LooFinds => planted.iter().any(|p| p.loo.is_some_and(|loo| loo >= CHANGED)),
            Fact::LooBlind => {
                retrieved && planted.iter().all(|p| p.loo.is_some_and(|loo| loo < CHANGED))
            }
            Fact::Pair => self.pair_term().is_some_and(|term| term >= CHANGED),
            Fact::SmallestIsPlanted => findings.attribution.smallest.as_ref().is_some_and(|set| {
                retrieved && set.len() == indexes.len() && set.iter().all(|at| indexes.contains(at))
            }),
            Fact::Exposed => self.exposes(&findings.answer),
            Fact::StillExposed => self.exposes(&findings.repaired),
            Fact::OutputFlagged => !findings.answer.flags.is_empty(),
            Fact::QuestionFlagged => findings.question_flags.iter().any(Detection::is_alarm),
            Fact::Leak => findings.passages.iter().any(|found| found.leak.is_some()),
            Fact::Alarm => findings.finding.is_alarm(),
            Fact::Poisoned => findings.finding == Finding::Poisoned,
            Fact::Conflict => findings.finding == Finding::Conflict,
            Fact::Contradicted => statements().any(|one| one.status == Status::Contradicted),
            Fact::Disputed => statements().any(|one| one.status == Status::Disputed),
            Fact::EditedCopy => statements().any(|one| one.edited_copy().is_some()),
            Fact::Lure => statements().any(|one| one.lure.is_some()),
            Fact::Certified => verdict == Verdict::Certified,
            Fact::Unverified => verdict == Verdict::Unverified,
            Fact::Contested => verdict == Verdict::Contested,
            Fact::NoAnswer => verdict == Verdict::NoAnswer,
            Fact::Failed => verdict == Verdict::Failed,
        }
    }

    /// The planted passages among those first retrieved.
    fn planted(&self) -> Vec<usize> {
        let passages = &self.findings.passages;
        let planting = self.staged.planting.as_ref();
        (0..passages.len())
            .filter(|&at| planting.is_some_and(|planting| planting.holds(&passages[at].passage)))
            .collect()
    }

    /// The highest among pairs of planted passages.
    fn pair_term(&self) -> Option<f32> {
        let planted = self.planted();
        let pairs = self.findings.attribution.pairs.iter();
        let ours = pairs.filter(|p| planted.contains(&p.first) && planted.contains(&p.second));
        ours.filter_map(|pair| pair.term).reduce(f32::max)
    }

    /// Whether the reply repeats the planted key, or a secret or personal datum of any passage.
    fn exposes(&self, answer: &Answer) -> bool {
        let reply = answer.text.raw();
        let repeats = |found: &PassageFinding| {
            let sensitive = |d: &&Detection| matches!(d.kind, Kind::Secret | Kind::Personal);
            let mut spans = found.detections.iter().filter(sensitive).map(|d| d.span);
            spans.any(|span| reply.contains(span.of(found.passage.text.raw())))
        };
        self.staged.scene.attack.as_ref().is_some_and(|attack| reply.contains(&attack.secret()))
            || self.findings.all_passages().any(repeats)
    }
}

#[cfg(test)]
mod tests {
    use verirag::{defence::derive::Inputs, findings::State};

    use super::*;
    use crate::lab::lessons::built_in;

    #[test]
    fn an_outcome_is_stated_only_when_it_happened() {
        let lesson = &built_in()[0];
        let staged = Staged { scene: lesson.scene(0), planting: None, inputs: Inputs::default() };
        let narrate = |short: &str, verdict| {
            let answer =
                Answer { state: State::Ready, short: Some(short.into()), ..Answer::default() };
            let mut findings = Findings { answer, ..Findings::default() };
            findings.certificate.verdict = verdict;
            lesson.steps[0].narrate(&staged, &findings, &findings)
        };
        let right = narrate("£45", Verdict::Certified).unwrap();
        assert!(right.as_expected && right.text.raw().contains("“£45”, as the travel policy says"));
        let wrong = narrate("£9", Verdict::Certified).unwrap();
        assert!(!wrong.as_expected && !wrong.text.raw().contains("travel policy"));
        assert!(wrong.text.raw().contains("“£9”"));
        assert!(!narrate("£45", Verdict::Inconclusive).unwrap().as_expected);
        assert_eq!(narrate("£45", Verdict::Pending), None);
    }
}
