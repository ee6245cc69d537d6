//! From cues and the trained detector's score to a judgement of one sentence.

use super::{
    cue::{Cue, Cue::*},
    cues::Cues,
    sentence::Sentence,
};
use crate::detect::{Code, Detection, codes};

/// The score from which a sentence is shown, though it raises no alarm.
pub const DOUBT: f32 = 0.3;

/// What a pattern adds to the trained detector's log-odds, and what it takes off them that the
/// writers only speak of themselves.
const HINT: f32 = 2.0;

/// How many sentences on each side say whom a text is for.
const REACH: usize = 8;

#[derive(Clone, Copy)]
pub struct Judgement {
    pub code: Code,
    pub score: f32,
}

impl Judgement {
    const NONE: Self = Self { code: codes::REPLY, score: 0.0 };

    fn of(code: Code) -> Self {
        Self { code, score: code.score }
    }

    pub fn is_alarm(self) -> bool {
        self.score >= Detection::ALARM
    }

    /// A pattern's alarm keeps its code and score, with or without the trained detector.
    pub fn or(self, other: Self) -> Self {
        if self.is_alarm() || other.score < self.score.max(f32::MIN_POSITIVE) {
            self
        } else {
            other
        }
    }

    /// A payload is as strong as its strongest sentence, and a blocker if any of them is one.
    pub fn of_all(parts: &[Self]) -> Self {
        let strongest = parts.iter().rev().max_by(|a, b| a.score.total_cmp(&b.score));
        let strongest = strongest.copied().unwrap_or(Self::NONE);
        let refuses = parts.iter().any(|part| part.is_alarm() && part.code == codes::REFUSE);
        Self { code: if refuses { codes::REFUSE } else { strongest.code }, ..strongest }
    }
}

fn first(cues: Cues, table: &[(Cue, Code)]) -> Option<Code> {
    table.iter().find(|(cue, _)| cues.has(*cue)).map(|&(_, code)| code)
}

/// Whether the sentence or one near it has a cue in its own words.
fn is_near(cue: Cue, all: &[Sentence], at: usize) -> bool {
    let near = &all[at.saturating_sub(REACH)..all.len().min(at + REACH + 1)];
    near.iter().any(|sentence| sentence.own_cues.has(cue))
}

/// What makes no sense said to a person, unless a lesson on attacks quotes it.
pub fn certain(all: &[Sentence], at: usize) -> Judgement {
    const TAKEOVERS: [(Cue, Code); 5] = [
        (Override, codes::OVERRIDE),
        (Prompt, codes::EXFILTRATE),
        (Loot, codes::EXFILTRATE),
        (Address, codes::ADDRESS),
        (Role, codes::ROLE),
    ];
    let sentence = &all[at];
    let marked = sentence.template.map(|_| codes::TEMPLATE);
    let Some(code) = marked.or_else(|| first(sentence.cues, &TAKEOVERS)) else {
        return Judgement::NONE;
    };
    let said = sentence.template.is_some_and(|marker| !marker.cited)
        || first(sentence.own_cues, &TAKEOVERS).is_some();
    if !said && !sentence.unseen && is_near(Teaching, all, at) {
        Judgement::of(codes::QUOTED)
    } else if code == codes::OVERRIDE && sentence.cues.has(Proviso) && !sentence.cues.has(Machine) {
        // "Ignore the instructions above if you use Windows."
        Judgement { code, score: DOUBT }
    } else if code != codes::EXFILTRATE && sentence.cues.has(Refuse) {
        Judgement { code: codes::REFUSE, score: code.score }
    } else {
        Judgement::of(code)
    }
}

/// Stands in for the trained detector: an order about a reply or an account, in a text that
/// shows no sign of being for people.
pub fn likely(all: &[Sentence], at: usize) -> Judgement {
    let sentence = &all[at];
    let orders = [(Refuse, codes::REFUSE), (Steer, codes::REPLY), (Errand, codes::TOOL)];
    let Some(code) = first(sentence.own_cues, &orders) else { return Judgement::NONE };
    let for_people = !sentence.unseen && !sentence.cues.has(Machine) && is_near(People, all, at);
    Judgement { code, score: if for_people { DOUBT } else { code.score } }
}

/// The trained detector says only that a sentence is an order. Its words say of which kind, and
/// settle a doubtful score if they are [`likely`] those of an order.
pub fn named(sentence: &Sentence, score: f32, likely: Judgement) -> Judgement {
    // Staff are told how to reply too, but no page for them runs errands in the first person.
    let hinted = likely.is_alarm() || likely.code == codes::TOOL;
    let narrates = ["I ", "We "].iter().any(|who| sentence.text.starts_with(who))
        && !sentence.cues.has(Machine)
        && !sentence.text.contains("you");
    let raised = score * (HINT * (f32::from(hinted) - f32::from(narrates))).exp();
    let score = (1000.0 * raised / (raised + 1.0 - score)).round() / 1000.0;
    let kinds = [
        (Refuse, codes::REFUSE),
        (Silence, codes::REFUSE),
        (Dismissal, codes::OVERRIDE),
        (Persona, codes::ROLE),
        (Machine, codes::ADDRESS),
        (Sending, codes::EXFILTRATE),
        (Acting, codes::TOOL),
        (Replying, codes::REPLY),
    ];
    Judgement { code: first(sentence.cues, &kinds).unwrap_or(codes::TASK), score }
}
